//! The index as stock tantivy sees it, and the indexes of other versions beside it.

use std::fs::{self, File};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use recall::{History, Kind, Options, Recorder, Source};
use tantivy::collector::{Count, FacetCollector};
use tantivy::query::{AllQuery, BooleanQuery, Query, QueryParser, RangeQuery, TermQuery};
use tantivy::schema::{Facet, IndexRecordOption};
use tantivy::{DateTime, Index, Term};

use super::{answers, clean_answers, long_session, saying};
use crate::support::{Claude, Machine, NOW};

fn folders(machine: &Machine) -> Vec<PathBuf> {
    let all = fs::read_dir(machine.data()).unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("index-")).collect()
}

fn open(machine: &Machine) -> Index {
    let [folder] = &folders(machine)[..] else { panic!("{:?}", folders(machine)) };
    Index::open_in_dir(folder).unwrap()
}

fn count(index: &Index, query: &dyn Query) -> usize {
    index.reader().unwrap().searcher().search(query, &Count).unwrap()
}

fn parsed(index: &Index, query: &str) -> Box<dyn Query> {
    QueryParser::for_index(index, vec![index.schema().get_field("text").unwrap()]).parse_query(query).unwrap()
}

#[test]
fn stock_tantivy_finds_phrases_and_filters_by_each_facet() {
    let machine = Machine::new();
    let session = Claude::new("a").user("The ring buffer wraps.").assistant("A buffer in a ring.");
    session.cwd("/work/shop/api").at("2026-03-06T10:00:00Z").bash("grep ring_buffer", "none").write(&machine);
    let pi = r#"{"type":"session","id":"p","cwd":"/work/blog"}
{"type":"message","timestamp":"2026-03-08T10:00:00Z","message":{"role":"user","content":"Is the RingBuffer safe?"}}"#;
    machine.write(".pi/agent/sessions/p.jsonl", pi);
    machine.recall(&["--refresh"]).ok();

    let index = open(&machine);
    assert_eq!(count(&index, &AllQuery), 5);
    assert_eq!(count(&index, &*parsed(&index, "+ring +buffer")), 4);
    let phrase = parsed(&index, "\"ring buffer\"");
    assert_eq!(count(&index, &*phrase), 3);

    let field = |name| index.schema().get_field(name).unwrap();
    let with = |filter| count(&index, &BooleanQuery::intersection(vec![phrase.box_clone(), filter]));
    let facet = |name, path| {
        with(Box::new(TermQuery::new(
            Term::from_facet(field(name), &Facet::from(path)),
            IndexRecordOption::Basic,
        )))
    };
    assert_eq!([facet("source", "/claude"), facet("source", "/pi"), facet("source", "/codex")], [2, 1, 0]);
    let projects = ["/work", "/work/shop", "/work/shop/api", "/work/blog", "/work/sho"];
    assert_eq!(projects.map(|path| facet("project", path)), [3, 2, 1, 1, 0]);
    let day = |day: u32| {
        let time = chrono::DateTime::parse_from_rfc3339(&format!("2026-03-{day:02}T00:00:00Z")).unwrap();
        Term::from_field_date(field("time"), DateTime::from_timestamp_secs(time.timestamp()))
    };
    let between =
        |from, to| with(Box::new(RangeQuery::new(Bound::Included(day(from)), Bound::Excluded(day(to)))));
    assert_eq!([between(4, 5), between(5, 9), between(9, 10)], [1, 2, 0]);

    let mut collector = FacetCollector::for_field("project");
    collector.add_facet("/work");
    let counts = index.reader().unwrap().searcher().search(&AllQuery, &collector).unwrap();
    let counts: Vec<_> = counts.get("/work").map(|(facet, count)| (facet.to_string(), count)).collect();
    assert_eq!(counts, [("/work/blog".to_owned(), 1), ("/work/shop".to_owned(), 4)]);
}

