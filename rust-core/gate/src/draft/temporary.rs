//! Tells the names that programs make up for temporary folders and tables.

use super::fold;

/// How many characters Python's `tempfile` makes up.
const PYTHON: usize = 8;

/// For each letter from `a` to `z`, those that commonly follow it in English words and identifiers.
const FOLLOWERS: &str = "bcdfgiklmnprstuvwxy aceijlorstuy acehiklorstuy abcdefgilorstuy \
    abcdefghiklmnopqrstvwxy aefilorstuy aeghilmnorsu aeilortuy abcdefgklmnoprstvxz adeosu aeilsw \
    acdefilnopstuvy abeilmopsu abcdefghiklmnopstuvy abcdefgiklmnoprstuvwx acdehiloprstuy lu \
    abcdefghiklmnoprstuvwy acdefhiklmnopqstuvwy acdefhilmoprstuwy abcdefgilmnprst aeio aehinors \
    ceipt eimopst aeio";

/// The pattern for the name that a temporary folder or file will have next time, if this is one.
/// `parent` is the folder that holds it.
pub fn folder(parent: &str, name: &str) -> Option<String> {
    of_known_maker(name).or_else(|| of_any_maker(name).filter(|_| holds_temporaries(parent)))
}

/// The same for a table that is known to be temporary, where a pattern that is too wide costs little.
pub fn table(name: &str) -> String {
    let Some((stem, last)) = name.rsplit_once('_') else { return name.to_owned() };
    let digits = last.bytes().filter(u8::is_ascii_digit).count();
    // SQLMesh ends each such name in a random word.
    let is_made_up = stem.contains("__temp_") || digits > 2 || last.len() > 3 && oddity(last) > 1;
    let has_name = stem.ends_with(|c| c != '.') && !last.contains(['.', '`', '*']);
    if is_made_up && has_name { format!("{stem}_*") } else { name.to_owned() }
}

/// These are telling wherever they lie.
fn of_known_maker(name: &str) -> Option<String> {
    let after = |prefix: &str, length: usize| {
        let (made, rest) = name.strip_prefix(prefix)?.split_at_checked(length)?;
        (!rest.starts_with(char::is_alphanumeric)).then_some((made, rest))
    };
    let pattern = |stem: &str, rest: &str| format!("{stem}{}", fold::segment(rest));
    let python = after("tmp", PYTHON).filter(|(made, _)| {
        // `tmp_archive` has the right length too.
        is_pythons(made) && (!made.starts_with('_') || oddity(made) > 1)
    });
    let of_shell_or_r = |(prefix, length): (&str, usize)| {
        let (made, rest) = after(prefix, length)?;
        let is_mixed = made.contains(|c: char| c.is_ascii_uppercase()) || oddity(made) > 1;
        (made.bytes().all(|it| it.is_ascii_alphanumeric()) && is_mixed)
            .then(|| pattern(&format!("{prefix}*"), rest))
    };
    let of_spark = |prefix| with_uuid(prefix, name);
    (python.map(|(_, rest)| pattern("tmp*", rest)))
        .or_else(|| [("tmp.", 10), ("Rtmp", 6)].into_iter().find_map(of_shell_or_r))
        .or_else(|| ["spark-", "temporary-"].into_iter().find_map(of_spark))
}

/// With only one wildcard, `spark-*` would take in `spark-warehouse`.
fn with_uuid(prefix: &str, name: &str) -> Option<String> {
    let id = name.strip_prefix(prefix)?;
    (fold::is_uuid(id) && id.matches('-').count() == 4).then(|| format!("{prefix}*-*-*-*-*"))
}

/// A prefix of the job's own, and then Java's random number, a UUID or Python's random letters.
fn of_any_maker(name: &str) -> Option<String> {
    let is_ending = |(_, ending): &(&str, &str)| ending.len() < PYTHON;
    let stem = name.rsplit_once('.').filter(is_ending).map_or(name, |(stem, _)| stem);
    let tail = |length: usize| stem.split_at_checked(stem.len().checked_sub(length)?);
    let is_hash = |text: &str| text.bytes().all(|it| it.is_ascii_hexdigit());
    if tail(15).is_some_and(|(_, number)| number.bytes().all(|it| it.is_ascii_digit()))
        || tail(32).is_some_and(|(_, hash)| is_hash(hash))
        || tail(36).is_some_and(|(_, id)| fold::is_uuid(id))
    {
        return with_uuid("", name).or(Some(fold::segment(name)).filter(|it| it != name));
    }
    let (prefix, made) = tail(PYTHON)?;
    let least = if prefix.ends_with(['-', '_', '.']) { 2 } else { 4 };
    let ending = name.get(stem.len()..)?;
    (!prefix.is_empty() && is_pythons(made) && oddity(made) >= least)
        .then(|| fold::segment(&format!("{prefix}*{ending}")))
}

