//! Finds files below folders, and reads contracts.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use invaract_contract as contract;
use invaract_contract::MAX_FILE_BYTES;
use invaract_gate as gate;
use walkdir::{DirEntry, WalkDir};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot search a folder: {0}")]
    Search(#[from] walkdir::Error),
    #[error("there is no .yaml, .yml or .json file in {}", .0.display())]
    NoContracts(PathBuf),
}

/// `path` itself, or if it is a folder, the contract files below it in the order of their names.
pub fn find_contracts(path: &Path) -> Vec<Result<PathBuf, FileError>> {
    let found: Vec<_> = find(path, has_contract_extension).into_iter().map(|it| Ok(it?)).collect();
    if found.is_empty() { vec![Err(FileError::NoContracts(path.to_owned()))] } else { found }
}

/// `path` itself, or if it is a folder, the `wanted` files below it in the order of their names.
pub fn find(path: &Path, wanted: fn(&Path) -> bool) -> Vec<walkdir::Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path()))
        .filter(|entry| match entry {
            Ok(entry) => entry.file_type().is_file() && wanted(entry.path()),
            Err(error) => could_hide_a_file(error, wanted),
        })
        .map(|entry| entry.map(DirEntry::into_path))
        .collect()
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    read(path).map_err(|cause| FileError::Unreadable { path: path.to_owned(), cause })
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// What a shim would send to a gate that asks for `path`.
pub fn serve(path: &Path) -> gate::File {
    let found = match path.is_dir() {
        true => names_in(path).map(gate::File::Folder),
        false => read(path).map(gate::File::Bytes),
    };
    found.unwrap_or_else(|cause| gate::File::Unreadable(cause.to_string()))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the engine to refuse the file.
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let name = |entry: std::fs::DirEntry| {
        let slash = if entry.path().is_dir() { "/" } else { "" };
        format!("{}{slash}", entry.file_name().to_string_lossy())
    };
    folder.read_dir()?.map(|entry| entry.map(name)).collect()
}

/// Such as `.github`, an editor's lock file, or the second copy in a Kubernetes volume's `..data`.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_contract_extension(path: &Path) -> bool {
    contract::has_extension(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// A link back up the tree holds nothing new, and a dangling link matters only by its name.
fn could_hide_a_file(error: &walkdir::Error, wanted: fn(&Path) -> bool) -> bool {
    match error.io_error().map(io::Error::kind) {
        None => false,
        Some(io::ErrorKind::NotFound) => {
            error.path().is_none_or(|path| wanted(path) && !is_hidden(path))
        }
        Some(_) => true,
    }
}
