//! What kind of answer a query is after, going by how it is put.

use super::stop_words::opens_question;

/// What would answer a query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Intent {
    #[default]
    Any,
    /// An explanation: "why…".
    Reason,
    /// A call that worked: "which command…".
    Command,
    /// That, or an account of it: "how did we…".
    Method,
    /// What a program printed: "what error did…".
    Output,
    /// The user's own words: "what did I say…".
    Wish,
    /// What followed the error that was pasted.
    Remedy,
}

/// The first of these that a query has decides. `^` is its start, `|` gives a choice of words, and `…`
/// stands for any number of them. A word in capitals only frames the question, and need not be found.
const CUES: &[(Intent, &str)] = &[
    (Intent::Reason, "^ why"),
    (Intent::Reason, "^ what … CAUSED|CAUSES|CAUSE|REASON"),
    (
        Intent::Wish,
        "i SAY|SAID|ASK|ASKED|TELL|TOLD|WANT|WANTED|PREFER|PREFERRED|REQUEST|REQUESTED|DECIDE|DECIDED",
    ),
    (
        Intent::Wish,
        "^ my PREFERENCE|PREFERENCES|CALL|CORRECTION|INSTRUCTION|INSTRUCTIONS|DECISION|FEEDBACK|RULE",
    ),
    (Intent::Wish, "the USER SAY|SAID|ASK|ASKED|WANT|WANTED|PREFER|PREFERRED|TOLD"),
    (Intent::Command, "COMMAND|COMMANDS|ONE-LINER|INVOCATION i|we|you|did|do USE|USED|RUN|RAN"),
    (Intent::Command, "COMMAND|COMMANDS|ONE-LINER|INVOCATION i|we|you|did|do|to|for|that"),
    (Intent::Command, "^ what|which|the COMMAND|COMMANDS|ONE-LINER|INVOCATION"),
    (Intent::Command, "^ what|which … did|do i|we|you RUN|RETRY|EXECUTE|TYPE"),
    (Intent::Output, "^ what|which ERROR|ERRORS|WARNING|WARNINGS|OUTPUT"),
    (Intent::Output, "^ what did i|we|you GET|SEE"),
    (Intent::Any, "^ what did i|we|you"),
    (Intent::Output, "^ what did … SAY|PRINT|RETURN|REPORT|SHOW|GIVE|SUGGEST|OUTPUT"),
    (Intent::Output, "^ how MANY"),
    (Intent::Output, "^ NUMBER|OUTPUT|WARNING|ERROR of|about|from|when"),
    (Intent::Method, "^ how did|do|can i|we|you"),
    (Intent::Method, "^ how to"),
    (
        Intent::Method,
        "^ run|download|install|list|kill|start|stop|restart|build|deploy|check|find|count|delete|remove|fetch|\
         query|convert|generate|create|print|show|test the|a|an|all|every|only|my|our",
    ),
    (Intent::Output, "^ what|which … version|versions"),
    (Intent::Output, "version of|when|did|was|were"),
];

/// Words with which programs complain.
const TROUBLE: &str = "error errors errored err fail failed failure fatal panic panicked exception traceback cannot \
    can't unable denied refused invalid unknown undefined unexpected missing warning";

/// The intent of a query with these `words`, and the positions of those that only frame it.
pub(super) fn read(words: &[&str], is_question: bool) -> (Intent, Vec<usize>) {
    let by_cue = CUES.iter().filter(|_| words.len() > 2).find_map(|(intent, cue)| {
        let (cue, starts) = cue.strip_prefix("^ ").map_or((*cue, 0..words.len()), |cue| (cue, 0..1));
        let cue: Vec<&str> = cue.split(' ').collect();
        starts.into_iter().find_map(|at| framing(&cue, words, at)).map(|framing| (*intent, framing))
    });
    let is_trouble = |word: &&str| {
        TROUBLE.split(' ').any(|trouble| trouble == *word)
            || word.ends_with("error")
            || word.ends_with("exception")
    };
    match by_cue {
        Some((intent, framing)) => (intent, if is_question { framing } else { Vec::new() }),
        None if words.len() > 2 && !opens_question(words[0]) && words.iter().any(is_trouble) => {
            (Intent::Remedy, Vec::new())
        }
        None => (Intent::Any, Vec::new()),
    }
}

/// If the words from `at` on start as `cue` does, the positions of those that only frame the question.
fn framing(cue: &[&str], words: &[&str], at: usize) -> Option<Vec<usize>> {
    match cue {
        [] => Some(Vec::new()),
        ["…", rest @ ..] => (at..words.len()).find_map(|at| framing(rest, words, at)),
        [choices, rest @ ..] => {
            let word = words.get(at)?;
            let choice = choices.split('|').find(|choice| choice.eq_ignore_ascii_case(word))?;
            let mut positions = framing(rest, words, at + 1)?;
            positions.extend((choice != *word).then_some(at));
            Some(positions)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wording_tells_what_is_wanted() {
        let cases = [
            ("why does the init command hang", Intent::Reason, ""),
            ("what caused the outage", Intent::Reason, "caused"),
            ("which command did we use to reset the database", Intent::Command, "command"),
            ("docker command i ran to prune images", Intent::Command, "ran command"),
            ("how did we rotate the keys", Intent::Method, ""),
            ("what did the linter say about imports", Intent::Output, "say"),
            ("what did i say about imports", Intent::Wish, "say"),
            ("what did we say about imports", Intent::Any, ""),
            ("typeerror x is not a function", Intent::Remedy, ""),
            ("is the error handled anywhere", Intent::Any, ""),
            ("parsing of command line flags", Intent::Any, ""),
        ];
        for (text, intent, framed) in cases {
            let words: Vec<&str> = text.split(' ').collect();
            let (found, framing) = read(&words, true);
            let framing: Vec<&str> = framing.into_iter().map(|at| words[at]).collect();
            assert_eq!((found, &*framing.join(" ")), (intent, framed), "{text}");
        }
    }
}
