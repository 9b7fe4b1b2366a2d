//! The index's folder, as tantivy sees it.
//!
//! tantivy's own directory locks a file even to read, which a read-only folder forbids, and syncs
//! sixteen times for a small commit. Here writers hold recall's lock, and nothing that tantivy
//! commits, merges or deletes takes effect until [`Folder::publish`].

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use memmap2::Mmap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tantivy::Directory;
use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    AntiCallToken, DirectoryLock, FileHandle, Lock, OwnedBytes, TerminatingWrite, WatchCallback, WatchHandle,
    WritePtr,
};

use crate::files;
use crate::model::Stamp;
use crate::mutex::locked;

pub(super) const META: &str = "meta.json";
/// A smaller file is quicker to read than to map.
const MAPPED: u64 = 16 << 10;

#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// That of `meta.json` when it was read.
    stamp: Option<Stamp>,
    draft: Arc<Mutex<Draft>>,
}

#[derive(Debug, Default)]
struct Draft {
    meta: Option<Vec<u8>>,
    written: Vec<PathBuf>,
}

impl Folder {
    pub fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), stamp: None, draft: Arc::default() }
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut meta) = (File::open(path.join(META))?, Vec::new());
        file.read_to_end(&mut meta)?;
        let draft = Arc::new(Mutex::new(Draft { meta: Some(meta), written: Vec::new() }));
        Ok(Self { path: path.to_owned(), stamp: Some(Stamp::of(&file.metadata()?)), draft })
    }

    fn stamp_of(&self, file: &Path) -> Option<Stamp> {
        self.path.join(file).metadata().ok().map(|file| Stamp::of(&file))
    }

    pub fn is_current(&self) -> bool {
        self.stamp.is_some() && self.stamp_of(META.as_ref()) == self.stamp
    }

    /// Whether a file was written to after the commit.
    pub fn is_touched(&self, file: &Path) -> bool {
        self.stamp_of(file).zip(self.stamp).is_some_and(|(file, commit)| file.modified > commit.modified)
    }

    pub fn size_of(&self, file: &Path) -> u64 {
        self.stamp_of(file).map_or(0, |stamp| stamp.size)
    }

    /// Makes the last commit the one on disk, and removes every file but those that it `uses`.
    pub fn publish(&self, uses: &FxHashSet<PathBuf>) -> io::Result<()> {
        let (meta, mut written) = {
            let mut draft = locked(&self.draft);
            (draft.meta.clone().unwrap_or_default(), std::mem::take(&mut draft.written))
        };
        written.retain(|file| uses.contains(file));
        let sync = |file| File::options().write(true).open(self.path.join(file))?.sync_data();
        written.par_iter().try_for_each(sync)?;
        // If a power cut tears this file, it is no JSON, and the index is built again.
        files::replace(&self.path.join(META), |file| file.write_all(&meta))?;
        for file in fs::read_dir(&self.path)?.flatten() {
            if file.file_name() != META && !uses.contains(Path::new(&file.file_name())) {
                // Windows refuses while a reader has the file open. A later commit tries again.
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }

    fn bytes(&self, file: &Path) -> io::Result<OwnedBytes> {
        let mut file = File::open(self.path.join(file))?;
        let size = file.metadata()?.len();
        if size >= MAPPED {
            // SAFETY: a file is written once, under a new name, and never changed again.
            return unsafe { Mmap::map(&file) }.map(OwnedBytes::new);
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes).map(|()| OwnedBytes::new(bytes))
    }
}

impl Directory for Folder {
    fn get_file_handle(&self, file: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(self.bytes(file).map_err(|error| OpenReadError::wrap_io_error(error, file.to_owned()))?))
    }

    fn exists(&self, file: &Path) -> Result<bool, OpenReadError> {
        Ok(self.atomic_read(file).is_ok())
    }

    fn atomic_read(&self, file: &Path) -> Result<Vec<u8>, OpenReadError> {
        let meta = locked(&self.draft).meta.clone().filter(|_| file == META);
        meta.ok_or_else(|| OpenReadError::FileDoesNotExist(file.to_owned()))
    }

    /// The only other such file lists what to collect as garbage, which [`Folder::publish`] does.
    fn atomic_write(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        if file == META {
            locked(&self.draft).meta = Some(bytes.to_vec());
        }
        Ok(())
    }

    fn open_write(&self, file: &Path) -> Result<WritePtr, OpenWriteError> {
        let path = self.path.join(file);
        // A run that was killed may have left one, and another version's index may share its inode.
        let _ = fs::remove_file(&path);
        let opened =
            files::private_file().open(&path).map_err(|it| OpenWriteError::wrap_io_error(it, path))?;
        locked(&self.draft).written.push(file.to_owned());
        Ok(BufWriter::new(Box::new(Unsynced(BufWriter::with_capacity(128 << 10, opened)))))
    }

    fn delete(&self, _: &Path) -> Result<(), DeleteError> {
        Ok(())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn acquire_lock(&self, _: &Lock) -> Result<DirectoryLock, LockError> {
        Ok(Box::new(()).into())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

struct Unsynced(BufWriter<File>);

impl Write for Unsynced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl TerminatingWrite for Unsynced {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        self.flush()
    }
}
