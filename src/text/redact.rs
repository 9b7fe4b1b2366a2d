//! Finds secrets by their shape, and masks them.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// How every mask starts: `[redacted:KIND]`.
pub(crate) const MASK_PREFIX: &str = "[redacted:";

struct Rule {
    kind: &'static str,
    /// A cheap test that any text with such a secret passes. Compiling every pattern would take
    /// longer than a search, so a pattern is compiled only once its hint has been seen.
    hint: fn(&str) -> bool,
    /// The secret is the first group that matched, or else the whole match.
    pattern: &'static str,
}

/// More specific rules come first: they name the kind where two overlap.
const RULES: [Rule; 17] = [
    Rule {
        kind: "private-key",
        hint: |text| text.contains("PRIVATE KEY"),
        // A key whose end was cut off is masked as far as it looks like one.
        pattern: r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.)*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)",
    },
    Rule { kind: "anthropic-key", hint: |text| text.contains("sk-ant-"), pattern: r"sk-ant-[\w-]{16,}" },
    Rule {
        kind: "openai-key",
        hint: |text| starts_word(text, "sk-"),
        pattern: r"(?:\b|\\n)(sk-(?:(?:proj|svcacct|admin|or)-[\w-]{16,}|[A-Za-z0-9]{20}[\w-]*))",
    },
    Rule {
        kind: "github-token",
        hint: |text| has_any(text, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"]),
        pattern: r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    },
    Rule { kind: "gitlab-token", hint: |text| text.contains("glpat-"), pattern: r"glpat-[\w-]{16,}" },
    Rule {
        kind: "aws-key",
        hint: |text| has_any(text, &["AKIA", "ASIA"]),
        pattern: r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    },
    Rule {
        kind: "google-key",
        hint: |text| has_any(text, &["AIza", "ya29.", "GOCSPX-"]),
        pattern: r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    },
    Rule {
        kind: "slack-token",
        hint: |text| has_any(text, &["xox", "xapp-", "hooks.slack.com"]),
        pattern: r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/([\w/]{20,})",
    },
    Rule {
        kind: "stripe-key",
        hint: |text| has_any(text, &["k_live_", "k_test_", "whsec_"]),
        pattern: r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    },
    Rule {
        kind: "registry-token",
        hint: |text| has_any(text, &["npm_", "pypi-", "hf_", "dckr_pat_"]),
        pattern: r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_pat_[\w-]{20,})",
    },
    Rule {
        kind: "api-key",
        hint: |text| has_any(text, &["SG.", "gsk_", "xai-", "dop_v1_", "AGE-SECRET-KEY-"]),
        pattern: r"\b(?:SG\.[\w-]{16,}\.[\w-]{16,}|(?:gsk_|xai-|dop_v1_|AGE-SECRET-KEY-)[A-Za-z0-9]{30,})",
    },
    Rule { kind: "jwt", hint: |text| text.contains("eyJ"), pattern: r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}" },
    Rule {
        kind: "password",
        hint: |text| text.contains("://") && text.contains('@'),
        pattern: r#"://[^\s/:@"']*:([^\s/"'$<{][^\s/"']*)@"#,
    },
    Rule {
        kind: "token",
        hint: |text| has_any(text, &["Bearer ", "bearer "]),
        pattern: r"[Bb]earer +([\w.~+/-]{20,}=*)",
    },
    Rule {
        kind: "token",
        hint: |text| text.contains("uthorization"),
        pattern: r#"uthorization["']?: *["']?(?:[Bb]asic|[Tt]oken|[Bb]earer) +([\w.~+/-]{12,}=*)"#,
    },
    Rule {
        kind: "password",
        hint: |text| is_assigned(text, &["password", "passwd"], 6),
        pattern: r#"(?i:password|passwd)["']? *[=:] *["']([^\s"'$<{]{6,})["']|(?:PASSWORD|PASSWD|-password)=([^\s"'$<{][^\s"']{5,})"#,
    },
    Rule {
        kind: "secret",
        hint: |text| is_assigned(text, &["key", "token", "secret"], 16),
        // The digit tells a secret from a name in code, such as `token = next_token_in_stream`.
        pattern: r#"(?i:(?:api|access|secret|private|auth)[_-]?key|token|secret)["']? *[=:] *["']?([\w+/-]{15,}\d[\w+/=-]*|[\w+/-]{7,}\d[\w+/=-]{8,}|[\w+/-]*\d[\w+/=-]{15,})"#,
    },
];

