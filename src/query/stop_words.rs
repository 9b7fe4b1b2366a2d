//! The words of a question that say nothing about its subject.

const OPENERS: &str = "what what's why how when where where's which who whom whose did didn't does is are was were can \
    could should would have has";

const OTHERS: &str = "a about after again all also am an and any anything as at be been before being both but by do \
    doing don't during each ever for from had he her hers him his i i'm i've if in into it it's its just kind me my of \
    on or our she so some something than that the their them then there these they this those to us we we've will with \
    you your";

/// Words that speak of the conversation, not of what it was about: "what did we decide about…".
const FRAMING: &str = "decide decided discuss discussed talk talked say said mention mentioned happen happens happened \
    remember conclude concluded agree agreed";

pub(super) fn is_framing(word: &str) -> bool {
    is_in(FRAMING, word)
}

pub(super) fn opens_question(word: &str) -> bool {
    is_in(OPENERS, word)
}

pub(super) fn is_stop_word(word: &str) -> bool {
    opens_question(word) || is_in(OTHERS, word)
}

fn is_in(list: &str, word: &str) -> bool {
    let word = word.replace('’', "'");
    list.split(' ').any(|listed| listed == word)
}
