//! What put a failure right.

use crate::error::Result;
use crate::search::Answer;
use crate::view::View;

pub(super) fn attach(_view: &View, _answer: &mut Answer) -> Result<()> {
    Ok(())
}
