//! Parses what the archive has and the index lacks into new segments.

use std::sync::Mutex;

use rayon::prelude::*;

use super::backlog::{Action, Task};
use super::projects::Projects;
use super::{Refresh, Snapshot};
use crate::catalog::{Draft, Ledger, TranscriptEntry, Volume};
use crate::error::{Result, Warning};
use crate::index::{Batch, Segment, Writer};
use crate::model::{Damage, Facts, Stream, Time, TranscriptId};
use crate::mutex::locked;
use crate::sources::Record;

/// The memory that all batches together may take. Unit tests have little, so that they cut many segments.
const BATCH_MEMORY: usize = if cfg!(test) { 16 << 10 } else { 104 << 20 };
/// More workers would share that memory in batches too small to search quickly.
const MOST_WORKERS: usize = 4;
/// Each worker makes a segment, which is not worth it for less than this many bytes.
const LEAST_SHARE: u64 = 4 << 20;
/// A longer transcript that can only be parsed whole has its messages stored, so that each can be read alone.
const LONGEST_REPARSED: u64 = 64 << 10;
/// A smaller draft stays in memory, since its file would only be read back to be merged.
const SMALL_DRAFT: usize = 256 << 10;

/// What came of some tasks.
#[derive(Default)]
pub(super) struct Replayed {
    pub segments: Vec<Segment>,
    /// Their checkpoints and ledgers.
    pub volumes: Vec<Volume>,
    pub updates: Vec<Update>,
}

/// A stream's entry before and after its task.
pub(super) struct Update {
    pub old: Option<TranscriptEntry>,
    pub new: Option<TranscriptEntry>,
    /// The offset from which it has just been parsed, if it has.
    pub parsed_from: Option<u64>,
}

/// Runs the tasks. What they make goes into files if there is a `writer`, and else stays in memory.
pub(super) fn replay(
    refresh: &Refresh<'_>,
    snapshot: &Snapshot,
    mut tasks: Vec<Task>,
    writer: Option<&Writer>,
) -> Result<Replayed> {
    // A segment is sorted by transcript.
    tasks.sort_unstable_by_key(|task| task.id);
    let bytes = tasks.iter().map(Task::bytes).sum();
    let workers = rayon::current_num_threads().min(MOST_WORKERS).min(1 + (bytes / LEAST_SHARE) as usize);
    let shared = Shared {
        refresh,
        snapshot,
        writer,
        queue: Mutex::new(tasks.into_iter()),
        batch_memory: BATCH_MEMORY / workers,
        projects: Projects::new(refresh.settings, &snapshot.archive),
        meter: &refresh.meter("Indexing", bytes),
    };
    let work = |_| {
        Worker { shared: &shared, batch: None, draft: Draft::default(), done: Replayed::default() }.work()
    };
    let work_all = || (0..workers).into_par_iter().map(work).collect::<Result<Vec<_>>>();
    let results = if writer.is_some() { snapshot.archive.settling(work_all) } else { work_all() }?;
    if writer.is_some() {
        shared.projects.remember()?;
    }
    let mut all = Replayed::default();
    for Replayed { segments, volumes, updates } in results {
        all.segments.extend(segments);
        all.volumes.extend(volumes);
        all.updates.extend(updates);
    }
    Ok(all)
}

struct Shared<'a> {
    refresh: &'a Refresh<'a>,
    snapshot: &'a Snapshot,
    writer: Option<&'a Writer>,
    queue: Mutex<std::vec::IntoIter<Task>>,
    batch_memory: usize,
    projects: Projects<'a>,
    meter: &'a (dyn Fn(u64) + Sync),
}

/// A transcript, and which of its folders.
type Origin = (TranscriptId, Option<usize>);

struct Worker<'a> {
    shared: &'a Shared<'a>,
    /// With the origin that it was last told of.
    batch: Option<(Batch, Option<Origin>)>,
    draft: Draft,
    done: Replayed,
}

