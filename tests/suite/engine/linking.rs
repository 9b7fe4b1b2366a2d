//! Linking reads only what a change touches, and must yet give what linking everything does.

use std::fs;

use fastrand::Rng;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{answers, clean_answers};
use crate::support::{Claude, Machine, jsonl};

/// Files that are tied to each other in every way there is.
fn tangle() -> Vec<(String, String)> {
    let main =
        |session: &Claude| (format!(".claude/projects/-work-shop/{}.jsonl", session.id), session.text());
    let original = Claude::new("original").user("walrus one").assistant("walrus two").user("walrus three");
    let fork = original.fork("fork").assistant("walrus fork");
    let fork_of_fork = fork.fork("second").user("walrus second");
    // It starts in the middle of the original, as after a compaction.
    let mut resumed = original.fork("resumed").at("2026-03-05T10:00:00Z").assistant("walrus resumed");
    resumed.records.drain(..2);
    // It shares only what a reply cost.
    let mut billed =
        Claude::new("billed").at("2026-03-06T10:00:00Z").user("walrus billed").assistant("again");
    billed.records[1]["message"]["id"] = original.records[1]["message"]["id"].clone();
    let titled = Claude::new("titled").cwd("/work/blog").user("walrus titled");
    let title =
        json!({"type": "summary", "summary": "A walrus by name", "leafUuid": titled.records[0]["uuid"]});
    let naming = Claude::new("naming").user("walrus naming");
    let naming = (main(&naming).0, jsonl(&[title]) + &naming.text());
    let subagent = Claude::new("original")
        .line(json!({"type": "user", "uuid": "sub", "message": {"content": "walrus helper"}}));
    let subagent =
        (".claude/projects/-work-shop/original/subagents/agent-a.jsonl".to_owned(), subagent.text());

    let hash: String = Sha256::digest("/work/blog").iter().map(|byte| format!("{byte:02x}")).collect();
    let gemini = |folder: &str, id: &str| {
        let said = json!({"id": id, "timestamp": "2026-03-04T10:00:00Z", "type": "user", "content": format!("walrus {id}")});
        (
            format!(".gemini/tmp/x/chats/{folder}{id}.jsonl"),
            jsonl(&[json!({"sessionId": id, "projectHash": hash}), said]),
        )
    };
    let chain = [gemini("", "keyed"), gemini("keyed/", "child"), gemini("child/", "grandchild")];
    let sessions = [original, fork, fork_of_fork, resumed, billed, titled];
    sessions.iter().map(main).chain([naming, subagent]).chain(chain).collect()
}

#[test]
fn files_may_arrive_in_any_order_and_in_parts() {
    let queries = ["", "walrus"];
    for seed in 0..6 {
        let (mut rng, mut machine) = (Rng::with_seed(seed), Machine::new());
        let mut unwritten = tangle();
        unwritten.iter().filter(|_| seed % 2 == 0).for_each(|(file, _)| drop(machine.write(file, "")));
        while !unwritten.is_empty() {
            let at = rng.usize(..unwritten.len());
            let (file, rest) = &mut unwritten[at];
            let end = if rng.bool() { rest.len() } else { rest.find('\n').unwrap() + 1 };
            let before = fs::read_to_string(machine.home().join(&file)).unwrap_or_default();
            machine.write(&file, before + rest.drain(..end).as_str());
            unwritten.retain(|(_, rest)| !rest.is_empty());
            machine.recall(&["--refresh"]).ok();
        }
        let linked = answers(&machine, &queries);
        assert_eq!(linked, clean_answers(&mut machine, &queries), "seed {seed}");
        let session =
            |id: &str| linked[0][0].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone();
        assert_eq!(
            json!([linked[0][1], session("titled")["title"], session("keyed")["project"]]),
            json!([8, "A walrus by name", "/work/blog"])
        );
        assert_eq!(
            json!([session("resumed")["parent"], session("billed")["tokens"]["output"]]),
            json!(["original", 0])
        );
    }
}

#[test]
fn forgetting_any_session_links_the_rest_as_if_it_had_never_been() {
    for id in ["original", "fork", "naming", "keyed"] {
        let mut machine = Machine::new();
        tangle().iter().for_each(|(file, text)| drop(machine.write(file, text)));
        for file in machine.json(&["--forget", id])["files"].as_array().unwrap() {
            fs::remove_file(file.as_str().unwrap()).unwrap();
        }
        assert_eq!(answers(&machine, &["", "walrus"]), clean_answers(&mut machine, &["", "walrus"]), "{id}");
    }
}

#[test]
fn a_copy_is_found_when_a_filter_leaves_its_original_out() {
    let machine = Machine::new();
    let original = Claude::new("original").user("walrus").bash("make", "done");
    original.write(&machine);
    original.fork("fork").tool("Grep", json!({"pattern": "x"}), "none", false).write(&machine);
    for more in [&[][..], &["--days", "30"], &["--in", "user"]] {
        assert_eq!(machine.ids(&[&["walrus", "--tool", "grep"], more].concat()), ["fork"], "{more:?}");
        assert_eq!(machine.ids(&[&["walrus", "--tool", "bash"], more].concat()), ["original"], "{more:?}");
    }
}
