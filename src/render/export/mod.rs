//! A page as a document to keep or share. Whatever a transcript holds stays text in it.

mod html;
mod markdown;

pub(crate) use html::html;
pub(crate) use markdown::markdown;
use pulldown_cmark::Options;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// Whether following a link can do no more than open a page.
fn is_safe(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}
