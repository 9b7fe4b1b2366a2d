//! Opens the transcript that a name stands for: a file, a chat in a store, or a session.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::env::Home;
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::history::History;
use crate::model::{Session, Transcript};
use crate::refresh::{Content, Effort};
use crate::settings::Settings;
use crate::sources::{Chats, Head, Origin, Reader, Shape, Source};
use crate::view::View;

/// How much of a file is looked at to tell its source. A first line alone can be 100 KB.
const HEAD: u64 = 1 << 20;

/// A transcript, and where it was found. Its text is as recorded: clean it before showing it.
pub(crate) struct Opened {
    pub transcript: Transcript,
    /// Its session, if it was found through the index.
    pub session: Option<Session>,
}

/// Reads `FILE`, `FILE#CHAT` or an id's start. A file that exists needs no index.
pub(crate) fn open(history: &mut History, name: &Path) -> Result<Opened> {
    let (path, text) = (history.settings.env.resolve(name), name.to_string_lossy());
    let on_disk = match split_chat(&path) {
        _ if path.is_dir() && !text.contains(['/', '\\']) => None,
        _ if path.exists() => Some(file(&history.settings, &path, None)),
        Some((store, chat)) if store.exists() => Some(file(&history.settings, &store, Some(&chat))),
        _ => None,
    };
    let failure = match on_disk {
        Some(Ok(transcript)) => return Ok(Opened { transcript, session: None }),
        Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
        Some(Err(error)) => error,
        None => Error::not_found(format!(
            "{text} is no file, and no archived transcript or session has that name"
        )),
    };
    history.fresh(Effort::Answer, |view| {
        archived(view, &path.to_string_lossy(), &text)?.ok_or_else(|| failure.clone())
    })
}

fn split_chat(path: &Path) -> Option<(PathBuf, String)> {
    let (store, chat) = path.to_str()?.rsplit_once('#')?;
    Some((store.into(), chat.to_owned()))
}

/// Reads from the archive the transcript with that `file` name, or else the session with that `id`.
pub(crate) fn archived(view: &View, file: &str, id: &str) -> Result<Option<Opened>> {
    if let Some(entry) = view.entry_named(file).or_else(|| view.entry_named(id)) {
        return Ok(Some(Opened {
            transcript: view.transcript(entry)?,
            session: entry.group.map(|session| view.describe(session)),
        }));
    }
    let found = view.named(view.sessions(), id);
    let session = (!found.is_empty()).then(|| view.only(id, &found)).transpose()?;
    session
        .map(|session| {
            Ok(Opened { transcript: view.conversation(session)?, session: Some(view.describe(session)) })
        })
        .transpose()
}

/// The source whose file starts with `head`, and the file's shape.
pub(crate) fn detect<'a>(
    settings: &'a Settings,
    path: &Path,
    head: &[u8],
) -> Option<(&'a dyn Source, Shape)> {
    let text = crate::text::decode(head);
    let head = Head::new(&text);
    settings.sources.iter().find_map(|source| Some((&**source, source.recognize(path, &head)?)))
}

fn file(settings: &Settings, path: &Path, chat: Option<&str>) -> Result<Transcript> {
    if !path.is_file() {
        return Err(Error::declined(format!("{} is not a regular file", path.display())));
    }
    let (content, mut head) = (Content::open(path).doing("read", path)?, Vec::new());
    content.from(0).and_then(|input| input.take(HEAD).read_to_end(&mut head)).doing("read", path)?;
    let by_content = detect(settings, path, &head);
    let by_place = || {
        settings
            .sources
            .iter()
            .find(|source| lies_under_root(settings, &***source, path))
            .map(|source| (&**source, Shape::Plain))
    };
    let Some((source, shape)) = by_content.or_else(by_place) else {
        let is_blank = head.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0);
        let unknown = Error::not_found(format!(
            "{} is not a transcript of any agent that recall knows",
            path.display()
        ));
        return if is_blank {
            Ok(Transcript { file: path.to_string_lossy().into_owned(), ..Transcript::default() })
        } else {
            Err(unknown)
        };
    };
    let context = source.context(path);
    let origin = Origin { path, chat: None, context: context.as_deref() };
    if shape != Shape::Store {
        return parse(source, &origin, &content);
    }
    let (chat, bytes) = OneChat::export(source, path, chat)?;
    parse(
        source,
        &Origin { chat: Some(&*chat).filter(|chat| !chat.is_empty()), ..origin },
        &Content::Bytes(&bytes),
    )
}

