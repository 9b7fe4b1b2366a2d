//! `--summarize`: shows the plan, asks, sends and reports.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::{App, Args, print, print_json, tell};
use crate::error::Error;
use crate::model::Tokens;
use crate::service::summarize::{self, Client, Job, Model, Plan, Report, Skipped};
use crate::service::{Request, Settings};
use crate::text::one_line;

/// More sessions than this are sent only after a yes.
const UNASKED: usize = 50;
const TITLE_LENGTH: usize = 60;

pub(in crate::cli) fn run(app: &App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let (settings, flags) = (Arc::clone(&app.service.settings), &args.summarize);
    let model = Model::choose(&settings.env, flags.summary_model.as_deref(), flags.summary_url.as_deref())?;
    let timeout = Duration::from_secs(flags.summary_timeout.into());
    let client =
        (!args.upkeep.dry_run).then(|| Client::new(&settings.env, model.clone(), timeout)).transpose()?;
    let (plan, _) = app.told(app.service.plan_summaries(request, args.limit, flags.force))?;
    let page = Page { settings: &settings, model: &model, plan: &plan };
    let Some(client) = client else {
        return if args.json { print_json(&page.plan_json()) } else { print(&page.plan_text()) };
    };
    if plan.jobs.len() > UNASKED && !args.upkeep.yes {
        confirm(&page.proposal())?;
    }
    let report = summarize::run(&settings, &client, &plan, flags.batch_size.into());
    app.bar.clear();
    let report = report?;
    if args.json {
        print_json(&page.report_json(&report))?
    } else {
        print(&page.report_text(&report))?
    };
    report.stopped.iter().for_each(|error| tell(format_args!("error: {error}")));
    Ok(if saved(&report) == plan.jobs.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn confirm(proposal: &str) -> anyhow::Result<()> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Err(Error::declined(format!(
            "this would send {proposal}; add --yes, or narrow it with --limit"
        ))
        .into());
    }
    tell(format_args!("Send {proposal}? [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let is_yes = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
    if is_yes { Ok(()) } else { Err(Error::declined("nothing was sent").into()) }
}

fn saved(report: &Report<'_>) -> usize {
    report.results.iter().filter(|(_, result)| result.is_ok()).count()
}

/// Puts a plan, and what came of it, into words or JSON.
struct Page<'a> {
    settings: &'a Settings,
    model: &'a Model,
    plan: &'a Plan,
}

impl Page<'_> {
    fn proposal(&self) -> String {
        let (count, model) = (sessions(self.plan.jobs.len()), self.model);
        format!("{count} to {model} at {}: about {}", model.url, self.spending(self.plan.estimate()))
    }

    fn spending(&self, tokens: Tokens) -> String {
        let cost = self.model.cost(&self.settings.prices, tokens);
        let cost = cost.map_or("at a price that recall does not know".to_owned(), |cost| {
            format!("or ${cost:.*}", if cost < 0.1 { 3 } else { 2 })
        });
        format!("{} tokens in and {} out, {cost}", tokens.input, tokens.output)
    }

    fn skipped(&self) -> String {
        let Skipped { up_to_date, automated, over_limit } = self.plan.skipped;
        let reasons = [
            (up_to_date, "up to date (--force sends those too)"),
            (automated, "set off by another tool"),
            (over_limit, "beyond --limit"),
        ];
        let reasons = reasons.iter().filter(|(count, _)| *count > 0);
        let reasons: Vec<String> = reasons.map(|(count, why)| format!("{count} {why}")).collect();
        if reasons.is_empty() { String::new() } else { format!("Skipped: {}.\n", reasons.join(", ")) }
    }

    fn plan_text(&self) -> String {
        let list: String = self
            .plan
            .jobs
            .iter()
            .map(|job| format!("{} (about {} tokens)\n", label(job), job.estimate().input))
            .collect();
        let rest = match &self.plan.jobs[..] {
            [] => return format!("Nothing to summarize.\n{}", self.skipped()),
            [only] => format!("\n{}", only.digest),
            _ => "With --session ID or --json, this also shows the text that would be sent.\n".to_owned(),
        };
        format!("{list}\nWould send {}.\n{}{rest}", self.proposal(), self.skipped())
    }

    fn report_text(&self, report: &Report<'_>) -> String {
        if self.plan.jobs.is_empty() {
            return self.plan_text();
        }
        let list = report.results.iter().map(|(job, result)| match result {
            Ok(summary) => format!("{}\n    Summary (model-written): {}\n", label(job), summary.summary),
            Err(why) => format!("{}\n    Failed: {why}\n", label(job)),
        });
        let (list, saved, all) = (list.collect::<String>(), saved(report), self.plan.jobs.len());
        let spent = if report.tokens.total() > 0 {
            format!(": {}", self.spending(report.tokens))
        } else {
            String::new()
        };
        let retry =
            if saved < all { "The same command, without --force, tries the others again.\n" } else { "" };
        format!(
            "{list}Summarized {saved} of {} with {}{spent}.\n{}{retry}",
            sessions(all),
            self.model,
            self.skipped()
        )
    }

    fn plan_json(&self) -> Value {
        let sessions = self.plan.jobs.iter().map(|Job { session, digest, .. }| {
            json!({"id": session.id, "source": session.source, "title": session.title, "digest": digest})
        });
        self.json(sessions.collect(), self.plan.estimate(), true)
    }

    fn report_json(&self, report: &Report<'_>) -> Value {
        let sessions = report.results.iter().map(|(Job { session, .. }, result)| {
            let (summary, error) = (result.as_ref().ok(), result.as_ref().err());
            json!({"id": session.id, "source": session.source, "title": session.title, "summary": summary, "error": error})
        });
        let mut json = self.json(sessions.collect(), report.tokens, false);
        json["summarized"] = saved(report).into();
        json["failed"] = (report.results.len() - saved(report)).into();
        if let Some(error) = &report.stopped {
            json["error"] =
                json!({"code": error.code(), "message": self.settings.redactor.clean(&error.to_string())});
        }
        json
    }

    fn json(&self, sessions: Vec<Value>, tokens: Tokens, is_dry_run: bool) -> Value {
        json!({
            "model": self.model.to_string(),
            "dry_run": is_dry_run,
            "sessions": sessions,
            "total": self.plan.jobs.len(),
            "skipped": self.plan.skipped,
            "tokens": {"input": tokens.input, "output": tokens.output},
            "cost_usd": self.model.cost(&self.settings.prices, tokens),
        })
    }
}

fn label(Job { session, .. }: &Job) -> String {
    let title = session.title.as_deref().or(session.first_prompt.as_deref()).unwrap_or_default();
    format!("{} [{}] {}", session.id, session.source, one_line(title, TITLE_LENGTH))
}

fn sessions(count: usize) -> String {
    format!("{count} session{}", if count == 1 { "" } else { "s" })
}
