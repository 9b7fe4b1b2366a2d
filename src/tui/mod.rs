//! The terminal browser.

mod screen;

pub(crate) use screen::Screen;
