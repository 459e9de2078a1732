//! What the engine promises about its cache and its threads, tested through its public API.

#![expect(clippy::disallowed_methods, reason = "tests read their own settings and sources")]
#![expect(clippy::disallowed_macros, reason = "the laws tell how many trees they compared")]

mod cache;
mod comments;
mod comparing;
mod embedding;
mod large;
mod laws;
mod layering;
mod many_writes;
mod migration;
mod once;
mod parameters;
mod properties;
mod quick_fixes;
mod rebuilds;
mod threads;
mod validating;

use std::num::NonZeroUsize;

use compose_engine::{Diagnostic, Engine, Error, Memory, Options};

fn memory(files: &[(&str, &str)]) -> Memory {
    let memory = Memory::default();
    files.iter().for_each(|(path, text)| memory.write(path, *text));
    memory
}

fn options(jobs: usize) -> Options {
    let mut options = Options::default();
    (options.jobs, options.timings) = (NonZeroUsize::new(jobs), true);
    options
}

fn composition(steps: &str) -> String {
    format!("apiVersion: compose/v1\nkind: Composition\nsteps:\n{steps}")
}

/// All that a user sees of a build.
fn seen(engine: &Engine, root: &str) -> Result<(String, Vec<Diagnostic>), Error> {
    engine.build(root).map(|build| (build.to_yaml(), build.warnings().to_vec()))
}

/// A file of ConfigMaps, each of about 100 bytes.
fn config_maps(prefix: &str, count: usize) -> String {
    let document = |number| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {prefix}-{number}\ndata:\n  owner: nobody-has-claimed-it\n"
        )
    };
    (0..count).map(document).collect()
}
