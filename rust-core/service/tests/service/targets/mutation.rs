//! Changes a request so that it is still JSON, and mostly still a plan. A change of random bytes
//! seldom gets past the parser.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

const EDGES: &str = "0 1 -1 2 38 39 127 -128 2147483647 -2147483648 4294967295 \
    9223372036854775807 -9223372036854775808 18446744073709551615 0.1 -0.0 1E38 1e-400 1.0E308 \
    99999999999999999999999999999999999999 NaN Infinity -Infinity İ ß % ( ` / .. * \
    decimal(38,38) decimal(38,0) decimal(0,0) decimal(1,-2147483648) decimal(4294967295,2147483647) \
    char(0) char(4294967295) varchar(4294967295) time(99) byte short float double boolean binary";

/// Texts to put in the place of others, by their looks.
pub struct Words(BTreeMap<u8, Vec<String>>);

impl Words {
    /// Takes everything between quotes in `texts`.
    pub fn in_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let quoted = texts.into_iter().flat_map(|text| text.split('"').skip(1).step_by(2));
        let words = quoted.filter(|word| word.len() < 120).flat_map(|it| [it, last_part(it)]);
        let mut by_looks: BTreeMap<u8, Vec<String>> = BTreeMap::new();
        for word in words.chain(EDGES.split(' ')).collect::<BTreeSet<_>>() {
            by_looks.entry(looks(word)).or_default().push(word.to_owned());
        }
        Self(by_looks)
    }

    fn instead_of(&self, text: &str, random: &mut Rng) -> String {
        let mut like = |text| random.choice(self.0.get(&looks(text))?).cloned();
        let renamed = text.rsplit_once('.').and_then(|(package, name)| {
            name.starts_with(char::is_uppercase).then_some(format!("{package}.{}", like(name)?))
        });
        let similar = like(text).unwrap_or_default();
        match random.u8(..8) {
            0 => random.choice(EDGES.split(' ').collect::<Vec<_>>()).unwrap().to_owned(),
            1 => text.chars().take(random.usize(..=text.len())).chain(similar.chars()).collect(),
            2 | 3 => similar,
            _ => renamed.unwrap_or(similar),
        }
    }
}

fn last_part(word: &str) -> &str {
    word.rsplit('.').next().unwrap_or(word)
}

fn looks(word: &str) -> u8 {
    let marks = [
        word.parse::<f64>().is_ok(),
        word.starts_with(char::is_uppercase),
        word.contains('/'),
        word.contains(' '),
        word.contains('.') && word.parse::<f64>().is_err(),
    ];
    marks.into_iter().fold(0, |all, mark| all << 1 | u8::from(mark))
}

pub fn mutate(request: &mut Value, seed: u64, words: &Words) {
    let random = &mut Rng::with_seed(seed);
    for _ in 0..random.usize(1..4) {
        match random.u8(..10) {
            0 => {
                let bodies = request.as_object_mut().into_iter().flat_map(|it| it.values_mut());
                bodies
                    .filter_map(|it| it.get_mut("gate"))
                    .for_each(|it| *it = json!(random.u8(..)));
            }
            1..=4 if rewire(request, random).is_some() => {}
            _ => {
                let mut position = random.usize(..size(request));
                change(nth(request, &mut position).unwrap(), random, words);
            }
        }
    }
}

fn parts(value: &mut Value) -> Box<dyn Iterator<Item = &mut Value> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter_mut()),
        Value::Object(entries) => Box::new(entries.values_mut()),
        _ => Box::new(std::iter::empty()),
    }
}

fn size(value: &mut Value) -> usize {
    1 + parts(value).map(size).sum::<usize>()
}

fn nth<'a>(value: &'a mut Value, position: &mut usize) -> Option<&'a mut Value> {
    let Some(further) = position.checked_sub(1) else { return Some(value) };
    *position = further;
    parts(value).find_map(|part| nth(part, position))
}

fn change(value: &mut Value, random: &mut Rng, words: &Words) {
    let keeps_its_kind = random.u8(..8) > 0;
    match value {
        Value::String(text) if keeps_its_kind => *text = words.instead_of(text, random),
        Value::Bool(flag) if keeps_its_kind => *flag = !*flag,
        Value::Number(number) if keeps_its_kind => {
            let near = number.as_u64().unwrap_or(0).saturating_add_signed(random.i64(-3..=3));
            *value = json!(random.choice([near, near, near, 0, u64::MAX]));
        }
        Value::Array(items) if keeps_its_kind && !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| random.usize(..items.len()));
            match random.u8(..3) {
                0 => drop(items.remove(a)),
                1 => items.push(items[a].clone()),
                _ => items.swap(a, b),
            }
        }
        Value::Object(entries) if keeps_its_kind => {
            let key = words.instead_of("key", random);
            entries.insert(key, json!(words.instead_of("true", random)));
        }
        _ => {
            let others = [json!(null), json!([]), json!({}), json!(true), json!(random.u8(..40))];
            *value = random.choice(others).unwrap();
        }
    }
}

/// Points a row of Spark's table at another row of the same kind, or at a copy of itself.
fn rewire(request: &mut Value, random: &mut Rng) -> Option<()> {
    let table = request.pointer_mut("/check/table")?;
    let kind = |row: &Value| Some(table["classes"][row[0].as_u64()? as usize]["kind"].clone());
    let kinds: Vec<Option<Value>> = table["nodes"].as_array()?.iter().map(kind).collect();
    let rows = table["nodes"].as_array_mut()?;
    let row = random.choice(0..rows.len())?;
    let old = random.choice(references(&rows[row]))?;
    let wanted = kinds.get(old)?;
    let new = if *wanted == kinds[row] && random.bool() {
        rows.push(rows[row].clone());
        rows.len() - 1
    } else {
        let alike: Vec<usize> = (0..kinds.len()).filter(|it| kinds[*it] == *wanted).collect();
        random.choice(alike)?
    };
    redirect(&mut rows[row], old, new);
    Some(())
}

/// The rows that a row of Spark's table refers to.
pub fn references(row: &Value) -> Vec<usize> {
    let mut pending: Vec<&Value> = row.as_array().into_iter().flatten().skip(1).collect();
    pending.reverse();
    let mut found = Vec::new();
    while let Some(value) = pending.pop() {
        found.extend(value.as_u64().map(|row| row as usize));
        pending.extend(value.as_array().into_iter().flatten().rev());
    }
    found
}

pub fn redirect(row: &mut Value, old: usize, new: usize) {
    let mut pending: Vec<&mut Value> = row.as_array_mut().into_iter().flatten().skip(1).collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            _ if *value == old => *value = json!(new),
            _ => {}
        }
    }
}

/// Changes a few words of a packed table, mostly into others that it has, or cuts it short.
pub fn damage_words(table: &mut Vec<u8>, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let words = table.as_chunks_mut::<4>().0;
    for _ in 0..random.usize(1..6) {
        // The cells lie at the start, and a change in the text after them seldom shows.
        let [at, from] = [(); 2].map(|()| {
            let end = random.usize(1..=words.len());
            random.usize(..end)
        });
        let word = u32::from_le_bytes(words[at]);
        words[at] = match random.u8(..8) {
            0 => random.u32(..),
            1 => word ^ random.u32(..8),
            2 => word.wrapping_add(8),
            3 => word.wrapping_sub(8),
            _ => u32::from_le_bytes(words[from]),
        }
        .to_le_bytes();
    }
    if random.u8(..16) == 0 {
        table.truncate(random.usize(..table.len()));
    }
}
