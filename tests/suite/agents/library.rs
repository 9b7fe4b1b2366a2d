//! The library, as another crate uses it.

use std::path::{Path, PathBuf};

use recall::{Builder, Ending, ErrorKind, History, Kind, Options, Recorder, Source};
use serde_json::json;

use super::{Working, secret};
use crate::support::{Claude, Machine};

/// One prompt on each line of `~/lines/*`.
struct Lines(&'static str);

impl Source for Lines {
    fn name(&self) -> &str {
        self.0
    }

    fn folder(&self, home: &Path) -> PathBuf {
        home.join("lines")
    }

    fn is_transcript(&self, _file: &Path) -> bool {
        true
    }

    fn parse(&self, text: &str, session: &mut Recorder<'_>) {
        for (number, line) in (1..).zip(text.lines()) {
            if line == "?" { session.damaged(number, "unreadable") } else { session.say(Kind::User, line) }
        }
    }
}

fn on(machine: &Machine) -> Builder {
    History::builder().folders(machine.home(), machine.data())
}

#[test]
fn it_lists_searches_and_reads_with_secrets_masked() {
    let machine = Machine::new();
    Claude::new("old").user("the buffer wraps").assistant(&secret()).write(&machine);
    Claude::new("new").at("2026-03-05T10:00:00Z").user("something else").write(&machine);
    let history = on(&machine).open().unwrap();
    assert_eq!(history.refresh().unwrap().sessions, 2);
    let latest = history.list(&Options::new().limit(1)).unwrap();
    assert_eq!((latest.total, &*latest.sessions[0].session.id), (2, "new"));
    let before = Options::new().before(latest.sessions[0].session.started.unwrap());
    assert_eq!(history.list(&before).unwrap().total, 1);
    let hit = history.search("buffer", &Options::new()).unwrap().sessions.remove(0).hits.remove(0);
    assert!(history.read(&hit.file).unwrap()[1].text.starts_with("[redacted:"));
    assert_eq!(on(&machine).redact(false).open().unwrap().read("old").unwrap()[1].text, secret());
    assert_eq!(history.read("none").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_source_of_ones_own_is_followed_and_archived() {
    let machine = Machine::new();
    let file = machine.write("lines/one.txt", "alpha\n?\n");
    let history = on(&machine).source(Lines("lines")).open().unwrap();
    assert!(history.refresh().unwrap().warnings[0].message.contains("unreadable"));
    machine.append(&file, "omega\n");
    assert_eq!(history.search("omega", &Options::new().source("lines")).unwrap().total, 1);
    history.refresh().unwrap();
    std::fs::remove_file(file).unwrap();
    assert!(history.list(&Options::new()).unwrap().sessions[0].session.deleted);
    assert_eq!(history.read("one").unwrap().len(), 2);
}

#[test]
fn a_source_needs_a_free_and_plain_name() {
    let machine = Machine::new();
    for name in ["claude", "all", "", "My Agent"] {
        assert_eq!(on(&machine).source(Lines(name)).open().unwrap_err().kind(), ErrorKind::Usage, "{name}");
    }
}

#[test]
fn a_history_can_move_to_another_thread() {
    let machine = Machine::new();
    let history = on(&machine).open().unwrap();
    assert_eq!(std::thread::spawn(move || history.list(&Options::new()).unwrap().total).join().unwrap(), 0);
}

#[test]
fn threads_can_share_one_history() {
    let machine = Machine::new();
    let history = on(&machine).open().unwrap();
    std::thread::scope(|scope| {
        for word in ["walrus", "narwhal", "beluga", "orca"] {
            let (machine, history) = (&machine, &history);
            scope.spawn(move || {
                Claude::new(word).user(word).write(machine);
                assert_eq!(history.search(word, &Options::new()).unwrap().sessions[0].session.id, word);
            });
        }
    });
}

#[test]
fn it_gives_fixes_status_and_edits_as_the_command_does() {
    let machine = Machine::new();
    let session = Claude::new("s").user("get it to build").bash("cargo test", "error[E0502]: cannot borrow");
    let session =
        session.edit("pool.rs", "&pool", "pool.clone()").bash("cargo test", "test result: ok. 3 passed");
    session.assistant("It builds.").write(&machine);
    let (history, shop) = (on(&machine).open().unwrap(), Options::new().project("shop"));

    let fix = history.search("E0502", &shop).unwrap().sessions.remove(0).hits.remove(0).fix.unwrap();
    assert_eq!((fix.passed.as_deref(), &*fix.steps[0].target), (Some("cargo test"), "pool.rs"));
    assert_eq!(json!(fix), machine.json(&["E0502"])["sessions"][0]["hits"][0]["fix"]);
    let status = history.status(&shop).unwrap();
    assert_eq!(
        (status.sessions[0].ending, &status.sessions[0].files[..]),
        (Ending::Answered, &["pool.rs".to_owned()][..])
    );
    assert_eq!(json!(status.sessions), machine.json(&["--status", "-p", "shop"])["sessions"]);
    let edits = history.edits("pool.rs", &shop).unwrap();
    assert!(edits.edits[0].event.diff.as_ref().unwrap().contains("+pool.clone()"));
    assert_eq!(json!(edits.edits), machine.json(&["--edits", "--file", "pool.rs"])["edits"]);
    assert_eq!(history.search("x", &shop.exact(true).semantic(true)).unwrap_err().kind(), ErrorKind::Usage);
}
