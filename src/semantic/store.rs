//! The vectors on disk: for each embedder, one file of equal rows, to which writers only add.
//!
//! Readers take no lock. They ignore a row that is cut short and a message that lacks some of its
//! rows, so a crash costs only the work that it interrupted.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::FOLDER;
use crate::error::{Doing, Error, Result};
use crate::files;
use crate::settings::Settings;
use crate::view::View;

/// Writers lock it. Each [`prune`] makes it a byte longer, which tells them that one has happened.
const LOCK: &str = "lock";
/// Raise the number whenever the rows change.
const EXTENSION: &str = "v2";

/// The start of a row. A signed byte for each number of the vector follows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Label {
    key: u64,
    /// What a 1 in those bytes stands for.
    scale: f32,
    /// Which of its message's passages this is, from 0, and how many there are.
    passage: u16,
    passages: u16,
}

impl Label {
    const SIZE: usize = size_of::<Self>();

    fn of(row: &[u8]) -> Self {
        bytemuck::pod_read_unaligned(&row[..Self::SIZE])
    }
}

/// A vector to compare the stored ones with.
pub(super) struct Probe {
    scale: f32,
    values: Vec<i16>,
}

impl Probe {
    pub fn new(vector: &[f32]) -> Self {
        // Finer than a byte, yet no sum of products can overflow.
        let (scale, values) = quantize(vector, 1023.0);
        Self { scale, values: values.collect() }
    }

    fn cosine(&self, row: &[u8]) -> f32 {
        let products = row[Label::SIZE..]
            .iter()
            .zip(&self.values)
            .map(|(a, b)| i32::from(a.cast_signed()) * i32::from(*b));
        let cosine = products.sum::<i32>() as f32 * self.scale * Label::of(row).scale;
        // Only a damaged row is out of range.
        if cosine.abs() < 1.1 { cosine } else { 0.0 }
    }
}

/// Whole numbers up to `most` in size, and what 1 stands for.
fn quantize(vector: &[f32], most: f32) -> (f32, impl Iterator<Item = i16>) {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / most;
    (scale, vector.iter().map(move |value| (value / scale).round() as i16))
}

/// The vectors that were on disk when it was opened, and those added through it since.
pub(super) struct Store {
    folder: PathBuf,
    file: PathBuf,
    row_size: usize,
    prunings: u64,
    stored: Option<Mmap>,
    added: Vec<u8>,
    /// How many bytes of `added` are on disk.
    saved: usize,
    /// Each message's first row, counting through `stored` and on into `added`.
    first_rows: FxHashMap<u64, usize>,
}

impl Store {
    /// Whether anything was ever embedded.
    pub fn exists(settings: &Settings) -> bool {
        settings.data_dir.join(FOLDER).is_dir()
    }

    /// Opens the vectors of one embedder. Those that cannot be read count as missing.
    pub fn open(settings: &Settings, (embedder, width): (u64, usize)) -> Self {
        let folder = settings.data_dir.join(FOLDER);
        let file = folder.join(format!("{embedder:016x}-{width}.{EXTENSION}"));
        let prunings = fs::metadata(folder.join(LOCK)).map_or(0, |lock| lock.len());
        let (stored, row_size) = (map(&file).ok(), Label::SIZE + width);
        let (mut first_rows, mut run) = (FxHashMap::default(), (0, 0));
        for (at, label) in
            stored.as_deref().unwrap_or_default().chunks_exact(row_size).map(Label::of).enumerate()
        {
            run = (label.key, if label.passage > 0 && label.key == run.0 { run.1 + 1 } else { 1 });
            if run.1 == usize::from(label.passages) {
                first_rows.insert(label.key, at + 1 - run.1);
            }
        }
        Self { folder, file, row_size, prunings, stored, added: Vec::new(), saved: 0, first_rows }
    }

    pub fn has(&self, key: u64) -> bool {
        self.first_rows.contains_key(&key)
    }

