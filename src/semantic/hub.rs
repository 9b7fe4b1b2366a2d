//! Where the models are, and their download on first use.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bert::FILES;
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::files;
use crate::http;
use crate::settings::{Progress, Settings};

const HUB: &str = "https://huggingface.co";
/// How long the server may stay silent.
const PATIENCE: Duration = Duration::from_secs(120);

/// A model on the hub.
pub(super) struct Published {
    name: &'static str,
    revision: &'static str,
    /// The variable that names a folder to use instead.
    variable: &'static str,
}

pub(super) const EMBEDDER: Published = Published {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    variable: "RECALL_EMBED_MODEL",
};

pub(super) const RERANKER: Published = Published {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    variable: "RECALL_RERANK_MODEL",
};

/// What the next use of the models will download, if anything, as `A and B (90 MB each) from C`.
pub(crate) fn download_notice(settings: &Settings) -> Option<String> {
    let is_missing = |model: &&Published| {
        settings.env.var(model.variable).is_none()
            && model.own_folder(settings).is_ok_and(|folder| !is_complete(&folder))
    };
    let names: Vec<&str> = [EMBEDDER, RERANKER].iter().filter(is_missing).map(|model| model.name).collect();
    let size = if names.len() > 1 { "90 MB each" } else { "90 MB" };
    (!names.is_empty()).then(|| format!("{} ({size}) from {}", names.join(" and "), hub(settings)))
}

fn hub(settings: &Settings) -> &str {
    settings.env.text("HF_ENDPOINT").unwrap_or(HUB).trim_end_matches('/')
}

fn is_complete(folder: &Path) -> bool {
    FILES.iter().all(|name| folder.join(name).is_file())
}

impl Published {
    /// The folder that holds it, once it has been downloaded if need be.
    pub fn fetch(&self, settings: &Settings) -> Result<PathBuf> {
        if let Some(folder) = settings.env.path(self.variable) {
            return Ok(folder);
        }
        let folder = self.own_folder(settings)?;
        if !is_complete(&folder) {
            self.download(settings, &folder).map_err(|error| {
                let Self { name, variable, .. } = self;
                let hint = format!("Try again, or set {variable} to a folder that holds {name}.");
                Error::new(ErrorKind::Io, format!("{error}\n{hint}"))
            })?;
        }
        Ok(folder)
    }

    /// Every `--home` shares it.
    fn own_folder(&self, settings: &Settings) -> Result<PathBuf> {
        Ok(settings.env.data_dir()?.join("models").join(self.name.replace('/', "--")))
    }

    fn download(&self, settings: &Settings, folder: &Path) -> Result<()> {
        files::create_private_folder(folder).doing("create", folder)?;
        // Parallel callers wait for the first, and then find the files there.
        let lock = files::private_file().truncate(false).open(folder.join("lock")).doing("lock", folder)?;
        lock.lock().doing("lock", folder)?;
        let client = http::client(&settings.env, hub(settings))?.timeout_per_read(Some(PATIENCE));
        let client = client.build().new_agent();
        for name in FILES.iter().filter(|name| !folder.join(name).is_file()) {
            let url = format!("{}/{}/resolve/{}/{name}", hub(settings), self.name, self.revision);
            files::replace(&folder.join(name), |file| {
                copy(settings, &client, &url, file)?;
                file.sync_all()
            })
            .doing("download", Path::new(&url))?;
        }
        Ok(())
    }
}

fn copy(settings: &Settings, client: &ureq::Agent, url: &str, out: &mut impl Write) -> io::Result<()> {
    let response = client.get(url).call().map_err(ureq::Error::into_io)?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("the server answered {}", response.status())));
    }
    let (total, mut done) = (response.body().content_length().unwrap_or(0), 0);
    let mut body = response.into_body().into_reader();
    while let copied @ 1.. = io::copy(&mut body.by_ref().take(1 << 20), out)? {
        done += copied;
        (settings.progress)(Progress { work: "Downloading a model", done, total: total.max(done) });
    }
    Ok(())
}
