//! Which columns of its inputs a run uses. A column that is only staged counts once a later write
//! uses it, and a place is not known to be staging until the run ends.

use std::collections::{BTreeMap, BTreeSet};

use invaract_model::ir::ColumnId;

use super::place::Place;
use super::uses::{MAX_PATHS, Path, Uses, Value};
use super::{Draft, MAX_DATASETS};

/// Beyond it, as beyond [`MAX_PATHS`], every column counts as used.
const MAX_SOURCES: usize = 3 * MAX_DATASETS;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Stored(Vec<Place>),
    /// A place under the `scratch` setting, as a target.
    Staged(Vec<Place>),
    /// A stream or a checkpoint.
    Held(Vec<ColumnId>),
}

/// What the rows that the run has put in one place are made from.
#[derive(Debug, Default)]
struct Recipe {
    always: BTreeSet<Path>,
    columns: BTreeMap<String, Value>,
}

impl Recipe {
    fn size(&self) -> usize {
        self.always.len() + self.columns.values().map(Value::size).sum::<usize>()
    }
}

#[derive(Debug, Default)]
pub struct Demand {
    /// By their numbers.
    sources: Vec<Source>,
    numbers: BTreeMap<Source, usize>,
    recipes: BTreeMap<Source, Recipe>,
    size: usize,
    /// Every column counts as used.
    pub is_total: bool,
}

impl Demand {
    pub fn number(&mut self, source: Source) -> usize {
        self.is_total |= self.sources.len() == MAX_SOURCES;
        if self.is_total {
            return 0;
        }
        *self.numbers.entry(source).or_insert_with_key(|source| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        })
    }

    /// `columns` has the key and the value of each column that goes to `target`.
    pub fn add(&mut self, target: Source, columns: Vec<(String, Value)>, uses: Uses<'_>) {
        let Some(always) = uses.into_always() else {
            self.is_total = true;
            return;
        };
        let known = self.recipes.entry(target).or_default();
        self.size -= known.size();
        known.always.extend(always);
        for (name, value) in columns {
            known.columns.entry(name).or_default().add(value);
        }
        self.size += known.size();
        self.is_total |= self.size > MAX_PATHS || self.recipes.len() > MAX_SOURCES;
    }

    /// Marks the used columns of the inputs.
    pub fn conclude(&self, draft: &mut Draft) {
        let (mut staged, mut pending) = (Vec::new(), Vec::new());
        for (target, recipe) in &self.recipes {
            if matches!(target, Source::Stored(names) if !names.first().is_some_and(|it| draft.is_scratch(it)))
            {
                pending.extend(recipe.always.iter().cloned());
                pending.extend(recipe.columns.values().flat_map(|it| it.needs(&[])));
            } else {
                staged.push((target, recipe));
            }
        }
        let (mut used, mut feeding) = (BTreeSet::new(), BTreeMap::new());
        while let Some(path) = pending.pop().filter(|_| used.len() <= MAX_PATHS) {
            let Some(source) = self.sources.get(path.source) else { continue };
            if !used.insert(path.clone()) {
                continue;
            }
            let recipes: &Vec<&Recipe> = feeding.entry(path.source).or_insert_with(|| {
                staged.iter().filter(|it| overlap(it.0, source)).map(|it| it.1).collect()
            });
            for recipe in recipes {
                match path.names.split_first() {
                    None => pending.extend(recipe.always.iter().cloned()),
                    Some((column, rest)) => pending.extend(
                        recipe.columns.get(column).into_iter().flat_map(|it| it.needs(rest)),
                    ),
                }
            }
        }
        if self.is_total || used.len() > MAX_PATHS {
            let all = draft.inputs.iter_mut().filter_map(|it| it.fields.as_mut());
            return all.for_each(|fields| fields.use_all());
        }
        for Path { source, names } in &used {
            let Some(Source::Stored(places)) = self.sources.get(*source) else { continue };
            let at = draft.inputs.binary_search_by(|it| it.names.cmp(places)).ok();
            if let Some(fields) = at.and_then(|at| draft.inputs.get_mut(at)?.fields.as_mut()) {
                fields.use_path(names);
            }
        }
    }
}

fn overlap(one: &Source, other: &Source) -> bool {
    let (Source::Stored(own) | Source::Staged(own), Source::Stored(theirs)) = (one, other) else {
        return one == other;
    };
    let are_related =
        |a: &Place, b: &Place| a.containment(b).or_else(|| b.containment(a)).is_some();
    own.iter().any(|a| theirs.iter().any(|b| are_related(a, b)))
}
