//! Agents that are set to delete their own history.

use super::Finding;
use crate::refresh::Scan;
use crate::settings::Settings;

pub(super) fn findings(_settings: &Settings, _scan: &Scan) -> Vec<Finding> {
    Vec::new()
}
