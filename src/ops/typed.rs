//! Searches for a query that is still being typed.

use crate::error::Result;
use crate::query::Query;
use crate::search::{Answer, Request};
use crate::view::View;

/// An answer, and the request that gave it.
pub(crate) struct Typed {
    pub request: Request,
    pub answer: Answer,
}

impl Typed {
    /// A last word that matches nothing is taken for the start of one, before it is taken for a slip.
    pub fn search(view: &View, request: &Request) -> Result<Self> {
        let run = |request: Request| super::search(view, &request).map(|answer| Self { request, answer });
        let is_unfinished =
            request.query.ends_with(char::is_alphanumeric) && !request.exact && !request.semantic;
        if is_unfinished && !Query::parse(&request.query, view.settings.env.now())?.is_question {
            for query in [request.query.clone(), format!("{}*", request.query)] {
                match run(Request { query, strict: true, ..request.clone() }) {
                    Ok(typed) if typed.answer.total > 0 => return Ok(typed),
                    _ => {}
                }
            }
        }
        run(request.clone())
    }
}
