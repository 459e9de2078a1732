//! Trees in which one list is long, or one resource is written very often. Each has its root at `root`.

use std::path::Path;
use std::{fmt, fs, io};

use clap::ValueEnum;

use crate::shapes::Shape;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum LongList {
    /// Replacements that each write one key of the same ConfigMap
    CopiedKeys,
    /// JSON patches that each add one key to the same ConfigMap
    PatchedKeys,
    /// Replacements that each read one key of the same ConfigMap, for a Deployment of their own
    ReadKeys,
    /// Replacements that each copy one key of a ConfigMap to another of its keys
    OwnKeys,
    /// Strategic merge patches that each add one key to the same ConfigMap
    MergedKeys,
    /// Generators that each merge one key into the same ConfigMap
    GeneratedKeys,
    /// `set` with many keys of the same ConfigMap
    SetKeys,
    /// Strategic merge patches that each add one key to the same ConfigMap, and set another that they all share
    RepeatedKeys,
    /// Replacements that each copy the key of a ConfigMap that the one before wrote
    ChainedKeys,
    /// Replacements in one base whose copies the root leaves stale. `check` finds them, and so is not run.
    StaleCopies,
    /// The same, each followed by a replacement that reads what it wrote
    FollowedCopies,
    /// The same, each in a step of its own
    StaleSteps,
    /// Overlays that each name an image which their base has renamed. `check` finds them, and so is not run.
    LostImages,
    /// Components that each add a Deployment
    Components,
    /// Components that each set the image of the same Deployment
    Retags,
    /// Deployments, each with a component that sets its image
    Images,
    /// One item merged into a long `env`
    Env,
    /// Strategic merge patches that each add one item to the same `env`
    MergedItems,
    /// JSON patches that each add one item at the end of the same `env`
    AppendedItems,
    /// Entries of `images` that match nothing, in no order
    UnusedImages,
}

const IMAGE: &str = "spec.template.spec.containers.0.image";
const COMPOSITION: &str = "apiVersion: compose/v1\nkind: Composition\n";
const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

