//! Each version of recall has an index folder of its own, so that two can be installed side by side.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::directory::META;
use crate::error::{Doing, Result};
use crate::files;
use crate::model::{Time, hash};

const ANY: &str = "index-";
/// Raise the number whenever the tokenizer, or what the index or the catalog stores, changes.
const LAYOUT: &str = "index-6-";
/// Another version's index is removed once it has gone this long without a search.
const UNUSED: i64 = 30 * Time::DAY;

/// The folder for these versions of the parsers.
pub(crate) fn folder(data_dir: &Path, parsers: &BTreeMap<String, u32>) -> PathBuf {
    let parsers =
        parsers.iter().fold(0, |seed, (name, version)| hash(hash(seed, name), version.to_le_bytes()));
    data_dir.join(format!("{LAYOUT}{:08x}", parsers as u32))
}

/// Starts an index that is not there from the last one that was used and differs only in parsers.
///
/// Files never change, so the two share them. Where that fails, the index is built from nothing.
pub(crate) fn inherit(own: &Path) {
    let others = others(own, LAYOUT).filter(|other| other.join(META).exists() && !own.join(META).exists());
    let Some(other) = others.max_by_key(|other| last_used(other)) else { return };
    let mut names: Vec<_> =
        fs::read_dir(&other).into_iter().flatten().flatten().map(|it| it.file_name()).collect();
    names.sort_by_key(|name| name == META);
    let link = |name| fs::hard_link(other.join(name), own.join(name));
    let _ = fs::remove_dir_all(own);
    let _ = files::create_private_folder(own).and_then(|()| names.iter().try_for_each(link));
}

/// Notes in its folder's mtime that an index is in use, once a day and if that can be written.
pub(crate) fn note_use(own: &Path, now: Time) {
    if last_used(own).is_some_and(|used| used < now.plus(-Time::DAY)) {
        let _ = File::open(own).and_then(|folder| folder.set_modified(SystemTime::now()));
    }
}

pub(crate) fn remove_unused(own: &Path, now: Time) {
    let is_unused = |other: &PathBuf| last_used(other).is_some_and(|used| used < now.plus(-UNUSED));
    others(own, ANY).filter(is_unused).for_each(|other| drop(fs::remove_dir_all(other)));
}

pub(crate) fn remove_others(own: &Path) -> Result<()> {
    others(own, ANY).try_for_each(|other| fs::remove_dir_all(&other).doing("remove", &other))
}

fn others<'a>(own: &'a Path, prefix: &'a str) -> impl Iterator<Item = PathBuf> {
    let is_index =
        move |name: &str| name.starts_with(prefix) && name[ANY.len()..].starts_with(char::is_numeric);
    let beside =
        own.parent().and_then(|data_dir| fs::read_dir(data_dir).ok()).into_iter().flatten().flatten();
    let indexes = beside.filter(move |it| it.file_name().to_str().is_some_and(is_index));
    indexes.map(|it| it.path()).filter(move |other| other != own && other.is_dir())
}

fn last_used(folder: &Path) -> Option<Time> {
    folder.metadata().and_then(|folder| folder.modified()).ok().map(Time::from)
}
