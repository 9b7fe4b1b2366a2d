//! Questions about a small history, each with a text that one search must show. They are model-labelled.

use serde_json::json;

use crate::support::{Claude, Machine};

/// Room for the first session with about three passages, of a history that is fifty times as long.
const BUDGET: &str = "2000";

/// Turns that have the subject's words and no answer.
fn busy(session: Claude, subject: &str) -> Claude {
    (0..8).fold(session, |session, turn| {
        let file = format!("// {subject}\npub fn helper_{turn}() {{}}\n").repeat(20);
        session
            .user(&format!("tidy up helper {turn}"))
            .assistant(&format!("Let me look at the {subject} code."))
            .bash(&format!("cat src/{}.rs", subject.replace(' ', "_")), &file)
            .assistant(&format!("Helper {turn} is tidy now."))
    })
}

fn history() -> Machine {
    let machine = Machine::new();
    let failing = |session: Claude, command: &str, output: &str| {
        session.tool("Bash", json!({"command": command}), output, true)
    };
    let essay: String = (0..12)
        .map(|part| format!("## Part {part}\n\n{}\n\n", format!("Option {part} has its uses. ").repeat(18)))
        .collect();
    let log: String = (0..200).map(|n| format!("test unit::case_{n} ... ok\n")).collect();

    let checkout = busy(Claude::new("checkout"), "checkout")
        .user("why does checkout hang under load?")
        .bash("psql -c 'select state from pg_stat_activity'", "idle in transaction")
        .assistant(
            "Each handler waits for a second connection while it holds the first, so the pool runs dry.",
        )
        .user("no, never raise the pool size to hide a leak")
        .assistant("Understood.");
    let backup = failing(
        busy(Claude::new("backup"), "staging database"),
        "pg_restore -d staging dump.bin",
        "pg_restore: error: role \"app\" does not exist",
    )
    .assistant("The dump names an owner that staging lacks.")
    .bash("pg_restore --no-owner -d staging dump.bin", "")
    .assistant("The staging database is restored.");
    let suite = busy(Claude::new("suite"), "billing suite")
        .user("is it green?")
        .bash(
            "cargo test -p billing",
            &format!("{log}test result: ok. 200 passed; 0 failed; finished in 41.07s"),
        )
        .bash("terraform version", "Terraform v1.9.8\non linux_amd64");
    let timeout = busy(Claude::new("timeout"), "upload")
        .user("pick an upload timeout")
        .assistant("The upload timeout is 30 seconds.")
        .user("large files fail")
        .assistant("Then it was too short. I have changed the upload timeout to 120 seconds, which covers the largest file.");
    let queue = busy(Claude::new("queue"), "queue")
        .user("compare the options")
        .assistant(&format!("{essay}## Brokers\n\nWe rule out Kafka for the queue because nobody here can run it at night.\n\n{essay}"));
    let import = failing(
        busy(Claude::new("import"), "module"),
        "node /home/a/shop/cli/start.js",
        "Error: Cannot find module 'yaml' from '/home/a/shop/cli/start.js:4'",
    )
    .assistant("It is only a dev dependency, and the image installs with --omit=dev.");
    for session in [checkout, backup, suite, timeout, queue, import] {
        session.write(&machine);
    }
    machine
}

#[test]
fn one_search_shows_the_answer() {
    let machine = history();
    let cases = [
        ("why did checkout hang?", "waits for a second connection"),
        ("checkout hang", "waits for a second connection"),
        ("what did I say about the pool size?", "never raise the pool size to hide a leak"),
        (
            "which command did we use to restore the staging database?",
            "pg_restore --no-owner -d staging dump.bin",
        ),
        ("how did we restore the dump", "pg_restore --no-owner -d staging dump.bin"),
        ("what error did pg_restore give?", "role \"app\" does not exist"),
        ("role \"app\" does not exist", "--no-owner"),
        ("how many billing tests passed?", "200 passed; 0 failed"),
        ("which terraform version do we have?", "v1.9.8"),
        ("what is the upload timeout?", "120 seconds"),
        ("the reason we ruled out kafka as our message broker", "nobody here can run it at night"),
        ("Error: Cannot find module 'yaml' from '/srv/app/cli/start.js:9'", "installs with --omit=dev"),
    ];
    let shown = |query| machine.recall(&["--budget", BUDGET, query]).ok().replace("**", "");
    let misses: Vec<_> = cases.iter().filter(|(query, answer)| !shown(query).contains(answer)).collect();
    assert_eq!(
        misses,
        [] as [&(&str, &str); 0],
        "{}",
        misses.first().map(|miss| shown(miss.0)).unwrap_or_default()
    );
}

#[test]
fn the_call_that_worked_and_the_later_value_come_first() {
    let machine = history();
    let first = |query| machine.json(&[query])["sessions"][0]["hits"][0].clone();
    let call = first("which command did we use for pg_restore on staging?");
    assert_eq!([&call["passage"], &call["outcome"]], ["pg_restore --no-owner -d staging dump.bin", "ok"]);
    for query in ["upload timeout", "what did we decide about the upload timeout?"] {
        assert!(first(query)["text"].as_str().unwrap().contains("120 seconds"), "{query}");
    }
}
