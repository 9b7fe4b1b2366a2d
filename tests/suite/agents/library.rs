//! The library, as another crate uses it.

use std::path::{Path, PathBuf};

use recall::{Builder, ErrorKind, History, Kind, Options, Recorder, Source};

use super::secret;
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
    let mut history = on(&machine).open().unwrap();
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
    let mut history = on(&machine).source(Lines("lines")).open().unwrap();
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
    let mut history = on(&machine).open().unwrap();
    assert_eq!(std::thread::spawn(move || history.list(&Options::new()).unwrap().total).join().unwrap(), 0);
}
