//! The query language.

use serde_json::json;

use super::{saying, sorted};
use crate::support::{Claude, Machine, ids};

#[track_caller]
fn check(machine: &Machine, cases: &[(&str, &[&str])]) {
    for (query, expected) in cases {
        assert_eq!(sorted(machine.ids(&["--", query])), *expected, "{query}");
    }
}

#[test]
fn words_phrases_prefixes_and_operators() {
    let machine = saying(&[
        ("a", "the ring buffers wrap"),
        ("b", "a buffer for the ring"),
        ("c", "Configuration of the Café"),
        ("d", "ring one two three four five six buffer"),
    ]);
    check(
        &machine,
        &[
            ("RING buffering", &["a", "b", "d"]),
            ("\"ring buffer\"", &["a"]),
            ("\"ring buf\"*", &["a"]),
            ("configurati* cafe", &["c"]),
            ("wrap OR café", &["a", "c"]),
            ("ring AND wrap", &["a"]),
            ("ring NOT wrap NOT six", &["b"]),
            ("(wrap OR six) ring", &["a", "d"]),
            ("NEAR(ring buffer, 2)", &["a", "b"]),
            ("ring -wrap", &["a"]),
            ("of the", &["c"]),
        ],
    );
}

#[test]
fn words_may_be_spread_over_a_session_but_operators_keep_to_a_message() {
    let machine = Machine::new();
    Claude::new("spread")
        .user("the ring is full")
        .assistant("Hm.")
        .user("grow the buffer")
        .user("ring deprecated")
        .write(&machine);
    Claude::new("together").user("the ring and its buffer").write(&machine);
    assert_eq!(machine.ids(&["ring buffer"]), ["together", "spread"]);
    assert_eq!(machine.ids(&["ring AND buffer"]), ["together"]);
    assert_eq!(machine.json(&["ring NOT deprecated", "--session", "spread"])["sessions"][0]["hit_count"], 1);
}

#[test]
fn programmers_words_are_found_whole_and_by_parts() {
    let machine = saying(&[
        ("camel", "call parseConfig on GitHub Actions"),
        ("path", "see /work/app/src/db/pool.rs:12 for E0502"),
        ("cpp", "written in C++ with std::mem::take"),
        ("c", "plain C at v1.2.3"),
        ("sharp", "ported to C#"),
        ("hash", "commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"),
        ("cjk", "リングバッファの缓冲区をissue化 링버퍼"),
    ]);
    check(
        &machine,
        &[
            ("config", &["camel"]),
            ("parseconfig", &["camel"]),
            ("parse_config", &["camel"]),
            ("parseCo*", &["camel"]),
            ("\"on github actions\"", &["camel"]),
            ("db/pool.rs e0502", &["path"]),
            ("src/pool.rs", &[]),
            ("mem::take C++", &["cpp"]),
            ("c", &["c"]),
            ("c#", &["sharp"]),
            ("v1.2", &["c"]),
            ("9f86d08", &["hash"]),
            ("バッファ 缓冲区 冲 버퍼 issue化", &["cjk"]),
            ("ハッファ", &[]),
            ("区冲", &[]),
        ],
    );
}

#[test]
fn words_side_by_side_rank_above_words_apart() {
    let machine = saying(&[("apart", "buffer the ring"), ("beside", "the ring buffer wraps early")]);
    assert_eq!(machine.ids(&["ring buffer"]), ["beside", "apart"]);
}

#[test]
fn the_whole_form_ranks_first() {
    let machine = saying(&[
        ("apart", "ask codex, ask codex; parse config, parse config; no verify"),
        ("joined", "use the ask-codex skill with parse_config and --no-verify"),
        ("camel", "use parseConfig for this and for all of the other things"),
        ("scattered", "codex will answer if you ask"),
    ]);
    assert_eq!(machine.ids(&["ask-codex"]), ["joined", "apart", "scattered"]);
    assert_eq!(machine.ids(&["parse_config"])[0], "joined");
    assert_eq!(machine.ids(&["parseConfig"])[0], "camel");
    assert_eq!(machine.ids(&["--", "--no-verify"]), ["joined", "apart"]);
}

#[test]
fn fallbacks_say_so_and_strict_turns_them_off() {
    let machine = saying(&[("s1", "the ring buffer wraps"), ("s2", "a walrus")]);
    for (query, how, note) in [
        ("ring bufer", "corrected", "corrected to `ring buffer`"),
        ("ring zeppelin", "partial", "partial matches"),
    ] {
        let answer = machine.json(&[query]);
        assert_eq!((ids(&answer), &answer["sessions"][0]["match"]), (vec!["s1".to_owned()], &json!(how)));
        let last = machine.recall(&[query]).ok().lines().last().unwrap().to_owned();
        assert!(last.starts_with("Note: ") && last.contains(note), "{last}");
        assert!(machine.ids(&[query]).is_empty());
    }
    assert_eq!(machine.json(&["\"bufer\""])["total"], 0);
    assert_eq!(machine.json(&["the zeppelin"])["total"], 0);
}

