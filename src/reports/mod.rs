//! One reader for each report format: text in, plain data out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::timing::{Judgement, Resources};

/// What one build's reports prove.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assessment {
    pub timing: Judgement,
    pub resources: Resources,
    pub decided_by: Vec<PathBuf>,
}
