//! A page as one HTML file that loads nothing and runs nothing.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{OPTIONS, is_safe};
use crate::model::Kind;
use crate::render::{diff, messages, units};
use crate::service::{Page, Shown};
use crate::text::{is_control, one_line};

const STYLE: &str = include_str!("page.css");

pub(crate) fn html(page: &Page) -> String {
    let (title, about) = (escaped(&page.title), escaped(&page.about.join(" · ")));
    let body: String = page.messages.iter().map(message).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>{about}</p></header>
<main>
{body}</main>
</body>
</html>
"#
    )
}

fn message(shown: &Shown) -> String {
    let (message, label) = (&shown.message, escaped(&messages::label(shown)));
    let n = message.n;
    if message.kind.is_chat() {
        let (role, time) = (message.role(), message.time.map(units::minute).unwrap_or_default());
        let heading = format!(r##"<p class="speaker">{label} <a href="#m{n}">{time}</a></p>"##);
        return format!(
            "<article id=\"m{n}\" class=\"{role}\">{heading}\n{}</article>\n",
            prose(&message.text)
        );
    }
    let subject = if message.kind == Kind::ToolCall { diff::subject(message) } else { message.text.clone() };
    let diff: String = diff::of(message).iter().map(|line| diff_line(line)).collect();
    format!(
        "<details id=\"m{n}\"{}{}><summary><b>{label}</b> {}</summary><pre>{}</pre></details>\n",
        if shown.has_failed() { " class=\"failed\"" } else { "" },
        if diff.is_empty() { "" } else { " open" },
        escaped(&one_line(&subject, 120)),
        if diff.is_empty() { escaped(&message.text) } else { diff },
    )
}

fn diff_line(line: &str) -> String {
    let element = match line.chars().next() {
        Some('+') => "ins",
        Some('-') => "del",
        _ => "span",
    };
    format!("<{element}>{}</{element}>\n", escaped(line))
}

/// Markdown, with its HTML shown as text, its images as links, and only links that open a page.
fn prose(text: &str) -> String {
    let (mut html, mut links) = (String::new(), Vec::new());
    let events = Parser::new_ext(text, OPTIONS).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let start = if is_safe(&dest_url) {
                format!(r#"<a href="{}" rel="noreferrer">"#, escaped(&dest_url))
            } else {
                String::new()
            };
            links.push(dest_url);
            Event::InlineHtml(start.into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => match links.pop() {
            Some(url) if !is_safe(&url) => Event::Text(format!(" ({url})").into()),
            _ => Event::InlineHtml("</a>".into()),
        },
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    pulldown_cmark::html::push_html(&mut html, events);
    // An entity may stand for any character.
    html.replace(is_control, "")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
