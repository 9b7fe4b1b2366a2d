//! An answer seldom repeats the question. So a message is credited with the words of those around
//! it: a result with its call's, a reply with its prompt's, and any with those of the last few.

use std::collections::VecDeque;

use super::lead::Lead;
use super::role::Role;
use super::words::Words;

/// What a message is credited of the words of its call or its result.
const PARTNER: f32 = 0.8;
/// Of those of the prompt, if it is the first or the last thing said in reply, and if it is neither.
const REPLY: f32 = 0.8;
const TURN: f32 = 0.35;
/// Of those of the message before it, and of the one after it.
const BEFORE: f32 = 0.55;
const AFTER: f32 = 0.45;
/// What is left of that with each message in between: a call or the like, and chat.
const PAST_WORK: f32 = 0.88;
const PAST_CHAT: f32 = 0.8;

/// Credits each message of a transcript with the words of those around it.
pub(super) fn spread(leads: &mut [Lead]) {
    carry(leads.iter_mut(), BEFORE);
    carry(leads.iter_mut().rev(), AFTER);
    for turn in leads.chunk_by_mut(|_, next| next.role != Role::Prompt) {
        pair_up(turn);
        if let [prompt, rest @ ..] = turn
            && prompt.role == Role::Prompt
        {
            let first = rest.iter().position(|lead| lead.role.is_chat());
            for (at, lead) in rest.iter_mut().enumerate() {
                let share = if Some(at) == first || lead.role == Role::Conclusion { REPLY } else { TURN };
                lead.around = lead.around.or(prompt.within.times(share));
            }
        }
    }
}

/// Hands words on from each message to the next, fading.
fn carry<'a>(leads: impl Iterator<Item = &'a mut Lead>, share: f32) {
    /// Below this a word no longer matters, and would in the end make the arithmetic slow.
    const FAINT: f32 = 0.01;
    let mut carried = Words::default();
    for lead in leads {
        lead.around = lead.around.or(carried.times(share));
        carried = carried.times(if lead.role.is_chat() { PAST_CHAT } else { PAST_WORK }).or(lead.within);
        carried.0 = carried.0.map(|value| if value < FAINT { 0.0 } else { value });
    }
}

/// Credits calls and results with each other's words. Results mostly come in the order of their calls.
fn pair_up(turn: &mut [Lead]) {
    let mut open = VecDeque::new();
    for at in 0..turn.len() {
        match turn[at].role {
            Role::Command | Role::Call => open.push_back(at),
            Role::Output | Role::Result => {
                let Some(call) = open.pop_front() else { continue };
                turn[at].around = turn[at].around.or(turn[call].within.times(PARTNER));
                turn[call].around = turn[call].around.or(turn[at].within.times(PARTNER));
            }
            _ => open.clear(),
        }
    }
}
