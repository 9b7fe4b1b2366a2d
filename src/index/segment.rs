//! The words of a layer as a tantivy segment: term dictionary, postings and positions.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tantivy::columnar::ColumnarWriter;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    FileHandle, OwnedBytes, RamDirectory, TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::fieldnorm::FieldNormsSerializer;
use tantivy::index::SegmentComponent;
use tantivy::postings::{InvertedIndexSerializer, Postings, TermInfo};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, DocSet, Index, IndexSettings, InvertedIndexReader, SegmentReader, TERMINATED};

use super::Place;
use super::inverted::Inverted;
use crate::error::{Error, Result};

/// The extensions of a segment's files, in the order in which a layer holds them. The last three
/// are empty, but tantivy opens no segment without them.
const FILES: [&str; 6] = ["term", "idx", "pos", "fieldnorm", "fast", "store"];
const WORDS: Field = Field::from_field_id(0);

/// Bytes that can be sliced and shared without copying.
pub(super) type Bytes = OwnedBytes;

fn new_segment(directory: impl Directory, docs: usize) -> tantivy::Result<tantivy::Segment> {
    let indexing = TextFieldIndexing::default()
        .set_index_option(IndexRecordOption::WithFreqsAndPositions)
        .set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_text_field("words", TextOptions::default().set_indexing_options(indexing));
    Ok(Index::create(directory, schema.build(), IndexSettings::default())?
        .new_segment()
        .with_max_doc(docs as u32))
}

/// The bytes of each of the segment's files.
pub(super) fn serialize(inverted: &Inverted, docs: usize) -> Result<Vec<OwnedBytes>> {
    let write = || -> tantivy::Result<Vec<OwnedBytes>> {
        let directory = RamDirectory::create();
        let segment = new_segment(directory.clone(), docs)?;
        write_words(inverted, InvertedIndexSerializer::open(&segment)?)?;
        FieldNormsSerializer::from_write(segment.open_write(SegmentComponent::FieldNorms)?)?.close()?;
        let mut columns = segment.open_write(SegmentComponent::FastFields)?;
        ColumnarWriter::default().serialize(docs as u32, None, &mut columns)?;
        columns.terminate()?;
        segment.open_write(SegmentComponent::Store)?.terminate()?;
        let file = |extension| Path::new(&segment.id().uuid_string()).with_extension(extension);
        FILES.iter().map(|extension| Ok(directory.open_read(&file(extension))?.read_bytes()?)).collect()
    };
    write().map_err(Error::damaged_index)
}

fn write_words(inverted: &Inverted, mut serializer: InvertedIndexSerializer) -> io::Result<()> {
    let mut field = serializer.new_field(WORDS, 0, None)?;
    let mut deltas = Vec::new();
    for (ordinal, term) in inverted.terms_from("") {
        field.new_term(term.as_bytes(), 0, true)?;
        for (doc, start, places) in inverted.postings(ordinal) {
            let mut previous = start << 2;
            deltas.clear();
            deltas.extend(places.iter().map(|place| place.0 - std::mem::replace(&mut previous, place.0)));
            field.write_doc(doc, deltas.len() as u32, &deltas);
        }
        field.close_term()?;
    }
    field.close()?;
    serializer.close()
}

/// An open segment.
pub(super) struct Segment(Arc<InvertedIndexReader>);

impl Segment {
    /// Opens the segment whose files are these `sections` of a layer's file.
    pub fn open(file: &Bytes, sections: &[Range<usize>], docs: usize) -> Result<Self> {
        let files = Packed(sections.iter().map(|section| file.slice(section.clone())).collect());
        let open = || SegmentReader::open(&new_segment(files, docs)?)?.inverted_index(WORDS);
        open().map(Self).map_err(Error::damaged_index)
    }

    fn find(&self, term: &str) -> Result<Option<TermInfo>> {
        self.0.terms().get(term).map_err(Error::damaged_index)
    }

    pub fn terms(&self, prefix: &str) -> Result<Vec<String>> {
        // No character starts with this byte, so it is above whatever may follow the prefix.
        let range = self.0.terms().range().ge(prefix).lt([prefix.as_bytes(), b"\xff"].concat());
        let (mut stream, mut terms) = (range.into_stream().map_err(Error::damaged_index)?, Vec::new());
        while stream.advance() {
            terms.push(String::from_utf8_lossy(stream.key()).into_owned());
        }
        Ok(terms)
    }

    pub fn frequency(&self, term: &str) -> Result<u32> {
        Ok(self.find(term)?.map_or(0, |found| found.doc_freq))
    }

    pub fn each_doc(&self, term: &str, mut each: impl FnMut(u32, u32)) -> Result<()> {
        let Some(found) = self.find(term)? else { return Ok(()) };
        let blocks = self.0.read_block_postings_from_terminfo(&found, IndexRecordOption::WithFreqs);
        let mut block = blocks.map_err(Error::damaged_index)?;
        while !block.docs().is_empty() {
            block.docs().iter().zip(block.freqs()).for_each(|(&doc, &count)| each(doc, count));
            block.advance();
        }
        Ok(())
    }

    pub fn each_place(&self, term: &str, docs: &[u32], mut each: impl FnMut(u32, Place)) -> Result<()> {
        let Some(found) = self.find(term)? else { return Ok(()) };
        let postings = self.0.read_postings_from_terminfo(&found, IndexRecordOption::WithFreqsAndPositions);
        let (mut postings, mut places) = (postings.map_err(Error::damaged_index)?, Vec::new());
        for &doc in docs {
            match postings.doc() {
                TERMINATED => break,
                current if current == doc || current < doc && postings.seek(doc) == doc => {
                    postings.positions(&mut places);
                    places.iter().for_each(|&place| each(doc, Place(place)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Shows tantivy the sections of a layer's file as a folder. It takes no locks and writes nothing,
/// so it works where the data folder is read-only.
#[derive(Debug, Clone)]
struct Packed(Vec<OwnedBytes>);

impl Directory for Packed {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let file = FILES
            .iter()
            .zip(&self.0)
            .find(|(name, _)| path.extension().is_some_and(|extension| extension == **name));
        let (_, bytes) = file.ok_or_else(|| OpenReadError::FileDoesNotExist(path.to_owned()))?;
        Ok(Arc::new(bytes.clone()))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.get_file_handle(path).is_ok())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Err(OpenReadError::FileDoesNotExist(path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(io::ErrorKind::ReadOnlyFilesystem.into(), path.to_owned()))
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::FileDoesNotExist(path.to_owned()))
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