#[test]
fn exact_text_is_matched_with_its_case_and_then_with_any_spacing() {
    let machine =
        saying(&[("s1", "then data[i] += 1;\nerror: cannot\n   borrow"), ("s2", "a[i] -= 1 and x?.y")]);
    assert_eq!(machine.ids(&["--exact", "a[i] += 1"]), ["s1"]);
    assert_eq!(machine.ids(&["?."]), ["s2"]);
    assert_eq!(machine.json(&["--exact", "Error"])["total"], 0);
    assert!(machine.ids(&["--exact", "cannot borrow"]).is_empty());
    let wrapped = machine.recall(&["--exact", "cannot borrow"]).ok();
    assert!(wrapped.contains("**cannot borrow**") && wrapped.contains("Note: "), "{wrapped}");
}

#[test]
fn exact_text_that_is_everywhere_is_counted_truly_on_every_page() {
    let machine = Machine::new();
    // Every message has the words. Whether it has the text goes by its place, differently in the last two sessions.
    let has_text = |session, at| match session {
        28 => false,
        29 => at == 70,
        _ => at % 10 != 0,
    };
    for session in 0..30 {
        let say = |said: Claude, at| {
            said.user(&format!("{session} {at} is {}", if has_text(session, at) { "None:" } else { "none." }))
        };
        (0..80).fold(Claude::new(&format!("s{session:02}")), say).write(&machine);
    }
    let page = |offset: usize| machine.json(&["--exact", "is None:", "--offset", &offset.to_string()]);
    let mut counts = Vec::new();
    for page in [0, 10, 20].map(page) {
        assert_eq!(page["total"], 29);
        let sessions = page["sessions"].as_array().unwrap();
        counts.extend(
            sessions.iter().map(|it| (it["id"].as_str().unwrap().to_owned(), it["hit_count"].clone())),
        );
        assert!(sessions.iter().all(|it| it["hits"][0]["text"].as_str().unwrap().contains("None:")));
    }
    assert_eq!(counts.pop(), Some(("s29".to_owned(), json!(1))));
    counts.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(counts, (0..28).map(|session| (format!("s{session:02}"), json!(72))).collect::<Vec<_>>());
}

#[test]
fn titles_are_searched_but_are_no_hits() {
    let machine = Machine::new();
    Claude::new("s1")
        .user("hello there, fix it")
        .line(json!({"type": "ai-title", "aiTitle": "Flaky Checkout"}))
        .write(&machine);
    let session = &machine.json(&["checkout fix"])["sessions"][0];
    assert_eq!((&session["match"], &session["hit_count"]), (&json!("all"), &json!(1)));
    assert!(machine.ids(&["checkout", "--in", "user"]).is_empty());
}

#[test]
fn an_excerpt_is_cut_around_the_words_even_in_a_huge_record() {
    let machine = Machine::new();
    let log = |lines| format!("walrus\n{}the walrus ate the narwhal\nend", "filler line\n".repeat(lines));
    Claude::new("long").user("go").bash("make", &log(2_000)).write(&machine);
    Claude::new("huge").user("go").bash("make", &log(400_000)).write(&machine);
    for session in machine.json(&["narwhal walrus"])["sessions"].as_array().unwrap() {
        let text = session["hits"][0]["text"].as_str().unwrap();
        assert!(
            text.starts_with('…')
                && text.contains("line the walrus ate the narwhal end")
                && text.chars().count() <= 202,
            "{text}"
        );
    }
}

#[test]
fn word_forms_are_found_in_the_language_of_the_script_or_the_text() {
    let cases = [
        ("ru", "Исправь ошибки в новой миграции", "ошибка новый миграция"),
        ("el", "Οι συνδέσεις αποτυγχάνουν", "σύνδεση"),
        ("ar", "راجع الملفات الجديدة", "ملف"),
        ("de", "Die Verbindungen zu den Häusern brechen ab", "Verbindung Haus"),
        ("es", "Revisa las configuraciones de los servidores", "configuración servidor"),
        ("fr", "Nous avons corrigé les déploiements", "corriger déploiement"),
        ("pt", "As configurações não funcionaram", "configuração funcionar"),
        ("fi", "Miksi tiedostossa on virheitä", "tiedosto"),
        ("tr", "Bu dosyaları neden sildin", "dosya"),
    ];
    let machine = saying(&cases.map(|(id, text, _)| (id, text)));
    for (id, _, query) in cases {
        assert_eq!(machine.ids(&[query]), [id], "{query}");
    }
    assert!(machine.recall(&["Verbindung"]).ok().contains("**Verbindungen**"));
}

#[test]
fn another_languages_forms_do_not_reach_english_messages() {
    let machine = saying(&[("de", "Das ist nicht für die Tester"), ("en", "this is for the tester")]);
    assert_eq!(machine.ids(&["test"]), ["de"]);
}
