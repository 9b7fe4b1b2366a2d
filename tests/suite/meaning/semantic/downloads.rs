//! Where the models come from.

use std::time::Duration;
use std::{fs, io};

use portable_pty::{CommandBuilder, PtySize};

use super::{VARIABLES, found};
use crate::meaning::server::{Request, Response, Server};
use crate::meaning::toy;
use crate::support::{Claude, Machine, Output, RECALL, files_under};

const MODELS: [&str; 2] = ["sentence-transformers--all-MiniLM-L6-v2", "cross-encoder--ms-marco-MiniLM-L6-v2"];
const SIGN_IN: &[u8] = b"<html>Please sign in</html>";
const TOKEN: &str = "hf_notARealToken";

fn serve_toy(request: &Request) -> Response {
    ("200 OK", toy::files().into_iter().find(|(name, _)| request.path.ends_with(name)).unwrap().1)
}

fn redirect(to: &str) -> Response {
    (format!("302 Found\r\nlocation: {to}").leak(), Vec::new())
}

/// A machine with one session and no model.
fn client_of(hub: &Server) -> Machine {
    let mut machine = Machine::new();
    machine.set("HF_ENDPOINT", &hub.url);
    machine.set("RECALL_MODEL_SHA256", toy::checksums());
    Claude::new("a").user("auth").write(&machine);
    machine
}

/// Writes the toy as both models, each into the folder that `place` gives for its name.
fn store(machine: &Machine, place: impl Fn(&str) -> String) {
    for model in MODELS {
        for (name, bytes) in toy::files() {
            machine.write(format!("{}/{name}", place(model)), bytes);
        }
    }
}

fn own_folder(machine: &Machine, model: &str) -> String {
    format!("{}/models/{model}", machine.data().display())
}

#[track_caller]
fn fails_with(output: &Output, texts: &[&str]) {
    assert!(output.code == 1 && texts.iter().all(|text| output.stderr.contains(text)), "{output:?}");
}

#[test]
fn a_sign_in_page_is_never_kept() {
    for (page, (name, _)) in toy::files().into_iter().enumerate() {
        let hub = Server::new(move |request| {
            if request.number == page { ("200 OK", SIGN_IN.to_vec()) } else { serve_toy(request) }
        });
        let machine = client_of(&hub);
        fails_with(&machine.recall(&["--embed"]), &[name, "checksum", "sign-in page"]);
        let kept = files_under(&machine.data().join("models"));
        assert!(kept.iter().all(|file| fs::read(file).unwrap() != SIGN_IN), "{kept:?}");
        assert_eq!(found(&machine, &["login"]), ["a"]);
    }
}

#[test]
fn another_model_is_refused_unless_its_checksums_are_given() {
    let mut machine = client_of(&Server::new(serve_toy));
    machine.set("RECALL_MODEL_SHA256", "");
    fails_with(&machine.recall(&["--embed"]), &["checksum"]);
}

#[test]
fn a_stored_sign_in_page_is_fetched_again() {
    for (name, _) in toy::files() {
        let hub = Server::new(serve_toy);
        let machine = client_of(&hub);
        store(&machine, |model| own_folder(&machine, model));
        machine.write(format!("{}/{name}", own_folder(&machine, MODELS[1])), SIGN_IN);
        let text = machine.recall(&["--semantic", "login"]).ok();
        assert!(text.contains("ID: a") && text.contains("Note: downloaded cross-encoder/"), "{text}");
        let requests = hub.requests();
        assert!(requests.len() == 1 && requests[0].path.ends_with(name), "{requests:?}");
    }
}

#[test]
fn an_earlier_download_stays_in_use() {
    let hub = Server::new(serve_toy);
    let mut machine = client_of(&hub);
    machine.set("RECALL_MODEL_SHA256", "");
    store(&machine, |model| own_folder(&machine, model));
    assert!(!machine.recall(&["--embed"]).stderr.contains("Downloading"));
    assert_eq!(found(&machine, &["login"]), ["a"]);
    assert!(hub.requests().is_empty());
}

