//! What tokens cost.

mod table;

use std::collections::BTreeMap;

use serde::Deserialize;
pub(crate) use table::PRICES_DATE;

use crate::model::{Tokens, Usage};

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

/// The prices of models.
#[derive(Debug, Clone, Default)]
pub(crate) struct Prices {
    configured: BTreeMap<String, Price>,
}

impl Prices {
    pub fn new(configured: BTreeMap<String, Price>) -> Self {
        Self { configured }
    }

    /// The agent's own figure where it recorded one, else an estimate. An unknown model has none.
    pub fn cost(&self, usage: &Usage<impl AsRef<str>>) -> Option<f64> {
        usage.cost.or_else(|| Some(self.of(usage.model.as_ref()?.as_ref())?.cost(usage.tokens)))
    }

    /// [`Prices::cost`] for many replies, which mostly have the model of the one before.
    pub fn meter<'a>(&self) -> impl FnMut(&Usage<&'a str>) -> Option<f64> {
        let mut last = (None, None);
        move |usage| {
            if last.0 != usage.model {
                last = (usage.model, usage.model.and_then(|model| self.of(model)));
            }
            usage.cost.or(last.1.map(|price| price.cost(usage.tokens)))
        }
    }

    /// A model's price. Its name may have its maker before it and a date after it, but a name that
    /// is merely similar is another model's.
    pub fn of(&self, model: &str) -> Option<Price> {
        let makers = ["anthropic/", "openai/", "google/", "gemini/"];
        let bare = makers.iter().find_map(|maker| model.strip_prefix(maker)).unwrap_or(model);
        let names = [model, bare, undated(bare)];
        let configured = names.iter().find_map(|name| self.configured.get(*name).copied());
        // Some clients write `claude-haiku-4.5` for `claude-haiku-4-5`.
        let dashed = || {
            (bare.starts_with("claude-") && bare.contains('.')).then(|| self.of(&bare.replace('.', "-")))?
        };
        configured.or_else(|| names.into_iter().find_map(table::price)).or_else(dashed)
    }
}

impl Price {
    pub fn cost(self, tokens: Tokens) -> f64 {
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read.unwrap_or(self.input)),
            (
                tokens.cache_write.saturating_sub(tokens.cache_write_1h),
                self.cache_write.unwrap_or(self.input),
            ),
            (tokens.cache_write_1h, 2.0 * self.input),
        ];
        parts.iter().map(|(count, price)| *count as f64 * price).sum::<f64>() / 1e6
    }
}

/// A model's name without `-20250929` or `-2025-08-07`.
fn undated(model: &str) -> &str {
    let is_date = |date: &str| {
        date.bytes().filter(|byte| *byte != b'-').map(|byte| byte.is_ascii_digit()).eq([true; 6])
    };
    model.split_once("-20").filter(|(_, rest)| is_date(rest)).map_or(model, |(name, _)| name)
}

/// What a number of replies cost.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Spending {
    pub tokens: Tokens,
    /// The cost of the replies that have a price. Missing if none has.
    pub dollars: Option<f64>,
    /// Whether any of that comes from the price table, not from the agent's own record.
    pub is_estimated: bool,
    /// How many of the tokens have no price.
    pub unpriced: u64,
}

impl Spending {
    /// Adds a reply, with its cost as [`Prices::cost`] gives it.
    pub fn add<Model>(&mut self, usage: &Usage<Model>, cost: Option<f64>) {
        self.tokens += usage.tokens;
        match cost {
            Some(cost) => {
                *self.dollars.get_or_insert(0.0) += cost;
                self.is_estimated |= usage.cost.is_none();
            }
            None => self.unpriced = self.unpriced.saturating_add(usage.tokens.total()),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.dollars = self.dollars.into_iter().chain(other.dollars).reduce(|own, other| own + other);
        self.is_estimated |= other.is_estimated;
        self.unpriced = self.unpriced.saturating_add(other.unpriced);
    }

    /// The share of all input that was read from the cache.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let input = Tokens { output: 0, ..self.tokens }.total();
        (input > 0).then(|| self.tokens.cache_read as f64 / input as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_spellings_of_a_name_share_its_price() {
        let input = |model| Prices::default().of(model).map(|price| price.input);
        for model in ["claude-haiku-4-5", "claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5"] {
            assert_eq!(input(model), Some(1.0), "{model}");
        }
        assert_eq!(["gpt-4o-2024-08-06", "gpt-4o-2024-05-13"].map(input), [Some(2.5), Some(5.0)]);
        for model in ["haiku", "claude-haiku-4-9", "gpt-5-turbo", "gpt-5-20b", "local/gpt-5"] {
            assert_eq!(input(model), None, "{model}");
        }
    }
}
