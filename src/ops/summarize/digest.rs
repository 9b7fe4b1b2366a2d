//! A session of any length, in a few pages.

use crate::model::{Kind, Message, Outcome, Session, Transcript};
use crate::text::{Redactor, one_line};

/// The bytes for the opening, for a sample of the middle, and for the end, which tells the outcome.
const OPENING: usize = 6000;
const MIDDLE: usize = 9000;
const END: usize = 8000;
/// The most bytes in a line of the heading, and in one message of the middle.
const HEADING: usize = 700;
const SAMPLE: usize = 300;

/// One message, masked and shortened.
struct Line {
    text: String,
    kind: Kind,
}

/// What is sent for a session.
pub(super) fn digest(session: &Session, transcript: &Transcript, redactor: Redactor) -> String {
    let lines: Vec<Line> =
        transcript.messages.iter().filter_map(|message| Line::of(message, redactor)).collect();
    let calls = || transcript.messages.iter().filter_map(|message| message.call.as_ref());
    let heading = [
        ("Title", session.title.clone().unwrap_or_default()),
        ("Project", session.project.clone().unwrap_or_default()),
        ("Files", commonest(calls().flat_map(|call| call.files()))),
    ];
    let heading = heading.iter().filter(|(_, value)| !value.is_empty());
    let mut digest: String = heading
        .map(|(name, value)| format!("{name}: {}\n", shorten(&redactor.clean(value), HEADING)))
        .collect();
    digest.push('\n');

    let is_short = fitting(lines.iter(), OPENING + MIDDLE + END) == lines.len();
    let (opening, rest) = lines.split_at(if is_short { lines.len() } else { fitting(lines.iter(), OPENING) });
    let (middle, end) = rest.split_at(rest.len() - fitting(rest.iter().rev(), END));
    let whole = |lines: &[Line]| lines.iter().map(|line| format!("{}\n", line.text)).collect::<String>();
    digest + &whole(opening) + &sample(middle) + &whole(end)
}

/// How many of the lines fit in so many bytes.
fn fitting<'a>(lines: impl Iterator<Item = &'a Line>, mut room: usize) -> usize {
    lines.map_while(|line| room.checked_sub(line.text.len() + 1).map(|left| room = left)).count()
}

/// Lines from all over the middle: prompts first, since each may change the subject, then replies.
fn sample(middle: &[Line]) -> String {
    if middle.is_empty() {
        return String::new();
    }
    let (mut chosen, mut room) = (Vec::new(), MIDDLE / SAMPLE);
    for kind in [Kind::User, Kind::Compaction, Kind::Assistant, Kind::ToolResult, Kind::ToolCall] {
        let all: Vec<usize> = (0..middle.len()).filter(|&at| middle[at].kind == kind).collect();
        let count = all.len().min(if kind == Kind::User { room * 2 / 3 } else { room });
        chosen.extend((0..count).map(|step| all[(2 * step + 1) * all.len() / (2 * count)]));
        room -= count;
    }
    chosen.sort_unstable();
    let lines: String = chosen.iter().map(|&at| shorten(&middle[at].text, SAMPLE) + "\n").collect();
    format!("[a sample of the next {} messages]\n{lines}[the last messages]\n", middle.len())
}

impl Line {
    fn of(message: &Message, redactor: Redactor) -> Option<Self> {
        let (speaker, room) = match message.kind {
            _ if message.hidden || message.abandoned => return None,
            Kind::User => ("User", 2000),
            Kind::Assistant => ("Agent", 1500),
            Kind::Compaction => ("Earlier", 2000),
            Kind::ToolCall => (message.tool.as_deref().unwrap_or("Tool"), 200),
            Kind::ToolResult if message.outcome == Some(Outcome::Failed) => ("Failed", 400),
            Kind::ToolResult => ("Result", 140),
            Kind::Thinking | Kind::Summary => return None,
        };
        let (speaker, text) =
            (one_line(&redactor.clean(speaker), 60), shorten(&redactor.clean(&message.text), room));
        Some(Self { text: format!("{speaker}: {text}"), kind: message.kind })
    }
}

/// A text on one line of about `room` bytes at most. Its middle goes, since conclusions come last.
fn shorten(text: &str, room: usize) -> String {
    let flat = |text| one_line(text, usize::MAX);
    if text.len() <= room {
        return flat(text);
    }
    let (start, end) =
        (text.floor_char_boundary(room * 3 / 5), text.ceil_char_boundary(text.len() - room * 2 / 5));
    format!("{} … {}", flat(&text[..start]), flat(&text[end..]))
}

/// The names that come up most, as a list.
fn commonest(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<String> = names.collect();
    names.sort_unstable();
    let mut groups: Vec<&[String]> = names.chunk_by(|a, b| a == b).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups.iter().take(10).map(|group| &*group[0]).collect::<Vec<_>>().join(", ")
}
