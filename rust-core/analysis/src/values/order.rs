//! How the values of one row stand to each other.
//!
//! Listing every pair of columns would be quadratic. Each value instead keeps a few links to other
//! quantities of its row, and two values are in order if one is below a quantity that the other is above.

use std::cmp::Ordering;
use std::collections::HashMap;

use invaract_model::ir::Comparison;

use crate::constant::holds;

/// Forgetting a link only loses a proof.
const MAX_LINKS: usize = 12;

/// Names a quantity that has one value in each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(usize);

#[derive(Debug, Default)]
pub struct Symbols {
    count: usize,
    computed: HashMap<(String, Vec<Symbol>), Symbol>,
}

impl Symbols {
    pub fn fresh(&mut self) -> Symbol {
        self.count += 1;
        Symbol(self.count)
    }

    /// The same for the same function of the same quantities.
    pub fn of(&mut self, function: String, args: Vec<Symbol>) -> Symbol {
        let fresh = self.fresh();
        *self.computed.entry((function, args)).or_insert(fresh)
    }

    /// Gives a new symbol for each key, and the same one when it sees the key again.
    pub fn renamer<K: Eq + std::hash::Hash>(&mut self) -> impl FnMut(K) -> Symbol {
        let mut given = HashMap::new();
        move |key| *given.entry(key).or_insert_with(|| self.fresh())
    }
}

/// Holds in the rows where neither the value nor `to` is null.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    pub to: Symbol,
    pub strict: bool,
    /// `to` is not null unless the value is.
    pub sure: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Links(Vec<Link>);

/// Keeps the first few, and the most that is said of each quantity.
impl FromIterator<Link> for Links {
    fn from_iter<T: IntoIterator<Item = Link>>(links: T) -> Self {
        let mut kept: Vec<Link> = Vec::new();
        for link in links {
            let has_room = kept.len() < MAX_LINKS;
            match kept.iter_mut().find(|it| it.to == link.to) {
                Some(it) => (it.strict, it.sure) = (it.strict || link.strict, it.sure || link.sure),
                None if has_room => kept.push(link),
                None => {}
            }
        }
        Self(kept)
    }
}

impl Links {
    pub fn iter(&self) -> impl Iterator<Item = Link> {
        self.0.iter().copied()
    }

    /// The links of a value that lies further out than the one that has these.
    pub fn beyond(&self, strictly: bool) -> Self {
        self.iter().map(|link| Link { strict: link.strict || strictly, ..link }).collect()
    }

    pub fn and(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    fn or(&self, other: &Self, pair: &mut Pairing<'_>) -> Self {
        let pairs = self.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
        let link = |(a, b): (Link, Link)| {
            Some(Link {
                to: pair(a.to, b.to)?,
                strict: a.strict && b.strict,
                sure: a.sure && b.sure,
            })
        };
        pairs.filter_map(link).collect()
    }
}

/// Names the quantity that is the first in some rows and the second in the others, if there is one.
pub type Pairing<'a> = dyn FnMut(Symbol, Symbol) -> Option<Symbol> + 'a;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Order {
    pub at_least: Links,
    pub at_most: Links,
}

impl Order {
    /// The order of the quantity itself.
    pub fn of(symbol: Symbol) -> Self {
        let own = Links(vec![Link { to: symbol, strict: false, sure: true }]);
        Self { at_least: own.clone(), at_most: own }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            at_least: self.at_least.and(&other.at_least),
            at_most: self.at_most.and(&other.at_most),
        }
    }

    pub fn or(&self, other: &Self, pair: &mut Pairing<'_>) -> Self {
        Self {
            at_least: self.at_least.or(&other.at_least, pair),
            at_most: self.at_most.or(&other.at_most, pair),
        }
    }

    pub fn map(&self, mut change: impl FnMut(Link) -> Link) -> Self {
        Self {
            at_least: self.at_least.iter().map(&mut change).collect(),
            at_most: self.at_most.iter().map(&mut change).collect(),
        }
    }

    /// What the links leave possible, where neither value is null.
    pub fn against(&self, other: &Self) -> Outcomes {
        let up_to = |low: &Self, high: &Self| {
            let pairs = low.at_most.iter().flat_map(|a| high.at_least.iter().map(move |b| (a, b)));
            let through = pairs.filter(|(a, b)| a.to == b.to && (a.sure || b.sure));
            through.map(|(a, b)| a.strict || b.strict).max()
        };
        let (below, above) = (up_to(self, other), up_to(other, self));
        Outcomes {
            less: above.is_none(),
            equal: below != Some(true) && above != Some(true),
            greater: below.is_none(),
        }
    }
}

/// The ways in which one value may compare with another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcomes {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Outcomes {
    pub const ALL: Self = Self { less: true, equal: true, greater: true };
    pub const NONE: Self = Self { less: false, equal: false, greater: false };

    /// Those that make a comparison true.
    pub fn of(comparison: Comparison) -> Self {
        let [less, equal, greater] =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| holds(comparison, it));
        Self { less, equal, greater }
    }

    pub fn others(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }

    /// As the other value sees them.
    pub fn mirrored(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            less: self.less && other.less,
            equal: self.equal && other.equal,
            greater: self.greater && other.greater,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.and(other) != Self::NONE
    }
}
