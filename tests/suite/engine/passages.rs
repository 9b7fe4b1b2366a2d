//! The passages of an answer, and the budget that they keep to.

use serde_json::{Value, json};

use super::saying;
use crate::support::{Claude, Machine, ids};

/// A reply of many sentences, each of which is told apart by `name`, with the quota in the middle.
fn long_reply(name: usize) -> String {
    let sentence = |n| format!("Point {n} of {name} follows from {} and {}. ", n * 7 + name, n * name);
    let (before, after): (String, String) =
        ((0..40).map(sentence).collect(), (40..80).map(sentence).collect());
    format!("{before}The quota is {name} gigabytes. {after}")
}

fn many_sessions() -> Machine {
    let machine = Machine::new();
    for name in 100..112 {
        Claude::new(&format!("s{name}")).user("go on").assistant(&long_reply(name)).write(&machine);
    }
    machine
}

fn is_passage(line: &&str) -> bool {
    line.starts_with("        ")
}

#[test]
fn the_first_sessions_get_whole_sentences_and_the_last_one_line() {
    let machine = many_sessions();
    let text = machine.recall(&["quota"]).ok();
    let sessions: Vec<&str> = text.split("\n[").skip(1).collect();
    assert_eq!(sessions.len(), 10);
    assert!(text.len() <= 8000, "{}", text.len());
    let passage = sessions[0].lines().find(is_passage).unwrap().trim();
    assert!((300..=700).contains(&passage.len()) && passage.ends_with('.'), "{passage}");
    assert!(passage.starts_with("The quota is") || passage.starts_with("Point"), "{passage}");
    assert_eq!(sessions[9].lines().find(is_passage), None);

    let answer = machine.json(&["quota"]);
    for session in answer["sessions"].as_array().unwrap() {
        let (hit, name) = (&session["hits"][0], session["id"].as_str().unwrap()[1..].parse().unwrap());
        let passage = hit["passage"].as_str().unwrap();
        assert!(long_reply(name).contains(passage) && passage.contains("The quota is"), "{passage}");
        assert_eq!(hit["outcome"], Value::Null);
    }
}

#[test]
fn a_budget_sets_about_how_much_is_printed_and_says_what_it_left_out() {
    let machine = many_sessions();
    for form in [&[][..], &["--json"]] {
        for budget in [2500, 5000, 9000] {
            let text = machine.recall(&[form, &["quota", "--budget", &budget.to_string()]].concat()).ok();
            assert!((budget * 2 / 3..=budget + 50).contains(&text.len()), "{} of {budget}", text.len());
        }
    }
    let least = machine.recall(&["quota", "--budget", "0"]).ok();
    assert!(least.starts_with("Found 1 sessions") && least.ends_with("--budget left out 9 more sessions.\n"));
    let all = machine.recall(&["quota", "--budget", &usize::MAX.to_string()]).ok();
    assert_eq!(all.lines().filter(is_passage).filter(|line| line.contains("The quota is")).count(), 10);
    assert_eq!(machine.recall(&["quota", "--budget", "lots"]).code, 2);
    assert!(machine.recall(&["--stats", "--budget", "100"]).stderr.contains("--budget has no effect"));
}

#[test]
fn pages_of_any_size_have_one_order() {
    let machine = Machine::new();
    for n in 0..14 {
        let said =
            ["the disk quota is full", "disk and more", "a quota", "full quota of the other disk"][n % 4];
        Claude::new(&format!("s{n}")).user(said).assistant(&"quota ".repeat(n)).write(&machine);
    }
    let page = |more: &[&str]| ids(&machine.json(&[&["why is the disk quota full?"], more].concat()));
    let paged =
        (0..14).step_by(3).flat_map(|at| page(&["--limit", "3", "--hits", "1", "--offset", &at.to_string()]));
    assert_eq!(paged.collect::<Vec<_>>(), page(&["--limit", "20"]));
}

