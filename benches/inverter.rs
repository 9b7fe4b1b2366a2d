//! Races recall's inverter with tantivy's own writer, on the same words and one thread.
//!
//!     cargo bench --bench inverter

#![allow(dead_code, reason = "recall uses more of these modules")]

#[path = "compare/text.rs"]
mod corpus;
#[path = "../src/text/fold.rs"]
mod fold;
#[path = "../src/index/inverter.rs"]
mod inverter;
#[path = "../src/text/tokenize.rs"]
mod text;

use std::time::Instant;

use anyhow::Result;
use tantivy::directory::RamDirectory;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer, TokenizerManager};
use tantivy::{Index, IndexBuilder, IndexSettings, TantivyDocument};

const TEXT: Field = Field::from_field_id(0);
/// What one search may index in memory, and what fills a segment, each with its rounds.
const SIZES: [(usize, usize); 2] = [(24 << 10, 201), (24 << 20, 7)];

fn builder() -> IndexBuilder {
    let words = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut schema = Schema::builder();
    schema.add_text_field("text", TextOptions::default().set_indexing_options(words.set_fieldnorms(false)));
    let tokenizers = TokenizerManager::new();
    tokenizers.register("default", Words::default());
    let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
    Index::builder().schema(schema.build()).settings(settings).tokenizers(tokenizers)
}

fn own(texts: &[String]) -> Result<()> {
    let mut inverter = inverter::Inverter::default();
    texts.iter().for_each(|text| _ = inverter.add(text, |_| {}));
    let mut postings = InvertedIndexSerializer::open(&builder().create_in_ram()?.new_segment())?;
    let field = postings.new_field(TEXT, inverter.words(), None)?;
    inverter.write(field)?;
    Ok(postings.close()?)
}

fn stock(texts: &[String], bytes: usize) -> Result<()> {
    let mut writer =
        builder().single_segment_index_writer(RamDirectory::create(), (2 * bytes).max(1 << 20))?;
    for text in texts {
        let mut document = TantivyDocument::default();
        document.add_text(TEXT, text);
        writer.add_document(document)?;
    }
    writer.finalize()?;
    Ok(())
}

/// recall's tokenizer, as tantivy takes one. It allocates nothing for a word.
#[derive(Clone, Default)]
struct Words {
    tokens: Vec<Token>,
    count: usize,
    next: usize,
}

impl Tokenizer for Words {
    type TokenStream<'a> = &'a mut Self;

    fn token_stream<'a>(&'a mut self, input: &'a str) -> &'a mut Self {
        let mut position = 0;
        (self.count, self.next) = (0, 0);
        text::tokenize(input, |word| {
            self.tokens.resize_with(self.tokens.len().max(self.count + 1), Token::default);
            word.text.clone_into(&mut self.tokens[self.count].text);
            self.tokens[self.count].position = position;
            position += usize::from(!word.is_whole);
            self.count += 1;
        });
        self
    }
}

impl TokenStream for &mut Words {
    fn advance(&mut self) -> bool {
        self.next += 1;
        self.next <= self.count
    }

    fn token(&self) -> &Token {
        &self.tokens[self.next - 1]
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokens[self.next - 1]
    }
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    for (bytes, rounds) in SIZES.into_iter().filter(|_| std::env::args().any(|flag| flag == "--bench")) {
        let (mut corpus, mut texts, mut size) = (corpus::Text::new(1), Vec::new(), 0);
        while size < bytes {
            size += texts
                .push_mut(if texts.len() % 2 == 0 {
                    corpus.prose(3.0)
                } else {
                    corpus.code(30.0).2.join("\n")
                })
                .len();
        }
        let mut times = [Vec::new(), Vec::new()];
        for at in (0..2 * rounds).map(|turn| turn % 2) {
            let started = Instant::now();
            if at == 0 { own(&texts) } else { stock(&texts, bytes) }?;
            times[at].push(started.elapsed());
        }
        let [own, stock] = times.map(|mut times| times.select_nth_unstable(rounds / 2).1.as_secs_f64() * 1e3);
        println!(
            "{} KB of text: {own:.2} ms, and tantivy's writer {stock:.2} ms: {:.2} times",
            size >> 10,
            stock / own
        );
    }
    Ok(())
}
