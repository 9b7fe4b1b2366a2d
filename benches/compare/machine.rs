//! A scratch machine, and the timing of commands on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub const RECALL: &str = env!("CARGO_BIN_EXE_recall");
pub const READ_SESSION: &str = env!("CARGO_BIN_EXE_read-session");

/// A command line.
pub type Line<'a> = Vec<&'a str>;

/// Which memory counts.
#[derive(Clone, Copy)]
pub enum Memory {
    Resident,
    /// Without mapped files, which the system can drop at any time.
    Unmapped,
}

/// A process that is ended when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Machine {
    scratch: tempfile::TempDir,
    pub home: PathBuf,
    pub data: PathBuf,
    pub scale: usize,
    /// Some words that most sessions of its history have, just so.
    pub common_text: &'static str,
    /// An earlier build of recall.
    pub release: Option<PathBuf>,
}

impl Machine {
    pub fn new(scale: usize, release: Option<&Path>) -> Result<Self> {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let release =
            release.map(|it| it.canonicalize().with_context(|| it.display().to_string())).transpose()?;
        Ok(Self {
            home: scratch.path().join("home"),
            data: scratch.path().join("data"),
            scratch,
            scale,
            common_text: "is None:",
            release,
        })
    }

    /// Whether the models' folders are in their variables. Embedding takes long, so only the default size has them.
    pub fn has_models(&self) -> bool {
        self.scale == 1 && std::env::var_os("RECALL_EMBED_MODEL").is_some()
    }

    /// All that a command sees of the environment.
    pub fn vars(&self) -> Vec<(&str, OsString)> {
        let passed = ["PATH", "RECALL_EMBED_MODEL", "RECALL_RERANK_MODEL"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let own = [
            ("HOME", self.home.clone()),
            ("RECALL_DATA_DIR", self.data.clone()),
            ("XDG_CACHE_HOME", self.scratch.path().join("cache")),
        ];
        own.into_iter().map(|(name, path)| (name, path.into())).chain(passed).collect()
    }

    pub fn command(&self, line: &[&str]) -> Command {
        // Without its full path a program is started by a slower route, which would count against it.
        let mut command = Command::new(locate(line[0]).unwrap_or_else(|| line[0].into()));
        command.args(&line[1..]).env_clear().envs(self.vars()).current_dir(&self.home).stdin(Stdio::null());
        command
    }

    /// Runs a command. Returns the milliseconds that it took, its stdout and its stderr.
    pub fn run(&self, line: &[&str]) -> Result<(f64, String, String)> {
        let (mut command, started) = (self.command(line), Instant::now());
        let output = command.output().with_context(|| line.join(" "))?;
        let (millis, text) = (millis_since(started), |bytes| String::from_utf8_lossy(bytes).into_owned());
        ensure!(output.status.success(), "{} failed: {}", line.join(" "), text(&output.stderr));
        Ok((millis, text(&output.stdout), text(&output.stderr)))
    }

    /// The median milliseconds of each command over `rounds`, in each of which all run in turn.
    /// One that is not installed has none.
    pub fn race<const N: usize>(&self, rounds: usize, lines: [Line<'_>; N]) -> Result<[Option<f64>; N]> {
        let mut times = lines.each_ref().map(|_| Vec::new());
        for _ in 0..=rounds {
            for (line, times) in lines.iter().zip(&mut times).filter(|(line, _)| is_installed(line[0])) {
                times.push(self.run(line)?.0);
            }
        }
        // The first round warms the caches.
        Ok(times.map(|times| percentile(times.get(1..)?, 50)))
    }

    /// The most megabytes that a command is seen to take while it runs. It needs Linux.
    pub fn peak_memory(&self, line: &[&str], memory: Memory) -> Option<f64> {
        let field = match memory {
            Memory::Resident => "VmHWM:",
            Memory::Unmapped => "RssAnon:",
        };
        let mut child = self.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        let (status, mut peak) = (format!("/proc/{}/status", child.id()), None);
        while child.try_wait().ok()?.is_none() {
            let text = std::fs::read_to_string(&status).unwrap_or_default();
            let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
            peak = peak.max(value.and_then(|kibibytes| kibibytes.trim().parse::<u32>().ok()));
            std::thread::sleep(Duration::from_micros(100));
        }
        Some(f64::from(peak?) * 1024.0 / 1e6)
    }
}

fn locate(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}

pub fn is_installed(program: &str) -> bool {
    locate(program).is_some()
}

pub fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

pub fn percentile(values: &[f64], percent: usize) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() * percent / 100).copied()
}

/// The megabytes in a folder's files.
pub fn size(folder: &Path) -> f64 {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.path().metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum::<u64>() as f64 / 1e6
}
