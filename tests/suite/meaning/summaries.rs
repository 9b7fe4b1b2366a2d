//! What `--summarize` sends, and what becomes of the answers.

use std::sync::{Barrier, Mutex, mpsc};

use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use crate::support::{Claude, Machine, Output, RECALL};

pub fn summary() -> Value {
    json!({
        "summary": "Lengthened the lifetime of credentials.", "topics": ["Sign-in flow"], "tags": ["oauth", "jwt-refresh"],
        "learnings": ["Clocks drift between hosts."], "type": "bug-fix", "languages": ["Rust"], "tools": ["docker"],
        "files": ["src/auth.rs"], "outcome": "yes",
    })
}

/// A chat completion that says `content`.
pub fn completion(content: impl ToString) -> Response {
    let choice =
        json!({"message": {"role": "assistant", "content": content.to_string()}, "finish_reason": "stop"});
    (
        "200 OK",
        json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
            .to_string()
            .into(),
    )
}

/// A machine with the sessions `s0`, `s1` and so on, the latest first.
pub fn machine(prompts: &[&str]) -> Machine {
    let machine = Machine::new();
    for (at, prompt) in prompts.iter().enumerate() {
        Claude::new(&format!("s{at}"))
            .at(&format!("2026-03-04T10:{:02}:00Z", 59 - at))
            .user(prompt)
            .assistant("Done.")
            .write(&machine);
    }
    machine
}

pub fn arguments<'a>(server: &'a Server, more: &[&'a str]) -> Vec<&'a str> {
    [&["--summarize", "--summary-model", "compatible:small", "--summary-url", &server.url], more].concat()
}

pub fn summarize(machine: &Machine, server: &Server, more: &[&str]) -> Output {
    machine.recall(&arguments(server, more))
}

pub fn obliging() -> Server {
    Server::new(|_| completion(summary()))
}

#[test]
fn a_summary_is_shown_searched_and_filtered_by() {
    let machine = machine(&["fix the token expiry", "paint the shed"]);
    let text = summarize(&machine, &obliging(), &["token"]).ok();
    assert!(
        text.contains("Summary (model-written): Lengthened") && text.contains("Summarized 1 of 1 session "),
        "{text}"
    );

    let stored = &machine.json(&["--session", "s0"])["sessions"][0]["summary"];
    summary().as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&stored[name], value));
    assert_eq!(stored["model"], "compatible:small");
    for (query, field) in
        [("oauth", "tag"), ("flow", "topic"), ("drift", "learning"), ("lifetime", "summary")]
    {
        assert_eq!(machine.json(&[query])["sessions"][0]["hits"][0]["field"], field);
    }
    let filters = [
        ["--tag", "OAuth", "oaut"],
        ["--topic", "sign-in", "shed"],
        ["--type", "bug-fix", "feature"],
        ["--outcome", "yes", "no"],
        ["--tool", "docker", "make"],
    ];
    for [flag, right, wrong] in filters {
        assert_eq!(machine.ids(&[flag, right]), ["s0"], "{flag}");
        assert!(machine.ids(&[flag, wrong]).is_empty(), "{flag}");
    }
}

#[test]
fn fields_rank_in_order_and_success_breaks_a_tie() {
    let machine = machine(&["job 0", "job 1", "job 2", "job 3", "job 4", "job 5: a cache"]);
    let server = Server::new(|request| {
        let answers = [
            json!({"summary": "Mended a cache.", "outcome": "no"}),
            json!({"summary": "Mended a cache.", "outcome": "yes"}),
            json!({"summary": "Mended it.", "topics": ["cache design"]}),
            json!({"summary": "Mended it.", "tags": ["disk-cache"]}),
            json!({"summary": "Mended it.", "tags": ["cache"]}),
            json!({"summary": "Mended it."}),
        ];
        completion(&answers[(0..6).find(|job| request.body.contains(&format!("job {job}"))).unwrap()])
    });
    summarize(&machine, &server, &[]).ok();
    assert_eq!(machine.ids(&["cache"]), ["s4", "s3", "s2", "s1", "s0", "s5"]);
}

#[test]
fn a_summary_outlives_the_index_and_the_transcript_but_not_forgetting() {
    let machine = machine(&["fix the token expiry"]);
    summarize(&machine, &obliging(), &[]).ok();
    std::fs::remove_dir_all(machine.home().join(".claude/projects/-work-shop")).unwrap();
    assert_eq!(machine.ids(&["--reindex", "--tag", "oauth"]), ["s0"]);
    assert!(machine.stores("Clocks drift"));
    machine.recall(&["--forget", "s0", "--yes"]).ok();
    assert!(!machine.stores("Clocks drift"));
}

