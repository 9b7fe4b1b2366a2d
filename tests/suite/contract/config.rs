//! Every key of the config file.

use serde_json::json;

use crate::support::{Claude, Machine};

#[test]
fn each_key_of_the_release_still_does_its_work() {
    let machine = Machine::new();
    machine.configure(
        r#"
        exclude = ["/work/secret"]
        roots = { claude = ["~/second"] }
        homes = { laptop = "~/laptop" }
        resume = { claude = ["--verbose"] }
        prices."claude-sonnet-4-5" = { input = 1000, output = 2000, cache_read = 1, cache_write = 1 }
        "#,
    );
    let session = |id| Claude::new(id).user(id).assistant("Done.");
    session("own").write(&machine);
    Claude::new("hidden").cwd("/work/secret").user("hidden").write(&machine);
    machine.write("second/projects/-work-shop/other.jsonl", session("other").text());
    machine.write("laptop/.claude/projects/-work-shop/far.jsonl", session("far").text());

    let found = |word| machine.json(&[word])["sessions"][0].clone();
    assert_eq!(
        [&found("hidden"), &found("other")["id"], &found("far")["machine"]],
        [&json!(null), &json!("other"), &json!("laptop")]
    );
    assert_eq!(found("own")["cost_usd"], 0.05);
    assert!(found("own")["resume"]["argv"].as_array().unwrap().contains(&json!("--verbose")));
}
