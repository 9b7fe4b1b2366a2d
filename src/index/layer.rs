//! One layer of the index, in memory or on disk.

use std::path::{Path, PathBuf};

use super::batch::Tables;
use super::catalog::Listing;
use super::inverted::Inverted;
use super::layer_file::{self, LayerFile, Section};
use super::{Detail, Doc, Facet, Piece, Saved};
use crate::error::{Error, Result};
use crate::model::Usage;
use crate::text::Separator;

/// Where a word stands in its document, and what joins it to the word before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(pub(super) u32);

impl Place {
    pub fn position(self) -> u32 {
        self.0 >> 2
    }

    pub fn separator(self) -> Separator {
        [Separator::Apart, Separator::Direct, Separator::Underscore, Separator::Punctuation]
            [self.0 as usize & 3]
    }
}

/// Documents and their words.
pub(crate) struct Layer {
    number: u32,
    /// How many bytes of transcript it covers.
    bytes: u64,
    /// The names of tools and models, which rows refer to by position.
    pub(super) names: Vec<String>,
    storage: Storage,
}

enum Storage {
    Memory { tables: Tables, inverted: Inverted },
    Disk(Box<LayerFile>),
}

impl Layer {
    pub(super) fn in_memory(
        number: u32,
        bytes: u64,
        names: Vec<String>,
        tables: Tables,
        inverted: Inverted,
    ) -> Self {
        Self { number, bytes, names, storage: Storage::Memory { tables, inverted } }
    }

    pub(super) fn open(folder: &Path, listed: &Listing) -> Result<Self> {
        let (file, (bytes, names)) = LayerFile::open(&file_name(folder, listed.number), *listed)?;
        Ok(Self { number: listed.number, bytes, names, storage: Storage::Disk(Box::new(file)) })
    }

    /// Moves it from memory to a file in the index's folder.
    pub fn write(self, folder: &Path) -> Result<Self> {
        let Storage::Memory { tables, inverted } = &self.storage else { return Ok(self) };
        let about = (self.bytes, self.names.clone());
        let (stamp, checksum) =
            layer_file::write(&self.file(folder), about, tables, &self.vocabulary()?, inverted)?;
        Self::open(folder, &Listing { number: self.number, stamp, checksum })
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn is_on_disk(&self) -> bool {
        self.listing().is_some()
    }

    pub(super) fn listing(&self) -> Option<Listing> {
        match &self.storage {
            Storage::Memory { .. } => None,
            Storage::Disk(file) => Some(file.listing),
        }
    }

    pub(super) fn file(&self, folder: &Path) -> PathBuf {
        file_name(folder, self.number)
    }

    /// Checks every byte of its file.
    pub fn verify(&self) -> Result<()> {
        match &self.storage {
            Storage::Memory { .. } => Ok(()),
            Storage::Disk(file) => file.verify(),
        }
    }

    fn rows<T: bytemuck::Pod>(&self, section: Section, table: fn(&Tables) -> &[T]) -> &[T] {
        match &self.storage {
            Storage::Memory { tables, .. } => table(tables),
            Storage::Disk(file) => file.rows(section),
        }
    }

    pub fn docs(&self) -> &[Doc] {
        self.rows(Section::Docs, |tables| &tables.docs)
    }

    pub fn details(&self) -> &[Detail] {
        self.rows(Section::Details, |tables| &tables.details)
    }

    pub(super) fn usage(&self, piece: &Piece) -> impl Iterator<Item = Usage<&str>> + use<'_> {
        let mut bytes = &self.rows(Section::Usage, |tables| &tables.usage)
            [piece.usage.start as usize..piece.usage.end as usize];
        std::iter::from_fn(move || {
            let usage: Usage<u16>;
            (usage, bytes) = postcard::take_from_bytes(bytes).ok()?;
            Some(
                usage.with_model(
                    usage.model.and_then(|at| self.names.get(usize::from(at))).map(String::as_str),
                ),
            )
        })
    }

    pub(super) fn saved(&self, piece: &Piece) -> Result<Saved> {
        let bytes = self.rows(Section::Saved, |tables| &tables.saved);
        postcard::from_bytes(&bytes[piece.saved.start as usize..piece.saved.end as usize])
            .map_err(Error::damaged_index)
    }

    /// Every word in order, each followed by a line feed. It is searched for parts of words, which
    /// is a hundred times faster than going through the term dictionary.
    pub fn vocabulary(&self) -> Result<Vec<u8>> {
        match &self.storage {
            Storage::Memory { inverted, .. } => Ok(inverted
                .terms_from(Facet::AFTER_ALL)
                .flat_map(|(_, term)| [term, "\n"])
                .collect::<String>()
                .into()),
            Storage::Disk(file) => file.vocabulary(),
        }
    }

    /// The terms that start with `prefix`, in order.
    pub fn terms(&self, prefix: &str) -> Result<Vec<String>> {
        match &self.storage {
            Storage::Memory { inverted, .. } => {
                let terms = inverted.terms_from(prefix).map(|(_, term)| term);
                Ok(terms.take_while(|term| term.starts_with(prefix)).map(str::to_owned).collect())
            }
            Storage::Disk(file) => file.segment()?.terms(prefix),
        }
    }

    /// How many documents have a term.
    pub fn frequency(&self, term: &str) -> Result<u32> {
        match &self.storage {
            Storage::Memory { inverted, .. } => {
                Ok(inverted.find(term).map_or(0, |at| inverted.postings(at).count() as u32))
            }
            Storage::Disk(file) => file.segment()?.frequency(term),
        }
    }

    /// Calls `each` with every document that has a term, in order, and how often it has it.
    pub fn each_doc(&self, term: &str, mut each: impl FnMut(u32, u32)) -> Result<()> {
        match &self.storage {
            Storage::Memory { inverted, .. } => {
                let postings = inverted.find(term).into_iter().flat_map(|at| inverted.postings(at));
                postings.for_each(|(doc, _, places)| each(doc, places.len() as u32));
                Ok(())
            }
            Storage::Disk(file) => file.segment()?.each_doc(term, each),
        }
    }

    /// Calls `each` with every place of a term in `docs`, which are in order.
    pub fn each_place(&self, term: &str, docs: &[u32], mut each: impl FnMut(u32, Place)) -> Result<()> {
        match &self.storage {
            Storage::Memory { inverted, .. } => {
                let postings = inverted.find(term).into_iter().flat_map(|at| inverted.postings(at));
                for (doc, start, places) in postings.filter(|(doc, ..)| docs.binary_search(doc).is_ok()) {
                    places.iter().for_each(|place| each(doc, Place(place.0 - (start << 2))));
                }
                Ok(())
            }
            Storage::Disk(file) => file.segment()?.each_place(term, docs, each),
        }
    }
}

fn file_name(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("{number}.layer"))
}
