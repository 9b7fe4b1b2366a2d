//! Finds out what a build offers, by running it. Each fact is one line, so that adding breaks none.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::meaning::summaries;
use crate::support::{Claude, Client, Machine, Output};

/// Commands that print JSON, in an order in which each has something to say.
const REPORTS: [&str; 20] = [
    "recall --json --limit 50",
    "recall --json E0502",
    "recall --json rewound",
    "recall --json --status -p shop-api --limit 9",
    "recall --json --edits --file pool.rs",
    "recall --json --stats",
    "recall --json --stats --by day",
    "recall --json --doctor",
    "recall --json --resume 0b7c1c1e",
    "recall --json --summarize --dry-run",
    "recall --json --setup claude --dry-run",
    "recall --json --refresh",
    "read-session 0b7c1c1e",
    "read-session 0b7c1c1e --all",
    "read-session 0b7c1c1e --around 3",
    "read-session 0b7c1c1e --info --json",
    "read-session 0b7c1c1e --tools --json",
    "read-session 5d2e8a41 --file pool.rs --json",
    "recall --json --restore deleted",
    "recall --json --forget deleted --yes",
];

/// Commands of which only the way that they end is kept: mistakes, and spellings that no help lists.
const ENDINGS: [&str; 15] = [
    "recall zebra",
    "recall --tags x --success yes",
    "recall --proj shop --day 3 --lim 1 --sou pi",
    "recall --json --no-such-flag",
    "recall --json --since never",
    "recall --json --source nobody",
    "recall --json --exact --semantic x",
    "recall --json --session nothing",
    "recall --json --session 019c",
    "recall --json --resume zebra",
    "recall --json --resume buffer zebra",
    "recall --json --forget nothing --yes",
    "read-session --json",
    "read-session --json nothing",
    "read-session --json 0b7c1c1e --in nothing",
];

/// The two binaries of one build.
pub struct Build {
    recall: String,
    read_session: String,
}

impl Build {
    pub fn in_folder(folder: &Path) -> Self {
        let program = |name: &str| folder.join(name).to_str().unwrap().to_owned();
        Self { recall: program("recall"), read_session: program("read-session") }
    }

    pub fn surface(&self) -> BTreeSet<String> {
        let mut facts = BTreeSet::new();
        let machine = self.machine(&mut facts);
        for program in ["recall", "read-session"] {
            flags(program, &self.run(&machine, &format!("{program} --help")).ok(), &mut facts);
        }
        self.tools(&machine, &mut facts);
        for line in ENDINGS {
            let Output { code, stdout, .. } = self.run(&machine, line);
            let error = serde_json::from_str::<Value>(&stdout).unwrap_or_default()["error"]["code"].take();
            facts.insert(
                format!("{line} => exit {code} {}", error.as_str().unwrap_or_default()).trim_end().to_owned(),
            );
        }
        for line in REPORTS {
            self.report(&machine, line, &mut facts);
        }
        self.summaries(&mut facts);
        facts
    }

    /// The example history, with a deleted session that has a rewound turn, and a damaged line.
    fn machine(&self, facts: &mut BTreeSet<String>) -> Machine {
        let machine = Machine::with_fixtures();
        let retry = json!({"type": "user", "parentUuid": "deleted-1", "message": {"role": "user", "content": "again"}});
        let session = Claude::new("deleted").user("go").assistant("Yes.").user("rewound").assistant("No.");
        let file = session.line(retry).write(&machine);
        machine.append(&file, "{\"type\": \"user\", damaged}\n");
        // Only the run that first reads the damage warns of it.
        self.report(&machine, "recall --json --limit 0", facts);
        fs::remove_file(file).unwrap();
        machine
    }

    fn run(&self, machine: &Machine, line: &str) -> Output {
        let words: Vec<&str> = line.split(' ').collect();
        let program = if words[0] == "recall" { &self.recall } else { &self.read_session };
        Output::of(&mut machine.command(program, &words[1..]))
    }

    fn report(&self, machine: &Machine, line: &str, facts: &mut BTreeSet<String>) {
        let Output { code, stdout, .. } = self.run(machine, line);
        let name = line.split(" --summary-").next().unwrap_or(line);
        facts.insert(format!("{name} => exit {code}"));
        fields(&format!("{name} => "), &serde_json::from_str(&stdout).unwrap_or_default(), facts);
    }

    fn summaries(&self, facts: &mut BTreeSet<String>) {
        let (machine, server) = (summaries::machine(&["the ring buffer wraps"]), summaries::obliging());
        let summarize = summaries::arguments(&server, &[]).join(" ");
        let tag = summaries::summary()["tags"][0].as_str().unwrap().to_owned();
        for line in [&summarize, "--status -p shop", &format!("--in summary {tag}")] {
            self.report(&machine, &format!("recall --json {line}"), facts);
        }
    }

    fn tools(&self, machine: &Machine, facts: &mut BTreeSet<String>) {
        let listed = Client::of(machine, &self.recall).request("tools/list", json!({}));
        for tool in listed["tools"].as_array().unwrap() {
            let (name, input) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
            // The whole list is one fact, since one more required argument would break a caller.
            facts.insert(format!("mcp {name} requires {}", input["required"]));
            schema(&format!("mcp {name} takes "), input, facts);
            schema(&format!("mcp {name} gives "), &tool["outputSchema"], facts);
        }
    }
}

/// Each flag that a help page lists, with its short form and whether it takes a value.
fn flags(program: &str, help: &str, facts: &mut BTreeSet<String>) {
    let flag = Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( <| \[<)?").unwrap();
    for found in flag.captures_iter(help) {
        let value = found.get(3).map_or("", |it| if it.as_str() == " <" { " VALUE" } else { " [VALUE]" });
        facts.insert(format!("{program} has {}{value}", &found[2]));
        facts.extend(found.get(1).map(|short| format!("{program} has {} for {}", short.as_str(), &found[2])));
    }
}

/// The path of each field of a value, and its type unless it is null.
fn fields(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| fields(&format!("{path}[]"), item, facts));
            "array"
        }
        Value::Object(object) => {
            for (name, field) in object {
                facts.insert(format!("{path}.{name}"));
                fields(&format!("{path}.{name}"), field, facts);
            }
            return;
        }
    };
    facts.insert(format!("{path}: {kind}"));
}

/// The path of each property of a JSON schema, with each of its types and choices.
fn schema(path: &str, of: &Value, facts: &mut BTreeSet<String>) {
    let types = of["type"].as_array().cloned().unwrap_or_else(|| vec![of["type"].clone()]);
    facts.extend(
        types.iter().filter_map(Value::as_str).filter(|it| *it != "null").map(|it| format!("{path}: {it}")),
    );
    facts.extend(of["enum"].as_array().into_iter().flatten().map(|choice| format!("{path} = {choice}")));
    for (name, property) in of["properties"].as_object().into_iter().flatten() {
        schema(&format!("{path}.{name}"), property, facts);
    }
    of["anyOf"].as_array().into_iter().flatten().for_each(|choice| schema(path, choice, facts));
    of.get("items").into_iter().for_each(|items| schema(&format!("{path}[]"), items, facts));
}
