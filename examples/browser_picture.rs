//! Draws the browser, as it shows the fixtures, in `docs/browser.svg`.
//!
//! Run it with `cargo build && cargo run --example browser_picture`.

#[cfg(unix)]
#[allow(dead_code, reason = "the tests use the rest of it")]
#[path = "../tests/suite/people/terminal.rs"]
mod terminal;

use vt100::{Cell, Color, Screen};

const COLUMNS: u16 = 132;
const ROWS: u16 = 26;
/// A cell's size, and the margin, in pixels.
const WIDTH: f32 = 8.4;
const HEIGHT: f32 = 18.0;
const MARGIN: f32 = 14.0;
/// The terminal's first eight colours. Black is also its background, and white its text.
const PALETTE: [&str; 8] =
    ["#171a21", "#f2807a", "#86cf8e", "#e8c66a", "#79adf5", "#c9a0f0", "#6fcfd6", "#dde1e8"];

#[cfg(unix)]
fn main() -> std::io::Result<()> {
    let (project, scratch) = (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir()?);
    let mut recall = std::process::Command::new(std::env::current_exe()?.with_file_name("../recall"));
    recall.args(["-i", "--home", "fixtures/home"]).current_dir(project);
    recall.env("HOME", scratch.path()).env("TZ", "UTC").env("RECALL_NOW", "2026-03-10T12:00:00Z");
    let mut terminal = terminal::Terminal::run(&recall, COLUMNS, ROWS);
    terminal.shows("sessions").press("cargo test").shows("for \"cargo test\"").shows("─ hit ");
    // The status line is the last to be drawn, so once it has changed the preview is whole.
    terminal
        .press("\x19")
        .shows("Copied")
        .press("\x05")
        .shows("F1 help")
        .until(|screen| !screen.contains("Copied"));
    std::fs::write(project.join("docs/browser.svg"), svg(terminal.screen()))
}

#[cfg(not(unix))]
fn main() {
    eprintln!("The picture is made on Unix.");
}

fn svg(screen: &Screen) -> String {
    let (width, height) =
        (f32::from(COLUMNS) * WIDTH + 2.0 * MARGIN, f32::from(ROWS) * HEIGHT + 2.0 * MARGIN);
    let rows: String = (0..ROWS).map(|row| line(screen, row)).collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" width="{width:.0}" font-size="14"
  font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" xml:space="preserve">
<title>recall -i: matching sessions on the left, and the selected one on the right</title>
<rect width="100%" height="100%" rx="8" fill="{}"/>
{rows}</svg>
"#,
        PALETTE[0]
    )
}

/// Each run of like cells is stretched over its columns, so that they line up in any font.
fn line(screen: &Screen, row: u16) -> String {
    let cells: Vec<&Cell> = (0..COLUMNS).filter_map(|column| screen.cell(row, column)).collect();
    let (mut svg, mut x, y) = (String::new(), MARGIN, MARGIN + f32::from(row) * HEIGHT);
    let is_blank = |cell: &Cell| cell.contents().trim().is_empty();
    for run in cells.chunk_by(|a, b| (paint(a), is_blank(a)) == (paint(b), is_blank(b))) {
        let (width, text) =
            (run.len() as f32 * WIDTH, run.iter().map(|cell| cell.contents()).collect::<String>());
        if let Some(fill) = colour(run[0].bgcolor()) {
            svg +=
                &format!(r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{HEIGHT}" fill="{fill}"/>"#);
        }
        if !is_blank(run[0]) {
            let (text, baseline) = (text.replace('&', "&amp;").replace('<', "&lt;"), y + 14.0);
            svg += &format!(
                r#"<text x="{x:.1}" y="{baseline}" textLength="{width:.1}" {}>{text}</text>"#,
                paint(run[0])
            );
        }
        x += width;
    }
    svg + "\n"
}

fn paint(cell: &Cell) -> String {
    let effects = [
        (cell.bold(), r#" font-weight="bold""#),
        (cell.italic(), r#" font-style="italic""#),
        (cell.dim(), r#" opacity=".6""#),
    ];
    let effects: String = effects.into_iter().filter_map(|(is_on, effect)| is_on.then_some(effect)).collect();
    format!(r#"fill="{}"{effects}"#, colour(cell.fgcolor()).unwrap_or(PALETTE[7]))
}

fn colour(colour: Color) -> Option<&'static str> {
    if let Color::Idx(index) = colour { PALETTE.get(usize::from(index)).copied() } else { None }
}
