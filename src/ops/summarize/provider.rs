//! Who serves a model, where, and for what price.

use std::fmt;

use super::dialect::Dialect;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Tokens, Usage};
use crate::prices::Prices;

/// An alias, since Google retires each numbered model within about a year.
const DEFAULT: &str = "google:gemini-flash-latest";
/// Dollars for a million tokens in and out. The alias has no price of its own: these are 3.5 Flash's.
const DEFAULT_PRICE: [f64; 2] = [1.5, 9.0];

#[derive(Debug)]
pub(super) struct Provider {
    name: &'static str,
    pub dialect: Dialect,
    url: Option<&'static str>,
    /// The variables that may hold its key.
    keys: &'static [&'static str],
    /// Whether it is a paid service, which needs a key at its own address.
    pub is_hosted: bool,
}

const PROVIDERS: [Provider; 6] = [
    Provider {
        name: "google",
        dialect: Dialect::Gemini,
        url: Some("https://generativelanguage.googleapis.com/v1beta"),
        keys: &["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
        is_hosted: true,
    },
    Provider {
        name: "anthropic",
        dialect: Dialect::Anthropic,
        url: Some("https://api.anthropic.com/v1"),
        keys: &["ANTHROPIC_API_KEY"],
        is_hosted: true,
    },
    Provider {
        name: "openai",
        dialect: Dialect::Chat { limit: "max_completion_tokens" },
        url: Some("https://api.openai.com/v1"),
        keys: &["OPENAI_API_KEY"],
        is_hosted: true,
    },
    Provider {
        name: "openrouter",
        dialect: Dialect::Chat { limit: "max_tokens" },
        url: Some("https://openrouter.ai/api/v1"),
        keys: &["OPENROUTER_API_KEY"],
        is_hosted: true,
    },
    Provider {
        name: "ollama",
        dialect: Dialect::Ollama,
        url: Some("http://localhost:11434"),
        keys: &["OLLAMA_API_KEY"],
        is_hosted: false,
    },
    Provider {
        name: "compatible",
        dialect: Dialect::Chat { limit: "max_tokens" },
        url: None,
        keys: &["RECALL_SUMMARY_KEY"],
        is_hosted: false,
    },
];

/// A model at an address. It prints as `provider:model`.
#[derive(Debug, Clone)]
pub(crate) struct Model {
    pub(super) provider: &'static Provider,
    pub(super) name: String,
    pub url: String,
}

impl Model {
    /// The one that the flags name, or else the variables, or else the default.
    pub fn choose(env: &Env, typed: Option<&str>, url: Option<&str>) -> Result<Self> {
        let typed = typed.or_else(|| env.text("RECALL_SUMMARY_MODEL")).unwrap_or(DEFAULT).trim();
        let named =
            typed.split_once(':').filter(|(_, name)| !name.is_empty()).and_then(|(provider, name)| {
                Some((PROVIDERS.iter().find(|known| known.name.eq_ignore_ascii_case(provider))?, name))
            });
        let (provider, name) = named.ok_or_else(|| {
            let providers = PROVIDERS.map(|provider| provider.name).join(", ");
            Error::usage(format!("`{typed}` is not PROVIDER:MODEL; the providers are {providers}"))
        })?;
        let url = url.or_else(|| env.text("RECALL_SUMMARY_URL")).or(provider.url).ok_or_else(|| {
            Error::usage(format!("{typed} needs --summary-url, such as http://localhost:8080/v1"))
        })?;
        Ok(Self { provider, name: name.to_owned(), url: url.trim_end_matches('/').to_owned() })
    }

    pub(super) fn key(&self, env: &Env) -> Result<Option<String>> {
        let Provider { keys, is_hosted, url, .. } = self.provider;
        let key = keys.iter().find_map(|name| env.text(name)).map(|key| key.trim().to_owned());
        if key.is_none() && *is_hosted && *url == Some(&self.url) {
            let message =
                format!("{self} needs a key: set {}, or choose another --summary-model", keys.join(" or "));
            return Err(Error::new(ErrorKind::Config, message));
        }
        Ok(key.filter(|key| !key.is_empty()))
    }

    /// What tokens cost in dollars, if its price is known.
    pub fn cost(&self, prices: &Prices, tokens: Tokens) -> Option<f64> {
        let listed = |name| {
            prices.cost(&Usage { n: 0, time: None, model: Some(name), tokens, cost: None, identity: 0 })
        };
        let [input, output] = DEFAULT_PRICE;
        let assumed = (tokens.input as f64 * input + tokens.output as f64 * output) / 1e6;
        // OpenRouter puts the maker's name before the model's.
        listed(&*self.name)
            .or_else(|| listed(self.name.split_once('/')?.1))
            .or_else(|| (self.to_string() == DEFAULT).then_some(assumed))
    }
}

impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.provider.name, self.name)
    }
}
