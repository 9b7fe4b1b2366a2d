//! A layer as one file: its sections, then a list of them. Opening it takes one mapping.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use memmap2::Mmap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::batch::Tables;
use super::catalog::Listing;
use super::inverted::Inverted;
use super::segment::{self, Bytes, Segment};
use crate::error::{Doing, Error, Result};
use crate::files;
use crate::model::Stamp;

/// The first sections of the file, in order. Those of the tantivy segment follow.
#[derive(Debug, Clone, Copy)]
pub(super) enum Section {
    Docs,
    Details,
    Usage,
    Saved,
    Vocabulary,
}

/// How many bytes of transcript a layer covers, and the names that its rows refer to.
type About = (u64, Vec<String>);

/// A layer's file, mapped.
pub(super) struct LayerFile {
    pub listing: Listing,
    map: Bytes,
    sections: Vec<Range<usize>>,
    /// Listing sessions needs no words, so the segment is opened on first use.
    segment: OnceLock<Result<Segment>>,
}

impl LayerFile {
    pub fn open(path: &Path, listing: Listing) -> Result<(Self, About)> {
        let fault =
            |cause: &dyn std::fmt::Display| Error::damaged_index(format_args!("{}: {cause}", path.display()));
        let file = File::open(path).map_err(|error| fault(&error))?;
        let stamp = Stamp::of(&file.metadata().map_err(|error| fault(&error))?);
        // SAFETY: a layer's file is written under another name, renamed, and never changed again.
        let map = Bytes::new(unsafe { Mmap::map(&file) }.map_err(|error| fault(&error))?);
        let mut layer = Self { listing, map, sections: Vec::new(), segment: OnceLock::new() };
        // Reading it all would take longer than a search, so only a file that was touched is checked.
        if (stamp.size, stamp.modified) != (listing.stamp.size, listing.stamp.modified) {
            layer.verify()?;
        }
        let list = layer
            .map
            .split_last_chunk()
            .and_then(|(body, start)| body.get(u64::from_le_bytes(*start) as usize..));
        let about;
        (layer.sections, about) =
            postcard::from_bytes(list.unwrap_or_default()).map_err(|error| fault(&error))?;
        Ok((layer, about))
    }

    pub fn verify(&self) -> Result<()> {
        if xxh3_64(&self.map) == self.listing.checksum {
            return Ok(());
        }
        Err(Error::damaged_index(format_args!("layer {} fails its checksum", self.listing.number)))
    }

    pub fn rows<T: bytemuck::Pod>(&self, section: Section) -> &[T] {
        bytemuck::cast_slice(&self.map[self.sections[section as usize].clone()])
    }

    pub fn vocabulary(&self) -> Result<Vec<u8>> {
        zstd::decode_all(self.rows::<u8>(Section::Vocabulary)).map_err(Error::damaged_index)
    }

    pub fn segment(&self) -> Result<&Segment> {
        let open = || {
            Segment::open(
                &self.map,
                &self.sections[Section::Vocabulary as usize + 1..],
                self.rows::<super::Doc>(Section::Docs).len(),
            )
        };
        self.segment.get_or_init(open).as_ref().map_err(Error::clone)
    }
}

/// Writes a layer, and returns its file's stamp and checksum.
pub(super) fn write(
    path: &Path,
    about: About,
    tables: &Tables,
    vocabulary: &[u8],
    inverted: &Inverted,
) -> Result<(Stamp, u64)> {
    use bytemuck::cast_slice;
    let segment = segment::serialize(inverted, tables.docs.len())?;
    let vocabulary = zstd::bulk::compress(vocabulary, 1).doing("compress", path)?;
    let own = [
        cast_slice(&tables.docs),
        cast_slice(&tables.details),
        &tables.usage[..],
        &tables.saved,
        &vocabulary,
    ];

    let (mut parts, mut sections, mut end) = (Vec::new(), Vec::new(), 0);
    for section in own.into_iter().chain(segment.iter().map(|bytes| &bytes[..])) {
        // Rows are read in place, so each section starts at a multiple of eight.
        let padding = &[0; 8][..section.len().next_multiple_of(8) - section.len()];
        parts.extend([section, padding]);
        sections.push(end..end + section.len());
        end += section.len() + padding.len();
    }
    let (list, start) =
        (postcard::to_stdvec(&(sections, about)).map_err(Error::damaged_index)?, (end as u64).to_le_bytes());
    parts.extend([&list[..], &start]);

    let mut checksum = Xxh3::new();
    parts.iter().for_each(|part| checksum.update(part));
    let written = files::replace(path, |file| {
        let mut out = BufWriter::new(&mut *file);
        parts.iter().try_for_each(|part| out.write_all(part))?;
        out.into_inner()?.sync_data()
    });
    let file = written.and_then(|()| path.metadata()).doing("write", path)?;
    Ok((Stamp::of(&file), checksum.digest()))
}
