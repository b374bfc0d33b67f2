//! Whether two parts of a table say the same, apart from the identities of their columns.

use rustc_hash::FxHashMap;

use super::packed::{Cell, Tag, Word};
use super::{Kind, Node, Table};

/// What they mean depends on an identity, or on a column outside them.
const TIED_TO_IDENTITY: [&str; 4] =
    ["OuterReference", "OuterScopeReference", "LogicalRDD", "ExternalRDD"];

/// The identity in the copy of each column of the original.
pub type Renumbering = FxHashMap<u64, u64>;

pub struct Likeness<'a> {
    table: &'a Table<'a>,
    /// For each row, the last comparison that met it in the copy, and the row that it stood beside.
    met: Vec<(u32, u32)>,
    comparisons: u32,
    /// Of all comparisons together, so that many near misses cost no more than a few walks.
    cells_left: usize,
}

#[derive(Default)]
struct Progress<'a> {
    pending: Vec<(&'a [Word], &'a [Word])>,
    forth: Renumbering,
    back: Renumbering,
}

impl<'a> Likeness<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let (met, cells_left) = (vec![(0, 0); table.row_count()], 3 * table.packed.cells.len());
        Self { table, met, comparisons: 0, cells_left }
    }

    /// `None` unless they are sure to be alike.
    pub fn compare(&mut self, original: Node<'a>, copy: Node<'a>) -> Option<Renumbering> {
        self.comparisons = self.comparisons.checked_add(1)?;
        let mut progress = Progress::default();
        self.rows(original.row, copy.row, &mut progress)?;
        while let Some((own, other)) = progress.pending.pop() {
            self.cells_left = self.cells_left.checked_sub(own.len())?;
            (own.len() == other.len()).then_some(())?;
            for (own, other) in own.iter().zip(other) {
                self.cells(Cell::of(own), Cell::of(other), &mut progress)?;
            }
        }
        Some(progress.forth)
    }

    fn cells(&mut self, own: Cell, other: Cell, progress: &mut Progress<'a>) -> Option<()> {
        let packed = &self.table.packed;
        let both = |tag| own.number(tag).zip(other.number(tag));
        let items = |tag| packed.items(own, tag).zip(packed.items(other, tag));
        let are_alike = if let Some((own, other)) = both(Tag::Row) {
            return self.rows(own, other, progress);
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
    fn rows(&mut self, own: usize, other: usize, progress: &mut Progress<'a>) -> Option<()> {
        let meeting = (self.comparisons, u32::try_from(own).ok()?);
        if std::mem::replace(self.met.get_mut(other)?, meeting) == meeting {
            return Some(());
        }
        let (own, other) = (self.table.find(own)?, self.table.find(other)?);
        let is_described = match own.kind() {
            Kind::Plan | Kind::Expression => !TIED_TO_IDENTITY.contains(&own.spark_name()),
            _ if own.row == other.row => return Some(()),
            Kind::Type => true,
            // Two of any other class, such as a user's function, can differ in what no field shows.
            _ => matches!(own.spark_name(), "Metadata" | "StructField"),
        };
        (is_described && std::ptr::eq(own.class, other.class))
            .then(|| progress.pending.push((own.values, other.values)))
    }
}
