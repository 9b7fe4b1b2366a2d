//! Parses what the archive has and the index lacks into new layers.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use super::projects::Projects;
use super::{Run, Snapshot};
use crate::archive::Archive;
use crate::error::{Result, Warning};
use crate::index::{Batch, Entry, Index, Layer, Piece, Saved};
use crate::model::{Damage, Facts, Stream, Time};
use crate::mutex::locked;
use crate::sources::{Reader, Record};

/// The memory that all batches together may take.
const BATCH_MEMORY: usize = 92 << 20;
/// More workers would share that memory in batches too small to search quickly.
const MOST_WORKERS: usize = 4;
/// Each worker makes a layer, which is not worth it for less than this many bytes.
const LEAST_SHARE: u64 = 4 << 20;

/// Where new layers go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Memory,
    Disk,
}

/// How many bytes of an entry have yet to be parsed.
pub(super) fn backlog(entry: &Entry) -> u64 {
    if entry.is_behind() { entry.stream.length.saturating_sub(entry.parsed.unwrap_or(0)) } else { 0 }
}

/// Replays every entry that is behind, and returns their positions.
pub(super) fn replay(run: &Run<'_>, snapshot: &mut Snapshot, target: Target) -> Result<Vec<usize>> {
    let (archive, index) = (&snapshot.archive, &snapshot.index);
    let entries = &index.catalog.entries;
    let mut behind: Vec<usize> = (0..entries.len())
        .filter(|&at| entries[at].is_behind() && run.settings.source(&entries[at].stream).is_some())
        .collect();
    let first_free = if target == Target::Disk { index.prepare()? } else { 0 };
    if behind.is_empty() {
        return Ok(behind);
    }
    // The longest go first, so that the workers end together.
    behind.sort_by_key(|&at| Reverse(backlog(&entries[at])));
    let bytes = snapshot.backlog();
    let workers = rayon::current_num_threads().min(MOST_WORKERS).min(1 + (bytes / LEAST_SHARE) as usize);
    let shared = Shared {
        run,
        archive,
        index,
        target,
        queue: Mutex::new(behind.iter().copied().rev().collect()),
        next_layer: AtomicU32::new(index.layers.last().map_or(0, |top| top.number() + 1).max(first_free)),
        batch_memory: BATCH_MEMORY / workers,
        projects: Projects::new(run.settings, archive),
        meter: &run.meter("Indexing", bytes),
    };
    let work = |_| {
        Worker { shared: &shared, batch: shared.new_batch(), layers: Vec::new(), done: Vec::new() }.work()
    };
    let work_all = || (0..workers).into_par_iter().map(work).collect::<Result<Vec<_>>>();
    let results = if target == Target::Disk { archive.settling(work_all) } else { work_all() }?;
    if target == Target::Disk {
        shared.projects.remember()?;
    }

    for (layers, done) in results {
        snapshot.index.layers.extend(layers);
        for Parsed { at, facts, pieces, is_restart } in done {
            let entry = &mut snapshot.index.catalog.entries[at];
            if is_restart || role(&entry.facts) != role(&facts) {
                (snapshot.needs_linking, snapshot.is_outdated) = (true, true);
            }
            entry.pieces.retain(|_| !is_restart);
            entry.pieces.extend(pieces);
            (entry.facts, entry.parsed) = (facts, Some(entry.stream.length));
        }
    }
    snapshot.index.layers.sort_by_key(Layer::number);
    Ok(behind)
}

/// The facts that decide how transcripts are linked.
fn role(facts: &Facts) -> impl PartialEq {
    (
        &facts.id,
        &facts.part,
        &facts.forked_from,
        facts.titles_elsewhere.len(),
        facts.folders.len(),
        facts.messages > 0,
    )
}

struct Shared<'a> {
    run: &'a Run<'a>,
    archive: &'a Archive,
    index: &'a Index,
    target: Target,
    queue: Mutex<Vec<usize>>,
    next_layer: AtomicU32,
    batch_memory: usize,
    projects: Projects<'a>,
    meter: &'a (dyn Fn(u64) + Sync),
}

impl Shared<'_> {
    fn new_batch(&self) -> Batch {
        Batch::new(self.next_layer.fetch_add(1, Ordering::Relaxed))
    }
}

/// What has become of one entry.
struct Parsed {
    at: usize,
    facts: Facts,
    pieces: Vec<Piece>,
    /// Whether the pieces replace the entry's, and do not follow them.
    is_restart: bool,
}

