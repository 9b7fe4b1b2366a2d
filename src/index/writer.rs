//! Commits what has changed. tantivy adds, deletes and merges; this says what.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;
use rayon::prelude::*;
use tantivy::directory::TerminatingWrite;
use tantivy::directory::error::OpenWriteError;
use tantivy::index::{SegmentId, SegmentMeta};
use tantivy::indexer::{IndexWriterOptions, NoMergePolicy};
use tantivy::{Directory, IndexWriter, TantivyError, Term};

use super::directory::Folder;
use super::{Batch, Field, Index, Manifest, Segment, merging, schema, segment};
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::files;

/// A segment is written again once more than one in so many of its documents is deleted.
const DELETED: u32 = 3;
/// Fewer words than this are as quickly read from the term dictionary.
const LONG_VOCABULARY: usize = 4096;
/// zstd's lowest levels find little in a sorted list.
const VOCABULARY_LEVEL: i32 = 6;

/// Writes files into an index's folder. Its owner holds the lock.
pub(crate) struct Writer {
    folder: Folder,
    index: tantivy::Index,
}

impl Writer {
    pub fn new(Index { folder, committed, .. }: &Index) -> Result<Self> {
        files::create_private_folder(&folder.path).doing("create", &folder.path)?;
        let create = || tantivy::Index::create(folder.clone(), schema::schema(), schema::settings(true));
        let mut index = committed.clone().map_or_else(create, Ok).map_err(failure)?;
        index.settings_mut().docstore_compress_dedicated_thread = false;
        Ok(Self { folder: folder.clone(), index })
    }

    pub fn batch(&self) -> Result<Batch> {
        Batch::new(&self.index)
    }

    /// Writes a file of the catalog. Returns its name, and its bytes as they are on disk.
    pub fn volume(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(String, Bytes)> {
        let name = format!("{}.catalog", SegmentId::generate_random().uuid_string());
        self.write(name.as_ref(), write)?;
        super::read(&self.index, name.as_ref()).map(|bytes| (name, bytes))
    }

    /// Checks a file of the catalog, lest a copy of its damage get a good checksum.
    pub fn verify(&self, name: &str) -> Result<()> {
        super::verify(&self.index, [name.into()].into_iter())
    }

    fn write(&self, name: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut file = self.index.directory().open_write(name).map_err(failure)?;
        write(&mut file).and_then(|()| file.terminate()).map_err(failure)
    }

    /// Makes `index` the one on disk. If it `purges`, no file is left with a deleted document's words.
    pub fn commit(self, index: &Index, manifest: &Manifest, purges: bool) -> Result<()> {
        let committed = self.index.searchable_segment_ids().map_err(failure)?;
        // A writer's deletions also reach the segments that it is given later, so they have their own.
        if !index.dropped.is_empty() {
            let mut writer = self.stock()?;
            for transcript in index.dropped.iter() {
                writer.delete_term(Term::from_field_u64(Field::Transcript.id(), transcript.0.into()));
            }
            writer.commit().map_err(failure)?;
        }
        let mut writer = self.stock()?;
        for segment in index.segments.iter().filter(|segment| !committed.contains(&segment.meta.id())) {
            writer.add_segment(segment.meta.clone()).map_err(failure)?;
        }
        let mut commit = writer.prepare_commit().map_err(failure)?;
        commit.set_payload(&serde_json::to_string(manifest).map_err(Error::damaged_index)?);
        commit.commit().map_err(failure)?;
        for segments in self.merges(purges)? {
            let files = segments.iter().flat_map(|segment| self.files(segment));
            super::verify(&self.index, files)?;
            writer
                .merge(&segments.iter().map(SegmentMeta::id).collect::<Vec<_>>())
                .wait()
                .map_err(failure)?;
        }

        let meta = self.index.load_metas().map_err(failure)?;
        let new = meta.segments.par_iter().filter(|segment| !committed.contains(&segment.id()));
        new.try_for_each(|segment| self.write_vocabulary(segment))?;
        self.folder.publish(&super::files(&meta, manifest).collect()).doing("write", &self.folder.path)
    }

    fn stock(&self) -> Result<IndexWriter> {
        let options = IndexWriterOptions::builder().num_merge_threads(1).build();
        let writer = self.index.writer_with_options(options).map_err(failure)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        Ok(writer)
    }

    /// The segments of each merge that is due.
    fn merges(&self, purges: bool) -> Result<Vec<Vec<SegmentMeta>>> {
        let mut segments = self.index.searchable_segment_metas().map_err(failure)?;
        let size =
            |segment: &SegmentMeta| self.files(segment).map(|file| self.folder.size_of(&file)).sum::<u64>();
        segments.sort_by_cached_key(|segment| Reverse(size(segment)));
        let small =
            segments.split_off(merging::kept_segments(&segments.iter().map(size).collect::<Vec<_>>()));
        let is_worn = |segment: &SegmentMeta| {
            segment.has_deletes() && (purges || DELETED * segment.num_deleted_docs() > segment.max_doc())
        };
        let merges = segments.into_iter().map(|segment| vec![segment]).chain([small]);
        Ok(merges.filter(|segments| segments.len() > 1 || segments.iter().any(is_worn)).collect())
    }

    fn files(&self, segment: &SegmentMeta) -> impl Iterator<Item = std::path::PathBuf> + use<> {
        use tantivy::index::SegmentComponent::{FastFields, Positions, Postings, Store, Terms};
        [Terms, Postings, Positions, FastFields, Store].map(|part| segment.relative_path(part)).into_iter()
    }

    fn write_vocabulary(&self, meta: &SegmentMeta) -> Result<()> {
        let segment = Segment::open(self.index.segment(meta.clone()))?;
        if segment.distinct_words() < LONG_VOCABULARY {
            return Ok(());
        }
        let words = segment.vocabulary()?;
        self.write(&segment::vocabulary_file(meta), |file| {
            file.write_all(&zstd::bulk::compress(&words, VOCABULARY_LEVEL)?)
        })
    }
}

/// Tells a refusal by the system, such as a full disk, from damage to what was read on the way.
pub(super) fn failure(error: impl Into<TantivyError>) -> Error {
    match error.into() {
        TantivyError::IoError(cause)
        | TantivyError::OpenWriteError(OpenWriteError::IoError { io_error: cause, .. })
            if cause.raw_os_error().is_some() =>
        {
            Error::new(ErrorKind::Io, format!("cannot write the index: {cause}"))
        }
        other => Error::damaged_index(other),
    }
}