fn has_any(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| text.contains(needle))
}

fn starts_word(text: &str, prefix: &str) -> bool {
    let opens = |before: &str| !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n");
    text.contains(prefix) && text.match_indices(prefix).any(|(at, _)| opens(&text[..at]))
}

/// Whether a name that ends in one of `names` is given a value of at least `length` characters.
fn is_assigned(text: &str, names: &[&str], length: usize) -> bool {
    let padding = [' ', '"', '\''];
    memchr::memchr2_iter(b'=', b':', text.as_bytes()).any(|at| {
        let name = text[..at].trim_end_matches(padding).as_bytes();
        let is_named = |end: &&str| {
            name.len() >= end.len() && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
        };
        let value = || {
            text[at + 1..].trim_start_matches(padding).bytes().take(length).take_while(u8::is_ascii_graphic)
        };
        names.iter().any(is_named) && value().count() == length
    })
}

/// `text` with its secrets masked, or nothing if it has none.
pub(super) fn mask(text: &str) -> Option<String> {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let mut secrets: Vec<(Range<usize>, &str)> = Vec::new();
    for (rule, compiled) in RULES.iter().zip(&COMPILED).filter(|(rule, _)| (rule.hint)(text)) {
        let compile =
            || RegexBuilder::new(rule.pattern).unicode(false).build().expect("a test compiles each pattern");
        for groups in compiled.get_or_init(compile).captures_iter(text.as_bytes()) {
            let secret = groups.iter().skip(1).flatten().next().unwrap_or_else(|| groups.get_match());
            secrets.push((secret.range(), rule.kind));
        }
    }
    secrets.retain(|(span, _)| !text[text.floor_char_boundary(span.start)..].starts_with(MASK_PREFIX));
    if secrets.is_empty() {
        return None;
    }
    secrets.sort_by_key(|(span, _)| span.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (span, kind) in secrets {
        if span.start >= done {
            masked.extend([&text[done..text.floor_char_boundary(span.start)], MASK_PREFIX, kind, "]"]);
        }
        done = done.max(text.ceil_char_boundary(span.end));
    }
    Some(masked + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stands for `@@` in the samples, so that no line of this file looks like a secret.
    const BODY: &str = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";

    #[test]
    fn each_kind_of_secret_is_masked() {
        let cases = [
            ("-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----", "[redacted:private-key]"),
            ("-----BEGIN PRIVATE KEY-----\n@@\n@@ cut", "[redacted:private-key] cut"),
            ("API_KEY=sk-ant-api03-@@", "API_KEY=[redacted:anthropic-key]"),
            ("sk-proj-@@ sk-@@", "[redacted:openai-key] [redacted:openai-key]"),
            ("ghp_@@", "[redacted:github-token]"),
            ("glpat-@@", "[redacted:gitlab-token]"),
            (concat!("AKIA", "0123456789ABCDEF"), "[redacted:aws-key]"),
            ("?key=AIza@@&", "?key=[redacted:google-key]&"),
            ("xoxb-@@", "[redacted:slack-token]"),
            ("sk_live_@@", "[redacted:stripe-key]"),
            ("npm_@@", "[redacted:registry-token]"),
            ("gsk_@@", "[redacted:api-key]"),
            ("eyJ@@.eyJ@@.@@", "[redacted:jwt]"),
            ("postgres://app:p@ss-é@db/shop", "postgres://app:[redacted:password]@db/shop"),
            ("Bearer @@", "Bearer [redacted:token]"),
            ("Authorization: Basic @@==", "Authorization: Basic [redacted:token]"),
            ("DB_PASSWORD=hunter22 x", "DB_PASSWORD=[redacted:password] x"),
            ("aws_secret_access_key = \"@@/x\"", "aws_secret_access_key = \"[redacted:secret]\""),
        ];
        for (text, expected) in cases {
            assert_eq!(mask(&text.replace("@@", BODY)).as_deref(), Some(expected));
            assert_eq!(mask(expected), None, "masking twice changes {expected}");
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = [
            "git checkout task-refactor-the-whole-login-page-again",
            "let token = next_token_in_the_stream();",
            "password: String, password = read_password()",
            "https://example.com:8080/a@b and postgres://app:${PASSWORD}@db",
            "commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        ];
        for text in code {
            assert_eq!(mask(text), None);
        }
    }
}
