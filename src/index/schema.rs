//! The fields of a message's document.

use tantivy::schema::{
    DateOptions, DateTimePrecision, FAST, FacetOptions, IndexRecordOption, STORED, STRING, Schema,
    TextFieldIndexing, TextOptions,
};
use tantivy::store::{Compressor, ZstdCompressor};
use tantivy::{IndexSettings, IndexSortByField, Order};

/// In the order of [`schema`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    /// Its words as they were written, with their positions.
    Text,
    /// A facet: the agent.
    Source,
    /// A facet: its working folder.
    Project,
    /// What it is deleted by.
    Transcript,
    /// The tool that it calls, in lower case.
    Tool,
    /// A file that it reads or changes.
    File,
    /// A commit that it reports as made.
    Commit,
    /// A language in Latin script, other than English, that it is likely to be in.
    Language,
    /// Has the term `data` if it holds data which is not indexed.
    Opaque,
    /// The message itself, if parsing its record for it would take too long.
    Stored,
}

impl Field {
    pub const OPAQUE: &str = "data";
    /// Those whose terms have no positions.
    pub(super) const KEYWORDS: [Self; 8] = {
        use Field::*;
        [Source, Project, Transcript, Tool, File, Commit, Language, Opaque]
    };

    pub(super) fn id(self) -> tantivy::schema::Field {
        tantivy::schema::Field::from_field_id(self as u32)
    }
}

/// The names of the columns.
pub(super) mod column {
    pub const SOURCE: &str = "source";
    pub const PROJECT: &str = "project";
    pub const TIME: &str = "time";
    /// The tool that it calls or that answers, as it was written.
    pub const TOOL_NAME: &str = "tool_name";
    /// A `MessageId`'s number. Each segment is sorted by it.
    pub const MESSAGE: &str = "message";
    /// A packed `Shape`.
    pub const SHAPE: &str = "shape";
    /// Where its record starts in its stream, and how long it is.
    pub const OFFSET: &str = "offset";
    pub const LENGTH: &str = "length";
    pub const FINGERPRINT: &str = "fingerprint";
    /// The `Separator` before each word, in two bits.
    pub const SEPARATORS: &str = "separators";

    pub const NUMBERS: [&str; 6] = [MESSAGE, SHAPE, OFFSET, LENGTH, FINGERPRINT, SEPARATORS];
}

pub(super) fn schema() -> Schema {
    // The text is split before it gets here. The stock tokenizer splits a query of plain words alike.
    let words = TextFieldIndexing::default()
        .set_index_option(IndexRecordOption::WithFreqsAndPositions)
        .set_fieldnorms(false);
    let keyword = || {
        let indexing = STRING.get_indexing_options().cloned().unwrap_or_default();
        TextOptions::default().set_indexing_options(indexing.set_fieldnorms(false))
    };
    let mut schema = Schema::builder();
    schema.add_text_field("text", TextOptions::default().set_indexing_options(words));
    schema.add_facet_field(column::SOURCE, FacetOptions::default());
    schema.add_facet_field(column::PROJECT, FacetOptions::default());
    schema.add_u64_field("transcript", tantivy::schema::NumericOptions::default().set_indexed());
    for name in ["tool", "file", "commit", "language", "opaque"] {
        schema.add_text_field(name, keyword());
    }
    schema.add_bytes_field("stored", STORED);
    schema
        .add_date_field(column::TIME, DateOptions::from(FAST).set_precision(DateTimePrecision::Milliseconds));
    schema.add_text_field(column::TOOL_NAME, FAST);
    for name in column::NUMBERS {
        schema.add_u64_field(name, FAST);
    }
    schema.build()
}

pub(super) fn settings(is_on_disk: bool) -> IndexSettings {
    let zstd = Compressor::Zstd(ZstdCompressor { compression_level: Some(2) });
    IndexSettings {
        sort_by_field: Some(IndexSortByField { field: column::MESSAGE.to_owned(), order: Order::Asc }),
        docstore_compression: if is_on_disk { zstd } else { Compressor::None },
        docstore_blocksize: 64 << 10,
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    }
}