#[test]
fn offline_forbids_downloads_and_nothing_else() {
    let hub = Server::new(serve_toy);
    let mut machine = client_of(&hub);
    for value in ["1", "True"] {
        machine.set("HF_HUB_OFFLINE", value);
        let output = machine.recall(&["--embed"]);
        fails_with(&output, &["HF_HUB_OFFLINE", VARIABLES[0]]);
        assert!(!output.stderr.contains("Downloading") && hub.requests().is_empty(), "{output:?}");
    }
    machine.set("HF_HUB_OFFLINE", "0");
    machine.recall(&["--embed"]).ok();
    machine.set("HF_HUB_OFFLINE", "1");
    assert_eq!(found(&machine, &["login"]), ["a"]);
}

#[test]
fn the_token_goes_to_the_hub_alone() {
    let storage = Server::new(|request| match request.path.strip_prefix("/first") {
        Some(rest) => redirect(rest),
        None => serve_toy(request),
    });
    let elsewhere = storage.url.replace("127.0.0.1", "localhost");
    let hub = Server::new(move |request| match request.path.strip_prefix("/moved") {
        _ if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) => {
            ("401 Unauthorized", Vec::new())
        }
        Some(rest) => redirect(&format!("{elsewhere}/first{rest}")),
        None => redirect(&format!("/moved{}", request.path)),
    });
    let mut machine = client_of(&hub);
    for wrong in [format!("{TOKEN}x"), format!("{TOKEN}\nx")] {
        machine.set("HF_TOKEN", wrong);
        let output = machine.recall(&["--embed"]);
        fails_with(&output, &["HF_TOKEN"]);
        assert!(!format!("{output:?}").contains(TOKEN), "{output:?}");
    }
    machine.set("HF_TOKEN", format!("{TOKEN}\n"));
    let output = machine.recall(&["--embed"]);
    assert!(output.code == 0 && !format!("{output:?}").contains(TOKEN), "{output:?}");
    let requests = storage.requests();
    assert!(!requests.is_empty() && !format!("{requests:?}").contains(TOKEN), "{requests:?}");
}

#[test]
fn the_shared_cache_saves_the_download() {
    let places = [
        (None, ".cache/huggingface/hub"),
        (Some("XDG_CACHE_HOME"), "there/huggingface/hub"),
        (Some("HF_HOME"), "there/hub"),
        (Some("HF_HUB_CACHE"), "there"),
    ];
    for (variable, cache) in places {
        let hub = Server::new(serve_toy);
        let mut machine = client_of(&hub);
        variable.iter().for_each(|variable| machine.set(variable, "~/there"));
        store(&machine, |model| format!("{cache}/models--{model}/snapshots/whole"));
        machine.write(format!("{cache}/models--{}/snapshots/partial/vocab.txt", MODELS[0]), "[UNK]");
        assert!(!machine.recall(&["--embed"]).stderr.contains("Downloading"), "{cache}");
        assert_eq!(found(&machine, &["login"]), ["a"]);
        assert!(hub.requests().is_empty(), "{cache}");
    }
}

#[test]
fn a_slow_download_shows_a_bar() {
    /// Longer than the time for which work goes on without a bar.
    const SLOW: Duration = Duration::from_millis(200);
    let hub = Server::new(|request| {
        if request.number == 1 {
            std::thread::sleep(SLOW);
        }
        serve_toy(request)
    });
    let machine = client_of(&hub);
    let command = machine.command(RECALL, &[]);
    let mut builder = CommandBuilder::from_argv(vec![RECALL.into(), "--embed".into()]);
    builder.env_clear();
    command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap()));
    builder.env("TERM", "xterm");
    builder.cwd(machine.home());
    let terminal = portable_pty::native_pty_system().openpty(PtySize::default()).unwrap();
    let mut child = terminal.slave.spawn_command(builder).unwrap();
    drop(terminal.slave);
    let screen = io::read_to_string(terminal.master.try_clone_reader().unwrap()).unwrap();
    assert!(child.wait().unwrap().success() && screen.contains("Downloading a model"), "{screen}");
}