/// A transcript while it is being parsed.
struct Parsing {
    entry: TranscriptEntry,
    ledger: Ledger,
    is_whole: bool,
    fresh: Fresh,
}

impl Worker<'_> {
    fn work(mut self) -> Result<Replayed> {
        let queue = &self.shared.queue;
        let next = || locked(queue).next();
        while let Some(task) = next() {
            let update = self.run(task).inspect_err(|_| *locked(queue) = Vec::new().into_iter())?;
            self.done.updates.push(update);
        }
        self.end_segment()?;
        Ok(self.done)
    }

    fn run(&mut self, Task { old, new, action, .. }: Task) -> Result<Update> {
        let kept = old.clone().filter(|_| matches!(action, Action::Keep | Action::Append));
        let entry = new.map(|stream| TranscriptEntry { stream, ..kept.unwrap_or_default() });
        match entry {
            Some(entry) if matches!(action, Action::Append | Action::Parse) => {
                let (entry, start) = self.parse(entry)?;
                Ok(Update { old, new: Some(entry), parsed_from: Some(start) })
            }
            new => Ok(Update { old, new, parsed_from: None }),
        }
    }

    /// Parses a transcript from where it was left. Returns its new entry, and that offset.
    fn parse(&mut self, mut entry: TranscriptEntry) -> Result<(TranscriptEntry, u64)> {
        let Shared { refresh, snapshot, meter, .. } = *self.shared;
        let stream = entry.stream.clone();
        let mut reader = refresh.settings.require_reader(&stream)?;
        if entry.parsed.is_some() {
            reader.restore(std::mem::take(&mut entry.facts), snapshot.catalog.checkpoint(stream.id))?;
        }
        let start = reader.offset();
        let fresh = Fresh { from: locked(&refresh.fresh).get(&stream.id).copied(), ..Fresh::default() };
        let mut parsing =
            Parsing { entry, ledger: Ledger::starting_at(start), is_whole: !reader.can_resume(), fresh };
        let mut records = Vec::new();
        for bytes in snapshot.archive.read(&stream, start..stream.length) {
            let bytes = bytes?;
            reader.push(&bytes, &mut |record| records.push(record));
            records.drain(..).try_for_each(|record| self.take(record, reader.facts(), &mut parsing))?;
            meter(bytes.len() as u64);
        }
        reader.finish(&mut |record| records.push(record));
        records.drain(..).try_for_each(|record| self.take(record, reader.facts(), &mut parsing))?;

        let Parsing { mut entry, ledger, fresh, .. } = parsing;
        self.draft.put_checkpoint(stream.id, &reader.checkpoint()?);
        ledger.put(stream.id, &mut self.draft);
        entry.facts = std::mem::take(reader.facts_mut());
        entry.parsed = Some(stream.length);
        self.shared.projects.resolve(&stream, &mut entry.facts.folders)?;
        fresh.report(refresh, &stream);
        Ok((entry, start))
    }

    fn take(&mut self, record: Record, facts: &Facts, parsing: &mut Parsing) -> Result<()> {
        let Parsing { entry, ledger, is_whole, fresh } = parsing;
        let is_long = record.span.end - record.span.start > LONGEST_REPARSED;
        let is_stored = *is_whole && is_long && record.messages.len() > 1;
        for message in &record.messages {
            let batch = self.batch_for(&entry.stream, facts, message.folder)?;
            entry.length += batch.add(message, (!is_stored).then(|| record.span.clone()))?.length();
            entry.openings[0].get_or_insert(message.identity);
            ledger.add_message(message.identity);
        }
        for usage in &record.usage {
            entry.openings[1].get_or_insert(usage.identity);
            ledger.add_usage(usage);
        }
        fresh.take(record);
        Ok(())
    }

    /// A batch with room for a message that was written in one of the `facts`' folders.
    fn batch_for(&mut self, stream: &Stream, facts: &Facts, folder: Option<usize>) -> Result<&mut Batch> {
        let Shared { refresh, writer, batch_memory, .. } = *self.shared;
        if self.batch.as_ref().is_some_and(|(batch, _)| batch.size() + self.draft.size() > batch_memory) {
            self.end_segment()?;
        }
        let (batch, origin) = match &mut self.batch {
            Some(batch) => batch,
            none => none.insert((writer.map_or_else(Batch::in_memory, Writer::batch)?, None)),
        };
        if origin.replace((stream.id, folder)) != Some((stream.id, folder)) {
            let folder = folder.and_then(|at| facts.folders.get(at)).map(|folder| &*folder.path);
            batch.set_origin(stream.id, facts.agent(refresh.settings.agent(stream)), folder);
        }
        Ok(batch)
    }

    fn end_segment(&mut self) -> Result<()> {
        if let Some((batch, _)) = self.batch.take() {
            self.done.segments.push(batch.finish()?);
        }
        let writer = self.shared.writer.filter(|_| self.draft.size() > SMALL_DRAFT);
        self.done.volumes.push(std::mem::take(&mut self.draft).seal(Draft::default(), writer)?);
        Ok(())
    }
}

