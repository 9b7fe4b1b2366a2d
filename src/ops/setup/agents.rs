//! What each agent needs, and where it looks for it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Part;
use crate::env::Home;

/// The agents that can be set up.
pub(super) const AGENTS: [&str; 6] = ["claude", "codex", "pi", "gemini", "cursor", "opencode"];

const SKILL: &str = include_str!("SKILL.md");

/// The parts for one agent, each with its file, and what else the user must know.
pub(super) struct Recipe {
    pub parts: Vec<(PathBuf, Part)>,
    pub note: Option<&'static str>,
}

/// `program` is the path of recall itself.
pub(super) fn recipe(agent: &str, home: &Home<'_>, program: &str) -> Option<Recipe> {
    let refresh = format!("{} --refresh", quoted(program));
    let server = || Part::Server { key: "mcpServers", entry: json!({"command": program, "args": ["--mcp"]}) };
    let grouped =
        |hook: Value| Part::Hook { event: "SessionEnd", entry: json!({"hooks": [hook]}), version: None };
    let hook = json!({"type": "command", "command": refresh});
    let (folder, mut parts, note) = match agent {
        "claude" => {
            let folder = home.var_or("CLAUDE_CONFIG_DIR", ".claude");
            let state = home.var_or("CLAUDE_CONFIG_DIR", "").join(".claude.json");
            // In seconds. Without it, a hook at the end of a session gets very little time.
            let hook = json!({"type": "command", "command": refresh, "timeout": 30});
            let parts = vec![(state, server()), (folder.join("settings.json"), grouped(hook))];
            (folder, parts, None)
        }
        "codex" => {
            let folder = home.var_or("CODEX_HOME", ".codex");
            let server = Part::TomlServer { program: program.to_owned() };
            let parts =
                vec![(folder.join("config.toml"), server), (folder.join("hooks.json"), grouped(hook))];
            (folder, parts, Some("Codex runs a new hook only once you have trusted it under /hooks."))
        }
        "pi" => {
            let folder = home.var_or("PI_CODING_AGENT_DIR", ".pi/agent");
            let extension = Part::File { what: "hook", text: pi_extension(program), comment: ("//", "") };
            let parts = vec![(folder.join("extensions/recall.ts"), extension)];
            (folder, parts, Some("pi has no MCP client, so it uses the commands."))
        }
        "gemini" => {
            let folder = home.var_or("GEMINI_CLI_HOME", "").join(".gemini");
            let settings = folder.join("settings.json");
            (folder, vec![(settings.clone(), server()), (settings, grouped(hook))], None)
        }
        "cursor" => {
            let folder = home.dir.join(".cursor");
            let hook =
                Part::Hook { event: "sessionEnd", entry: json!({"command": refresh}), version: Some(1) };
            let parts = vec![(folder.join("mcp.json"), server()), (folder.join("hooks.json"), hook)];
            (folder, parts, None)
        }
        "opencode" => {
            let folder = home.var_or("XDG_CONFIG_HOME", ".config").join("opencode");
            let entry = json!({"type": "local", "command": [program, "--mcp"]});
            let parts = vec![(opencode_config(&folder), Part::Server { key: "mcp", entry })];
            (folder, parts, Some("OpenCode has no session-end hook; each search brings recall up to date."))
        }
        _ => return None,
    };
    let skill = Part::File { what: "skill", text: SKILL.to_owned(), comment: ("<!--", " -->") };
    // Most agents also read `~/.agents/skills`, but an undo there would take the skill from all.
    parts.insert(0, (folder.join("skills/recall/SKILL.md"), skill));
    Some(Recipe { parts, note })
}

fn opencode_config(folder: &Path) -> PathBuf {
    Some(folder.join("opencode.jsonc"))
        .filter(|file| file.exists())
        .unwrap_or_else(|| folder.join("opencode.json"))
}

fn pi_extension(program: &str) -> String {
    let refresh = format!("pi.exec({}, [\"--refresh\"], {{ timeout: 30000 }})", json!(program));
    format!(
        "export default function (pi) {{\n  pi.on(\"session_shutdown\", async () => {{\n    await {refresh};\n  }});\n}}\n"
    )
}

/// A path as a shell takes it. Forward slashes and double quotes suit every shell on Windows.
fn quoted(program: &str) -> String {
    match shlex::try_quote(program) {
        Ok(quoted) if !cfg!(windows) => quoted.into_owned(),
        _ => format!("\"{}\"", program.replace('\\', "/")),
    }
}
