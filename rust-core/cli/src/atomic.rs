//! Writes a file so that a reader sees all of the old text or all of the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    if old.as_ref().is_some_and(|it| !it.is_file()) {
        return fs::write(path, text);
    }
    // A link stays a link.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    draft(&target, text.as_bytes(), old)?.persist(&target)?;
    Ok(())
}

/// The same, but fails if the file exists, even if another process has only just made it.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    draft(path, bytes, None)?.persist_noclobber(path)?;
    Ok(())
}

/// A hidden file beside `target`, with the permissions of the `old` one.
fn draft(target: &Path, bytes: &[u8], old: Option<fs::Metadata>) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    // Opened as any new file is, because a temporary file's own mode would hide it from other users.
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}
