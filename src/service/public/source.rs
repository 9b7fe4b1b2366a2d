//! Sources from outside the crate, and what fits them to the engine's own trait.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::env::Home;
use crate::model::{Kind, Naming, Outcome};
use crate::sources::{self, Checkpoint, Head, Origin, Parser, Shape, Sink, Walk};

/// How many folders deep transcripts are looked for.
const DEPTH: usize = 8;

/// The history of an agent that recall does not know, kept as one text file for each session.
///
/// A source says which files are transcripts, and parses them. recall notices changes, archives,
/// indexes and masks secrets.
///
/// ```
/// use std::path::{Path, PathBuf};
///
/// use recall::{History, Kind, Options, Recorder, Source};
///
/// struct Notes;
///
/// impl Source for Notes {
///     fn name(&self) -> &str {
///         "notes"
///     }
///
///     fn folder(&self, home: &Path) -> PathBuf {
///         home.join("notes")
///     }
///
///     fn is_transcript(&self, file: &Path) -> bool {
///         file.extension().is_some_and(|extension| extension == "txt")
///     }
///
///     fn parse(&self, text: &str, session: &mut Recorder<'_>) {
///         text.lines().for_each(|line| session.say(Kind::User, line));
///     }
/// }
///
/// # let scratch = tempfile::tempdir()?;
/// # let (home, data) = (scratch.path().join("home"), scratch.path().join("data"));
/// std::fs::create_dir_all(home.join("notes"))?;
/// std::fs::write(home.join("notes/monday.txt"), "rotate the signing key")?;
///
/// let history = History::builder().folders(home, data).source(Notes).open()?;
/// let results = history.search("signing", &Options::new())?;
/// assert_eq!(results.sessions[0].session.id, "monday");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Source: Send + Sync + 'static {
    /// The agent's name, of `a-z`, `0-9`, `-` and `_`. The archive uses it, so it must not change.
    fn name(&self) -> &str;

    /// Raise it whenever [`Source::parse`] changes. Its transcripts, and no others, are then indexed anew.
    fn version(&self) -> u32 {
        1
    }

    /// The folder under which its transcripts lie, whether or not it exists.
    fn folder(&self, home: &Path) -> PathBuf;

    /// Whether a file under that folder is one. This runs before every search: do not open it.
    fn is_transcript(&self, file: &Path) -> bool;

    /// Reports a whole transcript's messages, in order.
    ///
    /// The text comes from the archive, decoded as its byte order mark says or else as UTF-8, and may
    /// stop in the middle of a line that is being written. The same text must always give the same messages.
    fn parse(&self, text: &str, session: &mut Recorder<'_>);
}

/// Takes down one session, as a [`Source`] parses it.
#[derive(Debug)]
pub struct Recorder<'a>(&'a mut Sink);

impl Recorder<'_> {
    /// Sets the session's id. The default is the file's name, up to its first dot.
    pub fn id(&mut self, id: &str) {
        if !id.is_empty() {
            id.clone_into(&mut self.0.facts.id);
        }
    }

    /// Sets the session's title.
    pub fn title(&mut self, title: &str) {
        self.0.title(Naming::Chosen, Some(title));
    }

    /// Sets the working folder of the messages that follow.
    pub fn folder(&mut self, folder: &str) {
        self.0.folder(Some(folder));
    }

    /// Sets the time of the messages that follow.
    pub fn time(&mut self, time: SystemTime) {
        self.0.at(Some(time.into()));
    }

    /// Adds a message, unless it is blank.
    pub fn say(&mut self, kind: Kind, text: &str) {
        self.0.say(kind, text);
    }

    /// Adds a shell command and its output: a tool call and a tool result.
    pub fn command(&mut self, command: &str, output: &str, exit_code: i32) {
        self.0.command(command, output, Outcome::failed_if(exit_code != 0));
    }

    /// Reports a line, counted from 1, that cannot be read. It becomes a [`Warning`](crate::Warning).
    pub fn damaged(&mut self, line: u64, cause: &str) {
        self.0.damaged(line, cause);
    }
}

/// A public source, as the engine's source and as its parser.
#[derive(Clone)]
pub(super) struct Adapter(pub Arc<dyn Source>);

impl sources::Source for Adapter {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> u32 {
        self.0.version()
    }

    fn roots(&self, home: &Home<'_>) -> Vec<PathBuf> {
        vec![self.0.folder(&home.dir)]
    }

    fn find(&self, root: &Path, walk: &Walk) {
        walk.tree(root, DEPTH, |file| self.0.is_transcript(file).then_some(Shape::Plain));
    }

    /// Its files are known by their place alone.
    fn recognize(&self, _path: &Path, _head: &Head<'_>) -> Option<Shape> {
        None
    }

    fn parser(&self, _origin: &Origin<'_>) -> Box<dyn Parser> {
        Box::new(self.clone())
    }
}

impl Parser for Adapter {
    fn needs_whole(&self) -> bool {
        true
    }

    fn whole(&mut self, text: &str, out: &mut Sink) {
        self.0.parse(text, &mut Recorder(out));
    }
}

/// A parser that always starts anew has nothing to save.
impl Checkpoint for Adapter {
    fn save(&self) -> postcard::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn restore(&mut self, _saved: &[u8]) -> postcard::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
