//! Every public Rust item, used with its exact type. If one goes or changes, this does not compile.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use recall::{
    Builder, Error, ErrorKind, Found, History, Hit, Kind, Message, Options, Recorder, Refreshed, Result,
    Results, Session, Source, Warning,
};

use crate::support::Machine;

/// It has only the methods that the release asked for, so one more without a default would not compile.
struct Notes;

impl Source for Notes {
    fn name(&self) -> &str {
        "notes"
    }

    fn folder(&self, home: &Path) -> PathBuf {
        home.join("notes")
    }

    fn is_transcript(&self, _file: &Path) -> bool {
        true
    }

    fn parse(&self, text: &str, session: &mut Recorder<'_>) {
        let () = session.id("monday");
        let () = session.title("Keys");
        let () = session.folder("/work/shop");
        let () = session.time(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1_772_618_400));
        let () = session.say(Kind::User, text);
        let () = session.command("make", "done", 0_i32);
        let () = session.damaged(9_u64, "torn");
    }
}

const _: () = {
    let _: fn() -> Result<History> = History::open;
    let _: fn() -> Builder = History::builder;
    let _: [fn(&mut History) -> Result<Refreshed>; 2] = [|it| it.refresh(), |it| it.reindex()];
    let _: fn(&mut History, &str, &Options) -> Result<Results> =
        |it, query, options| it.search(query, options);
    let _: fn(&mut History, &Options) -> Result<Results> = |it, options| it.list(options);
    let _: fn(&mut History, &str) -> std::result::Result<Vec<Message>, Error> = |it, name| it.read(name);
    let _: fn(Builder, bool) -> Builder = Builder::redact;
    let _: fn() -> Options = Options::new;
    let _: [fn(Options, String) -> Options; 5] =
        [Options::project, Options::source, Options::session, Options::branch, Options::file];
    let _: fn(Options, Kind) -> Options = Options::kind;
    let _: [fn(Options, SystemTime) -> Options; 2] = [Options::since, Options::before];
    let _: [fn(Options, bool) -> Options; 2] = [Options::exact, Options::strict];
    let _: [fn(Options, usize) -> Options; 3] = [Options::limit, Options::offset, Options::hits];
    let _: fn(&Error) -> ErrorKind = Error::kind;
    let _: fn(&Error) -> &'static str = Error::code;
    let _: [ErrorKind; 9] = {
        use ErrorKind::*;
        [Usage, NotFound, Ambiguous, Config, Io, DamagedArchive, NewerArchive, DamagedIndex, Declined]
    };

    const fn record<T: Debug + Clone + Send + Sync + 'static>() {}
    const fn choice<T: Debug + Copy + Eq>() {}
    const fn key<T: Ord + Hash>() {}
    const fn start<T: Debug + Default + Send>() {}
    const fn error<T: std::error::Error + Display + Send + Sync + 'static>() {}
    const fn handle<T: Debug + Send>() {}
    const fn data<T: Eq + serde::Serialize>() {}
    let _ = [record::<Results>, record::<Found>, record::<Session>, record::<Hit>, record::<Message>];
    let _ = [record::<Refreshed>, record::<Warning>, record::<Options>, choice::<Kind>, choice::<ErrorKind>];
    let _ =
        [key::<Kind>, start::<Options>, start::<Builder>, error::<Error>, handle::<History>, data::<Warning>];
};

#[test]
fn a_program_written_against_the_release_gets_the_same_records() {
    let machine = Machine::new();
    machine.write("notes/a.txt", "rotate the key");
    #[expect(unused_mut, reason = "the release needed it")]
    let mut history =
        History::builder().folders(machine.home(), machine.data()).source(Notes).open().unwrap();

    let Refreshed { sessions, warnings, .. } = history.refresh().unwrap();
    let Warning { code, message, source, file, .. }: Warning = warnings[0].clone();
    let warned: (usize, &'static str, Option<String>) = (sessions, code, source);
    assert_eq!(warned, (1, "damaged_line", Some("notes".to_owned())));
    let texts: [String; 2] = [message, Option::unwrap(file)];
    assert!(texts[0].contains(&texts[1]));

    let Results { mut sessions, total, stale, notes, warnings, .. } =
        history.search("key", &Options::new()).unwrap();
    let _: Vec<Warning> = warnings;
    assert_eq!((total, stale, notes), (1_usize, false, Vec::<String>::new()));
    let Found { session, hit_count, mut hits, .. } = sessions.remove(0);
    let Session { id, source, project, branch, title, first_prompt, started, updated, file, deleted, .. } =
        session;
    let (names, texts): ([String; 2], [Option<String>; 4]) =
        ([id, source], [project, branch, title, first_prompt]);
    assert_eq!(names, ["monday", "notes"]);
    assert_eq!(
        texts.each_ref().map(Option::as_deref),
        [Some("/work/shop"), None, Some("Keys"), Some("rotate the key")]
    );
    assert_eq!((hit_count, deleted), (1_usize, false));

    let Hit { file: holder, n, kind, excerpt, highlights, .. } = hits.remove(0);
    let hit: (String, u32, Kind, String, Vec<Range<usize>>) = (holder, n, kind, excerpt, highlights);
    assert_eq!(hit, (file, 1, Kind::User, "rotate the key".to_owned(), vec![Range { start: 11, end: 14 }]));

    let Message { n, kind, tool, time, text, abandoned, .. } = history.read("monday").unwrap().remove(1);
    let times: [Option<SystemTime>; 2] = [started, updated];
    let message: (u32, Kind, Option<String>, String, bool) = (n, kind, tool, text, abandoned);
    assert_eq!((message.0, message.1, &*message.3, message.4), (2, Kind::ToolCall, "make", false));
    assert!(time.is_some() && times == [time; 2]);

    let kinds = [
        Kind::User,
        Kind::Assistant,
        Kind::Thinking,
        Kind::ToolCall,
        Kind::ToolResult,
        Kind::Compaction,
        Kind::Summary,
    ];
    let names: [&'static str; 7] = kinds.map(Kind::name);
    assert_eq!(names, ["user", "assistant", "thinking", "tool_call", "tool_result", "compaction", "summary"]);
}