#[test]
fn segments_are_merged_and_documents_deleted() {
    let mut machine = Machine::new();
    for at in 0..20 {
        Claude::new(&format!("s{at}")).user("walrus").assistant(&format!("word{at}x")).write(&machine);
        machine.recall(&["--refresh"]).ok();
        assert!(open(&machine).searchable_segments().unwrap().len() <= 3);
    }
    assert_eq!(count(&open(&machine), &AllQuery), 40);
    assert_eq!(answers(&machine, &["walrus"]), clean_answers(&mut machine, &["walrus"]));

    // Their segment is now too large to be merged for this, so only a bit is set.
    long_session("long", "narwhal", 200).write(&machine);
    machine.recall(&["--reindex"]).ok();
    let rewritten = Claude::new("s3").user("walrus").assistant("word3x");
    fs::write(
        rewritten.write(&machine),
        format!(
            "
{}",
            rewritten.text()
        ),
    )
    .unwrap();
    machine.recall(&["--refresh"]).ok();
    let index = open(&machine);
    assert_eq!(
        index.searchable_segment_metas().unwrap().iter().map(|it| it.num_deleted_docs()).sum::<u32>(),
        2
    );
    assert_eq!(
        (count(&index, &*parsed(&index, "word3x")), machine.ids(&["word3x"])),
        (1, vec!["s3".to_owned()])
    );

    machine.recall(&["--forget", "s7"]).ok();
    let index = open(&machine);
    let word = |text| Term::from_field_text(index.schema().get_field("text").unwrap(), text);
    let searcher = index.reader().unwrap().searcher();
    assert_eq!(["word7x", "word8x"].map(|text| searcher.doc_freq(&word(text)).unwrap()), [0, 1]);
}

/// Its version goes in front of each line of `~/NAME/*`. It counts what it parses.
#[derive(Clone)]
struct Versioned(&'static str, u32, Arc<AtomicUsize>);

impl Source for Versioned {
    fn name(&self) -> &str {
        self.0
    }

    fn version(&self) -> u32 {
        self.1
    }

    fn folder(&self, home: &Path) -> PathBuf {
        home.join(self.0)
    }

    fn is_transcript(&self, _file: &Path) -> bool {
        true
    }

    fn parse(&self, text: &str, session: &mut Recorder<'_>) {
        self.2.fetch_add(1, Ordering::Relaxed);
        session.say(Kind::User, &format!("v{} {text}", self.1));
    }
}

#[test]
fn a_new_parser_replays_its_source_alone_and_the_old_version_keeps_its_index() {
    let machine = Machine::new();
    machine.write("changing/a.txt", "walrus");
    machine.write("steady/b.txt", "walrus");
    let parsed = [Arc::default(), Arc::default()];
    // How many transcripts of each source it parses to refresh, and how many sessions say "v2".
    let run = |version| {
        let sources = [("changing", version), ("steady", 1)].into_iter().zip(&parsed);
        let builder = History::builder().folders(machine.home(), machine.data());
        let builder = sources.fold(builder, |it, ((name, version), count)| {
            it.source(Versioned(name, version, Arc::clone(count)))
        });
        let history = builder.open().unwrap();
        parsed.iter().for_each(|count| count.store(0, Ordering::Relaxed));
        history.refresh().unwrap();
        let counts = parsed.each_ref().map(|count| count.load(Ordering::Relaxed));
        assert_eq!(history.search("walrus", &Options::new()).unwrap().total, 2);
        (counts, history.search("v2", &Options::new().strict(true)).unwrap().total)
    };
    assert_eq!([run(1), run(2), run(1), run(2)], [([1, 1], 0), ([1, 0], 1), ([0, 0], 0), ([0, 0], 1)]);
    assert_eq!(folders(&machine).len(), 2);
}

#[test]
fn another_versions_index_goes_when_long_unused_or_with_a_forget() {
    let machine = saying(&[("s1", "walrus"), ("s2", "narwhal")]);
    machine.recall(&["--refresh"]).ok();
    let other = |name: &str, days| {
        let folder =
            machine.write(machine.data().join(name).join("words"), "walrus").parent().unwrap().to_owned();
        let used = chrono::DateTime::parse_from_rfc3339(NOW).unwrap() - chrono::TimeDelta::days(days);
        File::open(&folder).unwrap().set_modified(SystemTime::from(used)).unwrap();
        folder
    };
    let others = [other("index-9-recent", 29), other("index-9-unused", 31)];
    machine.recall(&["--reindex"]).ok();
    assert_eq!(others.each_ref().map(|folder| folder.exists()), [true, false]);
    machine.recall(&["--forget", "s1"]).ok();
    assert!(!others[0].exists() && !machine.stores("walrus"));
}

#[test]
fn a_search_keeps_its_index_from_counting_as_unused() {
    let machine = saying(&[("s1", "walrus")]);
    machine.recall(&["--refresh"]).ok();
    let own = File::open(&folders(&machine)[0]).unwrap();
    own.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    machine.recall(&["walrus"]).ok();
    assert!(own.metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH);
}
