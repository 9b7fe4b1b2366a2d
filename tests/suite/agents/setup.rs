//! `--setup`.

use std::fs;
use std::path::Path;

use super::each;
use crate::support::{Machine, files_under};

const CLAUDE_SETTINGS: &str = r#"{
  // my hooks
  "hooks": {
    "SessionEnd": [
      { "hooks": [{ "type": "command", "command": "say bye" }] }
    ]
  }
}
"#;

#[test]
fn every_agent_can_be_set_up_twice_and_undone() {
    let cases: [(&str, &[&str]); 14] = [
        ("amp", &[".config/amp/skills/recall/SKILL.md", ".config/amp/settings.json"]),
        ("cline", &[".cline/skills/recall/SKILL.md", ".cline/data/settings/cline_mcp_settings.json"]),
        ("goose", &[".config/goose/skills/recall/SKILL.md", ".agents/plugins/recall/.mcp.json"]),
        ("grok", &[".grok/skills/recall/SKILL.md", ".grok/config.toml"]),
        ("hermes", &[".hermes/skills/recall/SKILL.md"]),
        ("openclaw", &[".openclaw/skills/recall/SKILL.md", ".openclaw/openclaw.json"]),
        ("vibe", &[".vibe/skills/recall/SKILL.md", ".vibe/config.toml"]),
        ("zed", &[".config/zed/settings.json"]),
        ("claude", &[".claude/skills/recall/SKILL.md", ".claude.json", ".claude/settings.json"]),
        ("codex", &[".codex/skills/recall/SKILL.md", ".codex/config.toml", ".codex/hooks.json"]),
        ("pi", &[".pi/agent/skills/recall/SKILL.md", ".pi/agent/mcp.json", ".pi/agent/extensions/recall.ts"]),
        ("gemini", &[".gemini/skills/recall/SKILL.md", ".gemini/settings.json"]),
        ("cursor", &[".cursor/skills/recall/SKILL.md", ".cursor/mcp.json", ".cursor/hooks.json"]),
        (
            "opencode",
            &[
                ".config/opencode/skills/recall/SKILL.md",
                ".config/opencode/opencode.json",
                ".config/opencode/plugins/recall.js",
            ],
        ),
    ];
    for (agent, files) in cases {
        let machine = Machine::new();
        let count = || files_under(&machine.home()).len();
        assert!(machine.recall(&["--setup", agent, "--dry-run"]).ok().starts_with("Would add"));
        assert_eq!(count(), 0);
        machine.recall(&["--setup", agent]).ok();
        assert!(
            count() == files.len() && files.iter().all(|file| machine.home().join(file).is_file()),
            "{agent}"
        );
        let again = machine.json(&["--setup", agent]);
        assert!(each(&again["changes"], "action").iter().all(|action| *action == "keep"), "{again}");
        assert!(!again["notes"].to_string().contains("your own"), "{again}");
        for _ in 0..2 {
            machine.recall(&["--setup", agent, "--undo"]).ok();
            assert_eq!(count(), 0, "{agent}");
        }
    }
}

#[test]
fn every_agent_that_the_error_offers_can_be_set_up() {
    let machine = Machine::new();
    let error = machine.recall(&["--setup", "acme"]).stderr;
    let offered: Vec<&str> = error.split_once("one of ").unwrap().1.trim().split(", ").collect();
    assert!(offered.contains(&"qwen"));
    for agent in offered {
        assert!(machine.recall(&["--setup", agent]).ok().starts_with("Added"), "{agent}");
        machine.recall(&["--setup", agent, "--undo"]).ok();
        assert!(files_under(&machine.home()).is_empty(), "{agent}");
    }
}

