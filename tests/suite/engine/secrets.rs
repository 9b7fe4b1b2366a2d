//! What must not reach the screen, or other users.

use serde_json::json;

use super::saying;
use crate::support::{Claude, Machine};

const BODY: &str = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";

#[test]
fn a_secret_is_masked_wherever_a_cut_falls() {
    let machine = Machine::new();
    for distance in 0..12 {
        let text = format!(
            "walrus {} ghp_{BODY} {} narwhal",
            "word ".repeat(24 + 2 * distance),
            "word ".repeat(30 + distance)
        );
        let title = json!({"type": "ai-title", "aiTitle": format!("{} ghp_{BODY}", "word ".repeat(12))});
        Claude::new(&format!("s{distance}")).user(&text).line(title).write(&machine);
    }
    for args in
        [&["walrus"][..], &["narwhal"], &["walrus", "--json"], &["--json"], &[], &["--exact", "word ghp_"]]
    {
        let printed = machine.recall(&[args, &["-l", "20"]].concat()).ok();
        assert!(
            printed.contains("[redacted:") && !printed.contains("A1b2") && !printed.contains("Q7r8"),
            "{printed}"
        );
    }
    assert!(machine.recall(&["walrus", "--no-redact", "-l", "20"]).ok().contains(BODY));
}

#[test]
fn terminal_escapes_never_get_out() {
    let machine = Machine::new();
    let title = json!({"type": "ai-title", "aiTitle": "a\x1b]0;owned\x07title\u{9b}"});
    Claude::new("s1")
        .cwd("/work/\x1b[2Jshop")
        .user("\x1b[31mwalrus\x1b[0m\x07\x08")
        .line(title)
        .write(&machine);
    for args in [&["walrus"][..], &["walrus", "--no-redact"], &[], &["--doctor"]] {
        let printed = machine.recall(args).ok();
        assert!(
            printed.contains("/work/shop") && !printed.contains(|c: char| c.is_control() && c != '\n'),
            "{printed:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_data() {
    use std::os::unix::fs::PermissionsExt;
    let machine = saying(&[("s1", "hello")]);
    machine.recall(&["--refresh"]).ok();
    let entries: Vec<_> = walkdir::WalkDir::new(machine.data()).into_iter().flatten().collect();
    assert!(entries.len() > 4);
    for entry in entries {
        assert_eq!(entry.path().metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}
