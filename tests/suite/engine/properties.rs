//! Seeded property tests.

use fastrand::Rng;

use super::{answers, clean_answers, long_session, saying, sorted};
use crate::support::{Claude, Machine};

const PIECES: [&str; 40] = [
    "ring",
    "Buffer",
    "parseHTTP",
    "x",
    "C",
    "c++",
    "C#",
    "E0502",
    "42",
    "é",
    "e\u{301}",
    "ß",
    "İ",
    "Σ",
    "缓",
    "冲",
    "ハ",
    "\u{3099}",
    "ﾊ",
    "ﾞ",
    "버",
    "\u{11a8}",
    "Я",
    "ﬁ",
    "😀",
    " ",
    " ",
    "\n",
    "_",
    "-",
    "/",
    ".",
    "(",
    ")",
    "\"",
    "*",
    ",",
    "+",
    "\\",
    "→",
];

fn text(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| *rng.choice(pieces).unwrap()).collect()
}

#[test]
fn exact_finds_just_what_a_plain_scan_finds() {
    let mut rng = Rng::with_seed(7);
    let (blob, long): (String, _) =
        (std::iter::repeat_with(|| rng.alphanumeric()).take(80).collect(), "a".repeat(140));
    let texts: Vec<(String, String)> = (0..40)
        .map(|at| {
            let rare = [&blob, &long].get(at % 8).map_or("", |rare| rare);
            (
                format!("s{at:02}"),
                format!("go {}{rare}{}", text(&mut rng, &PIECES, 15), text(&mut rng, &PIECES, 15)),
            )
        })
        .collect();
    let machine = saying(&texts.iter().map(|(id, text)| (&**id, &**text)).collect::<Vec<_>>());
    for _ in 0..200 {
        let chars: Vec<char> = rng.choice(&texts).unwrap().1.chars().collect();
        let literal: String = chars[rng.usize(..chars.len())..].iter().take(rng.usize(1..12)).collect();
        let expected: Vec<&str> =
            texts.iter().filter(|(_, text)| text.contains(&literal)).map(|(id, _)| &**id).collect();
        assert_eq!(sorted(machine.ids(&["--exact", "--", &literal])), expected, "{literal:?}");
    }
}

#[test]
fn no_query_is_refused_for_its_syntax() {
    let mut rng = Rng::with_seed(11);
    let machine = saying(&[("s1", &PIECES.concat()), ("s2", "ring buffer")]);
    let operators = [
        " AND ",
        " OR ",
        " NOT ",
        "NEAR(",
        ", 5)",
        "(",
        ")",
        "\"",
        "*",
        " ",
        "in March ",
        "999999999 days ago ",
        "?",
        "'s",
    ];
    for _ in 0..200 {
        let query = text(&mut rng, &[&PIECES[..], &operators, &operators].concat(), 14);
        let output = machine.recall(&["--", &query]);
        assert_eq!(output.code, 0, "{query:?}: {output:?}");
    }
}

#[test]
fn any_sequence_of_appends_and_refreshes_equals_one_clean_index() {
    for seed in 0..3 {
        let (mut rng, mut machine) = (Rng::with_seed(seed), Machine::new());
        let original = long_session("original", "walrus", 30);
        let fork = original.fork("fork").user("walrus again").assistant("A narwhal this time.");
        let sessions: [Claude; 3] = [original, fork, long_session("other", "narwhal", 45)];
        let mut unwritten: Vec<_> =
            sessions.iter().map(|session| (session.write(&machine), session.text().into_bytes())).collect();
        unwritten.iter().for_each(|(file, _)| drop(machine.write(file, "")));
        while !unwritten.is_empty() {
            let at = rng.usize(..unwritten.len());
            let (file, bytes) = &mut unwritten[at];
            let most = *rng.choice(&[100, 3_000, 30_000]).unwrap();
            machine.append(file, bytes.drain(..rng.usize(..most).min(bytes.len())));
            unwritten.retain(|(_, bytes)| !bytes.is_empty());
            if rng.bool() {
                assert_eq!(
                    machine.json(&["walrus"])["warnings"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .filter(|w| w["code"] != "no_transcripts")
                        .count(),
                    0
                );
            }
        }
        let queries = ["", "walrus", "narwhal builds", "\"run walrus\"", "round2*"];
        assert_eq!(answers(&machine, &queries), clean_answers(&mut machine, &queries), "seed {seed}");
    }
}
