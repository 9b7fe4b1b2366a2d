//! `--stats`.

use serde_json::{Value, json};

use super::{ID, column, machine_with, ring_buffer};
use crate::support::{Claude, Machine};

fn reply(session: Claude, id: &str, model: &str, usage: Value) -> Claude {
    let message = json!({"id": id, "role": "assistant", "model": model, "content": "Done.", "usage": usage});
    session.line(json!({"type": "assistant", "message": message}))
}

fn rows(machine: &Machine, key: &str, args: &[&str]) -> Value {
    machine.json(&[&["--stats", "--by", key], args].concat())["by"][key].clone()
}

#[test]
fn totals_follow_the_query_not_the_page_and_count_a_fork_once() {
    let (mut machine, _) = machine_with(&ring_buffer());
    ring_buffer().fork("fork").user("Try a channel").assistant("Fine.").write(&machine);
    Claude::new("blog").cwd("/work/blog").user("Write a post").assistant("Here.").write(&machine);
    machine.set("CLAUDE_CODE_SESSION_ID", ID);
    let total = &machine.json(&["--stats", "--limit", "1"])["total"];
    assert_eq!(
        [&total["sessions"], &total["messages"], &total["tool_calls"], &total["tokens"]["output"]],
        [3, 7, 3, 140]
    );
    assert_eq!(machine.json(&["--stats", "post"])["total"]["tokens"]["output"], 20);
    assert_eq!(column(&rows(&machine, "project", &[]), "sessions"), json!([2, 1]));
    assert_eq!(column(&rows(&machine, "tool", &[]), "tool_calls"), json!([2, 1]));
}

#[test]
fn more_sessions_than_one_thread_counts_at_once_add_up() {
    let machine = Machine::new();
    for at in 0..300 {
        let session = Claude::new(&format!("s{at}")).cwd(format!("/work/{}", at % 3 / 2));
        session.user(&format!("Job {at}")).bash("make", "done").write(&machine);
    }
    assert_eq!(column(&rows(&machine, "project", &[]), "sessions"), json!([200, 100]));
    for key in ["tool", "day"] {
        let row = &rows(&machine, key, &[])[0];
        assert_eq!([&row["sessions"], &row["tool_calls"]], [300, 300], "{key}");
    }
    assert_eq!(rows(&machine, "model", &[])[0]["tokens"]["output"], 300 * 20);
}

#[test]
fn spending_falls_on_the_local_day_of_each_reply() {
    let night = Claude::new(ID).at("2026-03-02T04:00:00Z").user("Hello").assistant("One");
    let (mut machine, _) =
        machine_with(&night.at("2026-03-02T20:00:00Z").assistant("Two").assistant("Three"));
    machine.set("TZ", "PST8");
    let days = rows(&machine, "day", &[]);
    assert_eq!(column(&days, "name"), json!(["2026-03-01", "2026-03-02"]));
    assert_eq!(column(&column(&days, "tokens"), "output"), json!([20, 40]));
    assert_eq!(column(&rows(&machine, "week", &[]), "name"), json!(["2026-W09", "2026-W10"]));
    assert_eq!(rows(&machine, "month", &["--since", "2026-03-02"])[0]["tokens"]["output"], 40);
}

#[test]
fn a_reply_counts_once_and_an_hour_of_cache_costs_double() {
    let cache = json!({"ephemeral_5m_input_tokens": 1_000_000, "ephemeral_1h_input_tokens": 1_000_000});
    let session = [2, 2, 150].into_iter().fold(Claude::new(ID).user("Hello"), |session, output| {
        let usage = json!({"output_tokens": output, "cache_creation_input_tokens": 2_000_000, "cache_creation": cache});
        reply(session, "msg", "claude-haiku-4-5-20251001", usage)
    });
    let total = &machine_with(&session).0.json(&["--stats"])["total"];
    assert_eq!((&total["tokens"]["output"], &total["cost_usd"]), (&json!(150), &json!(3.25075)));
}

#[test]
fn an_unknown_model_is_unpriced_until_the_config_prices_it() {
    let (machine, _) =
        machine_with(&reply(ring_buffer(), "msg", "claude-sonnet-99", json!({"input_tokens": 1_000_000})));
    assert_eq!(column(&rows(&machine, "model", &[]), "cost_usd"), json!([null, 0.00165]));
    assert!(machine.recall(&["--stats"]).ok().contains("leaves out unpriced models: claude-sonnet-99"));
    machine.configure("[prices]\nclaude-sonnet-99 = { input = 2, output = 9 }\nclaude-sonnet-4-5 = { input = 0, output = 0 }");
    assert_eq!(column(&rows(&machine, "model", &[]), "cost_usd"), json!([2.0, 0.0]));
}

#[test]
fn a_long_prompt_raises_the_price_of_its_whole_reply() {
    for (cached, expected) in [(100_000, 0.501), (200_000, 2.51)] {
        let session = [0, 1_000_000].into_iter().fold(Claude::new(ID).user("Hello"), |session, output| {
            reply(
                session,
                "msg",
                "claude-haiku-5-5",
                json!({"cache_read_input_tokens": cached, "output_tokens": output}),
            )
        });
        assert_eq!(machine_with(&session).0.json(&["--stats"])["total"]["cost_usd"], expected);
    }
}
