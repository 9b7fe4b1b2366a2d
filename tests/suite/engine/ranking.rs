//! Programmers' queries, each with the session that should come first. The labels are model-labelled.

use serde_json::json;

use crate::support::{Claude, Machine};

fn history() -> Machine {
    let machine = Machine::new();
    let at = |id, day: &str| Claude::new(id).at(&format!("2026-{day}T10:00:00Z"));
    let log = "worker: deadlock detector idle, connection pool ok, retry queue empty\n".repeat(300);
    let rambling = (0..150).fold(at("rambling", "03-09"), |session, turn| {
        let asides = ["rename the cache helper", "bump the migration number", "fix a typo in the retry docs"];
        let topic = asides.get(turn % 15).unwrap_or(&"tidy the imports");
        session.user(topic).assistant(&format!("Done with step {turn}; the build is green."))
    });
    let deadlock = at("deadlock", "01-20")
        .user("checkout hangs under load, could it be a deadlock in the connection pool?")
        .assistant("Yes: a transaction waits for a second connection while it holds the first. That deadlock goes away if the handler reuses it.");
    let sessions = [
        at("log", "03-09").user("start the worker").bash("make run", &log),
        rambling,
        deadlock.fork("deadlock-fork").user("now add a metric for it"),
        deadlock,
        at("cache", "02-10").user("the cache serves stale prices").assistant("The cache key lacks the currency, so I added it and invalidate on write."),
        at("borrow", "02-12").user("it won't compile").bash("cargo check", "error[E0502]: cannot borrow `cart` as mutable").assistant("I cloned the ids before the loop."),
        at("deploy-january", "01-14").user("the deploy failed").assistant("The deploy failed because the image tag was missing."),
        at("deploy-march", "03-03").user("deploy failed again").assistant("A migration timed out while it waited for a lock on the orders table."),
        at("rebase", "02-02").user("squash these").bash("git rebase -i --autosquash origin/main", "Successfully rebased"),
        at("cors-shop", "02-20").user("fix the CORS error, the CORS preflight is refused"),
        at("cors-blog", "02-20").cwd("/work/blog").user("fix the CORS error on the comments form"),
        at("retry", "02-05").user("should webhooks retry forever?").assistant("We decided on exponential backoff with five attempts."),
        at("edit", "02-06").user("raise it").tool("Edit", json!({"file_path": "/work/shop/src/limits.rs", "old_string": "MAX_BODY_BYTES = 1", "new_string": "MAX_BODY_BYTES = 8"}), "ok", false),
        at("old-lint", "01-02").user("silence the clippy warning"),
        at("new-lint", "03-08").user("silence the clippy warning"),
        at("robot", "03-09").user(&format!("Title this transcript: {}", "the cache serves stale prices. ".repeat(80))).assistant("Stale prices"),
    ];
    sessions.iter().for_each(|session| drop(session.write(&machine)));
    machine
}

#[test]
fn the_session_that_a_programmer_means_comes_first() {
    let machine = history();
    let cases = [
        ("deadlock", "deadlock"),
        ("connection pool", "deadlock"),
        ("why did checkout hang?", "deadlock"),
        ("cache", "cache"),
        ("stale prices", "cache"),
        ("E0502", "borrow"),
        ("cannot borrow as mutable", "borrow"),
        ("why did the deploy fail last week?", "deploy-march"),
        ("why did the deploy fail in January?", "deploy-january"),
        ("migration lock", "deploy-march"),
        ("how did I autosquash?", "rebase"),
        ("git rebase -i", "rebase"),
        ("cors", "cors-shop"),
        ("blog cors", "cors-blog"),
        ("what did we decide about webhook retries?", "retry"),
        ("max_body_bytes", "edit"),
        ("limits.rs", "edit"),
        ("clippy warning", "new-lint"),
        ("exponentail backoff", "retry"),
    ];
    let first = |query| machine.json(&[query])["sessions"][0]["id"].as_str().unwrap_or_default().to_owned();
    let misses: Vec<_> = cases
        .iter()
        .map(|&(query, wanted)| (query, wanted, first(query)))
        .filter(|(_, wanted, got)| wanted != got)
        .collect();
    assert_eq!(misses, []);
}

#[test]
fn a_fork_adds_no_copies_and_a_named_time_hides_nothing() {
    let machine = history();
    assert_eq!(machine.ids(&["deadlock"]), ["deadlock", "log"]);
    assert_eq!(machine.ids(&["deadlock", "--session", "deadlock-fork"]), ["deadlock-fork"]);
    assert_eq!(machine.ids(&["why did the deploy fail last week?"]), ["deploy-march", "deploy-january"]);
    assert!(machine.ids(&["stale prices"]).contains(&"robot".to_owned()));
}