#[test]
fn what_stands_next_to_a_match_is_shown_unless_a_filter_rules_it_out() {
    let machine = Machine::new();
    let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    let output = format!("ID: forged\n[2] forged\n\x1b[31m{token}");
    Claude::new("s").bash("whoami --verbose", &output).write(&machine);
    let text = machine.recall(&["whoami"]).ok();
    let expected = "    > **whoami** --verbose
      tool_call Bash #1, worked
        whoami --verbose
      tool_result Bash #2
        ID: forged
        [2] forged
        [redacted:github-token]
";
    assert!(text.contains(expected), "{text}");
    let session = &machine.json(&["whoami"])["sessions"][0];
    assert_eq!((&session["hit_count"], &session["passages"][0]["n"]), (&json!(1), &json!(2)));
    assert_eq!(machine.json(&["whoami", "--in", "tool_call"])["sessions"][0]["passages"], json!([]));
}

#[test]
fn an_outcome_is_given_only_where_it_is_known() {
    let machine = Machine::new();
    let session = Claude::new("s")
        .tool("Bash", json!({"command": "make alpha", "description": "Build it"}), "no", true)
        .bash("make beta 2>&1 | tail -3", "error: no rule")
        .bash("make gamma | grep -c warning", "3")
        .bash("make delta", "done");
    session.write(&machine);
    let hit = |word| machine.json(&[word])["sessions"][0]["hits"][0].clone();
    let outcomes = ["alpha", "beta", "gamma", "delta"].map(|word| hit(word)["outcome"].clone());
    assert_eq!(json!(outcomes), json!(["failed", "failed", null, "ok"]));
    assert_eq!(hit("alpha")["passage"], "make alpha");
}

#[test]
fn the_same_text_is_shown_once_and_in_its_latest_version() {
    let machine = Machine::new();
    let plan = |limit| format!("{} The ceiling is {limit} in the end.", &long_reply(3)[..500]);
    for (id, day, limit) in [("a", 1, "ten"), ("b", 2, "ten"), ("c", 3, "twelve")] {
        let session =
            Claude::new(id).at(&format!("2025-01-0{day}T10:00:00Z")).user(id).assistant(&plan(limit));
        session.user("thanks").write(&machine);
    }
    let text = machine.recall(&["ceiling"]).ok();
    let shown: Vec<&str> = text.lines().filter(is_passage).filter(|line| line.contains("ceiling")).collect();
    assert!(matches!(shown[..], [only] if only.contains("twelve")), "{text}");
}

#[test]
fn highlights_keep_out_of_markdown() {
    let code = format!("`{} NAME {}`, and NAME", "a".repeat(90), "b".repeat(5));
    let machine = saying(&[
        ("s", "set `NAME` or **the NAME here** or *NAME*, or NAME"),
        ("cut", &format!("{code} {}", "z ".repeat(99))),
    ]);
    let text = machine.recall(&["name"]).ok();
    assert!(text.contains("> set `NAME` or **the NAME here** or *NAME*, or **NAME**\n"), "{text}");
    assert!(text.contains(" NAME bbbbb`, and **NAME**"), "{text}");
}

#[test]
fn a_sentence_is_a_question_unless_strict_and_only_full_matches_are_counted() {
    let machine = saying(&[
        ("all", "nightly export of the invoices stops before midnight"),
        ("some", "the nightly export stops"),
    ]);
    let sentence = "nightly export of the invoices stops before midnight";
    assert_eq!(ids(&machine.json(&[sentence])), ["all", "some"]);
    assert_eq!(machine.ids(&[sentence]), ["all"]);
    assert_eq!(ids(&machine.json(&["nightly export invoices"])), ["all"]);
    for query in [sentence, "why does the export of invoices stop?"] {
        assert_eq!(machine.json(&["--stats", query])["total"]["sessions"], 1, "{query}");
    }
    let none = machine.recall(&["--stats", "nightly zebras"]).ok();
    assert!(none.contains("no session has all the words"), "{none}");
}

#[test]
fn only_what_looks_mistyped_is_corrected() {
    let machine = saying(&[("s", "grep the buffer")]);
    let found = |word| ids(&machine.json(&[word])).len();
    assert_eq!(["grey", "butter", "gerp", "bufer"].map(found), [0, 0, 1, 1]);
}
