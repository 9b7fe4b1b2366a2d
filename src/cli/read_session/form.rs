//! The forms in which messages are printed.

use super::Args;
use super::args::Format;
use crate::model::Kind;
use crate::render::terminal::conversation::{Detail, Look};
use crate::render::{export, messages};
use crate::service::{Highlighter, Page, Pick};
use crate::tui::Screen;

#[derive(Debug, Clone, Copy)]
pub(super) enum Form {
    Json,
    /// `--pretty` in a pipe or a file.
    Plain,
    /// `--pretty` on a terminal.
    Styled(Screen),
    Markdown,
    Html,
}

impl Form {
    pub fn new(args: &Args, screen: Option<Screen>) -> Self {
        match args.output.format() {
            None if args.output.pretty => screen.map_or(Self::Plain, Self::Styled),
            None | Some(Format::Json) => Self::Json,
            Some(Format::Markdown) => Self::Markdown,
            Some(Format::Html) => Self::Html,
        }
    }

    /// The messages that it shows. Forms that are for people have room for more than chat.
    pub fn pick(self, args: &Args) -> Pick {
        args.messages.pick(match self {
            _ if args.output.browse => &Kind::ALL,
            Self::Json | Self::Plain => &[],
            Self::Styled(_) => &[Kind::ToolCall],
            Self::Markdown | Self::Html => &[Kind::ToolCall, Kind::ToolResult, Kind::Compaction],
        })
    }

    pub fn render(self, page: &Page, args: &Args) -> serde_json::Result<String> {
        let (has_details, shown) = (args.messages.has_details(), page.messages.iter());
        Ok(match self {
            Self::Json => super::json(
                &shown.map(|shown| messages::Message::new(shown, has_details)).collect::<Vec<_>>(),
            )?,
            Self::Plain => {
                // Around a message, the budget has done the cutting.
                let is_full = args.output.full || args.messages.around.is_some();
                shown.map(|shown| messages::plain(shown, has_details, is_full)).collect()
            }
            Self::Styled(screen) => {
                let detail = if has_details { Detail::Unfolded } else { Detail::Diffs };
                let highlighter = &Highlighter::Nothing;
                let look = Look { width: screen.width, detail, is_numbered: has_details, highlighter };
                shown.map(|shown| screen.text(&look.message(shown))).collect()
            }
            Self::Markdown => export::markdown(page),
            Self::Html => export::html(page),
        })
    }
}
