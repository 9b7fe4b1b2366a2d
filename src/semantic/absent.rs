//! What a build without the `semantic` feature does instead.

use std::fs;

use super::{Embedded, FOLDER};
use crate::error::{Doing, Error, Result};
use crate::search::{Answer, Filter, Request};
use crate::settings::Settings;
use crate::view::View;

fn absent() -> Error {
    Error::declined("this recall cannot search by meaning: build it with the `semantic` feature")
}

pub(crate) fn search(_view: &View, _request: &Request) -> Result<Answer> {
    Err(absent())
}

pub(crate) fn embed(_view: &View, _filter: &Filter) -> Result<Embedded> {
    Err(absent())
}

pub(crate) fn download_notice(_settings: &Settings) -> Option<String> {
    None
}

pub(crate) fn keep_up(_view: &View) -> Result<()> {
    Ok(())
}

/// Another build may have left vectors. This one cannot tell them apart, so they all go.
pub(crate) fn prune(view: &View) -> Result<()> {
    let folder = view.settings.data_dir.join(FOLDER);
    if folder.exists() { fs::remove_dir_all(&folder).doing("remove", &folder) } else { Ok(()) }
}
