//! A small working scenario to start from.

use std::{fs, io, path::Path};

use crate::scenario::DEFINITION;

const FILES: [(&str, &str); 3] = [
    (DEFINITION, include_str!("../template/scenario.yaml")),
    ("workspace/greeting.py", include_str!("../template/workspace/greeting.py")),
    ("tests/check.sh", include_str!("../template/tests/check.sh")),
];

/// Writes the template into `folder`, which must not hold anything yet.
pub fn scaffold(folder: &Path) -> io::Result<()> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(io::Error::new(
            io::ErrorKind::AlreadyExists,
            "it is not empty; choose a new folder",
        ));
    }
    for (name, text) in FILES {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}