impl LongList {
    pub(crate) fn write(self, folder: &Path, size: usize) -> io::Result<()> {
        let each = |text: &dyn Fn(usize) -> String| (0..size).map(text).collect::<String>();
        let write = |path: &str, text: &str| write_file(&folder.join(Shape::ROOT).join(path), text);
        let components = |body: &dyn Fn(usize) -> String| -> io::Result<String> {
            (0..size)
                .try_for_each(|n| write(&format!("c{n}/kustomization.yaml"), &(COMPONENT.to_owned() + &body(n))))?;
            Ok(format!("components:\n{}", each(&|n| format!("- c{n}\n"))))
        };
        let mut resources = deployment(0, "") + &config_map("source", "  value: new\n");
        let mut settings = String::from("  first: old\n");
        let fields = match self {
            Self::CopiedKeys => {
                settings += &each(&|n| format!("  k{n}: old\n"));
                let copy = |n| replacement(("source", "data.value"), ("settings", &format!("data.k{n}")));
                format!("replacements:\n{}", each(&copy))
            }
            Self::PatchedKeys => {
                let patch = |n| format!(r#"[{{"op": "add", "path": "/data/k{n}", "value": "new"}}]"#);
                format!("patches:\n{}", each(&|n| format!("- target: {{name: settings}}\n  patch: '{}'\n", patch(n))))
            }
            Self::ReadKeys => {
                settings += &each(&|n| format!("  k{n}: new\n"));
                resources += &each(&|n| deployment(n + 1, ""));
                format!(
                    "replacements:\n{}",
                    each(&|n| replacement(("settings", &format!("data.k{n}")), (&format!("s{n}"), IMAGE)))
                )
            }
            Self::OwnKeys => {
                settings += &each(&|n| format!("  j{n}: new\n  k{n}: old\n"));
                let copy = |n| replacement(("settings", &format!("data.j{n}")), ("settings", &format!("data.k{n}")));
                format!("replacements:\n{}", each(&copy))
            }
            Self::MergedKeys | Self::RepeatedKeys => {
                let head = "apiVersion: v1, kind: ConfigMap, metadata: {name: settings}";
                let more = if let Self::RepeatedKeys = self { ", first: new" } else { "" };
                format!("patches:\n{}", each(&|n| format!("- patch: '{{{head}, data: {{k{n}: new{more}}}}}'\n")))
            }
            Self::ChainedKeys => {
                settings += &(each(&|n| format!("  k{n}: old\n")) + &format!("  k{size}: old\n"));
                let copy =
                    |n| replacement(("settings", &format!("data.k{n}")), ("settings", &format!("data.k{}", n + 1)));
                format!("replacements:\n{}", each(&copy))
            }
            Self::SetKeys => {
                write("resources.yaml", &(resources + &config_map("settings", &settings)))?;
                let keys = each(&|n| format!("    data.k{n}: new\n"));
                let steps = format!("- resources: [resources.yaml]\n- only: {{name: settings}}\n  set:\n{keys}");
                return write("composition.yaml", &format!("{}steps:\n{steps}", COMPOSITION.replace("v1", "v2")));
            }
            Self::GeneratedKeys => {
                let generator = |n| format!("- {{name: settings, behavior: merge, literals: [k{n}=new]}}\n");
                format!("configMapGenerator:\n{}", each(&generator))
            }
            Self::StaleCopies | Self::FollowedCopies | Self::StaleSteps => {
                write("base/resources.yaml", &each(&|n| config_map(&format!("m{n}"), "  own: old\n  next: old\n")))?;
                let copy = |n, from, to| replacement((&format!("m{n}"), from), (&format!("m{n}"), to));
                let stale = |n| copy(n, "metadata.name", "data.own");
                if let Self::StaleSteps = self {
                    let steps =
                        each(&|n| format!("- replacements:\n  {}\n", stale(n).trim_end().replace('\n', "\n  ")));
                    write(
                        "base/composition.yaml",
                        &format!("{COMPOSITION}steps:\n- resources: [resources.yaml]\n{steps}"),
                    )?;
                } else {
                    let copies = match self {
                        Self::FollowedCopies => each(&|n| stale(n) + &copy(n, "data.own", "data.next")),
                        _ => each(&stale),
                    };
                    write("base/kustomization.yaml", &format!("resources: [resources.yaml]\nreplacements:\n{copies}"))?;
                }
                "- base\nnamePrefix: eu-\n".to_owned()
            }
            Self::LostImages => {
                for n in 1..=size {
                    let layer = |resource, change| {
                        format!("resources: [{resource}]\nimages: [{{name: images.test/s{n}, {change}}}]\n")
                    };
                    write(&format!("o{n}/base/own.yaml"), &deployment(n, ""))?;
                    write(&format!("o{n}/base/kustomization.yaml"), &layer("own.yaml", "newName: mirror.test/server"))?;
                    write(&format!("o{n}/kustomization.yaml"), &layer("base", "newTag: new"))?;
                }
                each(&|n| format!("- o{}\n", n + 1))
            }
            Self::Components => {
                (0..size).try_for_each(|n| write(&format!("c{n}/own.yaml"), &deployment(n + 1, "")))?;
                components(&|_| "resources: [own.yaml]\n".to_owned())?
            }
            Self::Retags => components(&|n| format!("images: [{{name: images.test/s0, newTag: v{n}}}]\n"))?,
            Self::Images => {
                resources += &each(&|n| deployment(n + 1, ""));
                components(&|n| format!("images: [{{name: images.test/s{n}, newTag: new}}]\n"))?
            }
            Self::Env => {
                resources += &deployment(1, &each(&|n| format!("        - {{name: K{n}, value: old}}\n")));
                write("patch.yaml", &deployment(1, "        - {name: K1, value: new}\n"))?;
                "patches: [{path: patch.yaml}]\n".to_owned()
            }
            Self::MergedItems => {
                let head = "apiVersion: apps/v1, kind: Deployment, metadata: {name: s0}";
                let pod = |n| format!("{{containers: [{{name: server, env: [{{name: K{n}, value: new}}]}}]}}");
                let patch = |n| format!("- patch: '{{{head}, spec: {{template: {{spec: {}}}}}}}'\n", pod(n));
                format!("patches:\n{}", each(&patch))
            }
            Self::AppendedItems => {
                resources += &deployment(1, "        - {name: FIRST, value: old}\n");
                let path = "/spec/template/spec/containers/0/env/-";
                let patch = |n| format!(r#"[{{"op": "add", "path": "{path}", "value": {{"name": "K{n}"}}}}]"#);
                format!("patches:\n{}", each(&|n| format!("- target: {{name: s1}}\n  patch: '{}'\n", patch(n))))
            }
            Self::UnusedImages => {
                format!("images:\n{}", each(&|n| format!("- {{name: images.test/u{}, newTag: new}}\n", size - n)))
            }
        };
        write("resources.yaml", &(resources + &config_map("settings", &settings)))?;
        write("kustomization.yaml", &format!("resources:\n- resources.yaml\n{fields}"))
    }

    /// The commands that are not measured.
    pub(crate) fn skipped(self) -> &'static [&'static str] {
        match self {
            Self::StaleCopies | Self::FollowedCopies | Self::StaleSteps | Self::LostImages => &["check"],
            // `explain` keeps the resource as each of these writes left it.
            Self::RepeatedKeys | Self::ChainedKeys | Self::MergedItems | Self::AppendedItems => &["explain"],
            _ => &[],
        }
    }

    /// A resource and a field that the list bears on.
    pub(crate) fn subject(self) -> [&'static str; 2] {
        match self {
            Self::CopiedKeys
            | Self::PatchedKeys
            | Self::OwnKeys
            | Self::MergedKeys
            | Self::GeneratedKeys
            | Self::SetKeys => ["ConfigMap/settings", "data.k1"],
            Self::StaleCopies | Self::FollowedCopies | Self::StaleSteps => ["ConfigMap/eu-m1", "data.own"],
            Self::Env => ["Deployment/s1", "spec.template.spec.containers.0.env.0.value"],
            _ => ["Deployment/s0", IMAGE],
        }
    }
}

impl fmt::Display for LongList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no shape is hidden").get_name())
    }
}

