//! Replaces the parts of a name that change from run to run with `*`.

use super::REDACTED;

/// A number or a hash that follows one of these is an id.
const RUN_WORDS: [&str; 9] =
    ["run", "runid", "run_id", "batch", "attempt", "epoch", "job", "build", "execution"];

/// What stands between the numbers of one date, time or id.
const JOINTS: [&str; 10] = ["%3A", "%3a", "%20", "-", "_", ":", ".", "+", " ", "T"];

/// In a shape, `9` is a digit, `x` a hexadecimal one and `-` a dash, an underscore or a dot.
const UUID: &str = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
const DATES_AND_TIMES: [&str; 6] =
    ["2099-99", "2099-9-9", "209999", "99-99-2099", "99:99", "99%3A99"];

/// Folds one segment of a path, or the name of a table or a topic.
pub fn segment(text: &str) -> String {
    let text = text.replace(REDACTED, "*");
    let (key, value) = text.split_at(text.find('=').map_or(0, |at| at + 1));
    if !value.is_empty() && digits(value) == value.len() {
        return format!("{key}*");
    }
    let (mut folded, mut rest) = (String::new(), text.as_str());
    while let Some(next) = rest.chars().next() {
        // A location can hold neither of these.
        let is_barred = next.is_control() || rest.trim_start().is_empty();
        let length = changing(&folded, rest).or(is_barred.then_some(next.len_utf8()));
        match length {
            Some(_) if folded.ends_with('*') => {}
            Some(_) => folded.push('*'),
            None => folded.push(next),
        }
        rest = rest.get(length.unwrap_or(next.len_utf8())..).unwrap_or_default();
    }
    folded
}

/// The same for a table. A database has other tables that start alike, so a date at the end keeps
/// its century: `orders_*` would take in `orders_items`.
pub fn table(name: &str) -> String {
    let folded = segment(name);
    let Some(stem) = folded.strip_suffix('*') else { return folded };
    let is_date = |text: &str| {
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        let month = digits.get(4..6).and_then(|it| it.parse::<u8>().ok());
        text.starts_with("20")
            && matches!(digits.len(), 6 | 8 | 12 | 14)
            && matches!(month, Some(1..=12))
    };
    // After two underscores, SQLMesh puts a hash that can look like one.
    match name.strip_prefix(stem).is_some_and(is_date) && !stem.ends_with("__") {
        true => format!("{stem}20*"),
        false => folded,
    }
}

/// The length of the date, time or id that `rest` starts with.
fn changing(before: &str, rest: &str) -> Option<usize> {
    let words = before.trim_end_matches(['-', '_', '=']).to_ascii_lowercase();
    let is_run = RUN_WORDS
        .iter()
        .filter_map(|word| words.strip_suffix(word))
        .any(|head| !head.ends_with(|c: char| c.is_ascii_alphabetic()));
    if !before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && let Some(length) = id(rest, if is_run { 6 } else { 12 })
    {
        return Some(length);
    }
    let count = digits(rest);
    if count > 0
        && is_version(before)
        && rest.get(count..).is_some_and(|it| it.is_empty() || it.starts_with("__"))
    {
        return Some(count);
    }
    let is_date = DATES_AND_TIMES.iter().any(|shape| has_shape(rest, shape));
    let starts_number = count > 0 && !before.ends_with(|c: char| c.is_ascii_digit());
    (starts_number && (count >= 8 || is_date || is_run)).then(|| numbers(rest))
}

/// Whether SQLMesh's hash comes next, as in `db__model__1234567`.
pub fn is_version(before: &str) -> bool {
    before.strip_suffix("__").is_some_and(|name| name.trim_start_matches('_').contains("__"))
}

pub fn is_uuid(text: &str) -> bool {
    text.len() == UUID.len() && has_shape(text, UUID)
}

/// The length of a UUID, of a ULID, or of a hash of at least `shortest` characters.
fn id(text: &str, shortest: usize) -> Option<usize> {
    if has_shape(text, UUID) {
        return Some(UUID.len());
    }
    let word = text.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let is_mixed = word.contains(|c: char| c.is_ascii_digit()) && digits(word) < word.len();
    let is_hash = word.len() >= shortest && word.bytes().all(|it| it.is_ascii_hexdigit());
    let is_ulid = word.len() == 26 && word.starts_with("01");
    (is_mixed && (is_hash || is_ulid)).then_some(word.len())
}

/// The length of the numbers that `text` starts with, as in `2026-01-31T08:00:00Z`.
fn numbers(text: &str) -> usize {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut rest = text.trim_start_matches(is_digit);
    while let Some(next) = JOINTS.iter().find_map(|joint| rest.strip_prefix(joint)) {
        if digits(next) == 0 || id(next, 12).is_some() {
            break;
        }
        rest = next.trim_start_matches(is_digit);
    }
    text.len() - rest.strip_prefix('Z').unwrap_or(rest).len()
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Whether `text` starts with this shape, and no digit follows.
fn has_shape(text: &str, shape: &str) -> bool {
    let mut bytes = text.bytes();
    let fits = |wanted: u8| {
        bytes.next().is_some_and(|found| match wanted {
            b'9' => found.is_ascii_digit(),
            b'x' => found.is_ascii_hexdigit(),
            b'-' => b"-_.".contains(&found),
            _ => found.eq_ignore_ascii_case(&wanted),
        })
    };
    shape.bytes().all(fits) && !bytes.next().is_some_and(|next| next.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::segment;

    #[test]
    fn what_changes_is_folded() {
        for (text, folded) in [
            ("2026-01-31", "*"),
            ("07", "*"),
            ("orders_20260131.csv", "orders_*.csv"),
            ("orders202601", "orders*"),
            ("31.01.2026", "*"),
            ("scheduled__2026-01-31T08:00:00+00:00", "scheduled__*"),
            ("at 2026-01-31T08%3A00%3A00.125Z", "at *"),
            ("application_1769846400000_0042", "application_*"),
            ("tmp-3f2b8c1e-9d4a-4e6b-8a7c-0123456789ab", "tmp-*"),
            ("2026-01-31_12345678-9d4a-4e6b-8a7c-0123456789ab", "*_*"),
            ("d41d8cd98f00b204e9800998ecf8427e", "*"),
            ("01ARZ3NDEKTSV4RRFFQ69G5FAV", "*"),
            ("run-17", "run-*"),
            ("run_a1b2c3d4", "run_*"),
            ("db__model__1234567", "db__model__*"),
            ("db__model__123__dev", "db__model__*__dev"),
            ("hour=7", "hour=*"),
            ("a\nb ", "a*b*"),
        ] {
            assert_eq!(segment(text), folded);
        }
    }

    #[test]
    fn a_dated_table_does_not_take_in_its_neighbours() {
        for (name, folded) in [
            ("orders_20260102", "orders_20*"),
            ("orders_2026_01_02", "orders_20*"),
            ("orders_1769846400", "orders_*"),
            ("shop__orders__20260102", "shop__orders__*"),
        ] {
            assert_eq!(super::table(name), folded);
        }
    }

    #[test]
    fn names_stay() {
        for name in [
            "v2",
            "sales__2024",
            "customer360",
            "sales_2024",
            "s3",
            "overrun_3",
            "région=eu",
            "decade",
        ] {
            assert_eq!(segment(name), name);
        }
    }
}
