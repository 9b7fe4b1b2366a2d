//! Transcripts that are still being written: a stream, or a file that grows.

use std::io::BufRead;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Pick;
use super::disk::{self, HEAD, OnDisk};
use crate::error::{Doing, ErrorKind, Result};
use crate::ingest::Content;
use crate::model::{Stamp, Transcript};
use crate::settings::Settings;
use crate::sources::{Origin, Reader};

/// What a stream is called where a file's name would stand.
const STREAM: &str = "stdin";

/// A transcript that arrives through a pipe.
pub(crate) struct Piped<R> {
    input: R,
    /// Missing once the input has ended.
    reader: Option<Reader>,
    /// What has arrived. The caller may take messages out of it.
    pub transcript: Transcript,
}

impl<R: BufRead> Piped<R> {
    /// Reads as many lines as it takes to tell whose transcript this is.
    pub fn open(settings: &Settings, mut input: R) -> Result<Self> {
        let (path, mut head) = (Path::new(STREAM), Vec::new());
        let mut transcript = Transcript { file: STREAM.to_owned(), ..Transcript::default() };
        // Each try reads the head anew, so after the first few lines they are made ever more rarely.
        for lines in (0..u64::BITS).map(|tries| 1u64 << tries.saturating_sub(16)) {
            let mut length = 0;
            for _ in 0..lines {
                length += input.read_until(b'\n', &mut head).doing("read", path)?;
            }
            if let Some((source, _)) = disk::detect(settings, path, &head) {
                let mut reader =
                    Reader::new(source, &Origin { path, chat: None, context: None, encoding: None });
                reader.push(&head, &mut |record| record.add_to(&mut transcript));
                transcript.source = source.agent().to_owned();
                return Ok(Self { input, reader: Some(reader), transcript });
            }
            if length == 0 || head.len() as u64 > HEAD {
                break;
            }
        }
        disk::is_blank(&head)
            .then_some(Self { input, reader: None, transcript })
            .ok_or_else(|| disk::unknown(STREAM))
    }

    /// Waits for another line. Returns whether the transcript may have grown.
    pub fn advance(&mut self) -> Result<bool> {
        let Some(mut reader) = self.reader.take() else { return Ok(false) };
        let mut line = Vec::new();
        if self.input.read_until(b'\n', &mut line).doing("read", Path::new(STREAM))? == 0 {
            reader.complete(&mut self.transcript);
        } else {
            reader.push(&line, &mut |record| record.add_to(&mut self.transcript));
            self.reader = Some(reader);
        }
        Ok(true)
    }
}

/// A transcript on disk that is looked at again and again.
pub(crate) struct Followed {
    settings: Arc<Settings>,
    /// `FILE` or `FILE#CHAT`.
    name: PathBuf,
    path: PathBuf,
    stamp: Stamp,
    /// Where only what is appended needs parsing: the reader, and how many bytes it has had.
    appended: Option<(Reader, u64)>,
    /// The position of the last message that was given.
    seen: u32,
}

impl Followed {
    /// Follows `FILE` or `FILE#CHAT`, whose file is at `path`.
    pub fn new(settings: &Arc<Settings>, name: PathBuf, path: PathBuf) -> Self {
        Self { settings: Arc::clone(settings), name, path, stamp: Stamp::default(), appended: None, seen: 0 }
    }

    /// The messages that have come since the last look. The first look gives them all.
    pub fn look(&mut self) -> Result<Transcript> {
        let stamp_of = |path: &Path| path.metadata().map(|file| Stamp::of(&file));
        // A database changes in its log, long before it does in its own file.
        let log = stamp_of(&crate::files::with_suffix(&self.path, "-wal")).unwrap_or_default();
        let stamp = stamp_of(&self.path).doing("read", &self.path)?.with(log);
        let (before, mut news) = (std::mem::replace(&mut self.stamp, stamp), Transcript::default());
        if stamp == before {
            return Ok(news);
        }
        if stamp.inode != before.inode || stamp.size < before.size {
            self.appended = None;
        }
        if self.appended.is_none() {
            let settings = Arc::clone(&self.settings);
            let file = match OnDisk::named(&settings, &self.name) {
                Some(Ok(file)) => file,
                Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
                // Half of a first line does not tell whose file this is.
                _ => return Ok(news),
            };
            let is_plain = matches!(file.content()?, Content::Plain(_));
            match file.reader().filter(|reader| is_plain && reader.can_resume()) {
                Some(reader) => self.appended = Some((reader, 0)),
                None => news = file.transcript(&Pick::default())?,
            }
        }
        if let Some((reader, offset)) = &mut self.appended {
            let start = *offset;
            let each = |bytes: &[u8]| {
                reader.push(bytes, &mut |record| record.add_to(&mut news));
                *offset += bytes.len() as u64;
                ControlFlow::Continue(())
            };
            Content::open(&self.path)
                .and_then(|content| content.read(start, each))
                .doing("read", &self.path)?;
        }
        let last = news.messages.last().map_or(self.seen, |message| message.n);
        news.messages.retain(|message| message.n > self.seen);
        self.seen = last;
        Ok(news)
    }
}
