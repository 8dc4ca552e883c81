//! This module writes the settings file that a new project starts from.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::error::SettingsError;
use super::lookup::{FILE_NAME, find_settings};

const TEMPLATE: &str = include_str!("template.yaml");

/// Writes the template to `path`, or else to `canarygrid.yaml`, and returns the path that it used.
/// An existing file is never replaced.
pub fn write_template(path: Option<&Path>) -> Result<&Path, SettingsError> {
    // A new file with the usual name would hide one with another name.
    if path.is_none()
        && let Some(existing) = find_settings(Path::new("."))?.file
    {
        return Err(SettingsError::AlreadyExists(existing));
    }

    let path = path.unwrap_or(Path::new(FILE_NAME));
    match File::create_new(path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
        Ok(()) => Ok(path),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            Err(SettingsError::AlreadyExists(path.to_owned()))
        }
        Err(source) => Err(SettingsError::Write { path: path.to_owned(), source }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;
    use crate::test_support::{Project, assert_bad_input};

    #[test]
    fn the_template_loads_and_is_never_overwritten() {
        let project = Project::new();
        let path = project.path().join(FILE_NAME);
        write_template(Some(&path)).unwrap();

        let settings = Settings::load(Some(&path)).unwrap();
        assert_eq!(settings.arms.keys().collect::<Vec<_>>(), ["pinned", "next"]);
        assert_bad_input(write_template(Some(&path)), "already exists");
    }
}
