//! The part that a message plays in a conversation, and how likely that makes it an answer.

use crate::calls::is_shell;
use crate::model::Kind;
use crate::query::Intent;

/// What a message is, as far as the index tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Role {
    #[default]
    Prompt,
    /// What the agent says between calls.
    Remark,
    /// What it says at the end of a turn.
    Conclusion,
    Thought,
    /// A compaction or a summary.
    Digest,
    Command,
    Output,
    /// Any other call, such as an edit, and its result.
    Call,
    Result,
}

impl Role {
    pub const COUNT: usize = 9;

    pub fn of(kind: Kind, tool: Option<&str>) -> Self {
        match kind {
            Kind::User => Self::Prompt,
            Kind::Assistant => Self::Remark,
            Kind::Thinking => Self::Thought,
            Kind::Compaction | Kind::Summary => Self::Digest,
            Kind::ToolCall if tool.is_some_and(is_shell) => Self::Command,
            Kind::ToolResult if tool.is_some_and(is_shell) => Self::Output,
            Kind::ToolCall => Self::Call,
            Kind::ToolResult => Self::Result,
        }
    }

    pub fn is_chat(self) -> bool {
        matches!(self, Self::Prompt | Self::Remark | Self::Conclusion)
    }

    /// Whether it is written for people, in sentences and Markdown.
    pub fn is_prose(self) -> bool {
        !matches!(self, Self::Command | Self::Output | Self::Call)
    }

    /// What is left of the score of a passage in this role.
    pub fn fitness(self, intent: Intent) -> f32 {
        // Prompt, remark, conclusion, thought, digest, command, output, call, result.
        let row: [f32; Self::COUNT] = match intent {
            Intent::Any => [0.9, 0.95, 1.0, 0.7, 0.75, 0.7, 0.65, 0.6, 0.55],
            Intent::Reason => [0.8, 0.95, 1.0, 0.8, 0.75, 0.55, 0.55, 0.55, 0.55],
            Intent::Command => [0.65, 0.7, 0.75, 0.55, 0.6, 1.0, 0.65, 0.5, 0.45],
            Intent::Method => [0.75, 0.8, 0.9, 0.65, 0.7, 1.0, 0.65, 0.6, 0.5],
            Intent::Output => [0.7, 0.8, 0.8, 0.6, 0.6, 0.65, 1.0, 0.5, 0.6],
            Intent::Wish => [1.0, 0.65, 0.65, 0.55, 0.6, 0.45, 0.45, 0.45, 0.4],
            Intent::Remedy => [0.85, 1.0, 1.0, 0.8, 0.75, 0.65, 0.8, 0.65, 0.55],
        };
        row[self as usize]
    }

    /// What its words say for its session. A question shows what was discussed as well as its answer does.
    pub fn witness(self, intent: Intent) -> f32 {
        self.fitness(intent).max(if self.is_chat() { Self::Conclusion.fitness(intent) } else { 0.0 })
    }
}
