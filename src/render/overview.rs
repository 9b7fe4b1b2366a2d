//! What `read-session` prints for `--info` and `--tools`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ratatui::style::Stylize;
use ratatui::text::Span;
use serde::Serialize;

use super::terminal::{Line, summary_fields};
use super::{json, units};
use crate::model::{Session, Tokens};
use crate::prices::Spending;
use crate::service::{Overview, ToolUse};
use crate::text::one_line;

/// How many characters of a call's input are listed, unless all are asked for.
const INPUT_LENGTH: usize = 200;

#[derive(Serialize)]
pub(crate) struct Json<'a> {
    id: &'a str,
    source: &'a str,
    file: &'a str,
    title: Option<&'a str>,
    project: Option<&'a str>,
    branch: Option<&'a str>,
    models: &'a BTreeSet<String>,
    started: Option<String>,
    updated: Option<String>,
    duration_ms: Option<i64>,
    messages: BTreeMap<&'static str, u32>,
    tools: &'a BTreeMap<String, u32>,
    failed_calls: usize,
    #[serde(flatten)]
    spent: units::Spent,
    files_changed: &'a BTreeSet<String>,
    session: Option<json::Session<'a>>,
}

impl<'a> From<&'a Overview> for Json<'a> {
    fn from(overview: &'a Overview) -> Self {
        Self {
            id: &overview.id,
            source: &overview.source,
            file: &overview.file,
            title: overview.title.as_deref(),
            project: overview.project.as_deref(),
            branch: overview.branch.as_deref(),
            models: &overview.models,
            started: json::time(overview.started),
            updated: json::time(overview.updated),
            duration_ms: overview.duration(),
            messages: overview.kinds.iter().map(|(kind, count)| (kind.name(), *count)).collect(),
            tools: &overview.tools,
            failed_calls: overview.failed_calls,
            spent: overview.spending.into(),
            files_changed: &overview.files_changed,
            session: overview.session.as_ref().map(json::Session::from),
        }
    }
}

/// One fact to a line, leaving out what is not recorded.
pub(crate) fn info(overview: &Overview) -> Vec<Line> {
    let list = |items: Vec<String>| Some(items.join(", ")).filter(|list| !list.is_empty());
    let mut tools: Vec<_> = overview.tools.iter().collect();
    tools.sort_by_key(|(_, count)| Reverse(**count));
    let tools = list(tools.iter().map(|(tool, count)| format!("{count} {tool}")).collect());
    let spending = overview.spending.as_ref();
    let facts = [
        ("Title", overview.title.clone()),
        ("ID", Some(overview.id.clone())),
        ("Agent", Some(overview.source.clone())),
        ("File", Some(overview.file.clone())),
        ("Project", overview.project.clone()),
        ("Branch", overview.branch.clone()),
        ("Models", list(overview.models.iter().cloned().collect())),
        ("Started", overview.started.map(units::minute)),
        ("Duration", overview.duration().map(units::duration)),
        (
            "Messages",
            list(overview.kinds.iter().map(|(kind, count)| format!("{count} {}", kind.name())).collect()),
        ),
        ("Tools", tools.map(|tools| format!("{tools} ({} failed)", overview.failed_calls))),
        ("Tokens", spending.map(|spending| tokens(spending.tokens))),
        (
            "Cache hit rate",
            spending.and_then(Spending::cache_hit_rate).map(|rate| format!("{:.0}%", rate * 100.0)),
        ),
        ("Cost", spending.map(units::cost)),
        ("Whole session", overview.session.as_ref().and_then(|session| whole_session(session, spending))),
    ];
    let mut rows: Vec<(&str, String)> =
        facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    let names = ["Files changed"].into_iter().chain(std::iter::repeat(""));
    rows.extend(names.zip(overview.files_changed.iter().cloned()));
    let row = |(name, value): (&str, String)| Line::from(vec![format!("{name:16}").dim(), value.into()]);
    let mut lines: Vec<Line> = rows.into_iter().map(row).collect();
    if let Some(summary) = overview.session.as_ref().and_then(|session| session.summary.as_ref()) {
        lines.extend([
            Line::default(),
            format!("Model-written ({})", one_line(&summary.model, 80)).italic().into(),
        ]);
        lines.extend(summary_fields(summary).into_iter().map(row));
    }
    lines
}

pub(super) fn tokens(Tokens { input, output, cache_read, cache_write, .. }: Tokens) -> String {
    let [input, output, read, written] = [input, output, cache_read, cache_write].map(units::grouped);
    format!("{input} input, {output} output, {read} cache read, {written} cache write")
}

/// What the session spent, where subagents or a fork make that differ from its transcript.
fn whole_session(session: &Session, own: Option<&Spending>) -> Option<String> {
    let tokens = session.tokens.filter(|tokens| own.is_none_or(|own| own.tokens != *tokens))?;
    let cost = session.cost_usd.map_or_else(|| "unpriced".to_owned(), units::dollars);
    Some(format!(
        "{}, {cost} (with subagents, without what a fork inherited)",
        units::counted(tokens.total(), "token")
    ))
}

/// One call to a line: its position, outcome, duration, tool and input.
pub(crate) fn tools(calls: &[ToolUse], is_full: bool) -> Vec<Line> {
    let line = |call: &ToolUse| {
        let outcome = Span::from(format!("{:7}", call.outcome.unwrap_or("-")));
        Line::from(vec![
            format!("#{:<5}", call.n).dim(),
            if call.outcome == Some("failed") { outcome.red() } else { outcome.green() },
            format!("{:>7}  ", call.duration_ms.map_or_else(|| "-".to_owned(), units::duration)).dim(),
            format!("{}: ", one_line(&call.tool, 60)).cyan(),
            one_line(&call.text, if is_full { usize::MAX } else { INPUT_LENGTH }).into(),
        ])
    };
    if calls.is_empty() { vec!["No tool calls.".into()] } else { calls.iter().map(line).collect() }
}
