//! Fetches repositories, files and charts, each once in a run however many threads ask.

mod chart;
mod git;
mod http;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{env, io};

use compose_engine::Remote;
use parking_lot::Mutex;

use crate::digest::digest;
use crate::process::Scratch;

/// The outcome of one fetch, with the temporary folder that holds it, if any.
type Fetched = Result<(PathBuf, Option<Scratch>), String>;

#[derive(Default)]
pub struct Fetcher {
    pub offline: bool,
    fetched: Mutex<HashMap<String, Arc<OnceLock<Fetched>>>>,
    /// Each chart's folder, locked while it is pulled.
    pulls: Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>,
}

impl Fetcher {
    pub fn fetch(&self, remote: &Remote, default_limit: Duration) -> io::Result<PathBuf> {
        match remote {
            Remote::Repository { url, reference, submodules, time_limit, .. } => {
                let time_limit = time_limit.unwrap_or(default_limit);
                let checkout = git::Checkout { url, reference, submodules: *submodules, time_limit };
                self.once(format!("git {submodules} {url} {reference}"), || self.repository(remote, &checkout))
            }
            Remote::File { url, .. } => self.once(format!("file {url}"), || {
                self.check_online()?;
                let scratch = Scratch::new(&env::temp_dir())?;
                Ok((http::download(url, scratch.path(), default_limit)?, Some(scratch)))
            }),
            // Not remembered, so that `--watch` pulls a chart again when its folder is deleted.
            Remote::Chart { pull, folder, .. } => {
                let turn = self.pulls.lock().entry(folder.clone()).or_default().clone();
                let _turn = turn.lock();
                if !folder.is_dir() {
                    self.check_online()?;
                    chart::pull(pull, folder, default_limit)?;
                }
                Ok(folder.clone())
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn once(&self, key: String, fetch: impl FnOnce() -> io::Result<(PathBuf, Option<Scratch>)>) -> io::Result<PathBuf> {
        let cell = self.fetched.lock().entry(key).or_default().clone();
        let fetched = cell.get_or_init(|| fetch().map_err(|error| error.to_string()));
        fetched.as_ref().map(|(path, _)| path.clone()).map_err(|message| io::Error::other(message.clone()))
    }

    fn repository(&self, remote: &Remote, checkout: &git::Checkout) -> io::Result<(PathBuf, Option<Scratch>)> {
        let cached = checkout.cache_entry(&remote.to_string());
        if let Some(entry) = cached.as_ref().filter(|entry| entry.is_dir()) {
            return Ok((dunce::canonicalize(entry)?, None));
        }
        self.check_online()?;
        // A cache that cannot be written, as in a read-only container, only costs time.
        let beside = |entry: &PathBuf| {
            let cache = entry.parent()?;
            std::fs::create_dir_all(cache).and_then(|()| Scratch::new(cache)).ok()
        };
        match cached.as_ref().and_then(|entry| Some((entry, beside(entry)?))) {
            Some((entry, scratch)) => {
                publish(&checkout.make_in(scratch.path())?, entry)?;
                Ok((dunce::canonicalize(entry)?, None))
            }
            None => {
                let scratch = Scratch::new(&env::temp_dir())?;
                Ok((checkout.make_in(scratch.path())?, Some(scratch)))
            }
        }
    }

    fn check_online(&self) -> io::Result<()> {
        let refusal = "--offline allows only charts that are already pulled, and commits that are in the cache";
        if self.offline { Err(io::Error::other(refusal)) } else { Ok(()) }
    }
}

/// Moves a finished folder to its place in one step. If another build got there first, its folder is as good.
fn publish(finished: &Path, place: &Path) -> io::Result<()> {
    std::fs::rename(finished, place).or_else(|error| if place.is_dir() { Ok(()) } else { Err(error) })
}

/// The place for what `key` names, in one part of the user's cache folder.
pub fn cache_entry(part: &str, key: &[u8]) -> Option<PathBuf> {
    Some(cache_folder()?.join("compose").join(part).join(&digest([key])[..32]))
}

fn cache_folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named("XDG_CACHE_HOME").or_else(|| match env::consts::OS {
        "windows" => named("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library").join("Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    })
}
