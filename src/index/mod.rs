//! The index: what the archive holds, arranged for searching. It can always be built again.
//!
//! It is a stack of immutable layers and one [`Catalog`]. A layer has one document for each message
//! in some stretches of some transcripts, and a tantivy segment of their words. The catalog says
//! which stretches count, and how far into the archive they reach.
//!
//! Nothing is ever merged or deleted in place. To merge layers, to forget a session or to recover
//! from a crash, layers are taken off the top and the archive is replayed from there. What was
//! appended lately is in a last layer that each search builds in memory.

mod batch;
mod catalog;
mod inverted;
mod layer;
mod layer_file;
mod rows;
mod segment;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use batch::{Batch, Facet, WHOLE};
pub(crate) use catalog::{Catalog, Echo, Entry, Group, Piece, Saved};
pub(crate) use layer::{Layer, Place};
pub(crate) use rows::{Detail, Doc, Weight};

use crate::error::{Doing, Result};
use crate::files;
use crate::model::{Stamp, Usage};

/// The folder's name. Raise the number whenever a parser, the tokenizer or a format here changes:
/// the index is then built anew from the archive.
const FOLDER: &str = "index-1";

/// A catalog with its layers open.
pub(crate) struct Index {
    folder: PathBuf,
    pub catalog: Catalog,
    /// In the order of their numbers.
    pub layers: Vec<Layer>,
    /// The stamp of the catalog's file when it was read.
    stamp: Option<Stamp>,
}

impl Index {
    pub fn empty(data_dir: &Path) -> Self {
        Self { folder: data_dir.join(FOLDER), catalog: Catalog::default(), layers: Vec::new(), stamp: None }
    }

    /// Opens the index. It fails if there is none, if it is damaged, or if a writer is replacing it.
    pub fn open(data_dir: &Path) -> Result<Self> {
        let mut index = Self::empty(data_dir);
        (index.catalog, index.stamp) =
            Catalog::read(&index.catalog_file()).map(|(catalog, stamp)| (catalog, Some(stamp)))?;
        index.layers = index
            .catalog
            .layers
            .iter()
            .map(|listed| Layer::open(&index.folder, listed))
            .collect::<Result<_>>()?;
        Ok(index)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn catalog_file(&self) -> PathBuf {
        self.folder.join("catalog")
    }

    pub fn is_on_disk(&self) -> bool {
        self.stamp.is_some()
    }

    /// Whether this is the index that is on disk now.
    pub fn is_current(&self) -> bool {
        self.stamp.is_some()
            && fs::metadata(self.catalog_file()).ok().map(|file| Stamp::of(&file)) == self.stamp
    }

    /// Makes the folder, and returns a layer number that no file in it has had.
    pub fn prepare(&self) -> Result<u32> {
        files::create_private_folder(&self.folder).doing("create", &self.folder)?;
        let names =
            fs::read_dir(&self.folder).doing("list", &self.folder)?.flatten().map(|entry| entry.path());
        Ok(names
            .filter_map(|file| file.file_prefix()?.to_str()?.parse::<u32>().ok())
            .max()
            .map_or(0, |last| last.wrapping_add(1)))
    }

    /// Makes this the index on disk, and removes what it does not use. The caller holds the lock.
    pub fn commit(&mut self) -> Result<()> {
        self.catalog.layers = self.layers.iter().filter_map(Layer::listing).collect();
        self.stamp = Some(self.catalog.write(&self.catalog_file())?);
        let used: Vec<PathBuf> =
            self.layers.iter().map(|layer| layer.file(&self.folder)).chain([self.catalog_file()]).collect();
        let list =
            |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        // Windows refuses while a reader has the file open. A later commit tries again.
        list(&self.folder).filter(|file| !used.contains(file)).for_each(|file| drop(fs::remove_file(file)));
        let is_outdated = |other: &PathBuf| {
            let version =
                other.file_name().and_then(|name| name.to_str()?.strip_prefix("index-")?.parse::<u32>().ok());
            version.is_some() && *other != self.folder
        };
        self.folder
            .parent()
            .into_iter()
            .flat_map(list)
            .filter(is_outdated)
            .for_each(|old| drop(fs::remove_dir_all(old)));
        Ok(())
    }

    /// Deletes it from disk. The layers that are open stay readable.
    pub fn remove_files(&self) -> Result<()> {
        let removed = fs::remove_dir_all(&self.folder);
        if self.folder.exists() { removed.doing("remove", &self.folder) } else { Ok(()) }
    }

    /// Keeps the lowest `count` layers, and takes every entry back to where those left it.
    pub fn truncate(&mut self, count: usize) -> Result<()> {
        let Some(first) = self.layers.get(count).map(Layer::number) else { return Ok(()) };
        for at in 0..self.catalog.entries.len() {
            let pieces = &self.catalog.entries[at].pieces;
            let kept = pieces.partition_point(|piece| piece.layer < first);
            if kept < pieces.len() {
                let saved = pieces[..kept].last().map(|piece| self.saved(piece)).transpose()?;
                self.catalog.entries[at].roll_back(kept, saved);
            }
        }
        self.layers.truncate(count);
        Ok(())
    }

    /// The position in `layers` of the one that holds a piece.
    pub fn position(&self, piece: &Piece) -> usize {
        self.layers.partition_point(|layer| layer.number() < piece.layer)
    }

    fn layer(&self, piece: &Piece) -> &Layer {
        &self.layers[self.position(piece)]
    }

    /// How things stood with a transcript at the end of a piece.
    pub fn saved(&self, piece: &Piece) -> Result<Saved> {
        self.layer(piece).saved(piece)
    }

    /// The documents of an entry, in order: the first is message 1.
    pub fn docs<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = (&'a Doc, &'a Detail)> {
        entry.pieces.iter().flat_map(|piece| {
            let (layer, docs) = (self.layer(piece), piece.docs.start as usize..piece.docs.end as usize);
            layer.docs()[docs.clone()].iter().zip(&layer.details()[docs])
        })
    }

    /// The document of message `n`.
    pub fn doc(&self, entry: &Entry, n: u32) -> Option<(&Doc, &Detail)> {
        let piece = entry.pieces.iter().rfind(|piece| piece.first_n <= n)?;
        let doc = piece.docs.clone().nth((n - piece.first_n) as usize)? as usize;
        Some((self.layer(piece).docs().get(doc)?, self.layer(piece).details().get(doc)?))
    }

    /// The tool of message `n`.
    pub fn tool(&self, entry: &Entry, n: u32) -> Option<&str> {
        let piece = entry.pieces.iter().rfind(|piece| piece.first_n <= n)?;
        self.layer(piece).names.get(usize::from(self.doc(entry, n)?.1.tool())).map(String::as_str)
    }

    /// Everything that an entry records as spent, in order, repeats of other entries included.
    pub fn usage<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Usage<&'a str>> {
        entry.pieces.iter().flat_map(|piece| self.layer(piece).usage(piece))
    }
}
