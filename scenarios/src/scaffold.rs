//! This module writes a small working scenario, which `canarygrid scenarios new` gives to the user.

use std::path::Path;
use std::{fs, io};

use crate::definition::DEFINITION_FILE;

/// Each entry is the path of a file in the new scenario, and its content.
const TEMPLATE_FILES: [(&str, &str); 3] = [
    (DEFINITION_FILE, include_str!("../template/scenario.yaml")),
    ("workspace/greeting.py", include_str!("../template/workspace/greeting.py")),
    ("tests/check.sh", include_str!("../template/tests/check.sh")),
];

/// Writes the template scenario into `folder`, which must be empty or not exist yet.
pub fn scaffold(folder: &Path) -> io::Result<()> {
    let has_entries = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    if has_entries {
        let message = "it is not empty; choose a new folder";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
    }

    for (relative_path, content) in TEMPLATE_FILES {
        let path = folder.join(relative_path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, content)?;
    }
    Ok(())
}
