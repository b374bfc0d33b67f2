//! Everything that is known about one value.

use invaract_model::types::DataType;

use super::domain::Domain;
use super::meaning::Test;
use super::order::{Link, Order, Outcomes, Pairing, Symbol};
use super::scale::Scale;

/// The default knows nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Value {
    pub null: bool,
    pub domain: Domain,
    pub order: Order,
    /// Tests that it is known to pass and that its domain cannot express, such as a pattern.
    pub passes: Vec<Test>,
    /// Some of it comes from code, or from an operator, that the analysis cannot see into.
    pub opaque: bool,
}

impl Default for Value {
    fn default() -> Self {
        Self::new(Domain::Anything, true)
    }
}

impl Value {
    pub fn new(domain: Domain, null: bool) -> Self {
        Self { null, domain, order: Order::default(), passes: Vec::new(), opaque: false }
    }

    pub fn opaque() -> Self {
        Self { opaque: true, ..Self::default() }
    }

    pub fn null() -> Self {
        Self::new(Domain::Nothing, true)
    }

    /// The value in no row at all.
    pub(crate) fn impossible() -> Self {
        Self::new(Domain::Nothing, false)
    }

    pub fn present() -> Self {
        Self::new(Domain::Anything, false)
    }

    pub fn truth(can_be_true: bool, can_be_false: bool, null: bool) -> Self {
        Self::new(Domain::truths(can_be_true, can_be_false), null)
    }

    pub(crate) fn is_never_present(&self) -> bool {
        matches!(self.domain, Domain::Nothing)
    }

    pub(crate) fn is_impossible(&self) -> bool {
        self.is_never_present() && !self.null
    }

    pub(crate) fn can_be(&self, truth: bool) -> bool {
        match &self.domain {
            Domain::Nothing => false,
            Domain::Points(Scale::Boolean, spans) => spans.contains(truth.into()),
            _ => true,
        }
    }

    pub fn nullable(self, null: bool) -> Self {
        Self { null, ..self }
    }

    /// Adds what its type says. Facts that are not of that type are dropped.
    pub fn typed(self, data_type: &DataType) -> Self {
        match self.domain {
            Domain::Anything => Self { domain: Domain::of_type(data_type), ..self },
            _ if self.domain.suits(data_type) => self,
            _ => Self { opaque: self.opaque, ..Self::new(Domain::of_type(data_type), true) },
        }
    }

    /// Says that it is this quantity.
    pub fn named(self, symbol: Symbol) -> Self {
        match self.domain {
            Domain::Points(..) | Domain::Text(_) => {
                Self { order: Order::of(symbol).and(&self.order), ..self }
            }
            _ => self,
        }
    }

    /// A field of this struct, or of the structs in this array, where the struct exists.
    pub fn field(&self, key: &str) -> Self {
        match &self.domain {
            Domain::Nothing => Self::impossible(),
            Domain::Sized { element, .. } => {
                let field = element.field(key);
                Self { opaque: field.opaque || self.opaque, ..field }
            }
            Domain::Struct(fields) if fields.contains_key(key) => {
                fields.get(key).cloned().unwrap_or_default()
            }
            _ => Self { opaque: self.opaque, ..Self::default() },
        }
    }

    /// What holds of a value that is one or the other, both being of one row.
    pub fn or(&self, other: &Self) -> Self {
        self.or_paired(other, &mut |a, b| (a == b).then_some(a))
    }

    pub(crate) fn or_paired(&self, other: &Self, pair: &mut Pairing<'_>) -> Self {
        let null = self.null || other.null;
        match (self.is_never_present(), other.is_never_present()) {
            (true, _) => other.clone().nullable(null),
            (_, true) => self.clone().nullable(null),
            _ => Self {
                null,
                domain: self.domain.or(&other.domain, pair),
                order: self.order.or(&other.order, pair),
                passes: self
                    .passes
                    .iter()
                    .filter(|it| other.passes.contains(it))
                    .cloned()
                    .collect(),
                opaque: self.opaque || other.opaque,
            },
        }
    }

    /// What holds of a value of which both are known.
    pub fn and(&self, other: &Self) -> Self {
        const MAX_TESTS: usize = 16;
        let more = other.passes.iter().filter(|test| !self.passes.contains(test));
        Self {
            null: self.null && other.null,
            domain: self.domain.and(&other.domain),
            order: self.order.and(&other.order),
            passes: self.passes.iter().chain(more).take(MAX_TESTS).cloned().collect(),
            opaque: self.opaque || other.opaque,
        }
    }

    /// What still holds of it in another row.
    pub(crate) fn unlinked(&self) -> Self {
        Self {
            domain: self.domain.map_parts(Self::unlinked),
            order: Order::default(),
            ..self.clone()
        }
    }

    pub fn renamed(&self, rename: &mut dyn FnMut(Symbol) -> Symbol) -> Self {
        Self {
            domain: self.domain.map_parts(|part| part.renamed(rename)),
            order: self.order.map(|link| Link { to: rename(link.to), ..link }),
            ..self.clone()
        }
    }

    /// How it may compare with a value of the same type, where neither is null. Texts are in the
    /// order of their code points.
    pub fn against(&self, other: &Self) -> Outcomes {
        fn by_ends<T: Ord>(a: Option<(T, T)>, b: Option<(T, T)>, equal: bool) -> Outcomes {
            let ends = a.zip(b);
            let less = ends.as_ref().is_none_or(|((low, _), (_, high))| low < high);
            Outcomes { less, equal, greater: ends.is_none_or(|((_, high), (low, _))| high > low) }
        }
        let (a, b) = (&self.domain, &other.domain);
        let equal = || !matches!(a.and(b), Domain::Nothing);
        let by_domain = match (a, b) {
            (Domain::Nothing, _) | (_, Domain::Nothing) => Outcomes::NONE,
            (Domain::Points(scale, x), Domain::Points(same, y)) if scale == same => {
                by_ends(x.hull(), y.hull(), equal())
            }
            (Domain::Text(_), Domain::Text(_)) => {
                let [x, y] =
                    [a, b].map(|it| it.listed_texts().and_then(|it| it.first().zip(it.last())));
                by_ends(x, y, equal())
            }
            _ => Outcomes::ALL,
        };
        by_domain.and(self.order.against(&other.order))
    }
}
