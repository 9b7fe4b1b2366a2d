//! What the commands print on a terminal.

use super::terminal::Terminal;
use super::{ID, machine_with, ring_buffer, stand_in};
use crate::support::{READ_SESSION, RECALL};

#[test]
fn results_are_fitted_and_coloured_unless_colour_is_off() {
    let (mut machine, _) = machine_with(&ring_buffer().assistant(&format!("{} needle", "缓冲 ".repeat(30))));
    machine.recall(&["--refresh"]).ok();
    let mut terminal = Terminal::run(&machine.command(RECALL, &["needle"]), 50, 24);
    let (_, text) = terminal.end();
    assert!(
        text.lines().next().unwrap().ends_with("6d ago") && text.lines().nth(2).unwrap().ends_with("needle"),
        "{text}"
    );
    assert!((0..24).all(|row| !terminal.screen().row_wrapped(row)));
    let marked =
        (0..50).filter_map(|column| terminal.screen().cell(2, column)).filter(|cell| cell.underline());
    assert_eq!(marked.map(vt100::Cell::contents).collect::<String>(), "needle");

    machine.set("NO_COLOR", "1");
    let mut terminal = Terminal::run(&machine.command(RECALL, &["--stats"]), 80, 24);
    assert!(terminal.end().1.contains('▇') && !terminal.written.contains(&0x1b));
}

#[test]
fn pretty_renders_markdown_calls_and_diffs_and_pages() {
    let (mut machine, _) = machine_with(&ring_buffer());
    stand_in(&mut machine, "less", "while read -r line; do :; done; echo paged");
    let pretty = |rows| Terminal::run(&machine.command(READ_SESSION, &[ID, "--pretty"]), 80, rows).end().1;
    let text = pretty(40);
    for line in [
        "It wraps early.",
        "↳ Bash: cargo test  ✗ failed",
        "↳ Edit: ring.rs",
        "  │ -head + 1",
        "  │ +(head + 1) % len",
    ] {
        assert!(text.lines().any(|shown| shown == line), "{line} is not in:\n{text}");
    }
    assert_eq!(pretty(5), "paged");
}
