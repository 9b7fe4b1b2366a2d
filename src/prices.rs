//! What tokens cost.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::Usage;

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
