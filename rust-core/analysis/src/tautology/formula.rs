//! Formulas over atoms that compare a subject with a bound, and the search for a case that fails one.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use super::order::{Point, is_possible};
use crate::constant::Constant;
use crate::term::TermId;

/// How many nodes the search may evaluate. It keeps a contrived predicate from stalling the job.
const BUDGET: usize = 30_000_000;

/// With more pairs of terms compared than this, no comparison is taken to say anything of another.
const MAX_PAIRS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Formula(usize);

impl Formula {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

/// Something that a row gives a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Value {
        term: TermId,
        whole: bool,
    },
    /// These three have one bound, which stands for: equal, true, and null.
    Order(TermId, TermId),
    Truth(TermId),
    Nullness(TermId),
}

enum Node {
    /// `accepts` is for a subject below, at and above the bound.
    Atom {
        subject: Subject,
        bound: Constant,
        accepts: [bool; 3],
        unsure: bool,
    },
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Not(Formula),
}

/// Each node refers to earlier ones.
pub(super) struct Formulas(Vec<Node>);

impl Default for Formulas {
    fn default() -> Self {
        Self(vec![Node::Any(Vec::new()), Node::All(Vec::new())])
    }
}

/// A subject's bounds cut its values into regions: 0 is below the first bound, 1 is at it, and so on.
struct Variable {
    subject: Subject,
    bounds: Vec<Constant>,
}

impl Variable {
    fn next_region(&self, after: Option<usize>) -> Option<usize> {
        let is_empty = |region: usize| match (
            region.checked_sub(1).and_then(|it| self.bounds.get(it / 2)),
            self.bounds.get(region / 2),
        ) {
            (Some(Constant::Whole(low)), Some(Constant::Whole(high))) => {
                matches!(self.subject, Subject::Value { whole: true, .. })
                    && high.checked_sub(*low) == Some(1)
            }
            _ => false,
        };
        let last = match self.subject {
            Subject::Truth(_) | Subject::Nullness(_) => 1,
            Subject::Value { .. } | Subject::Order(..) => 2 * self.bounds.len(),
        };
        (after.map_or(0, |region| region + 1)..=last).find(|region| !is_empty(*region))
    }
}

/// Whether some row has each of the first variables in its `chosen` region.
fn can_happen(variables: &[Variable], chosen: &[usize]) -> bool {
    let mut claims = Vec::new();
    let mut compared = Vec::new();
    for (variable, region) in variables.iter().zip(chosen) {
        if let Subject::Order(a, b) = variable.subject {
            claims.push((Point::Term(a), region.cmp(&1), Point::Term(b)));
            compared.extend([a, b]);
        }
    }
    if claims.len() > MAX_PAIRS {
        return true;
    }
    for (variable, region) in variables.iter().zip(chosen) {
        let Subject::Value { term, .. } = variable.subject else { continue };
        let near = region.saturating_sub(1) / 2..=region / 2;
        for at in near.filter(|_| compared.contains(&term)) {
            let order = region.cmp(&(2 * at + 1));
            claims.extend(
                variable.bounds.get(at).map(|it| (Point::Term(term), order, Point::Bound(it))),
            );
        }
    }
    is_possible(&claims)
}

fn order(a: &Constant, b: &Constant) -> Ordering {
    let rank = |constant: &Constant| matches!(constant, Constant::Text(_));
    a.compare(b).unwrap_or_else(|| rank(a).cmp(&rank(b)))
}

impl Formulas {
    /// An `unsure` atom is the same for all rows, or has a meaning that is not known.
    pub fn atom(
        &mut self,
        subject: Subject,
        bound: Constant,
        test: impl Fn(Ordering) -> bool,
        unsure: bool,
    ) -> Formula {
        let accepts = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(test);
        self.add(Node::Atom { subject, bound, accepts, unsure })
    }

    pub fn all(&mut self, parts: Vec<Formula>) -> Formula {
        self.add(Node::All(parts))
    }

    pub fn any(&mut self, parts: Vec<Formula>) -> Formula {
        self.add(Node::Any(parts))
    }

    /// Not for a formula whose unsure atoms will be granted, as granting one would then hinder it.
    pub fn not(&mut self, part: Formula) -> Formula {
        self.add(Node::Not(part))
    }

