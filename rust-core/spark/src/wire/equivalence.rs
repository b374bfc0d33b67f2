//! Whether two parts of a plan say the same, apart from the identities of their columns.

use rustc_hash::FxHashMap;

use super::packed::{Tag, Value, Word};
use super::{Kind, Node, SerializedPlan};

/// What they mean depends on an identity, or on a column outside them.
const TIED_TO_IDENTITY: [&str; 4] =
    ["OuterReference", "OuterScopeReference", "LogicalRDD", "ExternalRDD"];

/// The identity in the copy of each column of the original.
pub type Renumbering = FxHashMap<u64, u64>;

pub struct SubplanEquivalence<'a> {
    plan: &'a SerializedPlan<'a>,
    /// For each node, the last comparison that met it in the copy, and the node that it stood beside.
    met: Vec<(u32, u32)>,
    comparisons: u32,
    /// Of all comparisons together, so that many near misses cost no more than a few walks.
    values_left: usize,
}

#[derive(Default)]
struct Progress<'a> {
    pending: Vec<(&'a [Word], &'a [Word])>,
    forth: Renumbering,
    back: Renumbering,
}

impl<'a> SubplanEquivalence<'a> {
    pub fn new(plan: &'a SerializedPlan<'a>) -> Self {
        let (met, values_left) = (vec![(0, 0); plan.node_count()], 3 * plan.packed.values.len());
        Self { plan, met, comparisons: 0, values_left }
    }

    /// `None` unless they are sure to be alike.
    pub fn compare(&mut self, original: Node<'a>, copy: Node<'a>) -> Option<Renumbering> {
        self.comparisons = self.comparisons.checked_add(1)?;
        let mut progress = Progress::default();
        self.nodes(original.index, copy.index, &mut progress)?;
        while let Some((own, other)) = progress.pending.pop() {
            self.values_left = self.values_left.checked_sub(own.len())?;
            (own.len() == other.len()).then_some(())?;
            for (own, other) in own.iter().zip(other) {
                self.values(Value::of(own), Value::of(other), &mut progress)?;
            }
        }
        Some(progress.forth)
    }

    fn values(&mut self, own: Value, other: Value, progress: &mut Progress<'a>) -> Option<()> {
        let packed = &self.plan.packed;
        let both = |tag| own.number(tag).zip(other.number(tag));
        let items = |tag| packed.items(own, tag).zip(packed.items(other, tag));
        let are_alike = if let Some((own, other)) = both(Tag::Node) {
            return self.nodes(own, other, progress);
        } else if let Some((own, other)) = both(Tag::Identity) {
            let (own, other) = (own as u64, other as u64);
            match progress.forth.insert(own, other) {
                Some(known) => known == other,
                None => progress.back.insert(other, own).is_none(),
            }
        } else if let Some(lists) = items(Tag::List).or_else(|| items(Tag::Map)) {
            progress.pending.push(lists);
            true
        } else {
            own.0 == other.0 || packed.text(own)? == packed.text(other)?
        };
        are_alike.then_some(())
    }

    /// An operator or an expression that both share is read too, as its columns have to fit.
    fn nodes(&mut self, own: usize, other: usize, progress: &mut Progress<'a>) -> Option<()> {
        let meeting = (self.comparisons, u32::try_from(own).ok()?);
        if std::mem::replace(self.met.get_mut(other)?, meeting) == meeting {
            return Some(());
        }
        let (own, other) = (self.plan.find(own)?, self.plan.find(other)?);
        let is_described = match own.kind() {
            Kind::Plan | Kind::Expression => !TIED_TO_IDENTITY.contains(&own.spark_name()),
            _ if own.index == other.index => return Some(()),
            Kind::Type => true,
            // Two of any other class, such as a user's function, can differ in what no field shows.
            _ => matches!(own.spark_name(), "Metadata" | "StructField"),
        };
        (is_described && std::ptr::eq(own.class, other.class))
            .then(|| progress.pending.push((own.values, other.values)))
    }
}
