//! A folder of HDL with no project file.

use std::path::Path;

use super::draft::{Draft, Role, SourceFile};
use super::paths;
use crate::base::Result;

pub fn read(dir: &Path) -> Result<Draft> {
    let mut draft = Draft { is_unsorted: true, ..Draft::of(dir) };
    for path in paths::walk(dir)? {
        match (Role::of(&path), paths::extension(&path).as_str()) {
            (_, "core" | "xpr" | "qsf") => {
                draft.leave_out_file(&path, "import this file itself to get its settings")
            }
            // Data is taken where the HDL names it, and a .h file here is likely to be firmware's.
            (None | Some(Role::Data), _) | (_, "h" | "inc") => {}
            (role, _) => draft.add(SourceFile::at(path), role),
        }
    }
    Ok(draft)
}
