//! The agent's own to-do list.

use serde_json::Value;

use super::argument;
use crate::model::{Exchange, Outcome};

const LIST_KEYS: [&str; 3] = ["todos", "plan", "todoList"];
const TEXT_KEYS: [&str; 5] = ["subject", "content", "step", "title", "description"];
const CLOSED: [&str; 5] = ["completed", "done", "cancelled", "canceled", "deleted"];

#[derive(Default)]
struct Item {
    id: Option<String>,
    text: String,
    is_closed: bool,
}

/// The items that are still open after these calls.
pub(crate) fn open_items<'a>(exchanges: impl Iterator<Item = &'a Exchange<'a>>) -> Vec<String> {
    let mut items = Vec::new();
    for exchange in exchanges.filter(|exchange| exchange.outcome() != Some(Outcome::Failed)) {
        let (tool, input) = (exchange.call.tool.to_lowercase(), &exchange.call.input);
        if tool == "taskcreate" {
            // Only the result tells the number by which later calls name it.
            let told = exchange.result.and_then(|result| result.text.split_once('#'));
            let id = told.map(|(_, rest)| rest.chars().take_while(char::is_ascii_digit).collect());
            update(&mut items, id, input);
        } else if tool == "taskupdate" {
            update(&mut items, id_of(input), input);
        } else if (tool.contains("todo") || tool.contains("plan"))
            && let Some(list) = argument(input, &LIST_KEYS).and_then(Value::as_array)
        {
            if input["merge"] != true {
                items.clear();
            }
            list.iter().for_each(|fields| update(&mut items, id_of(fields), fields));
        }
    }
    items.into_iter().filter(|item| !item.is_closed && !item.text.is_empty()).map(|item| item.text).collect()
}

fn id_of(fields: &Value) -> Option<String> {
    argument(fields, &["id", "taskId"]).map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned))
}

/// Changes the item with that id, or adds one.
fn update(items: &mut Vec<Item>, id: Option<String>, fields: &Value) {
    let at = items.iter().rposition(|item| id.is_some() && item.id == id).unwrap_or_else(|| {
        items.push(Item { id, ..Item::default() });
        items.len() - 1
    });
    if let Some(text) = TEXT_KEYS.iter().find_map(|key| fields[key].as_str()) {
        text.clone_into(&mut items[at].text);
    }
    if let Some(status) = fields["status"].as_str() {
        items[at].is_closed = CLOSED.contains(&status);
    }
}
