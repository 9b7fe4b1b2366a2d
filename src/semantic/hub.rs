//! Where the models are, and whether they must be downloaded.

mod download;

use std::fs;
use std::path::PathBuf;

use super::bert::{self, FILES};
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Settings;

const HUB: &str = "https://huggingface.co";

/// A model on the hub.
pub(super) struct Published {
    name: &'static str,
    revision: &'static str,
    /// The SHA-256 of each of [`FILES`]. What a server says of its own answer would prove nothing.
    checksums: [&'static str; FILES.len()],
    /// The variable that names a folder to use instead.
    variable: &'static str,
}

pub(super) const EMBEDDER: Published = Published {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    checksums: [
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ],
    variable: "RECALL_EMBED_MODEL",
};

pub(super) const RERANKER: Published = Published {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    checksums: [
        "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    ],
    variable: "RECALL_RERANK_MODEL",
};

/// What the next use of the models will download, if anything, as `A and B (90 MB each) from C`.
pub(crate) fn download_notice(settings: &Settings) -> Option<String> {
    let env = &settings.env;
    let is_due = |model: &&Published| !is_offline(env) && model.find(env).is_none();
    let names: Vec<&str> = [EMBEDDER, RERANKER].iter().filter(is_due).map(|model| model.name).collect();
    let size = if names.len() > 1 { "90 MB each" } else { "90 MB" };
    (!names.is_empty()).then(|| format!("{} ({size}) from {}", names.join(" and "), hub(env)))
}

fn hub(env: &Env) -> &str {
    env.text("HF_ENDPOINT").unwrap_or(HUB).trim_end_matches('/')
}

/// The spellings are those that Hugging Face's own tools take for true.
fn is_offline(env: &Env) -> bool {
    env.text("HF_HUB_OFFLINE")
        .is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "on" | "yes" | "true"))
}

/// Where Hugging Face's own tools keep models, on every system.
fn shared_cache(env: &Env) -> Option<PathBuf> {
    let caches = || env.path("XDG_CACHE_HOME").or_else(|| Some(env.home_dir()?.join(".cache")));
    let home = || env.path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    env.path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")))
}

impl Published {
    /// The folder that holds it, once it has been downloaded if need be.
    pub fn fetch(&self, settings: &Settings) -> Result<PathBuf> {
        if let Some(folder) = self.find(&settings.env) {
            return Ok(folder);
        }
        let Self { name, variable, .. } = self;
        let hint = format!("or set {variable} to a folder that holds {name}.");
        if is_offline(&settings.env) {
            let message = format!("HF_HUB_OFFLINE forbids downloading a model.\nUnset it, {hint}");
            return Err(Error::new(ErrorKind::Config, message));
        }
        let folder = self.own_folder(&settings.env)?;
        download::download(settings, self, &folder)
            .map_err(|error| Error::new(ErrorKind::Io, format!("{error}\nTry again, {hint}")))?;
        Ok(folder)
    }

    /// A copy on this machine. Our own comes before the cache's, since stored vectors were made with it.
    fn find(&self, env: &Env) -> Option<PathBuf> {
        let mut copies = self.own_folder(env).into_iter().chain(self.snapshots(env));
        env.path(self.variable).or_else(|| copies.find(|folder| bert::looks_whole(folder)))
    }

    /// Every `--home` shares it.
    fn own_folder(&self, env: &Env) -> Result<PathBuf> {
        Ok(env.data_dir()?.join("models").join(self.name.replace('/', "--")))
    }

    /// Its revisions in the shared cache, ours first. Others count, as a new README makes a new one.
    fn snapshots(&self, env: &Env) -> Vec<PathBuf> {
        let place = format!("models--{}/snapshots", self.name.replace('/', "--"));
        let entries = shared_cache(env).and_then(|cache| fs::read_dir(cache.join(place)).ok());
        let mut folders: Vec<_> = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        folders.sort_by_key(|folder| (!folder.ends_with(self.revision), folder.clone()));
        folders
    }
}