/// Deployments under a chain of overlays that each move, rename and annotate them.
pub(crate) fn write_chain(folder: &Path, deployments: usize, overlays: usize) -> io::Result<()> {
    write_file(&folder.join("l0/resources.yaml"), &String::from_iter((0..deployments).map(|n| deployment(n, ""))))?;
    write_file(&folder.join("l0/kustomization.yaml"), "resources: [resources.yaml]\n")?;
    (1..=overlays).try_for_each(|n| {
        let layer = if n == overlays { Shape::ROOT.to_owned() } else { format!("l{n}") };
        let fields = format!("namespace: n{n}\nnameSuffix: -v{n}\ncommonAnnotations: {{a{n}: set}}\n");
        write_file(&folder.join(layer).join("kustomization.yaml"), &format!("resources: [../l{}]\n{fields}", n - 1))
    })
}

pub(crate) fn write_file(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

/// From and to a resource's name and a field of it.
fn replacement((source, from): (&str, &str), (target, to): (&str, &str)) -> String {
    format!(
        "- source: {{name: {source}, fieldPath: {from}}}\n  targets: [{{select: {{name: {target}}}, fieldPaths: [{to}]}}]\n"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}")
}

fn deployment(n: usize, env: &str) -> String {
    let key = if env.is_empty() { "" } else { "        env:\n" };
    format!(
        "\
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s{n}
spec:
  selector:
    matchLabels: {{app: s{n}}}
  template:
    metadata:
      labels: {{app: s{n}}}
    spec:
      containers:
      - name: server
        image: images.test/s{n}:old
{key}{env}"
    )
}
