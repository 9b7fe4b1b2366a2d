//! `--embed` and `--semantic`.

mod downloads;

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::mpsc;

use super::server::Server;
use super::toy;
use crate::support::{Claude, Machine, files_under, ids};

const VARIABLES: [&str; 2] = ["RECALL_EMBED_MODEL", "RECALL_RERANK_MODEL"];

/// A machine with the toy model, and a session of one prompt for each id.
fn machine(sessions: &[(&str, &str)]) -> Machine {
    let mut machine = Machine::new();
    toy::files().iter().for_each(|(name, bytes)| drop(machine.write(format!("toy/{name}"), bytes)));
    VARIABLES.iter().for_each(|variable| machine.set(variable, "~/toy"));
    sessions.iter().for_each(|(id, prompt)| drop(Claude::new(id).user(prompt).write(&machine)));
    machine
}

fn found(machine: &Machine, args: &[&str]) -> Vec<String> {
    ids(&machine.json(&[&["--semantic"], args].concat()))
}

#[test]
fn the_library_embeds_and_searches_by_meaning() {
    // The library finds its models through the process's variables, so this runs again with a machine's.
    if std::env::var_os("RECALL_TEST_CHILD").is_none() {
        let mut machine = machine(&[("s1", "walrus")]);
        ["RECALL_TEST_CHILD", "HF_HUB_OFFLINE"].iter().for_each(|name| machine.set(name, "1"));
        let suite = std::env::current_exe().unwrap();
        let mut child =
            machine.command(suite.to_str().unwrap(), &["the_library_embeds_and_searches_by_meaning"]);
        return assert!(crate::support::Output::of(&mut child).ok().contains(" 1 passed"));
    }
    let (history, options) = (recall::History::open().unwrap(), recall::Options::new());
    assert_eq!([(); 2].map(|()| history.embed(&options).unwrap()), [1, 0]);
    assert_eq!(history.search("walrus", &options.semantic(true)).unwrap().sessions[0].session.id, "s1");
}

fn vector_file(machine: &Machine) -> PathBuf {
    files_under(&machine.data().join("vectors")).into_iter().find(|file| !file.ends_with("lock")).unwrap()
}

#[test]
fn a_synonym_is_found_in_chat_but_not_in_tool_output() {
    let machine = machine(&[("auth", "the auth broke"), ("cake", "bake a cake")]);
    Claude::new("log").user("run it").bash("make", "auth auth auth").write(&machine);
    assert!(machine.ids(&["login"]).is_empty());
    let answer = machine.json(&["--semantic", "login"]);
    assert_eq!(ids(&answer), ["auth"]);
    assert_eq!(
        [&answer["sessions"][0]["match"], &answer["sessions"][0]["hits"][0]["text"]],
        ["semantic", "the auth broke"]
    );
    assert_eq!(found(&machine, &["make"]), ["log"], "words still find everything");
}

#[test]
fn the_excerpt_is_the_passage_that_matched() {
    let machine = machine(&[("long", &format!("{}\n\nThe vehicle stalls.", "Bake a cake. ".repeat(68)))]);
    let hit = &machine.json(&["--semantic", "car"])["sessions"][0]["hits"][0];
    assert_eq!([&hit["text"], &hit["passage"]], ["…The vehicle stalls.", "The vehicle stalls."]);
}

#[test]
fn filters_come_before_ranking_and_pages_agree() {
    let machine = machine(&[("a", "auth"), ("b", "auth cake"), ("c", "auth cake car")]);
    Claude::new("far")
        .cwd("/work/other")
        .at("2026-01-01T10:00:00Z")
        .user("cake")
        .assistant("auth cake car slow")
        .write(&machine);
    assert_eq!(found(&machine, &["login"]), ["a", "b", "c", "far"]);
    assert_eq!(found(&machine, &["login", "--offset", "1", "--limit", "2"]), ["b", "c"]);
    for filter in [["--project", "/work/other"], ["--until", "2026-02-01"], ["--in", "assistant"]] {
        assert_eq!(found(&machine, &[&["login", "--limit", "1"], &filter[..]].concat()), ["far"]);
    }
}