/// For a file whose start is damaged, or is one record too long to look at.
fn lies_under_root(settings: &Settings, source: &dyn Source, path: &Path) -> bool {
    let home = settings.only_home.clone().map(Home::foreign).or_else(|| Home::own(&settings.env));
    let is_under =
        |home: Home<'_>| source.roots(&home).iter().any(|root| *root != home.dir && path.starts_with(root));
    path.extension().is_some_and(|extension| extension == "jsonl") && home.is_some_and(is_under)
}

fn parse(source: &dyn Source, origin: &Origin<'_>, content: &Content<'_>) -> Result<Transcript> {
    let mut file = origin.path.to_string_lossy().into_owned();
    file.extend(origin.chat.into_iter().flat_map(|chat| ["#", chat]));
    let (mut transcript, mut reader) =
        (Transcript { file, ..Transcript::default() }, Reader::new(source, origin));
    let read = content.read(0, |bytes| {
        reader.push(bytes, &mut |record| record.add_to(&mut transcript));
        ControlFlow::Continue(())
    });
    read.doing("read", origin.path)?;
    reader.complete(&mut transcript);
    transcript.source = transcript.facts.agent.clone().unwrap_or_else(|| source.agent().to_owned());
    for spill in transcript.facts.spills.clone() {
        let Some(path) = source.spill_file(origin.path, &spill.name).filter(|path| path.is_file()) else {
            continue;
        };
        let whole =
            parse(source, &Origin { path: &path, ..*origin }, &Content::open(&path).doing("read", &path)?)?;
        transcript.replace_text(spill.n, whole);
    }
    Ok(transcript)
}

/// Takes one chat out of a store.
struct OneChat<'a> {
    wanted: Option<&'a str>,
    ids: Vec<String>,
    found: Option<(String, Vec<u8>)>,
}

impl OneChat<'_> {
    /// The id and bytes of the chat that is `wanted`, or of the store's only one.
    fn export(source: &dyn Source, store: &Path, wanted: Option<&str>) -> Result<(String, Vec<u8>)> {
        let mut chats = OneChat { wanted, ids: Vec::new(), found: None };
        source.export(store, &mut chats).doing("read", store)?;
        if wanted.is_none() && chats.ids.len() > 1 {
            let names: Vec<String> =
                chats.ids.iter().take(10).map(|id| format!("\n  {}#{id}", store.display())).collect();
            return Err(Error::new(
                ErrorKind::Ambiguous,
                format!("that file holds {} sessions; name one:{}", chats.ids.len(), names.concat()),
            ));
        }
        chats.found.ok_or_else(|| {
            Error::not_found(format!("{} has no session {}", store.display(), wanted.unwrap_or_default()))
        })
    }
}

impl Chats for OneChat<'_> {
    fn wants(&mut self, id: &str, _version: u64) -> bool {
        self.ids.push(id.to_owned());
        self.wanted.map_or(self.ids.len() == 1, |wanted| wanted == id)
    }

    fn put(&mut self, id: &str, _version: u64, bytes: &[u8]) -> io::Result<()> {
        self.found = Some((id.to_owned(), bytes.to_owned()));
        Ok(())
    }

    fn other_files(&self) -> Vec<&Path> {
        Vec::new()
    }
}
