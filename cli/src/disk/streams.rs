//! Standard input, the pipes of a shell's `<(…)` and the null device, which may be named as files. A Helm post-renderer
//! lists the first under `resources`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use compose_engine::FileType;
use parking_lot::Mutex;

pub const INPUT: &str = "/dev/stdin";
const MOST_BYTES: u64 = 64 << 20;

/// Each is read once, since `diff` and `--watch` build more than once.
static CONTENT: Mutex<BTreeMap<PathBuf, Result<Vec<u8>, String>>> = Mutex::new(BTreeMap::new());

/// Reads nothing: the engine looks at a path before it knows whether the layer may have it.
pub fn probe(path: &Path) -> Option<FileType> {
    match path.to_str()? {
        INPUT | "/dev/null" => Some(FileType::File(0)),
        // On Linux these links would go on to a pipe that has no path.
        _ if descriptor(path) == Some(0) => Some(FileType::Link(INPUT.into())),
        _ => is_pipe(path).then_some(FileType::File(0)),
    }
}

/// All of the stream, if `path` names one.
pub fn read(path: &Path) -> Option<io::Result<Vec<u8>>> {
    let is_input = path == Path::new(INPUT);
    let whole = || if is_input { all_of(io::stdin()) } else { File::open(path).and_then(all_of) };
    (is_input || is_pipe(path)).then(|| {
        let mut known = CONTENT.lock();
        let content = known.entry(path.to_owned()).or_insert_with(|| whole().map_err(|error| error.to_string()));
        content.clone().map_err(io::Error::other)
    })
}

/// The number of this process's file descriptor that `path` names.
fn descriptor(path: &Path) -> Option<u32> {
    let text = path.to_str()?;
    let in_proc = || {
        let (process, number) = text.strip_prefix("/proc/")?.split_once("/fd/")?;
        (process.parse() == Ok(std::process::id())).then_some(number)
    };
    text.strip_prefix("/dev/fd/").or_else(in_proc)?.parse().ok()
}

/// Not stdout or stderr, which would never end.
fn is_pipe(path: &Path) -> bool {
    descriptor(path) > Some(2) && fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn all_of(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match stream.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        0..=MOST_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("it has over {} MiB", MOST_BYTES >> 20))),
    }
}
