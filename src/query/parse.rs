//! The syntax of SQLite's FTS5, made lenient.
//!
//! From tightest to loosest: terms side by side, `NOT`, `AND`, `OR`.

use std::ops::Range;

use super::{Expr, Phrase};
use crate::error::{Error, Result};

const DEEPEST: usize = 32;
const DEFAULT_GAP: u32 = 10;

/// A query's terms that stand side by side, and what a `NOT` after them leaves out.
#[derive(Debug, Default)]
pub(super) struct Top {
    pub terms: Vec<Expr>,
    pub without: Vec<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
enum Lexeme {
    Text { span: Range<usize>, is_quoted: bool, is_prefix: bool },
    Open,
    Near,
    Close,
}

pub(super) fn parse(text: &str) -> Result<(Vec<Phrase>, Top)> {
    let lexemes = lex(text)?;
    let mut parser = Parser { text, lexemes: &lexemes, phrases: Vec::new() };
    if let Some(top) = parser.query() {
        return Ok((parser.phrases, top));
    }
    parser.phrases.clear();
    let terms = lexemes.iter().filter_map(|lexeme| parser.phrase(lexeme)).map(Expr::Phrase).collect();
    Ok((parser.phrases, Top { terms, without: Vec::new() }))
}

/// A parenthesis groups only at the edge of a word, so `parse(config)` is one word.
fn lex(text: &str) -> Result<Vec<Lexeme>> {
    let (mut lexemes, mut at, mut depth) = (Vec::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let near = rest.strip_prefix("NEAR").and_then(|after| after.trim_start().strip_prefix('('));
        let quoted = rest.strip_prefix(['"', '“']).and_then(|after| Some((after, after.find(['"', '”'])?)));
        let length = if first.is_whitespace() {
            first.len_utf8()
        } else if first == '(' || near.is_some() {
            depth += 1;
            lexemes.push(if near.is_some() { Lexeme::Near } else { Lexeme::Open });
            near.map_or(1, |after| rest.len() - after.len())
        } else if first == ')' && depth > 0 {
            depth -= 1;
            lexemes.push(Lexeme::Close);
            1
        } else if let Some((inner, length)) = quoted {
            let (start, after) = (text.len() - inner.len(), &inner[inner.ceil_char_boundary(length + 1)..]);
            lexemes.push(Lexeme::Text {
                span: start..start + length,
                is_quoted: true,
                is_prefix: after.trim_start().starts_with('*'),
            });
            rest.len() - after.len()
        } else {
            let word = word(rest, depth);
            let is_prefix = word.trim_end_matches(',').ends_with('*');
            lexemes.push(Lexeme::Text { span: at..at + word.len(), is_quoted: false, is_prefix });
            word.len()
        };
        if depth > DEEPEST {
            return Err(Error::usage(format!("the query nests parentheses more than {DEEPEST} deep")));
        }
        at += length;
    }
    Ok(lexemes)
}

/// The word that `text` starts with, up to a parenthesis that closes one of `depth` open groups.
fn word(text: &str, depth: usize) -> &str {
    let mut open = 0usize;
    let end = text.char_indices().find(|&(at, c)| {
        let closes_group = c == ')' && open == 0 && depth > 0;
        open = if c == ')' { open.saturating_sub(1) } else { open + usize::from(c == '(') };
        let ends_word =
            depth > 0 && text[..at].ends_with(',') || c == '(' && matches!(&text[..at], "AND" | "OR" | "NOT");
        c.is_whitespace() || closes_group || ends_word
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// Each method gives nothing if the syntax is wrong.
struct Parser<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    phrases: Vec<Phrase>,
}

impl Parser<'_> {
    fn query(&mut self) -> Option<Top> {
        let all = self.lexemes;
        let top = self.without()?;
        if self.lexemes.is_empty() {
            return Some(top);
        }
        (self.lexemes, self.phrases) = (all, Vec::new());
        let terms = vec![self.or()?];
        self.lexemes.is_empty().then_some(Top { terms, without: Vec::new() })
    }

    fn or(&mut self) -> Option<Expr> {
        self.chain("OR", Self::and).map(|terms| join(terms, Expr::Or))
    }

    fn and(&mut self) -> Option<Expr> {
        self.chain("AND", Self::not).map(|terms| join(terms, Expr::And))
    }

    fn not(&mut self) -> Option<Expr> {
        let Top { terms, without } = self.without()?;
        let kept = join(terms, Expr::And);
        Some(if without.is_empty() { kept } else { Expr::Not(Box::new(kept), without) })
    }

    fn without(&mut self) -> Option<Top> {
        let mut top = Top { terms: self.terms()?, without: Vec::new() };
        while self.take_operator("NOT") {
            top.without.push(join(self.terms()?, Expr::And));
        }
        Some(top)
    }

    fn chain(&mut self, operator: &str, operand: fn(&mut Self) -> Option<Expr>) -> Option<Vec<Expr>> {
        let mut terms = vec![operand(self)?];
        while self.take_operator(operator) {
            terms.push(operand(self)?);
        }
        Some(terms)
    }

    /// One or more terms side by side.
    fn terms(&mut self) -> Option<Vec<Expr>> {
        let mut terms = Vec::new();
        while let [next, rest @ ..] = self.lexemes
            && *next != Lexeme::Close
            && !matches!(self.bare(next), "AND" | "OR" | "NOT")
        {
            self.lexemes = rest;
            match next {
                Lexeme::Open => terms.push(self.or().filter(|_| self.take_close())?),
                Lexeme::Near => terms.push(self.near()?),
                _ => terms.extend(self.phrase(next).map(Expr::Phrase)),
            }
        }
        (!terms.is_empty()).then_some(terms)
    }

    fn near(&mut self) -> Option<Expr> {
        let (mut inner, rest) =
            self.lexemes.split_at(self.lexemes.iter().position(|lexeme| *lexeme == Lexeme::Close)?);
        let mut gap = DEFAULT_GAP;
        if let [.., before, last] = inner
            && self.bare(before).ends_with(',')
        {
            gap = self.bare(last).parse().ok()?;
            inner = &inner[..inner.len() - 1];
        }
        self.lexemes = &rest[1..];
        let phrases: Vec<usize> = inner.iter().filter_map(|lexeme| self.phrase(lexeme)).collect();
        (!phrases.is_empty()).then_some(Expr::Near(phrases, gap))
    }

    fn phrase(&mut self, lexeme: &Lexeme) -> Option<usize> {
        let Lexeme::Text { span, is_quoted, is_prefix } = lexeme else { return None };
        let phrase = Phrase::new(self.text, span.clone(), *is_quoted, *is_prefix)?;
        self.phrases.push(phrase);
        Some(self.phrases.len() - 1)
    }

    fn bare(&self, lexeme: &Lexeme) -> &str {
        match lexeme {
            Lexeme::Text { span, is_quoted: false, .. } => &self.text[span.clone()],
            _ => "",
        }
    }

    fn take_operator(&mut self, operator: &str) -> bool {
        self.lexemes.first().is_some_and(|next| self.bare(next) == operator)
            && self.lexemes.split_off_first().is_some()
    }

    fn take_close(&mut self) -> bool {
        self.lexemes.split_off_first() == Some(&Lexeme::Close)
    }
}

fn join(terms: Vec<Expr>, operator: fn(Vec<Expr>) -> Expr) -> Expr {
    <[Expr; 1]>::try_from(terms).map_or_else(operator, |[only]| only)
}