#[test]
fn an_identifier_wins_and_not_still_excludes() {
    let machine = machine(&[("near", "latency of the login"), ("far", "auth latency cake")]);
    Claude::new("exact")
        .user("cake")
        .bash("make", &format!("{} login_slow", "noise ".repeat(300)))
        .write(&machine);
    assert_eq!(found(&machine, &["login_slow"]), ["exact", "near", "far"]);
    assert_eq!(found(&machine, &["login NOT noise"]), ["near"]);
}

#[test]
fn embedding_is_incremental_and_outlives_the_index() {
    let machine = machine(&[("a", "auth"), ("b", "cake")]);
    assert_eq!(machine.recall(&["--embed"]).ok(), "Embedded 2 messages; 2 can be found by meaning.\n");
    Claude::new("a").user("auth").assistant("car").write(&machine);
    assert_eq!(machine.json(&["--embed"]), serde_json::json!({"embedded": 1, "total": 3}));
    assert_eq!(machine.json(&["--embed", "--reindex"])["embedded"], 0);
}

#[test]
fn a_search_embeds_the_newest_of_a_large_backlog_and_says_so() {
    let machine = machine(&[]);
    let session =
        (0..200).fold(Claude::new("long").user("cake"), |session, n| session.user(&format!("line {n}")));
    session.user("auth").write(&machine);
    let text = machine.recall(&["--semantic", "login"]).ok();
    assert!(
        text.contains("ID: long") && text.contains("Note: 74 older messages") && text.contains("--embed"),
        "{text}"
    );
    assert_eq!(machine.json(&["--embed"])["embedded"], 74);
    assert!(!machine.recall(&["--semantic", "login"]).ok().contains("Note:"));
}

#[test]
fn a_torn_file_costs_only_its_last_message() {
    let machine = machine(&[("a", "auth"), ("b", &"cake ".repeat(300))]);
    machine.recall(&["--embed"]).ok();
    let file = vector_file(&machine);
    fs::write(&file, fs::read(&file).map(|bytes| bytes[..bytes.len() - 3].to_vec()).unwrap()).unwrap();
    assert_eq!([&machine.json(&["--embed"])["embedded"], &machine.json(&["--embed"])["embedded"]], [1, 0]);
    assert_eq!([found(&machine, &["login"]), found(&machine, &["pastry"])], [["a"], ["b"]]);
}

#[test]
fn parallel_searches_agree() {
    let machine = machine(&[("a", "auth"), ("b", "cake")]);
    std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| assert_eq!(found(&machine, &["login"]), ["a"]))))
    });
    assert_eq!(machine.json(&["--embed"])["embedded"], 0);
}

#[test]
fn a_search_works_where_no_vector_can_be_saved() {
    let machine = machine(&[("a", "auth")]);
    machine.write(machine.data().join("vectors"), "in the folder's way");
    assert_eq!(found(&machine, &["login"]), ["a"]);
    assert!(machine.recall(&["--embed"]).stderr.contains("cannot write"));
}

#[test]
fn forgetting_removes_the_vectors() {
    let machine = machine(&[("a", "auth"), ("b", "cake")]);
    machine.recall(&["--embed"]).ok();
    let size = || fs::metadata(vector_file(&machine)).unwrap().len();
    let before = size();
    machine.recall(&["--forget", "a", "--yes"]).ok();
    assert_eq!(size(), before / 2);
    assert_eq!(machine.json(&["--embed"]), serde_json::json!({"embedded": 0, "total": 1}));
}

