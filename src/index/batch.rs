//! Collects the documents of one segment, and writes its files.

use std::collections::BTreeMap;
use std::ops::Range;

use tantivy::columnar::{ColumnType, ColumnarWriter};
use tantivy::directory::{RamDirectory, TerminatingWrite};
use tantivy::fieldnorm::FieldNormsSerializer;
use tantivy::index::SegmentComponent;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{Facet, Schema};
use tantivy::store::StoreWriter;
use tantivy::{DateTime, TantivyDocument};

use super::inverter::Inverter;
use super::rows::{self, SEPARATORS_IN_A_VALUE};
use super::schema::{self, column};
use super::writer::failure;
use super::{Field, Segment, Shape, Weight};
use crate::error::Result;
use crate::model::{Kind, Message, MessageId, TranscriptId, path};
use crate::text::Language;

/// A longer name is data, and is not looked up.
const LONGEST_KEYWORD: usize = 4096;
/// tantivy counts nanoseconds, which run out in 2262.
const LATEST: i64 = i64::MAX / 1_000_000;

/// A segment that is being filled. Messages must come in the order of their ids.
pub(crate) struct Batch {
    segment: tantivy::Segment,
    schema: Schema,
    docs: u32,
    words: Inverter,
    /// The documents that have each term of the other fields.
    keywords: BTreeMap<Field, BTreeMap<Vec<u8>, Vec<u32>>>,
    columns: ColumnarWriter,
    store: StoreWriter,
    /// The transcript, source and project of the documents from that one on.
    origin: Option<(u32, TranscriptId, Facet, Option<Facet>)>,
    separators: Vec<u64>,
    /// Whether it will be committed. If not, nothing will look its origins up.
    is_kept: bool,
}

impl Batch {
    pub fn in_memory() -> Result<Self> {
        let index = tantivy::Index::create(RamDirectory::create(), schema::schema(), schema::settings(false));
        Ok(Self { is_kept: false, keywords: BTreeMap::new(), ..Self::new(&index.map_err(failure)?)? })
    }

    pub(super) fn new(index: &tantivy::Index) -> Result<Self> {
        let (segment, settings) = (index.new_segment(), index.settings());
        let file = segment.open_write(SegmentComponent::Store).map_err(failure)?;
        let store = StoreWriter::new(file, settings.docstore_compression, settings.docstore_blocksize, false);
        let mut columns = ColumnarWriter::default();
        column::NUMBERS.iter().for_each(|name| columns.record_column_type(name, ColumnType::U64, false));
        columns.record_column_type(column::TIME, ColumnType::DateTime, false);
        for name in [column::SOURCE, column::PROJECT, column::TOOL_NAME] {
            columns.record_column_type(name, ColumnType::Str, false);
        }
        Ok(Self {
            segment,
            schema: index.schema(),
            docs: 0,
            words: Inverter::default(),
            // For a field that is missing, tantivy builds an empty dictionary in a megabyte, in every search.
            keywords: Field::KEYWORDS.map(|field| (field, BTreeMap::new())).into(),
            columns,
            store: store.map_err(failure)?,
            origin: None,
            separators: Vec::new(),
            is_kept: true,
        })
    }

