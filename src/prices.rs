//! What tokens cost.

use std::collections::BTreeMap;

use serde::Deserialize;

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
        usage.cost.or_else(|| {
            let (price, tokens) = (self.configured.get(usage.model.as_ref()?.as_ref())?, usage.tokens);
            let parts = [
                (tokens.input, price.input),
                (tokens.output, price.output),
                (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
                (
                    tokens.cache_write.saturating_sub(tokens.cache_write_1h),
                    price.cache_write.unwrap_or(price.input),
                ),
                (tokens.cache_write_1h, 2.0 * price.input),
            ];
            Some(parts.iter().map(|(count, price)| *count as f64 * price).sum::<f64>() / 1e6)
        })
    }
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

    /// The share of all input that was read from the cache.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let input = Tokens { output: 0, ..self.tokens }.total();
        (input > 0).then(|| self.tokens.cache_read as f64 / input as f64)
    }
}
