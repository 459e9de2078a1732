//! The flags that decide what a build yields. Every command that builds takes them.

mod functions;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use compose_engine::{Engine, HelmOptions, IfMissing, LoadRestrictor, Options, Reorder};

pub use self::functions::SCRIPT_COMMAND;
use crate::disk::Disk;
use crate::failure::Outcome;

// As in kustomize, the last of a repeated flag counts.
#[derive(Args, Debug)]
#[command(next_help_heading = "Build options", args_override_self = true)]
pub struct BuildFlags {
    /// Which files a layer may read: those in its own folder, or any
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: Restriction,
    /// The order of the output, for a root without `sortOptions`
    #[arg(long, value_name = "ORDER", default_value = "legacy")]
    reorder: Order,
    /// Adds the label app.kubernetes.io/managed-by
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    enable_managedby_label: Option<bool>,
    /// What a replacement does when a selected resource lacks the target field
    #[arg(long, value_name = "ACTION", default_value = "error")]
    missing_targets: Missing,
    /// Lets charts be rendered, which runs Helm
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    enable_helm: Option<bool>,
    /// The Helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm_command: PathBuf,
    /// An API version that the cluster has, for charts without `apiVersions`; may be repeated
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,
    /// The cluster's version, for charts without `kubeVersion`
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// Has Helm say more about a failure
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    helm_debug: Option<bool>,
    /// Fetches nothing: a remote base must be pinned to a commit that is in the cache
    #[arg(long)]
    offline: bool,
    /// How long Helm, git, a download or a function may take
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    program_timeout: NonZeroU64,
    /// How many threads may work at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    functions: functions::FunctionFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Restriction {
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Order {
    Legacy,
    None,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Missing {
    Error,
    Skip,
}

impl Default for BuildFlags {
    fn default() -> Self {
        BuildFlags {
            load_restrictor: Restriction::RootOnly,
            reorder: Order::Legacy,
            enable_managedby_label: None,
            missing_targets: Missing::Error,
            enable_helm: None,
            helm_command: "helm".into(),
            helm_api_versions: Vec::new(),
            helm_kube_version: None,
            helm_debug: None,
            offline: false,
            program_timeout: const { NonZeroU64::new(300).unwrap() },
            jobs: None,
            functions: functions::FunctionFlags::default(),
        }
    }
}

impl BuildFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.load_restrictor = match self.load_restrictor {
            Restriction::RootOnly => LoadRestrictor::RootOnly,
            Restriction::None => LoadRestrictor::None,
        };
        options.reorder = match self.reorder {
            Order::Legacy => Reorder::Legacy,
            Order::None => Reorder::None,
        };
        options.managed_by_label = self.enable_managedby_label == Some(true)
            || std::env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|value| value == "on");
        options.missing_targets = match self.missing_targets {
            Missing::Error => IfMissing::Error,
            Missing::Skip => IfMissing::Skip,
        };
        options.helm = (self.enable_helm == Some(true)).then(|| {
            let mut helm = HelmOptions::default();
            helm.command.clone_from(&self.helm_command);
            helm.api_versions.clone_from(&self.helm_api_versions);
            helm.kube_version = self.helm_kube_version.clone().unwrap_or_default();
            helm.debug = self.helm_debug == Some(true);
            helm
        });
        options.jobs = self.jobs;
        options.functions = self.functions.options();
        options
    }

    /// The world that these flags allow.
    pub fn world(&self) -> Outcome<Disk> {
        let mut disk = Disk::new()?;
        disk.time_limit = Duration::from_secs(self.program_timeout.get());
        disk.fetcher.offline = self.offline;
        Ok(disk)
    }

    pub fn engine(&self) -> Outcome<Engine> {
        Ok(Engine::new(self.world()?, self.options()))
    }
}
