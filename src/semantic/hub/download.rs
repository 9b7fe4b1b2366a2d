//! Downloads a model's files, and keeps only those that have the right checksum.
//!
//! `hf-hub` checks no checksum, does not take our client, and links a TLS library that runs code
//! at every start of the program.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{HeaderValue, StatusCode};

use super::{FILES, Published, hub};
use crate::error::{Doing, Result};
use crate::settings::{Progress, Settings};
use crate::{files, http};

/// How long the server may stay silent.
const PATIENCE: Duration = Duration::from_secs(120);
/// How many bytes are copied between two reports of progress: about a hundredth of a model.
const STEP: u64 = 1 << 20;

/// Fetches the files that `folder` lacks, or has in a wrong form.
pub(super) fn download(settings: &Settings, model: &Published, folder: &Path) -> Result<()> {
    let env = &settings.env;
    files::create_private_folder(folder).doing("create", folder)?;
    // Parallel callers wait for the first, and then find the files there.
    let lock = files::private_file().truncate(false).open(folder.join("lock")).doing("lock", folder)?;
    lock.lock().doing("lock", folder)?;
    let client = http::client(env, hub(env))?.timeout_per_read(Some(PATIENCE));
    // The hub redirects small files within itself, and large ones to a host that must not see the token.
    let client = client.redirect_auth_headers(RedirectAuthHeaders::SameHost).build().new_agent();
    let mirrored = env.text("RECALL_MODEL_SHA256").unwrap_or_default();
    for (name, expected) in FILES.iter().zip(model.checksums) {
        let is_right = |sum: &str| sum == expected || mirrored.split(',').any(|other| other.trim() == sum);
        let path = folder.join(name);
        if File::open(&path).and_then(|file| copy(file, io::sink(), drop)).is_ok_and(|sum| is_right(&sum)) {
            continue;
        }
        let url = format!("{}/{}/resolve/{}/{name}", hub(env), model.name, model.revision);
        files::replace(&path, |file| match get(settings, &client, &url, file)? {
            sum if is_right(&sum) => file.sync_all(),
            sum => Err(io::Error::other(format!(
                "its checksum is {sum}, not {expected}; the answer may be a sign-in page"
            ))),
        })
        .doing("download", Path::new(&url))?;
    }
    Ok(())
}

/// Writes the answer to `out`, and returns its checksum.
fn get(settings: &Settings, client: &ureq::Agent, url: &str, out: &mut File) -> io::Result<String> {
    let mut request = client.get(url);
    if let Some(token) = settings.env.text("HF_TOKEN") {
        let unusable = |_| io::Error::other("HF_TOKEN holds a character that cannot be sent");
        let value = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(unusable)?;
        request = request.header("authorization", value);
    }
    let response = request.call().map_err(ureq::Error::into_io)?;
    let status = response.status();
    if !status.is_success() {
        let is_refused = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let hint = if is_refused { "; check HF_TOKEN" } else { "" };
        return Err(io::Error::other(format!("the server answered {status}{hint}")));
    }
    let total = response.body().content_length().unwrap_or(0);
    copy(response.into_body().into_reader(), out, |done| {
        (settings.progress)(Progress { work: "Downloading a model", done, total: total.max(done) });
    })
}

/// Returns the SHA-256 of what it copied, and reports the count of bytes as it goes.
fn copy(mut from: impl Read, mut to: impl Write, report: impl Fn(u64)) -> io::Result<String> {
    let mut checksum = Sha256::new();
    let mut part = Vec::new();
    let mut done = 0;
    while from.by_ref().take(STEP).read_to_end(&mut part)? > 0 {
        checksum.update(&part);
        to.write_all(&part)?;
        done += part.len() as u64;
        report(done);
        part.clear();
    }
    Ok(checksum.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
