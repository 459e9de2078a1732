//! Builds Kubernetes manifests from layers: folders with a `kustomization.yaml` or a `composition.yaml`.
//!
//! An [`Engine`] reads through a [`World`], never prints, and caches every step between builds.
//!
//! ```
//! use compose_engine::{Engine, Memory, Options};
//!
//! let files = Memory::default();
//! files.write("base/kustomization.yaml", "resources: [account.yaml]");
//! files.write("base/account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}");
//! files.write("prod/kustomization.yaml", "{resources: [../base], namePrefix: eu-}");
//!
//! let build = Engine::new(files, Options::default()).build("prod")?;
//! assert_eq!(build.to_yaml(), "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: eu-web\n");
//! # Ok::<(), compose_engine::Error>(())
//! ```

#![warn(missing_docs, missing_debug_implementations, unnameable_types)]

mod check;
mod code;
mod db;
mod diagnostic;
mod engine;
mod evaluate;
mod expansion;
pub mod explain;
mod field;
mod files;
mod finish;
mod function;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod generated;
mod go;
pub mod graph;
mod image;
mod join;
mod kubernetes;
mod label_selector;
mod limits;
mod load;
mod lower;
mod manifest;
mod migrate;
mod options;
mod output;
mod patch;
mod pattern;
mod pointer;
mod prepare;
mod program;
mod provenance;
mod remote;
mod report;
mod resource;
mod reuse;
mod schema;
mod secrecy;
mod template;
mod threads;
mod timings;
mod transform;
mod twins;
mod world;

pub use check::{Finding, WARNING_CODES};
pub use code::CODES;
pub use engine::Engine;
pub use function::script::serve_script;
pub use manifest::json_schema::composition_schema;
pub use migrate::{FileChange, MigrateOptions, Migration, OutputChange};
pub use options::{FunctionOptions, HelmOptions, IfMissing, LoadRestrictor, Options, Reorder};
pub use output::{Build, Document};
pub use program::{Exit, Program, ProgramOutput};
pub use provenance::secrets::SecretField;
pub use remote::Remote;
pub use report::{Diagnostic, Error, Place};
pub use timings::Timing;
pub use world::{FileType, Memory, World};

/// The release of kustomize whose output the engine reproduces.
pub const KUSTOMIZE_VERSION: &str = "v5.8.1";