struct Worker<'a> {
    shared: &'a Shared<'a>,
    batch: Batch,
    layers: Vec<Layer>,
    done: Vec<Parsed>,
}

impl Worker<'_> {
    fn work(mut self) -> Result<(Vec<Layer>, Vec<Parsed>)> {
        let next = || locked(&self.shared.queue).pop();
        while let Some(at) = next() {
            self.entry(at).inspect_err(|_| locked(&self.shared.queue).clear())?;
        }
        self.end_layer()?;
        Ok((self.layers, self.done))
    }

    fn entry(&mut self, at: usize) -> Result<()> {
        let Shared { run, archive, index, meter, .. } = *self.shared;
        let entry = &index.catalog.entries[at];
        let (stream, mut pieces) = (&entry.stream, Vec::new());
        let Some(mut reader) = run.settings.reader(stream) else { return Ok(()) };
        let last = entry.pieces.last().filter(|_| reader.can_resume());
        if let Some(last) = last {
            let saved = index.saved(last)?;
            reader.restore(saved.facts, &saved.checkpoint)?;
        }
        let mut news = News { from: locked(&run.fresh).get(&stream.id).copied(), ..News::default() };
        let mut offset = reader.offset();
        while offset < stream.length {
            let (start, bytes) = archive.chunk_at(stream, offset)?;
            let bytes = &bytes[(offset - start) as usize..bytes.len().min((stream.length - start) as usize)];
            reader.push(bytes, &mut |record| self.take(record, &mut news));
            offset += bytes.len() as u64;
            meter(bytes.len() as u64);
            if self.is_full() && offset < stream.length && reader.can_resume() {
                reader.pause();
                pieces.push(self.cut(stream, reader.offset(), &mut reader)?);
                self.end_layer()?;
            }
        }
        reader.finish(&mut |record| self.take(record, &mut news));
        pieces.push(self.cut(stream, stream.length, &mut reader)?);
        self.done.push(Parsed {
            at,
            facts: std::mem::take(reader.facts_mut()),
            pieces,
            is_restart: last.is_none(),
        });
        news.report(run, stream);
        if self.is_full() { self.end_layer() } else { Ok(()) }
    }

    fn take(&mut self, record: Record, news: &mut News) {
        self.batch.add(record.span.clone(), &record.messages, &record.usage);
        if news.from.is_some_and(|from| record.span.end > from) {
            news.oldest = news.oldest.or_else(|| record.messages.iter().find_map(|message| message.time));
            news.damaged += record.damage.len();
            news.first_damage = news.first_damage.take().or(record.damage.into_iter().next());
        }
    }

    fn is_full(&self) -> bool {
        self.batch.size() > self.shared.batch_memory
    }

    fn cut(&mut self, stream: &Stream, parsed: u64, reader: &mut Reader) -> Result<Piece> {
        self.shared.projects.resolve(stream, &mut reader.facts_mut().folders)?;
        self.batch.cut(&Saved { facts: reader.facts().clone(), parsed, checkpoint: reader.checkpoint()? })
    }

    fn end_layer(&mut self) -> Result<()> {
        if !self.batch.is_empty() {
            let layer = std::mem::replace(&mut self.batch, self.shared.new_batch()).finish();
            self.layers.push(if self.shared.target == Target::Disk {
                layer.write(self.shared.index.folder())?
            } else {
                layer
            });
        }
        Ok(())
    }
}

/// What is in the bytes that this run has read from disk. Damage is reported only then, once.
#[derive(Default)]
struct News {
    from: Option<u64>,
    oldest: Option<Time>,
    damaged: usize,
    first_damage: Option<Damage>,
}

impl News {
    fn report(self, run: &Run<'_>, stream: &Stream) {
        if self.from.is_some() {
            let mut oldest = locked(&run.oldest_fresh);
            *oldest = oldest.iter().copied().chain([self.oldest.unwrap_or(stream.stamp.time())]).min();
        }
        if let Some(Damage { line, cause }) = self.first_damage {
            let more = if self.damaged > 1 {
                format!(", and {} more lines", self.damaged - 1)
            } else {
                String::new()
            };
            let problem = format!("skipped line {line}: {cause}{more}");
            run.warn(Warning::about("damaged_line", run.settings.agent(stream), stream.name(), problem));
        }
    }
}
