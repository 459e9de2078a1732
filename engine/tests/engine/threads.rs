//! Branches run side by side, and the number of threads never shows in a result.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use compose_engine::{Engine, FileType, Memory, World};

use crate::{composition, config_maps, memory, options, seen};

/// A world in which a file named `large.yaml` can only be read while another is being read.
struct Rendezvous {
    files: Memory,
    arrived: Mutex<usize>,
    arrival: Condvar,
}

impl World for Rendezvous {
    fn current_dir(&self) -> PathBuf {
        self.files.current_dir()
    }

    fn probe(&self, path: &Path) -> io::Result<FileType> {
        self.files.probe(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path.ends_with("large.yaml") {
            let mut arrived = self.arrived.lock().unwrap();
            *arrived += 1;
            self.arrival.notify_all();
            let wait = self.arrival.wait_timeout_while(arrived, Duration::from_secs(20), |arrived| *arrived < 2);
            if wait.unwrap().1.timed_out() {
                return Err(io::Error::other("the other branch never started"));
            }
        }
        self.files.read(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.files.list(path)
    }
}

#[test]
fn two_branches_run_at_the_same_time() {
    let files = memory(&[
        ("a/kustomization.yaml", "resources: [large.yaml]"),
        ("a/large.yaml", &config_maps("a", 6400)),
        ("b/kustomization.yaml", "resources: [large.yaml]"),
        ("b/large.yaml", &config_maps("b", 6400)),
        ("all/composition.yaml", &composition("- import: ../a\n- import: ../b")),
    ]);
    let engine = Engine::new(Rendezvous { files, arrived: Mutex::new(0), arrival: Condvar::new() }, options(2));
    assert_eq!(engine.build("all").unwrap().to_yaml().matches("kind: ConfigMap").count(), 12800);
}

const TENANTS: usize = 8;
/// Past the sizes at which one file, and one step, is spread over the pool.
const PER_FILE: usize = 520;

/// Tenants that each import one large base, which has branches and global steps, and a root that imports them all.
fn fleet() -> Memory {
    let base = "\
- {name: files, resources: [large.yaml]}
- {after: [files], commonLabels: {left: one}}
- {after: [files], commonAnnotations: {right: two}}
- scope: global
  configMapGenerator: [{name: late, literals: [a=b]}]
- scope: global
  replacements:
  - source: {name: base-0, fieldPath: metadata.namespace}
    targets: [{select: {labelSelector: left=one}, fieldPaths: [data.owner]}]
- scope: global
  replacements:
  - source: {name: base-0, fieldPath: metadata.namespace}
    targets: [{select: {name: late}, fieldPaths: [metadata.namespace], options: {create: true}}]
";
    let files =
        memory(&[("base/composition.yaml", &composition(base)), ("base/large.yaml", &config_maps("base", PER_FILE))]);
    for tenant in 0..TENANTS {
        let manifest = format!("{{resources: [../base, large.yaml], namespace: t{tenant}}}");
        files.write(format!("t{tenant}/kustomization.yaml"), manifest);
        files.write(format!("t{tenant}/large.yaml"), config_maps("own", PER_FILE));
    }
    files.write("all/composition.yaml", composition("- resources: [../t0, ../t1, ../t2]"));
    files
}

#[test]
fn the_output_is_the_same_on_1_2_and_16_threads() {
    let [one, two, many] = [1, 2, 16].map(|jobs| seen(&Engine::new(fleet(), options(jobs)), "all").unwrap());
    assert_eq!(one.0.matches("owner: t2\n").count(), PER_FILE);
    assert!(one == two && one == many);
}

#[test]
fn the_errors_are_the_same_on_1_2_and_16_threads() {
    let files = fleet();
    for tenant in ["t0", "t2"] {
        files.write(format!("{tenant}/large.yaml"), config_maps("own", PER_FILE) + "---\nkind: [");
    }
    let [one, two, many] = [1, 2, 16].map(|jobs| Engine::new(files.clone(), options(jobs)).build("all").unwrap_err());
    assert_eq!(one.diagnostics.len(), 2);
    assert_eq!((&one, &one), (&two, &many));
}

/// A pool thread that waits inside a query steals other work, and must not start another root's query there.
#[test]
fn many_large_roots_build_side_by_side() {
    let alone = Engine::new(fleet(), options(1)).build("t0").unwrap().to_yaml();
    let roots: Vec<PathBuf> = (0..2 * TENANTS).map(|root| format!("t{}", root % TENANTS).into()).collect();
    for jobs in [2, 16] {
        let done = Mutex::new(Vec::new());
        Engine::new(fleet(), options(jobs)).build_each(&roots, |index, build| {
            let expected = alone.replace(": t0\n", &format!(": {}\n", roots[index].display()));
            assert!(build.unwrap().to_yaml() == expected, "root {index} differs on {jobs} threads");
            done.lock().unwrap().push(index);
        });
        let mut done = done.into_inner().unwrap();
        done.sort_unstable();
        assert_eq!(done, Vec::from_iter(0..roots.len()));
    }
}