#[test]
fn only_new_and_grown_sessions_are_sent_unless_forced() {
    let (machine, server) = (machine(&["one", "two"]), obliging());
    let sent = |more: &[&str]| {
        let before = server.requests().len();
        summarize(&machine, &server, more).ok();
        server.requests().len() - before
    };
    assert_eq!([sent(&["--limit", "1"]), sent(&[]), sent(&[])], [1, 1, 0]);
    Claude::new("s1").user("two").assistant("Done.").user("and more").write(&machine);
    assert_eq!([sent(&[]), sent(&[]), sent(&["--force"])], [1, 0, 2]);
    assert_eq!(machine.json(&["oauth"])["sessions"][0]["hit_count"], 1, "the old summary is replaced");
}

#[test]
fn an_automated_session_is_skipped_and_counted() {
    let machine = machine(&["fix the token expiry"]);
    let prompt = json!({"type": "user", "entrypoint": "sdk-cli", "message": {"role": "user", "content": "You are a bot. Write a commit message."}});
    Claude::new("bot").line(prompt).assistant("Fix it").write(&machine);
    let report = summarize(&machine, &obliging(), &["--json"]).json();
    assert_eq!([&report["summarized"], &report["skipped"]["automated"]], [1, 1]);
}

#[test]
fn the_digest_is_bounded_masked_and_has_the_end() {
    let (machine, server) = (Machine::new(), obliging());
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let mut session = Claude::new("long").user(&format!("first words {secret}"));
    for step in 0..300 {
        session =
            session.user(&format!("step {step} {}", "詳細 ".repeat(100))).bash("make", &"noise ".repeat(200));
    }
    session.assistant(&format!("{} last words", "and so on ".repeat(900))).write(&machine);
    let planned = summarize(&machine, &server, &["--dry-run", "--json"]).json();
    assert!(server.requests().is_empty());
    summarize(&machine, &server, &[]).ok();

    let body: Value = serde_json::from_str(&server.requests()[0].body).unwrap();
    let digest = body["messages"][1]["content"].as_str().unwrap();
    assert_eq!(planned["sessions"][0]["digest"], digest);
    assert!(digest.len() < 26_000 && !digest.contains(&secret[..12]));
    assert!(digest.contains("first words [redacted:") && digest.ends_with("last words\n"));
    assert!((130..170).any(|step| digest.contains(&format!("step {step} "))));
}

#[test]
fn a_dry_run_needs_no_key_and_gives_a_cost() {
    let machine = machine(&["fix the token expiry"]);
    let text = machine.recall(&["--summarize", "--dry-run"]).ok();
    assert!(text.contains("Would send 1 session to google:") && text.contains(", or $0.0"), "{text}");
    assert!(text.contains("User: fix the token expiry"));
}

#[test]
fn only_sessions_with_every_word_are_sent() {
    let machine = machine(&["the deploy failed at night", "deploy it"]);
    let planned =
        |query| machine.json(&["--summarize", "--dry-run", query])["sessions"].as_array().unwrap().len();
    assert_eq!(["why did the deploy fail?", "deploy zebras", "deplyo"].map(planned), [1, 0, 0]);
}

#[test]
fn more_than_fifty_need_a_yes() {
    let (machine, server) = (machine(&["work"; 51]), obliging());
    let refused = summarize(&machine, &server, &[]);
    assert!(
        refused.code == 1 && refused.stderr.contains("--yes") && server.requests().is_empty(),
        "{refused:?}"
    );
    assert_eq!(summarize(&machine, &server, &["--yes", "--json"]).json()["summarized"], 51);
}

#[test]
fn a_batch_runs_at_once() {
    let all_here = Barrier::new(3);
    let server = Server::new(move |_| {
        all_here.wait();
        completion(summary())
    });
    let flags = ["--batch-size", "3", "--summary-timeout", "30", "--json"];
    assert_eq!(summarize(&machine(&["work"; 6]), &server, &flags).json()["summarized"], 6);
}

#[test]
fn a_bad_reply_fails_its_session_alone() {
    let machine = machine(&["good", "garbled", "refused", "good too"]);
    let server = Server::new(|Request { body, .. }| match () {
        () if body.contains("garbled") => completion("{\"summary\": \"cut o"),
        () if body.contains("refused") => {
            ("400 Bad Request", br#"{"error": {"message": "too long"}}"#.into())
        }
        () => completion(summary()),
    });
    let output = summarize(&machine, &server, &[]);
    assert!(output.code == 1 && output.stdout.contains("Failed: HTTP 400: too long"), "{output:?}");
    assert_eq!(machine.ids(&["--tag", "oauth"]), ["s0", "s3"]);
}

#[test]
fn an_interrupt_keeps_what_has_arrived() {
    let (machine, (_hold, held)) = (machine(&["first", "second"]), mpsc::channel::<()>());
    let held = Mutex::new(held);
    let server = Server::new(move |request| {
        if request.number > 0 {
            let _ = held.lock().unwrap().recv();
        }
        completion(summary())
    });
    let mut child = machine.command(RECALL, &arguments(&server, &["--batch-size", "1"])).spawn().unwrap();
    while machine.ids(&["--tag", "oauth"]).is_empty() {
        assert_eq!(child.try_wait().unwrap(), None);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(machine.ids(&["--tag", "oauth"]), ["s0"]);
}
