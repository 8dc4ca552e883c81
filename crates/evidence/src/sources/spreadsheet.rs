//! This module recognizes a spreadsheet's own file, so that the user is told to export it.

use std::path::Path;

const EXTENSIONS: [&str; 7] = ["xlsx", "xlsm", "xlsb", "xls", "ods", "fods", "numbers"];

/// Excel, LibreOffice and Numbers save a ZIP archive. Excel once saved a compound document.
const SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

/// Returns whether the name is that of a spreadsheet. Such a file may still hold CSV.
pub(super) fn has_spreadsheet_name(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

/// Returns whether the file starts as a spreadsheet does, and is not named as an archive.
pub(super) fn has_spreadsheet_content(path: &Path, bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
        && !has_extension(path, &["zip"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