/// What is in the bytes that this refresh has read from disk. Damage is reported only then, once.
#[derive(Default)]
struct Fresh {
    from: Option<u64>,
    oldest: Option<Time>,
    damaged: usize,
    first_damage: Option<Damage>,
}

impl Fresh {
    fn take(&mut self, record: Record) {
        if self.from.is_some_and(|from| record.span.end > from) {
            self.oldest = self.oldest.or_else(|| record.messages.iter().find_map(|message| message.time));
            self.damaged += record.damage.len();
            self.first_damage = self.first_damage.take().or(record.damage.into_iter().next());
        }
    }

    fn report(self, refresh: &Refresh<'_>, stream: &Stream) {
        if self.from.is_some() {
            let mut oldest = locked(&refresh.oldest_fresh);
            *oldest = oldest.iter().copied().chain([self.oldest.unwrap_or(stream.stamp.time())]).min();
        }
        if let Some(Damage { line, cause }) = self.first_damage {
            let more = (self.damaged > 1).then(|| format!(", and {} more lines", self.damaged - 1));
            let problem = format!("skipped line {line}: {cause}{}", more.unwrap_or_default());
            refresh.warn(Warning::about(
                "damaged_line",
                refresh.settings.agent(stream),
                stream.name(),
                problem,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use crate::{History, Options};

    #[test]
    fn a_transcript_reads_the_same_however_its_segments_are_cut_and_merged() {
        let (scratch, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(4));
        let folder = scratch.path().join(".pi/agent/sessions");
        std::fs::create_dir_all(&folder).unwrap();
        let history = History::builder().folders(scratch.path(), scratch.path().join("data")).open().unwrap();
        let (names, mut counts) = (["a", "b", "c"], [0; 3]);
        for _ in 0..20 {
            let at = rng.usize(..names.len());
            let file = folder.join(names[at]).with_extension("jsonl");
            let mut file = std::fs::File::options().create(true).append(true).open(file).unwrap();
            for _ in 0..*rng.choice(&[1, 30, 250]).unwrap() {
                counts[at] += 1;
                let text = format!("walrus {}{}x {}", names[at], counts[at], "and so on ".repeat(15));
                writeln!(file, r#"{{"type":"message","message":{{"role":"user","content":"{text}"}}}}"#)
                    .unwrap();
            }
            let found = history.search("walrus", &Options::new()).unwrap().sessions;
            let hits = |name| found.iter().find(|it| it.session.id == name).map_or(0, |it| it.hit_count);
            assert_eq!(names.map(hits), counts);
            let n = rng.usize(1..=counts[at]);
            let found =
                history.search(&format!("\"walrus {}{n}x\"", names[at]), &Options::new()).unwrap().sessions;
            assert_eq!((found.len(), found[0].hits[0].n as usize), (1, n));
        }
    }
}