#[test]
fn the_first_use_downloads_the_models_and_says_so() {
    let hub = Server::new(|request| {
        match toy::files().into_iter().find(|(name, _)| request.path.ends_with(name)) {
            Some((_, bytes)) if request.number > 0 => ("200 OK", bytes),
            _ => ("503 Service Unavailable", Vec::new()),
        }
    });
    let mut machine = Machine::new();
    machine.set("HF_ENDPOINT", &hub.url);
    machine.set("RECALL_MODEL_SHA256", toy::checksums());
    Claude::new("a").user("auth").write(&machine);
    let failed = machine.recall(&["--embed"]);
    assert!(
        failed.code == 1
            && ["Downloading", "503", VARIABLES[0]].iter().all(|text| failed.stderr.contains(text)),
        "{failed:?}"
    );
    assert!(
        machine.recall(&["--semantic", "login"]).ok().contains("Note: downloaded sentence-transformers/")
    );
    assert_eq!(found(&machine, &["login"]), ["a"]);
    assert_eq!(hub.requests().len(), 7);
}

#[test]
fn a_download_goes_through_a_socks_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut machine = Machine::new();
    // With `socks5h` the name goes to the proxy, and is looked up nowhere.
    machine.set("all_proxy", format!("socks5h://{}", proxy.local_addr().unwrap()));
    machine.set("HF_ENDPOINT", "http://models.invalid");
    let (heard, greeting) = mpsc::channel();
    std::thread::spawn(move || {
        let mut version = [0];
        let (mut client, _) = proxy.accept().unwrap();
        client.read_exact(&mut version).unwrap();
        heard.send(version).unwrap();
    });
    let failed = machine.recall(&["--embed"]);
    assert!(failed.code == 1 && failed.stderr.contains("cannot download"), "{failed:?}");
    assert_eq!(greeting.try_recv(), Ok([5]));
}

#[test]
fn a_damaged_model_is_named() {
    for (name, bytes) in toy::files() {
        for length in [0, 9, bytes.len() / 8] {
            let machine = machine(&[("a", "auth")]);
            machine.write(format!("toy/{name}"), &bytes[..length]);
            let output = machine.recall(&["--semantic", "login"]);
            assert!(
                output.code == 1 && output.stderr.contains("cannot use the model in"),
                "{name}: {output:?}"
            );
        }
    }
}

/// A session, what it said, and a query that shares no word with it.
const PARAPHRASES: [(&str, &str, &str); 5] = [
    (
        "auth",
        "The auth token expiry is too short, so users must sign in again and again.",
        "login keeps timing out",
    ),
    (
        "heap",
        "The worker's heap grows without bound until the kernel kills it.",
        "memory leak crashes process",
    ),
    ("sql", "Postgres scans the whole orders table, and an index would fix that.", "slow database queries"),
    (
        "css",
        "On phones the sidebar overlaps the content: the CSS breakpoint is wrong.",
        "mobile layout looks broken",
    ),
    ("flaky", "The CI suite passes or fails at random because of a race.", "flaky tests"),
];

fn machine_with_real_models() -> Machine {
    let mut machine = machine(&PARAPHRASES.map(|(id, said, _)| (id, said)));
    VARIABLES.iter().for_each(|variable| machine.set(variable, std::env::var(variable).unwrap()));
    machine
}

#[test]
#[ignore = "needs RECALL_EMBED_MODEL and RECALL_RERANK_MODEL"]
fn the_real_models_find_paraphrases() {
    let machine = machine_with_real_models();
    for (id, _, query) in PARAPHRASES {
        assert!(ids(&machine.json(&[query])).is_empty(), "{query} shares a word");
        assert_eq!(found(&machine, &[query]).first().map(String::as_str), Some(id), "{query}");
    }
    assert!(found(&machine, &["recipe: lemon sorbet"]).is_empty());
}

#[test]
#[ignore = "needs RECALL_EMBED_MODEL and RECALL_RERANK_MODEL"]
fn one_stray_word_does_not_beat_the_meaning() {
    let machine = machine_with_real_models();
    Claude::new("decoy").user("The linter keeps flagging unused imports; sort them.").write(&machine);
    assert_eq!(found(&machine, &[PARAPHRASES[0].2])[0], "auth", "one stray word beats the meaning");
}