fn holds_temporaries(folder: &str) -> bool {
    // macOS calls it `T`.
    let name = folder.trim_start_matches(['_', '.']).to_ascii_lowercase();
    folder == "T" || ["tmp", "temp", "temporary"].contains(&name.as_str())
}

/// Only digits would be a date.
fn is_pythons(made: &str) -> bool {
    made.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'_')
        && !made.bytes().all(|it| it.is_ascii_digit() || it == b'_')
}

/// How unlike words, with a number at the end, `text` is. Eight random characters score 2 or more in
/// about 97 cases of 100.
fn oddity(text: &str) -> usize {
    let text = text.trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes();
    let of_pair = |(first, next): (&u8, &u8)| match (first, next) {
        (b'a'..=b'z', b'a'..=b'z') => {
            let usual = FOLLOWERS.split_whitespace().nth(usize::from(first - b'a'));
            usize::from(!usual.is_some_and(|it| it.as_bytes().contains(next)))
        }
        (b'0'..=b'9', b'a'..=b'z') => 2,
        (b'a'..=b'z', b'0'..=b'9') => 1,
        _ => 0,
    };
    text.iter().zip(text.iter().skip(1)).map(of_pair).sum()
}

#[cfg(test)]
mod tests {
    use super::{FOLLOWERS, folder, table};

    const UUID: &str = "3f2b8c1e-9d4a-4e6b-8a7c-0123456789ab";

    #[test]
    fn made_up_folders_are_known() {
        assert_eq!(FOLLOWERS.split_whitespace().count(), 26);
        for (parent, name, pattern) in [
            ("tmp", "tmpk3_x9vqa", "tmp*"),
            ("stage", "tmpanatomic", "tmp*"),
            ("tmp", "tmp_q7zk0bd", "tmp*"),
            ("tmp", "tmpk3_x9vqa.csv", "tmp*.csv"),
            ("home", "tmp.Xk29aQ0bLm", "tmp.*"),
            ("tmp", "RtmpA1b2C3", "Rtmp*"),
            ("disk0", &format!("spark-{UUID}"), "spark-*-*-*-*-*"),
            ("tmp", "etl-k3_x9vqa", "etl-*"),
            ("T", "stagek3j2x9vq", "stage*"),
            ("tmp", "stage8347120945512873301", "stage*"),
            ("_tmp", UUID, "*-*-*-*-*"),
            ("tmp", &format!("load_{}", UUID.replace('-', "")), "load_*"),
        ] {
            assert_eq!(folder(parent, name).as_deref(), Some(pattern), "{name}");
        }
    }

    #[test]
    fn other_folders_are_not() {
        let names = "tmp tmp_archive tmp_results tmp20260131 tmp_2026_01 tmp.statistics orders \
            daily_revenues my_out_json sales_csv_data orders_20260131 customer360 spark-warehouse \
            output_2024q1 test_parquet etl-pipeline größenmaße";
        names.split_whitespace().for_each(|name| assert_eq!(folder("tmp", name), None, "{name}"));
        assert_eq!(folder("runs", UUID), None);
        assert_eq!(folder("customers", "id-k3_x9vqa"), None);
    }

    #[test]
    fn a_table_loses_only_a_made_up_ending() {
        for (name, pattern) in [
            ("db.stage_3f2b8c1e", "db.stage_*"),
            ("db.stage_4711", "db.stage_*"),
            ("db.__temp_orders_anatomic", "db.__temp_orders_*"),
            ("db.orders_new", "db.orders_new"),
            ("db.orders__dbt_tmp", "db.orders__dbt_tmp"),
            ("db_4711.stage", "db_4711.stage"),
        ] {
            assert_eq!(table(name), pattern);
        }
    }
}
