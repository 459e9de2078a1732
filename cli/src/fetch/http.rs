//! Downloads a file, with the system's trust roots and the proxy that the environment names.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// One more than the engine reads, so that it reports its own limit.
const MOST_BYTES: u64 = (64 << 20) + 1;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);
/// What a manifest may have in a URL, but a request may not. All that is not ASCII is escaped too.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let system = rustls_native_certs::load_native_certs().certs;
    let system: Vec<_> = system.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    let roots = if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) };
    let config = Agent::config_builder().tls_config(TlsConfig::builder().root_certs(roots).build());
    // Requests are few and far apart, and a kept connection that the server has closed would fail one.
    config.http_status_as_error(false).max_idle_connections(0).build().into()
});

/// Returns the new file in `folder`.
pub fn download(url: &str, folder: &Path, time_limit: Duration) -> io::Result<PathBuf> {
    let escaped = utf8_percent_encode(url, ESCAPED).to_string();
    let request = AGENT.get(escaped).config().timeout_global(Some(time_limit.min(LONGEST_WAIT))).build();
    let response = request.call().map_err(|error| match error {
        ureq::Error::Timeout(_) => io::Error::other(format!("the server took more than {time_limit:?}")),
        error => error.into_io(),
    })?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("the server answered {}", response.status())));
    }
    // A message quotes lines only from what is named as YAML.
    let is_yaml = url.split('?').next().is_some_and(|path| path.ends_with(".yaml") || path.ends_with(".yml"));
    let path = folder.join(if is_yaml { "download.yaml" } else { "download" });
    io::copy(&mut io::Read::take(response.into_body().into_reader(), MOST_BYTES), &mut fs::File::create(&path)?)?;
    Ok(path)
}
