//! A transcript that is read straight from its file, with no index.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{Opened, Pick};
use crate::env::Home;
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::ingest::Content;
use crate::model::{Encoding, Transcript};
use crate::settings::Settings;
use crate::sources::{Chats, Head, Origin, Reader, Shape, Source, UNMARKED};

/// How much of a file is looked at to tell its source. A first line alone can be 100 KB.
pub(super) const HEAD: u64 = 1 << 20;
/// A smaller file is parsed sooner than the index is opened.
const QUICKLY_PARSED: u64 = 1 << 20;

/// A file whose source is known, or one chat of it if it is a store.
pub(crate) struct OnDisk<'a> {
    pub path: PathBuf,
    /// Missing while the file is blank.
    source: Option<&'a dyn Source>,
    /// The chat's id and bytes.
    chat: Option<(String, Vec<u8>)>,
}

impl<'a> OnDisk<'a> {
    /// Opens `FILE` or `FILE#CHAT`, if there is such a file.
    pub fn named(settings: &'a Settings, name: &Path) -> Option<Result<Self>> {
        let path = settings.env.resolve(name);
        if path.exists() {
            // A folder may well share its name with the start of an id.
            let is_id = path.is_dir() && !name.to_string_lossy().contains(['/', '\\']);
            return (!is_id).then(|| Self::at(settings, &path, None));
        }
        let (store, chat) = path.to_str()?.rsplit_once('#')?;
        Path::new(store).exists().then(|| Self::at(settings, store.as_ref(), Some(chat)))
    }

    /// Whether `FILE` or `FILE#CHAT` is long, and may have its messages stored in the index.
    pub fn is_slow_to_parse(settings: &Settings, name: &Path) -> bool {
        let whole = settings.env.resolve(name);
        let store = whole.to_str().and_then(|name| name.rsplit_once('#')).filter(|_| !whole.exists());
        let path = store.map_or(&*whole, |(store, _)| Path::new(store));
        let is_long = path.metadata().is_ok_and(|file| file.len() > QUICKLY_PARSED);
        let source = is_long.then(|| detect(settings, path, &head(path).ok()?)).flatten();
        let origin = Origin { path, chat: None, context: None, encoding: None };
        source.is_some_and(|(source, _)| !Reader::new(source, &origin).can_resume())
    }

    fn at(settings: &'a Settings, path: &Path, chat: Option<&str>) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::declined(format!("{} is not a regular file", path.display())));
        }
        let head = head(path).doing("read", path)?;
        if Encoding::unmarked(&head).is_some() {
            return Err(Error::not_found(format!("{} is {UNMARKED}", path.display())));
        }
        let by_place = || {
            let mut sources = settings.sources.iter().map(|source| &**source);
            Some((sources.find(|source| lies_under_root(settings, *source, path))?, Shape::Plain))
        };
        let (source, chat) = match detect(settings, path, &head).or_else(by_place) {
            Some((source, Shape::Store)) => (Some(source), Some(OneChat::export(source, path, chat)?)),
            Some((source, _)) => (Some(source), None),
            None if is_blank(&head) => (None, None),
            None => return Err(unknown(path.display())),
        };
        Ok(Self { path: path.to_owned(), source, chat })
    }

    pub fn content(&self) -> Result<Content<'_>> {
        match &self.chat {
            Some((_, bytes)) => Ok(Content::Bytes(bytes)),
            None => Content::open(&self.path).doing("read", &self.path),
        }
    }

    fn chat_id(&self) -> Option<&str> {
        self.chat.as_ref().map(|(id, _)| id.as_str()).filter(|id| !id.is_empty())
    }

    /// A reader at its start.
    pub fn reader(&self) -> Option<Reader> {
        let (source, path) = (self.source?, &self.path);
        Some(Reader::new(
            source,
            &Origin { path, chat: self.chat_id(), context: source.context(path).as_deref(), encoding: None },
        ))
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut whole = Vec::new();
        self.content()?
            .from(0)
            .and_then(|mut input| input.read_to_end(&mut whole))
            .doing("read", &self.path)?;
        Ok(whole)
    }

    pub fn open(&self, pick: &Pick) -> Result<Opened> {
        self.transcript(pick).map(|transcript| Opened { transcript, session: None })
    }

    /// Parses it whole, with each spilled result in the place of its preview. It keeps what `pick` may need.
    pub(super) fn transcript(&self, pick: &Pick) -> Result<Transcript> {
        let mut file = self.path.to_string_lossy().into_owned();
        file.extend(self.chat_id().into_iter().flat_map(|chat| ["#", chat]));
        let mut transcript = Transcript { file, ..Transcript::default() };
        let Some((source, mut reader)) = self.source.zip(self.reader()) else { return Ok(transcript) };
        let read = self.content()?.read(0, |bytes| {
            reader.push(bytes, &mut |record| record.add_to(&mut transcript));
            pick.trim(&mut transcript.messages);
            ControlFlow::Continue(())
        });
        read.doing("read", &self.path)?;
        reader.complete(&mut transcript);
        transcript.source = transcript.facts.agent(source.agent()).to_owned();
        for spill in &transcript.facts.spills {
            if let Ok(at) = transcript.messages.binary_search_by_key(&spill.n, |message| message.n)
                && let Some(path) = source.spill_file(&self.path, &spill.name).filter(|path| path.is_file())
                && let Some(whole) =
                    (Self { path, chat: None, ..*self }).transcript(&Pick::default())?.messages.pop()
            {
                transcript.messages[at].text = whole.text;
            }
        }
        Ok(transcript)
    }
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    Content::open(path)?.from(0)?.take(HEAD).read_to_end(&mut head).map(|_| head)
}

pub(super) fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0)
}

pub(super) fn unknown(name: impl std::fmt::Display) -> Error {
    Error::not_found(format!("{name} is not a transcript of any agent that recall knows"))
}

/// The source whose file starts with `head`, and the file's shape.
pub(super) fn detect<'a>(
    settings: &'a Settings,
    path: &Path,
    head: &[u8],
) -> Option<(&'a dyn Source, Shape)> {
    let text = crate::text::decode(head);
    let head = Head::new(&text);
    settings.sources.iter().find_map(|source| Some((&**source, source.recognize(path, &head)?)))
}

/// For a file whose start is damaged, or is one record too long to look at.
fn lies_under_root(settings: &Settings, source: &dyn Source, path: &Path) -> bool {
    let home = settings.only_home.clone().map(Home::foreign).or_else(|| Home::own(&settings.env));
    let is_under =
        |home: Home<'_>| source.roots(&home).iter().any(|root| *root != home.dir && path.starts_with(root));
    path.extension().is_some_and(|extension| extension == "jsonl") && home.is_some_and(is_under)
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
}
