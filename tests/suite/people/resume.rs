//! `--resume` and `--fzf`, with stand-ins for the programs that they start.

use serde_json::json;

use super::terminal::Terminal;
use super::{ID, install_agent, machine_with, ring_buffer, ring_buffer_in, stand_in};
use crate::support::{Claude, Machine, RECALL};

fn on_terminal(machine: &Machine, args: &[&str]) -> (u32, String) {
    machine.recall(&["--refresh"]).ok();
    Terminal::run(&machine.command(RECALL, args), 400, 24).end()
}

/// A machine with the agent, and a session in a folder whose name a shell would act on.
fn ready() -> (Machine, std::path::PathBuf) {
    let mut machine = Machine::new();
    install_agent(&mut machine);
    let folder = machine.write("a $(b); c/README", "").parent().unwrap().to_owned();
    let file = ring_buffer_in(folder).write(&machine);
    (machine, file)
}

#[test]
fn a_deleted_session_is_restored_and_started_with_the_configured_flags() {
    let (machine, file) = ready();
    machine.configure("[resume]\nclaude = ['--note', 'x; $y']");
    machine.recall(&["--refresh"]).ok();
    let bytes = std::fs::read(&file).unwrap();
    std::fs::remove_file(&file).unwrap();
    let (code, screen) = on_terminal(&machine, &["--resume", &ID[..8]]);
    assert!(
        screen.ends_with(&format!("started in a $(b); c with <--resume> <{ID}> <--note> <x; $y>")),
        "{screen}"
    );
    assert_eq!((code, std::fs::read(&file).unwrap()), (7, bytes));
}

#[test]
fn nothing_starts_on_a_doubtful_match() {
    let (machine, _) = ready();
    for (query, reason) in
        [("ring zeppelin", "partial"), ("bufer", "corrected"), ("zeppelin", "no session matches")]
    {
        let (code, screen) = on_terminal(&machine, &["--resume", query]);
        assert!(code == 1 && screen.contains(reason) && !screen.contains("started"), "{screen}");
    }
}

#[test]
fn off_a_terminal_the_command_is_printed() {
    let (machine, _) = machine_with(&ring_buffer());
    assert_eq!(
        machine.recall(&["--resume", "ring"]).ok(),
        format!("cd /work/shop && claude --resume {ID}\n")
    );
    assert_eq!(
        machine.json(&["--resume"])["resume"],
        json!({"cwd": "/work/shop", "argv": ["claude", "--resume", ID]})
    );
}

#[test]
fn a_missing_agent_or_folder_is_named() {
    let (mut machine, _) = ready();
    Claude::new("moved").cwd(machine.path("gone")).user("zeppelin").write(&machine);
    assert!(on_terminal(&machine, &["--resume", "zeppelin"]).1.contains("gone, does not exist"));
    machine.set("PATH", machine.path("empty"));
    assert!(on_terminal(&machine, &["--resume", "ring"]).1.contains("`claude` is not on the PATH"));
    assert!(on_terminal(&machine, &["--fzf"]).1.contains("fzf is not on the PATH"));
}

#[test]
fn fzf_searches_again_previews_and_resumes() {
    let (mut machine, _) = ready();
    Claude::new("elsewhere").user("overflow overflow").write(&machine);
    let script = r#"
        for flag; do case $flag in --bind=*) again=${flag#*reload:}; again=${again%'{q}'};; esac; done
        row=$(eval "$again"overfl)
        eval "$again"overfl '--row-in-fzf="${row%%	*}"' >&2
        printf '%s\n' "$row""#;
    stand_in(&mut machine, "fzf", script);
    let (code, screen) = on_terminal(&machine, &["--fzf", "--tool", "Bash"]);
    assert!(code == 7 && screen.contains("│ assertion failed: overflow") && screen.contains(ID), "{screen}");
}
