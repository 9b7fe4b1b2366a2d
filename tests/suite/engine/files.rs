//! Files as they really are.

use serde_json::{Value, json};

use super::{answers, saying};
use crate::support::{Claude, Machine, READ_SESSION};

const FILE: &str = ".claude/projects/-work-shop/s1.jsonl";

fn session() -> Claude {
    Claude::new("s1").user("grüße, walrus 😀").assistant("上 narwhal").bash("ls", "beluga")
}

fn everything(bytes: &[u8]) -> Value {
    let machine = Machine::new();
    let file = machine.write(FILE, bytes);
    let warnings = machine.json(&[])["warnings"].clone();
    let all = json!([
        warnings,
        answers(&machine, &["", "walrus", "beluga"]),
        machine.read_session(&[file.to_str().unwrap(), "--all"]).json()
    ]);
    serde_json::from_str(&all.to_string().replace(machine.home().to_str().unwrap(), "")).unwrap()
}

#[test]
fn encodings_line_ends_padding_and_joined_records_give_the_clean_result() {
    let text = session().text();
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let variants = [
        ("BOM", format!("\u{feff}{text}").into_bytes()),
        ("CRLF", text.replace('\n', "\r\n").into_bytes()),
        ("CR", text.replace('\n', "\r").into_bytes()),
        ("blank lines", text.replace('\n', "\n\n  \n").into_bytes()),
        ("zeros", text.replace('\n', "\n\0\0\0\0").into_bytes()),
        ("joined", text.replacen('\n', "", 2).into_bytes()),
        ("no final newline", text.trim_end().into()),
        ("UTF-16 LE", utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
    ];
    let clean = everything(text.as_bytes());
    for (name, bytes) in variants {
        assert_eq!(everything(&bytes), clean, "{name}");
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_archived_and_named_as_the_cause() {
    let machine = Machine::new();
    let bytes = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let file = machine.write(".claude/projects/-work-shop/s1.jsonl", bytes(&session().text()));
    let elsewhere = machine.write("copy.jsonl", bytes(&session().text()));
    let told =
        [machine.recall(&["walrus"]).stderr, machine.read_session(&[elsewhere.to_str().unwrap()]).stderr];
    assert_eq!(
        machine.command(READ_SESSION, &[file.to_str().unwrap(), "--raw"]).output().unwrap().stdout,
        bytes(&session().text())
    );
    for told in told {
        assert!(told.contains("UTF-16 with no byte order mark"), "{told}");
    }
}

#[test]
fn bad_characters_and_times_cost_no_message() {
    let text = session()
        .line(json!({"type": "user", "timestamp": "soon", "cwd": 7, "message": {"content": "dugong"}}))
        .text();
    let mut bytes = text.replace("😀", "\\ud83d").into_bytes();
    bytes.insert(text.find("grüße").unwrap(), 0xff);
    let machine = Machine::new();
    machine.write(FILE, bytes);
    let answer = machine.json(&["walrus dugong", "--strict"]);
    assert_eq!(
        json!([answer["total"], answer["warnings"], answer["sessions"][0]["updated"]]),
        json!([1, [], "2026-03-04T10:00:30Z"])
    );
}

#[test]
fn a_damaged_line_costs_only_itself_and_is_reported_once() {
    let text = session().text();
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let deep = format!("{{\"message\":{}1{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    for (damage, cause) in [
        ("not json\n", "not JSON"),
        ("{\"type\":\"user\",\"message\":\"cut", "line 2"),
        (&deep, "nested more than 128"),
    ] {
        let machine = Machine::new();
        machine.write(FILE, [lines[0], damage, lines[1]].concat());
        let first = machine.recall(&["walrus narwhal", "--json", "--strict"]);
        assert!(first.stderr.contains(cause), "{first:?}");
        let first = first.json();
        assert_eq!(json!([first["total"], first["warnings"][0]["code"]]), json!([1, "damaged_line"]));
        machine.append(FILE, lines[2]);
        assert_eq!(machine.json(&[])["warnings"], json!([]));
        assert_eq!(machine.recall(&["--doctor", "--json"]).json()["sources"]["claude"]["damaged_lines"], 1);
    }
}

#[test]
fn images_and_other_base64_are_not_indexed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut blob = || std::iter::repeat_with(|| rng.alphanumeric()).take(90).collect::<String>();
    let (image, printed) =
        (format!("{}/walrus/{}", blob(), blob()), format!("{}/narwhal/{}", blob(), blob()));
    let machine = Machine::new();
    let picture =
        json!({"type": "user", "message": {"content": [{"type": "image", "source": {"data": image}}]}});
    Claude::new("s1").line(picture).bash("base64 logo.png", &printed).write(&machine);
    assert!(machine.ids(&["walrus OR narwhal"]).is_empty());
    assert_eq!(machine.ids(&["--exact", &printed[30..60]]), ["s1"]);
}

#[cfg(target_os = "linux")]
#[test]
fn links_loops_pipes_and_odd_names_stop_nothing() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let machine = saying(&[("plain", "walrus")]);
    let folder = machine.home().join(".claude/projects/-work-shop");
    let elsewhere =
        machine.write(machine.path("disk/linked.jsonl"), Claude::new("linked").user("walrus").text());
    symlink(elsewhere.parent().unwrap(), folder.join("../moved")).unwrap();
    symlink("..", folder.join("loop")).unwrap();
    symlink("nowhere", folder.join("dangling.jsonl")).unwrap();
    let odd = std::ffi::OsStr::from_bytes(b"../caf\xe9/odd.jsonl");
    machine.write(folder.join(odd), Claude::new("odd").user("walrus").text());
    assert!(std::process::Command::new("mkfifo").arg(folder.join("pipe.jsonl")).status().unwrap().success());

    let answer = machine.json(&["walrus"]);
    assert_eq!(super::sorted(crate::support::ids(&answer)), ["linked", "odd", "plain"]);
    assert!(answer["warnings"][0]["message"].as_str().unwrap().ends_with("pipe.jsonl: not a regular file"));
    assert_eq!(machine.json(&[])["warnings"], json!([]));
    for session in answer["sessions"].as_array().unwrap() {
        assert_eq!(machine.read_session(&[session["file"].as_str().unwrap()]).json()[0]["text"], "walrus");
    }
}

#[test]
fn the_config_file_is_read_as_editors_save_it_and_a_mistake_is_named() {
    let machine = saying(&[("s1", "walrus")]);
    let text = "\u{feff}# mine\r\nexclude = \"/work/shop\"\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        machine.write(".config/recall/config.toml", bytes);
        assert!(machine.ids(&["walrus"]).is_empty());
    }
    for (text, cause) in [
        ("exclud = []", "unknown field `exclud`"),
        ("[roots]\nvim = '/x'", "`vim` is no agent"),
        ("exclude = [", "line 1"),
    ] {
        machine.configure(text);
        let output = machine.recall(&[]);
        assert!(
            output.code == 1 && output.stderr.contains("config.toml") && output.stderr.contains(cause),
            "{output:?}"
        );
    }
}
