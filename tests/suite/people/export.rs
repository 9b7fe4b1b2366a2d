//! Exports of a transcript that is full of markup.

use pulldown_cmark::{Event, Parser, Tag};

use super::{ID, machine_with};
use crate::support::Claude;

fn markup() -> Claude {
    Claude::new(ID)
        .user("</title><script>alert(1)</script>\n```\n<i>\n\n```\n<img src=x>\n```\nnever closed")
        .assistant("**Bold** <b>tag</b> [run](javascript:alert(1)) ![pixel](https://example.com/p) `<code>`")
        .bash("echo '</summary>'", "````\n</pre></details><script>alert(2)</script>")
        .user("The end")
}

#[test]
fn markdown_holds_no_html_and_no_fence_swallows_a_heading() {
    let (machine, file) = machine_with(&markup());
    let text = machine.read_session(&[&file, "--format", "markdown"]).ok();
    let events: Vec<Event<'_>> = Parser::new(&text).collect();
    let is_live = |event: &Event<'_>| match event {
        Event::Start(Tag::Link { dest_url, .. }) => !dest_url.starts_with("https://"),
        _ => matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })),
    };
    assert!(!events.iter().any(is_live), "{text}");
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Start(Tag::Heading { .. }))).count(), 4);
    assert!(text.contains("**Bold**") && text.contains("`<code>`"), "{text}");
}

#[test]
fn html_shows_markup_as_text_and_folds_tool_output() {
    let (machine, file) = machine_with(&markup());
    assert_eq!(machine.read_session(&[&file, "-o", "page.html"]).ok(), "");
    let page = std::fs::read_to_string(machine.home().join("page.html")).unwrap();
    for live in ["<script", "<img", "<b>tag", "\"javascript:"] {
        assert!(!page.contains(live), "{live}");
    }
    assert!(page.contains("<strong>Bold</strong>") && page.contains("&lt;script&gt;alert(2)"));
    assert_eq!(["<details id", "</details>", "</title>"].map(|tag| page.matches(tag).count()), [2, 2, 1]);
}

#[test]
fn an_export_never_overwrites_its_transcript() {
    let (machine, file) = machine_with(&markup());
    assert_eq!(machine.read_session(&[ID, "-o", &file]).code, 1);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), markup().text());
}