    fn add(&mut self, node: Node) -> Formula {
        self.0.push(node);
        Formula(self.0.len() - 1)
    }

    /// Whether `root` holds in every case, or `None` if finding out would take too long.
    /// With `grant_unsure`, each unsure atom goes whichever way helps it to hold.
    pub fn always(&self, root: Formula, grant_unsure: bool) -> Option<bool> {
        let used = self.used_by(root);
        let (variables, atoms) = self.variables(&used);
        let mut values = vec![None; self.0.len()];
        // The regions of the first few variables; the others are still open.
        let mut chosen: Vec<usize> = Vec::new();
        for _ in 0..BUDGET / used.len() {
            for &formula in &used {
                let of = |part: &Formula| values.get(part.0).copied().flatten();
                let value = match self.0.get(formula.0)? {
                    Node::Atom { unsure: true, .. } if grant_unsure => Some(true),
                    Node::Atom { accepts: [below, at, above], .. } => {
                        let (variable, bound_region) = atoms.get(&formula.0)?;
                        chosen.get(*variable).map(|region| match region.cmp(bound_region) {
                            Ordering::Less => *below,
                            Ordering::Equal => *at,
                            Ordering::Greater => *above,
                        })
                    }
                    Node::All(parts) => decide(parts.iter().map(of), false),
                    Node::Any(parts) => decide(parts.iter().map(of), true),
                    Node::Not(part) => of(part).map(|value| !value),
                };
                *values.get_mut(formula.0)? = value;
            }
            let holds = *values.get(root.0)?;
            match if holds == Some(true) || can_happen(&variables, &chosen) {
                holds
            } else {
                Some(true)
            } {
                Some(false) => return Some(false),
                None => chosen.push(variables.get(chosen.len())?.next_region(None)?),
                Some(true) => loop {
                    let Some(last) = chosen.pop() else { return Some(true) };
                    if let Some(next) = variables.get(chosen.len())?.next_region(Some(last)) {
                        chosen.push(next);
                        break;
                    }
                },
            }
        }
        None
    }

    fn used_by(&self, root: Formula) -> Vec<Formula> {
        let (mut used, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(formula) = pending.pop() {
            match self.0.get(formula.0).filter(|_| used.insert(formula)) {
                Some(Node::All(parts) | Node::Any(parts)) => pending.extend(parts),
                Some(Node::Not(part)) => pending.push(*part),
                Some(Node::Atom { .. }) | None => {}
            }
        }
        used.into_iter().collect()
    }

    /// The variables, and for each atom its variable and the region of its bound.
    fn variables(&self, used: &[Formula]) -> (Vec<Variable>, HashMap<usize, (usize, usize)>) {
        let mut index: HashMap<Subject, usize> = HashMap::new();
        let mut groups: Vec<(Subject, Vec<(&Constant, usize)>)> = Vec::new();
        for formula in used {
            if let Some(Node::Atom { subject, bound, .. }) = self.0.get(formula.0) {
                let position = *index.entry(*subject).or_insert(groups.len());
                match groups.get_mut(position) {
                    Some((_, atoms)) => atoms.push((bound, formula.0)),
                    None => groups.push((*subject, vec![(bound, formula.0)])),
                }
            }
        }
        let mut places = HashMap::new();
        let mut variables = Vec::new();
        for (subject, mut atoms) in groups {
            atoms.sort_by(|a, b| order(a.0, b.0));
            let mut bounds: Vec<Constant> = Vec::new();
            for (bound, atom) in atoms {
                if bounds.last().is_none_or(|last| order(last, bound).is_ne()) {
                    bounds.push(bound.clone());
                }
                places.insert(atom, (variables.len(), 2 * bounds.len() - 1));
            }
            variables.push(Variable { subject, bounds });
        }
        (variables, places)
    }
}

/// One `decisive` part settles the whole. Otherwise it is open for as long as any part is.
fn decide(parts: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut result = Some(!decisive);
    for part in parts {
        match part {
            Some(value) if value == decisive => return part,
            Some(_) => {}
            None => result = None,
        }
    }
    result
}
