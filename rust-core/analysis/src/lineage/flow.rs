//! What flows into one value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use invaract_model::report::{Derivation, SourceColumn};

/// How many steps of a trail are kept. The middle of a longer one is left out.
const LONGEST_TRAIL: usize = 13;

/// The functions that each `forbid_sensitive_flow` rule allows.
pub type Allowances<'a> = [&'a [String]];

/// In rising order of what a mix of two is called.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum DerivationRank {
    #[default]
    Constant,
    Direct,
    Computed,
    Opaque,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Tag(Arc<str>),
    /// A value of the `CONTROL` input of this name.
    Control(Arc<str>),
    UnknownOrigin,
}

/// Values with this label arrive by a way that has these functions on it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    label: Label,
    /// At most one for each rule, which keeps the number of marks small however many ways there are.
    through: Vec<String>,
}

/// One such way, from its origin on.
type LineagePath = Arc<[Arc<str>]>;

/// The default is a constant. The sets are shared for as long as nothing joins them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flow {
    rank: DerivationRank,
    sources: Option<Arc<BTreeSet<Arc<SourceColumn>>>>,
    marks: Option<Arc<BTreeMap<Mark, LineagePath>>>,
    /// Some of it has passed through a function that a rule allows.
    is_cleared: bool,
    /// A test of a marked value has chosen it, so even whether it is null tells something of that.
    is_tested: bool,
}

impl Flow {
    pub(super) fn of_source(source: SourceColumn) -> Self {
        let sources = Some(Arc::new([Arc::new(source)].into()));
        Self { rank: DerivationRank::Direct, sources, ..Self::default() }
    }

    pub(super) fn tagged(tag: &str, origin: &str) -> Self {
        Self::marked(Label::Tag(tag.into()), origin)
    }

    pub(super) fn of_control(input: &str, origin: &str) -> Self {
        Self::marked(Label::Control(input.into()), origin)
    }

    pub(super) fn opaque(origin: &str) -> Self {
        Self { rank: DerivationRank::Opaque, ..Self::marked(Label::UnknownOrigin, origin) }
    }

    /// A value that varies although no column flows into it, as a count of rows does.
    pub(super) fn varying() -> Self {
        Self { rank: DerivationRank::Computed, ..Self::default() }
    }

    fn marked(label: Label, origin: &str) -> Self {
        let mark = (Mark { label, through: Vec::new() }, [origin.into()].into());
        Self { marks: Some(Arc::new([mark].into())), ..Self::default() }
    }

