//! Writes a file so that a reader sees all of the old text or all of the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    if old.as_ref().is_some_and(|it| !it.is_file()) {
        return fs::write(path, text);
    }
    // A link stays a link.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    // Opened as any new file is, because a temporary file's own mode would hide it from other users.
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
