//! What must hold for any input. The modules are compiled in, since the library keeps them private.
#![allow(dead_code, unused_imports, unexpected_cfgs)]

#[path = "../src/calls/mod.rs"]
mod calls;
#[path = "../src/env.rs"]
mod env;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/files.rs"]
mod files;
#[path = "../src/model/mod.rs"]
mod model;
#[path = "../src/mutex.rs"]
mod mutex;
#[path = "../src/query/mod.rs"]
mod query;
#[path = "../src/sources/mod.rs"]
mod sources;
#[path = "../src/text/mod.rs"]
mod text;

use model::{Time, Transcript};
use sources::{Head, Origin, Reader};

/// Every source parses `bytes` without a panic, and gives the same if it stops half way and goes on.
pub fn transcript(bytes: &[u8]) {
    let origin = Origin { path: "/home/dev/session.jsonl".as_ref(), chat: None, context: None, encoding: None };
    let text = text::decode(bytes);
    let head = Head::new(&text);
    for source in sources::registry() {
        source.recognize(origin.path, &head);
        let read = |mut reader: Reader, mut transcript: Transcript| {
            reader.push(&bytes[reader.offset() as usize..], &mut |record| record.add_to(&mut transcript));
            reader.complete(&mut transcript);
            transcript
        };
        let whole = read(Reader::new(&*source, &origin), Transcript::default());
        for message in &whole.messages {
            text::tokenize(&text::Redactor { redact: true }.clean(&message.text), |_| {});
            message.call.iter().for_each(|call| drop((call.files(), call.edits())));
        }

        let (mut first, mut second, mut start) =
            (Reader::new(&*source, &origin), Reader::new(&*source, &origin), Transcript::default());
        if first.can_resume() && bytes.len() > 8 {
            first.push(&bytes[..bytes.len() / 2], &mut |record| record.add_to(&mut start));
            first.pause();
            second.restore(first.facts().clone(), &first.checkpoint().unwrap()).unwrap();
            let resumed = read(second, start);
            assert_eq!((resumed.messages, resumed.facts), (whole.messages, whole.facts), "{}", source.name());
        }
    }
}

/// A query is refused only for its size, and no date makes a panic.
pub fn query(typed: &str) {
    let now = Time(1_772_618_400_000);
    if let Err(error) = query::Query::parse(typed, now) {
        assert!(typed.len() > 8192 || typed.matches('(').count() > 32, "{error}");
    }
    let _ = (query::when(typed, now), text::fragments(typed), text::Redactor { redact: true }.clean(typed));
}
