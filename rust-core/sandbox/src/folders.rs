//! Picks one folder that both a job's path and a declared location name, when either has wildcards.

use invaract_model::location::{
    Containment, Location, PathName, Pattern, TableDefaults, glob_match,
};

/// A folder in a declared dataset.
#[derive(Clone)]
pub struct Folder {
    pub path: PathName,
    /// How far it lies below the dataset's own.
    pub depth: usize,
}

/// `fill` gives the value for a wildcard, and is told the key if the folder is `key=*`.
pub fn shared(
    wanted: &PathName,
    declared: &Pattern,
    fill: &dyn Fn(Option<&str>) -> String,
) -> Option<Folder> {
    let defaults = TableDefaults::default();
    let within =
        |path: PathName| match declared.containment(&Location::Path(path.clone()), &defaults)? {
            Containment::Within(depth) => Some(Folder { path, depth }),
            Containment::Above => None,
        };
    declared
        .samples(&defaults)
        .iter()
        .filter_map(Location::as_path)
        .find_map(|own| within(unified(wanted, own, fill)?))
}

fn unified(
    wanted: &PathName,
    own: &PathName,
    fill: &dyn Fn(Option<&str>) -> String,
) -> Option<PathName> {
    let mut path = wanted.root();
    let start = path.segments().len();
    let (wanted, own) = (wanted.segments().get(start..)?, own.segments().get(start..)?);
    let literal = |glob: &str| match glob.split_once('=') {
        Some((key, value)) if !key.contains('*') => {
            format!("{key}={}", filled(value, &fill(Some(key))))
        }
        _ => filled(glob, &fill(None)),
    };
    for at in 0..wanted.len().max(own.len()) {
        let name = match (wanted.get(at).map(|it| with_only_stars(it)), own.get(at)) {
            // The last of these is for the files themselves.
            (Some(files), None)
                if at + 1 == wanted.len() && (files == "*" || files.starts_with("part-")) =>
            {
                break;
            }
            (Some(glob), Some(own)) if glob_match(&glob, &literal(own)) => literal(own),
            (Some(glob), _) => literal(&glob),
            // A job reads all the dated folders or partitions of a dataset by their parent.
            (None, Some(own)) if own.contains(['*', '=']) => literal(own),
            (None, _) => return None,
        };
        path = path.child(&name);
    }
    Some(path)
}

/// The first wildcard gets the value, less what the text before it already has, as in `2026-01-*`.
fn filled(glob: &str, value: &str) -> String {
    let Some((start, rest)) = glob.split_once('*') else { return glob.to_owned() };
    let is_begun = !start.is_empty() && start.starts_with(|it: char| it.is_ascii_digit());
    let value = value.get(start.len()..).filter(|_| is_begun).unwrap_or(value);
    format!("{start}{value}{}", rest.replace('*', ""))
}

/// Takes the first choice of each of Hadoop's other wildcards.
fn with_only_stars(glob: &str) -> String {
    let (mut text, mut characters) = (String::new(), glob.chars());
    while let Some(character) = characters.next() {
        let mut until = |end| String::from_iter(characters.by_ref().take_while(|it| *it != end));
        match character {
            '?' => text.push('1'),
            '{' => text.extend(until('}').split(',').take(1)),
            '[' => {
                text.push(until(']').chars().next().filter(|it| !"^!".contains(*it)).unwrap_or('x'))
            }
            '\\' => text.extend(characters.next()),
            other => text.push(other),
        }
    }
    text
}