    /// A measure of the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        self.words.size() + 192 * self.docs as usize
    }

    /// Says whose the messages are that follow, and in which folder they were written.
    pub fn set_origin(&mut self, transcript: TranscriptId, agent: &str, folder: Option<&str>) {
        self.end_origin();
        let folder = folder.filter(|folder| folder.len() < LONGEST_KEYWORD);
        let project = folder.map(|folder| Facet::from_path(path::components(folder)));
        self.origin = Some((self.docs, transcript, Facet::from_path([agent]), project));
    }

    /// A facet is found by each of the steps above it too.
    fn end_origin(&mut self) {
        let Some((first, transcript, source, project)) = self.origin.take().filter(|_| self.is_kept) else {
            return;
        };
        let mut add = |field, term: &[u8]| {
            self.keywords.entry(field).or_default().entry(term.to_vec()).or_default().extend(first..self.docs)
        };
        add(Field::Transcript, &u64::from(transcript.0).to_be_bytes());
        for (field, facet) in
            [(Field::Source, source)].into_iter().chain(project.map(|it| (Field::Project, it)))
        {
            let path = facet.encoded_str().as_bytes();
            let ends =
                (0..=path.len()).filter(|&end| end == 0 || path.get(end).is_none_or(|&byte| byte == 0));
            ends.for_each(|end| add(field, &path[..end]));
        }
    }

    /// Adds a message of the record that lies at `record` in its stream or, with none, stores it.
    pub fn add(&mut self, message: &Message, record: Option<Range<u64>>) -> Result<Shape> {
        let doc = self.docs;
        let (_, transcript, source, project) = self.origin.as_ref().expect("the origin is set first");
        let id = transcript.message(message.n);
        let names = [
            (column::SOURCE, Some(source.encoded_str())),
            (column::PROJECT, project.as_ref().map(Facet::encoded_str)),
            (column::TOOL_NAME, message.tool.as_deref().filter(|tool| tool.len() < LONGEST_KEYWORD)),
        ];
        for (column, name) in names {
            name.into_iter().for_each(|name| self.columns.record_str(doc, column, name));
        }
        if let Some(time) = message.time {
            let time = DateTime::from_timestamp_millis(time.0.clamp(0, LATEST));
            self.columns.record_datetime(doc, column::TIME, time);
        }
        let mut stored = TantivyDocument::default();
        if record.is_none() {
            stored.add_bytes(Field::Stored.id(), &rows::encode(message));
        }
        self.store.store(&stored, &self.schema).map_err(failure)?;
        let shape = if message.hidden {
            self.add_text(id, "", message.kind, Weight::HIDDEN, record.is_none())
        } else {
            self.add_keywords(message);
            let weight = Weight::of(message.kind, message.tool.as_deref());
            self.add_text(id, &message.text, message.kind, weight, record.is_none())
        };
        let record = record.unwrap_or(0..message.text.len() as u64);
        self.columns.record_numerical(doc, column::OFFSET, record.start);
        self.columns.record_numerical(doc, column::LENGTH, record.end - record.start);
        self.columns.record_numerical(doc, column::FINGERPRINT, message.fingerprint());
        Ok(shape)
    }

    /// Adds a title as a document of its own, to a batch that is never committed.
    pub fn add_title(&mut self, title: &str) {
        self.add_text(MessageId::default(), title, Kind::User, Weight::TITLE, false);
    }

    /// Ends a document with its words.
    fn add_text(&mut self, id: MessageId, text: &str, kind: Kind, weight: Weight, is_stored: bool) -> Shape {
        let (separators, mut words) = (&mut self.separators, 0);
        separators.clear();
        let is_complete = self.words.add(text, |token| {
            let (at, shift) = (words / SEPARATORS_IN_A_VALUE, 2 * (words % SEPARATORS_IN_A_VALUE));
            if shift == 0 {
                separators.push(0);
            }
            separators[at as usize] |= (token.separator as u64) << shift;
            words += 1;
        });
        let used = separators.iter().rposition(|&value| value != 0).map_or(0, |last| last + 1);
        for &value in &separators[..used] {
            self.columns.record_numerical(self.docs, column::SEPARATORS, value);
        }
        if !matches!(kind, Kind::ToolCall | Kind::ToolResult) {
            Language::of_text(text)
                .iter()
                .for_each(|it| self.add_keyword(Field::Language, it.code.to_owned()));
        }
        if !is_complete {
            self.add_keyword(Field::Opaque, Field::OPAQUE.to_owned());
        }
        let shape = Shape::new(kind, weight, words, is_stored);
        self.columns.record_numerical(self.docs, column::MESSAGE, id.number());
        self.columns.record_numerical(self.docs, column::SHAPE, shape.0);
        self.docs += 1;
        shape
    }

    fn add_keywords(&mut self, message: &Message) {
        if let Some(call) = &message.call {
            self.add_keyword(Field::Tool, call.tool.to_lowercase());
            call.files().into_iter().for_each(|file| self.add_keyword(Field::File, file));
        }
        for commit in &message.commits {
            self.add_keyword(Field::Commit, commit.hash.to_lowercase());
        }
    }

    fn add_keyword(&mut self, field: Field, term: String) {
        if term.len() < LONGEST_KEYWORD && !term.contains('\n') {
            let docs = self.keywords.entry(field).or_default().entry(term.into_bytes()).or_default();
            if docs.last() != Some(&self.docs) {
                docs.push(self.docs);
            }
        }
    }

    /// Writes its files, and opens them.
    pub fn finish(mut self) -> Result<Segment> {
        self.end_origin();
        let segment = self.segment.clone().with_max_doc(self.docs);
        self.write().map_err(failure)?;
        Segment::open(segment)
    }

    fn write(mut self) -> tantivy::Result<()> {
        let segment = &self.segment;
        let mut postings = InvertedIndexSerializer::open(segment)?;
        let text = postings.new_field(Field::Text.id(), self.words.words(), None)?;
        self.words.write(text)?;
        for (keyword, terms) in &self.keywords {
            let count = terms.values().map(|docs| docs.len() as u64).sum();
            let mut field = postings.new_field(keyword.id(), count, None)?;
            for (term, docs) in terms.iter().filter(|(_, docs)| !docs.is_empty()) {
                field.new_term_without_freq(term)?;
                docs.iter().for_each(|&doc| field.write_doc(doc, 0, &[]));
                field.close_term()?;
            }
            field.close()?;
        }
        postings.close()?;
        FieldNormsSerializer::from_write(segment.open_write(SegmentComponent::FieldNorms)?)?.close()?;
        let mut columns = segment.open_write(SegmentComponent::FastFields)?;
        self.columns.serialize(self.docs, None, &mut columns)?;
        columns.terminate()?;
        Ok(self.store.close()?)
    }
}