#[test]
fn other_settings_and_comments_come_back_byte_for_byte() {
    let cases = [
        ("claude", ".claude/settings.json", CLAUDE_SETTINGS),
        (
            "codex",
            ".codex/config.toml",
            "# mine\nmodel = \"x\" # best\n\n[mcp_servers.other]\ncommand = \"o\"\n",
        ),
        ("opencode", ".config/opencode/opencode.jsonc", "{\r\n\t\"theme\": \"dark\", // mine\r\n}\r\n"),
        ("openclaw", ".openclaw/openclaw.json", "{\n  // mine\n  gateway: { mode: 'local' },\n}\n"),
        ("openclaw", ".openclaw/openclaw.json", "{\n  \"mcp\": {\n    \"idle\": 5\n  }\n}\n"),
        ("grok", ".grok/config.toml", "[ui]\r\ntheme = 'dark' # mine\r\n"),
        ("vibe", ".vibe/config.toml", "mcp_servers = [] # none yet\n\n[tools.bash]\npermission = 'ask'\n"),
        ("vibe", ".vibe/config.toml", "mcp_servers = [\n  { name = 'other' },\n]\n"),
        ("vibe", ".vibe/config.toml", "[[mcp_servers]]\nname = 'other'\n\n# mine\n[tools.bash]\na = 1\n"),
    ];
    for (agent, file, text) in cases {
        let machine = Machine::new();
        let path = machine.write(file, text);
        machine.recall(&["--setup", agent]).ok();
        assert!(fs::read_to_string(&path).unwrap().contains("recall"));
        machine.recall(&["--setup", agent, "--undo"]).ok();
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_skill_or_server_of_the_users_own_is_left_alone() {
    let machine = Machine::new();
    machine.recall(&["--setup", "cursor"]).ok();
    machine.append(".cursor/skills/recall/SKILL.md", "My own advice.\n");
    let files = [
        machine.home().join(".cursor/skills/recall/SKILL.md"),
        machine.write(".cursor/mcp.json", r#"{"mcpServers": {"recall": {"command": "other"}}}"#),
    ];
    let read = || files.each_ref().map(|file| fs::read(file).unwrap());
    let before = read();
    assert_eq!(machine.recall(&["--setup", "cursor"]).ok().matches("your own").count(), 2);
    machine.recall(&["--setup", "cursor", "--undo"]).ok();
    assert_eq!(read(), before);
}

#[test]
fn a_moved_program_is_updated_in_place() {
    let machine = Machine::new();
    let file = machine.write(
        ".cursor/mcp.json",
        r#"{"mcpServers": {"recall": {"command": "/moved-away/recall", "args": ["--mcp"], "env": {"A": "1"}}}}"#,
    );
    assert_eq!(machine.json(&["--setup", "cursor"])["changes"][1]["action"], "update");
    let text = fs::read_to_string(file).unwrap();
    assert!(!text.contains("/moved-away/") && text.contains(r#""env": {"A": "1"}"#), "{text}");
}

#[test]
fn each_agent_gets_its_own_form_of_entry() {
    let machine = Machine::new();
    let settings = |agent: &str, file: &str| {
        machine.recall(&["--setup", agent]).ok();
        fs::read_to_string(machine.home().join(file)).unwrap()
    };
    let command =
        format!("command = {}\nargs = [\"--mcp\"]\n", toml_edit::value(env!("CARGO_BIN_EXE_recall")));
    assert_eq!(settings("grok", ".grok/config.toml"), format!("[mcp_servers.recall]\n{command}"));
    assert_eq!(
        settings("vibe", ".vibe/config.toml"),
        format!("[[mcp_servers]]\nname = \"recall\"\ntransport = \"stdio\"\n{command}")
    );
    let nested: serde_json::Value =
        serde_json::from_str(&settings("openclaw", ".openclaw/openclaw.json")).unwrap();
    assert_eq!(nested["mcp"]["servers"]["recall"]["args"][0], "--mcp");
    assert!(machine.recall(&["--setup", "hermes"]).ok().contains("hermes mcp add recall --command "));
    assert!(machine.recall(&["--setup", "hermes", "--undo"]).ok().contains("hermes mcp remove recall"));
}

#[test]
fn an_entry_in_vibes_list_is_updated_only_if_it_is_recalls() {
    let cases = [
        ("[[mcp_servers]]\nname = 'recall'\ncommand = '/moved-away'\nargs = ['--mcp']\n", "update"),
        (
            "mcp_servers = [{ name = 'a' }, { name = 'recall', command = '/moved-away', args = ['--mcp'] }]\n",
            "update",
        ),
        ("[[mcp_servers]]\nname = 'recall'\ncommand = '/moved-away'\n", "keep"),
    ];
    for (text, action) in cases {
        let machine = Machine::new();
        let file = machine.write(".vibe/config.toml", text);
        assert_eq!(machine.json(&["--setup", "vibe"])["changes"][1]["action"], action, "{text}");
        assert_eq!(fs::read_to_string(file).unwrap().contains("/moved-away"), action == "keep", "{text}");
    }
    let machine = Machine::new();
    machine.write(".vibe/config.toml", "mcp_servers = 1");
    assert!(machine.recall(&["--setup", "vibe"]).stderr.contains("`mcp_servers` is no list"));
}

#[test]
fn an_earlier_setup_of_codex_gains_a_timeout_and_variables() {
    let machine = Machine::new();
    let server = "[mcp_servers.recall]\ncommand = 'recall'\nargs = ['--mcp']\nenv_vars = ['MINE']\n";
    let config = machine.write(".codex/config.toml", server);
    let hook =
        r#"{"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "recall --refresh"}]}]}}"#;
    let hooks = machine.write(".codex/hooks.json", hook);
    machine.recall(&["--setup", "codex"]).ok();
    let hooks: serde_json::Value = serde_json::from_slice(&fs::read(hooks).unwrap()).unwrap();
    assert_eq!(hooks["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"], 3);
    assert!(fs::read_to_string(config).unwrap().contains(r#"['MINE', "RECALL_CONFIG", "#));
}

#[test]
fn codex_passes_on_every_variable_that_names_a_place() {
    let machine = Machine::new();
    machine.recall(&["--setup", "codex"]).ok();
    let config = fs::read_to_string(machine.home().join(".codex/config.toml")).unwrap();
    let variable = regex::Regex::new(r#""[A-Z_]+(_HOME|_DIR|_DB|_FILE|_CONFIG|APPDATA)""#).unwrap();
    for file in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        for name in variable.find_iter(&fs::read_to_string(&file).unwrap()) {
            assert!(config.contains(name.as_str()), "{} in {}", name.as_str(), file.display());
        }
    }
}

#[test]
fn a_broken_file_or_unknown_agent_changes_nothing() {
    let machine = Machine::new();
    machine.write(".claude/settings.json", "{\"hooks\": ");
    let output = machine.recall(&["--setup", "claude"]);
    assert!(output.code == 1 && output.stderr.contains("settings.json"), "{output:?}");
    assert_eq!(machine.recall(&["--setup", "emacs"]).code, 2);
    assert_eq!(files_under(&machine.home()).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_linked_with_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let machine = Machine::new();
    let (real, link) =
        (machine.write("dotfiles/claude.json", "{\"a\": 1}"), machine.home().join(".claude.json"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    machine.recall(&["--setup", "claude"]).ok();
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("--mcp"));
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}
