//! Finds the word that a misspelt one was meant to be.

/// The candidate nearest to `word`, if it is near enough to be a slip of the hand.
/// Case, `_` and `-` count for nothing, so `save_mode` finds `saveMode`.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = if word.chars().count() <= 5 { 1 } else { 2 };
    ranked(word, candidates).filter(|(distance, _)| *distance <= allowed).map(|(_, found)| found)
}

/// The candidate nearest to `word`, however far it is.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    ranked(word, candidates).map(|(_, found)| found)
}

fn ranked<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let word = fold(word);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &fold(candidate)), candidate))
        .min_by_key(|(distance, _)| *distance)
}

fn fold(word: &str) -> String {
    word.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}