    pub(super) fn merge<'f>(flows: impl IntoIterator<Item = &'f Self>) -> Self {
        let mut all = Self::default();
        for flow in flows {
            all.rank = all.rank.max(flow.rank);
            all.is_cleared |= flow.is_cleared;
            all.is_tested |= flow.is_tested;
            add(&mut all.sources, &flow.sources, BTreeSet::len, |all, more| {
                if !more.is_subset(all) {
                    Arc::make_mut(all).extend(more.iter().cloned());
                }
            });
            add(&mut all.marks, &flow.marks, BTreeMap::len, |all, more| {
                for (mark, trail) in more {
                    if all.get(mark).is_none_or(|known| trail.len() < known.len()) {
                        Arc::make_mut(all).insert(mark.clone(), trail.clone());
                    }
                }
            });
        }
        all
    }

    /// The result of an operation that has no name to show.
    pub(super) fn computed(&self) -> Self {
        let rank =
            if self.rank == DerivationRank::Direct { DerivationRank::Computed } else { self.rank };
        Self { rank, ..self.clone() }
    }

    /// The result of code that no plan shows.
    pub(super) fn hidden(self) -> Self {
        Self { rank: DerivationRank::Opaque, ..self }
    }

    /// What a condition adds to the value that it chooses.
    pub(super) fn tested(self) -> Self {
        Self { is_tested: self.is_marked(), ..self }
    }

    /// What a count of these values holds of them.
    pub(super) fn counted(self) -> Self {
        if self.is_tested { self } else { Self { marks: None, ..self } }
    }

    /// The result of a function.
    pub(super) fn through(&self, function: &str, allowances: &Allowances<'_>) -> Self {
        let mut flow = self.computed();
        flow.is_cleared |= allowances.iter().any(|it| allows(it, function));
        let Some(marks) = &self.marks else { return flow };
        let step: Arc<str> = format!("{function}()").into();
        let passed = marks.iter().map(|(mark, trail)| {
            let mut mark = mark.clone();
            if allowances.iter().any(|it| allows(it, function) && !mark.is_allowed_by(it)) {
                mark.through.push(function.to_owned());
            }
            (mark, extended(trail, &step))
        });
        flow.marks = Some(Arc::new(passed.collect()));
        flow
    }

    /// Adds a step that changes no value to each trail.
    pub(super) fn via(&self, step: &Arc<str>) -> Self {
        let marks = self.marks.as_ref().map(|marks| {
            Arc::new(marks.iter().map(|(it, trail)| (it.clone(), extended(trail, step))).collect())
        });
        Self { marks, ..self.clone() }
    }

    /// Its tags and its unknown origins, without its sources.
    pub(super) fn only_marks(&self) -> Self {
        let rank = if self.rank == DerivationRank::Opaque {
            DerivationRank::Opaque
        } else {
            DerivationRank::Constant
        };
        Self { rank, marks: self.marks.clone(), is_tested: self.is_tested, ..Self::default() }
    }

    /// Those of its tags that `other` lacks, or has only by a way with other functions on it.
    pub(super) fn tags_beyond(&self, other: &Self) -> Self {
        let has = |mark: &Mark| other.marks.as_ref().is_some_and(|all| all.contains_key(mark));
        let is_new = |mark: &Mark| !has(mark) && !has(&mark.uncleared());
        self.with_marks(|mark| {
            (matches!(mark.label, Label::Tag(_)) && is_new(mark)).then(|| mark.clone())
        })
    }

    /// Its marks, as if no allowed function had been on their ways.
    pub(super) fn uncleared(&self) -> Self {
        self.with_marks(|mark| Some(mark.uncleared()))
    }

    fn with_marks(&self, change: impl Fn(&Mark) -> Option<Mark>) -> Self {
        let all = self.marks.iter().flat_map(|marks| marks.iter());
        let marks: BTreeMap<Mark, LineagePath> =
            all.filter_map(|(mark, trail)| Some((change(mark)?, trail.clone()))).collect();
        Self { marks: (!marks.is_empty()).then(|| marks.into()), ..Self::default() }
    }

    /// Whether the two differ in nothing but their trails.
    pub(super) fn has_same_origins(&self, other: &Self) -> bool {
        let rest = |it: &Self| Self { marks: None, ..it.clone() };
        let [own, others] = [self, other].map(|it| it.marks.iter().flat_map(|all| all.keys()));
        own.eq(others) && rest(self) == rest(other)
    }

    pub(super) fn is_cleared(&self) -> bool {
        self.is_cleared
    }

    pub(super) fn is_marked(&self) -> bool {
        self.marks.is_some()
    }

    pub fn derivation(&self) -> Derivation {
        match self.rank {
            DerivationRank::Constant => Derivation::Constant,
            DerivationRank::Direct => Derivation::Direct,
            DerivationRank::Computed => Derivation::Computed,
            DerivationRank::Opaque => Derivation::Opaque,
        }
    }

    pub fn sources(&self) -> Vec<SourceColumn> {
        self.sources.iter().flat_map(|all| all.iter()).map(|it| (**it).clone()).collect()
    }

    pub fn tags(&self) -> Vec<String> {
        let tag = |(label, _): (&Label, _)| match label {
            Label::Tag(tag) => Some(tag.to_string()),
            Label::Control(_) | Label::UnknownOrigin => None,
        };
        let mut tags: Vec<String> = self.arrivals(&[]).filter_map(tag).collect();
        tags.dedup();
        tags
    }

    pub fn has_unknown_origin(&self) -> bool {
        self.arrivals(&[]).any(|(label, _)| *label == Label::UnknownOrigin)
    }

    /// What arrives by a way that has none of the `allowed` functions on it, with the steps of that way.
    pub fn arrivals(&self, allowed: &[String]) -> impl Iterator<Item = (&Label, &[Arc<str>])> {
        let marks = self.marks.iter().flat_map(|marks| marks.iter());
        marks
            .filter(move |(mark, _)| !mark.is_allowed_by(allowed))
            .map(|(mark, trail)| (&mark.label, &**trail))
    }
}

impl Mark {
    fn uncleared(&self) -> Self {
        Self { label: self.label.clone(), through: Vec::new() }
    }

    fn is_allowed_by(&self, allowed: &[String]) -> bool {
        self.through.iter().any(|function| allows(allowed, function))
    }
}

/// A function of a catalog answers to its name with or without its catalog and database.
fn allows(allowed: &[String], function: &str) -> bool {
    let shorter = function.match_indices('.').filter_map(|(at, _)| function.get(at + 1..));
    shorter.chain([function]).any(|name| allowed.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

/// Adds the smaller set to the larger.
fn add<T>(
    all: &mut Option<Arc<T>>,
    more: &Option<Arc<T>>,
    len: fn(&T) -> usize,
    extend: impl Fn(&mut Arc<T>, &T),
) {
    match (all.as_mut(), more) {
        (_, None) => {}
        (None, _) => all.clone_from(more),
        (Some(all), Some(more)) if Arc::ptr_eq(all, more) => {}
        (Some(all), Some(more)) if len(all) < len(more) => {
            let smaller = std::mem::replace(all, more.clone());
            extend(all, &smaller);
        }
        (Some(all), Some(more)) => extend(all, more),
    }
}

fn extended(trail: &LineagePath, step: &Arc<str>) -> LineagePath {
    if trail.last() == Some(step) {
        return trail.clone();
    }
    let mut steps = trail.to_vec();
    if steps.len() >= LONGEST_TRAIL {
        steps.splice(LONGEST_TRAIL / 2..LONGEST_TRAIL / 2 + 2, ["...".into()]);
    }
    steps.push(step.clone());
    steps.into()
}