    /// The cosine between `probe` and each passage of a message, if it has vectors.
    pub fn cosines(&self, key: u64, probe: &Probe) -> Option<impl Iterator<Item = f32>> {
        let stored = self.stored.as_deref().unwrap_or_default();
        let first = *self.first_rows.get(&key)?;
        let (bytes, at) =
            first.checked_sub(stored.len() / self.row_size).map_or((stored, first), |at| (&self.added, at));
        let bytes = &bytes[at * self.row_size..];
        let rows = bytes.chunks_exact(self.row_size).take(Label::of(bytes).passages.into());
        Some(rows.map(|row| probe.cosine(row)))
    }

    /// Takes the vectors of a message's passages.
    pub fn add(&mut self, key: u64, vectors: &[Vec<f32>]) {
        let stored = self.stored.as_ref().map_or(0, |bytes| bytes.len() / self.row_size);
        self.first_rows.insert(key, stored + self.added.len() / self.row_size);
        for (vector, passage) in vectors.iter().zip(0..) {
            let (scale, values) = quantize(vector, i8::MAX.into());
            self.added.extend(bytemuck::bytes_of(&Label {
                key,
                scale,
                passage,
                passages: vectors.len() as u16,
            }));
            self.added.extend(values.map(|value| value as u8));
        }
    }

    /// Writes what has been added. After a [`prune`] it fails, so that the caller starts again from
    /// a view without the session that was forgotten.
    pub fn save(&mut self) -> Result<()> {
        let lock = lock(&self.folder).doing("write to", &self.folder)?;
        if lock.metadata().is_ok_and(|lock| lock.len() != self.prunings) {
            return Err(Error::damaged_index("a session was forgotten meanwhile"));
        }
        let append = || {
            let mut file = files::private_file().truncate(false).open(&self.file)?;
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length - length % self.row_size as u64))?;
            file.write_all(&self.added[self.saved..])
        };
        append().doing("write", &self.file)?;
        self.saved = self.added.len();
        Ok(())
    }
}

/// Removes from disk every vector whose message is no longer in the view.
pub(crate) fn prune(view: &View) -> Result<()> {
    if !Store::exists(&view.settings) {
        return Ok(());
    }
    let folder = view.settings.data_dir.join(FOLDER);
    let mut keys = FxHashSet::default();
    for stamp in view.catalog().stamps() {
        keys.extend(view.index().rows(stamp?.transcript).iter().map(|row| row.fingerprint()));
    }
    let lock = lock(&folder).doing("write to", &folder)?;
    lock.metadata().and_then(|old| lock.set_len(old.len() + 1)).doing("write to", &folder)?;
    let listed = fs::read_dir(&folder).doing("list", &folder)?.flatten().map(|entry| entry.path());
    let mut listed: Vec<PathBuf> = listed.filter(|file| !file.ends_with(LOCK)).collect();
    // A draft that a crash left must go before a new one takes its name.
    listed.sort_by_key(|file| row_size(file));
    for file in &listed {
        let Some(row_size) = row_size(file) else {
            fs::remove_file(file).doing("remove", file)?;
            continue;
        };
        let old = fs::read(file).doing("read", file)?;
        let kept: Vec<&[u8]> =
            old.chunks_exact(row_size).filter(|row| keys.contains(&Label::of(row).key)).collect();
        files::replace(file, |new| new.write_all(&kept.concat())).doing("write", file)?;
    }
    Ok(())
}

/// The size of the rows in a file of this format, which its name gives.
fn row_size(file: &Path) -> Option<usize> {
    let name = file.file_name()?.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?;
    Label::SIZE.checked_add(name.split_once('-')?.1.parse().ok()?)
}

fn lock(folder: &Path) -> io::Result<File> {
    files::create_private_folder(folder)?;
    let file = files::private_file().truncate(false).open(folder.join(LOCK))?;
    file.lock().map(|()| file)
}

fn map(file: &Path) -> io::Result<Mmap> {
    // SAFETY: a whole row is never changed, and the file is replaced rather than shortened.
    unsafe { Mmap::map(&File::open(file)?) }
}
