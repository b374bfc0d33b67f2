//! The things that a statement does to stored data.

use std::borrow::Cow;

use super::{ColumnId, Conversions, Dataset, ExprId, OpId, RowChange, SideEffect};
use crate::options::SaveMode;
use crate::types::Column;

#[derive(Debug, Clone)]
pub enum Action {
    Write(Box<Write>),
    /// Creates a table that has no rows.
    Create(Dataset),
    Define(Box<Definition>),
    Remove(Removal),
    /// Would drop this table, which does not exist.
    DropMissing(Dataset),
    /// The gate has put back what the job removed from this output.
    Restore(Dataset),
    Alter(Alteration),
    Repartition(Repartitioning),
    Relocate(Relocation),
    UseOption(Box<super::OptionUse>),
    SideEffect(Box<SideEffect>),
    /// Gives `target` the files of what `query` reads. The same statement is also unverifiable.
    Import {
        target: Dataset,
        query: OpId,
    },
    /// Starts a stream whose writes show themselves later, as reads of [`super::Source::Batch`].
    /// `unresolved_write` is its write, if all but the destination is known.
    StartStream {
        query: OpId,
        unresolved_write: Option<Box<Write>>,
        /// A checkpoint is remembered as a stream of one batch, and has no verdict of its own.
        checkpoint: Option<Checkpoint>,
    },
    /// Could change data in a way that no plan shows.
    Unverifiable(Unverifiable),
    UnknownTransform(UnknownTransform),
    /// The actions before this one are all that the job does.
    EndOfJob,
    /// The job has ended without a write to the outputs of these names.
    MissingOutputs {
        contract: String,
        outputs: Vec<String>,
    },
}

#[derive(Debug, Clone)]
pub struct Checkpoint {
    /// The first column of each earlier one that the job can no longer read.
    pub released: Vec<ColumnId>,
}

impl Action {
    pub fn is_checkpoint(&self) -> bool {
        matches!(self, Self::StartStream { checkpoint: Some(_), .. })
    }

    pub fn as_write(&self) -> Option<&Write> {
        if let Self::Write(write) = self { Some(write) } else { None }
    }

    /// What it changes, if that is known.
    pub fn target(&self) -> Option<&Dataset> {
        match self {
            Self::Write(write) => Some(&write.target),
            Self::Define(definition) => Some(&definition.target),
            Self::Create(target)
            | Self::DropMissing(target)
            | Self::Restore(target)
            | Self::Remove(Removal { target, .. })
            | Self::Repartition(Repartitioning { target, .. })
            | Self::Alter(Alteration { target, .. }) => Some(target),
            Self::Relocate(relocation) => relocation.changes.first(),
            Self::SideEffect(effect) => Some(&effect.folder),
            Self::StartStream { .. }
            | Self::UseOption(_)
            | Self::Import { .. }
            | Self::Unverifiable(_)
            | Self::UnknownTransform(_)
            | Self::EndOfJob
            | Self::MissingOutputs { .. } => None,
        }
    }

    /// Whether the job may add, change or remove rows by it.
    pub fn changes_data(&self) -> bool {
        if let Self::UseOption(used) = self {
            return matches!(used.effect, super::OptionEffect::ChangesReading);
        }
        !matches!(self, Self::Create(_) | Self::Define(_) | Self::DropMissing(_) | Self::Restore(_))
    }

    /// The rows that it takes.
    pub fn query(&self) -> Option<OpId> {
        match self {
            Self::StartStream { query, .. } | Self::Import { query, .. } => Some(*query),
            _ => self.as_write().map(|write| write.query),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Write {
    pub target: Dataset,
    pub operation: Operation,
    /// What picks the rows of an overwrite that is [`OverwriteScope::Named`], over the target's columns.
    pub overwrite_condition: Option<ExprId>,
    /// The columns that the target has afterwards. One is not nullable if the target enforces that.
    pub columns: Vec<Column>,
    pub partitioning: Vec<PartitionKey>,
    /// Each way in which the write makes or changes a row.
    pub rows: Vec<Rows>,
    /// The columns that the target fills by itself, from the values of `rows`. Only lineage uses them.
    pub filled: Vec<(String, ExprId)>,
    /// Everything that the write reads.
    pub query: OpId,
    /// The columns that an insert by position gives another name.
    pub renamed: Vec<Renaming>,
    pub conversions: Conversions,
    pub api: Api,
    pub row_checks: RowCheckMode,
    /// What it would delete before its query has read it.
    pub deletes_source: Option<String>,
    pub later_runs: LaterRuns,
    /// A command that `allowCommands` names makes it, and may use any folder that is nobody's.
    pub is_staging: bool,
    /// The setting by which it replaces more than its statement says.
    pub overwrites_by: Option<String>,
}

/// What a draft should know of a write beside its operation.
#[derive(Debug, Clone, Default)]
pub enum LaterRuns {
    #[default]
    Unstated,
    /// It creates its target, and would do this to one that exists.
    Do(Box<Operation>),
    /// A tool creates and empties the target as it sees fit, and not always with a plan.
    UpToTool,
}

impl Write {
    /// What gains rows. A table that keeps its folder through a rename fills only its new name.
    pub fn destination(&self) -> Cow<'_, Dataset> {
        match &self.operation {
            Operation::Rename { from } if from.locations == self.target.locations => {
                Cow::Owned(Dataset { locations: Vec::new(), ..self.target.clone() })
            }
            _ => Cow::Borrowed(&self.target),
        }
    }
}

/// How the rows of a write can be checked so that a bad one leaves the target as it was.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum RowCheckMode {
    #[default]
    None,
    SamePass,
    /// They are computed and checked, and the write then reads what was kept of them.
    ComputedOnce,
    PreScan,
    /// It would take a pass beforehand, which for this reason may not meet the rows that are written.
    NonDeterministic(String),
}

#[derive(Debug, Clone)]
pub enum Operation {
    Append,
    Overwrite(OverwriteScope),
    /// Fails if the target exists.
    FailIfExists,
    /// Does nothing if the target exists.
    IgnoreIfExists,
    /// Makes a table that does not exist.
    Create,
    /// Gives a name that is free to the table `from`, which the query reads whole.
    Rename {
        from: Box<Dataset>,
    },
    Change(RowChange),
    /// The sink has no save mode, as one that adds files and replaces those of the same name.
    NoSaveMode,
}

/// What an overwrite replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OverwriteScope {
    Everything,
    /// The partitions that the new rows fall in.
    WrittenPartitions,
    /// One named partition, or the rows that match a predicate.
    Named,
    /// As much as a static overwrite, though some rows may stay: all but the nulls, whatever a
    /// predicate that cannot be decided picks, or every partition below a partly named one.
    Broad,
}

impl Operation {
    /// Whether it changes stored rows by values of its own, and does not just store those of a query.
    pub fn assigns_values(&self) -> bool {
        matches!(self, Self::Change(change) if !change.is_upsert)
    }

    pub fn save_mode(&self) -> Option<SaveMode> {
        match self {
            Self::Append => Some(SaveMode::Append),
            Self::Overwrite(_) => Some(SaveMode::Overwrite),
            Self::FailIfExists => Some(SaveMode::Error),
            Self::IgnoreIfExists => Some(SaveMode::Ignore),
            Self::Create | Self::Rename { .. } | Self::Change(_) | Self::NoSaveMode => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PartitionKey {
    pub column: String,
    /// The column only picks a bucket, which a contract may but need not call partitioning.
    pub bucket: bool,
}

/// Values for the target's columns, computed from the rows of `input`.
#[derive(Debug, Clone)]
pub struct Rows {
    pub input: OpId,
    pub values: Vec<(String, ExprId)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Renaming {
    pub from: String,
    pub to: String,
}

/// How the job spelt the statement, so that a fix can be given in the same terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Sql,
    DataFrame,
    Stream,
    Rdd,
    BeamJava,
    BeamPython,
}

/// A table as a CREATE or a REPLACE with no query states it.
#[derive(Debug, Clone)]
pub struct Definition {
    pub target: Dataset,
    pub columns: Vec<Column>,
    pub partitioning: Vec<PartitionKey>,
    /// It is laid over rows that are already there.
    pub has_rows: bool,
}

#[derive(Debug, Clone)]
pub struct Removal {
    pub target: Dataset,
    pub kind: RemovalKind,
    /// The gate has no way to undo it.
    pub is_irreversible: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemovalKind {
    /// `keeps_files` is true of an external table.
    DropTable {
        keeps_files: bool,
    },
    Truncate,
    Partitions,
    /// A REPLACE TABLE with no query.
    Replace,
    /// A folder that goes with a dropped database or a replaced table.
    Folder,
    /// A DELETE of every row, which is also a write of the same statement.
    Delete,
    /// The same, but rows with a null, a NaN or an extreme value may stay.
    BroadDelete,
    /// A DELETE of whole partitions that the gate cannot undo, which is a write too.
    PartitionDelete,
    /// The table's rows go to another name, by a write of the same statement.
    Rename,
}

impl RemovalKind {
    pub fn statement(self) -> &'static str {
        match self {
            Self::DropTable { .. } => "DROP TABLE",
            Self::Truncate => "TRUNCATE",
            Self::Partitions => "DROP or TRUNCATE PARTITION",
            Self::Replace => "REPLACE TABLE",
            Self::Folder => "Deletion",
            Self::Delete | Self::BroadDelete | Self::PartitionDelete => "DELETE",
            Self::Rename => "RENAME",
        }
    }

    pub fn is_delete(self) -> bool {
        matches!(self, Self::Delete | Self::BroadDelete | Self::PartitionDelete)
    }

    /// Whether it is meant for the whole table.
    pub fn is_whole(self) -> bool {
        !matches!(self, Self::Partitions | Self::PartitionDelete)
    }

    /// Whether the table has none of its old rows once the statement has succeeded.
    pub fn empties(self) -> bool {
        self.is_whole()
            && !matches!(self, Self::DropTable { keeps_files: true } | Self::BroadDelete)
    }

    /// Whether other data that lies in the table's folder goes with it.
    pub fn takes_folder(self) -> bool {
        self != (Self::DropTable { keeps_files: true }) && !self.is_delete()
    }
}

/// A change to a table's columns.
#[derive(Debug, Clone)]
pub struct Alteration {
    pub target: Dataset,
    pub before: Vec<Column>,
    pub after: Vec<Column>,
}

impl Alteration {
    /// Whether it leaves fewer columns, or a struct with fewer fields.
    pub fn drops_columns(&self) -> bool {
        fn count(columns: &[Column]) -> usize {
            columns.iter().map(|it| 1 + it.data_type.properties().map_or(0, count)).sum()
        }
        count(&self.after) < count(&self.before)
    }
}

/// A change to the keys by which a table partitions its new rows.
#[derive(Debug, Clone)]
pub struct Repartitioning {
    pub target: Dataset,
    pub before: Vec<PartitionKey>,
    pub after: Vec<PartitionKey>,
}

/// Changes which rows a table shows by moving names or files, so that there is no query to check.
#[derive(Debug, Clone)]
pub struct Relocation {
    pub statement: String,
    /// What gains or loses rows.
    pub changes: Vec<Dataset>,
    /// Folders that a table is pointed at, and that later writes to it would change.
    pub new_locations: Vec<Dataset>,
    /// All the rows of the first of `changes` become all those of the second. Only stored reports
    /// have a RENAME in this form.
    pub moves_all: bool,
}

#[derive(Debug, Clone)]
pub struct Unverifiable {
    /// What is refused, as the subject of a sentence.
    pub subject: String,
    pub reason: String,
    /// The names by which `allowCommands` can vouch for it, the fullest first.
    pub names: Vec<String>,
    /// Its only fault is its size.
    pub is_too_large: bool,
    /// What to do about it, if that is not to write in another way.
    pub fix: Option<String>,
}

/// A step of a pipeline that may write, and is not a write that can be placed.
#[derive(Debug, Clone)]
pub struct UnknownTransform {
    pub name: String,
    pub reason: String,
    /// Whether `trustedSteps` could excuse it.
    pub is_trustable: bool,
    /// How many such steps before it have the same [stable name](super::stable_name).
    pub namesakes: usize,
}

impl UnknownTransform {
    /// What a contract's `trustedSteps` calls it.
    pub fn trusted_name(&self) -> String {
        match (super::stable_name(&self.name), self.namesakes) {
            (name, 0) => name,
            (name, before) => format!("{name}#{}", before + 1),
        }
    }

    pub fn is_trusted_by(&self, patterns: &[String]) -> bool {
        let name = self.trusted_name();
        self.is_trustable && patterns.iter().any(|it| super::names_step(it, &name))
    }
}

impl Operation {
    /// As events and expressions name it.
    pub fn keyword(&self) -> String {
        let word = match self {
            Self::Append => "append",
            Self::Overwrite(_) => "overwrite",
            Self::Create | Self::FailIfExists | Self::IgnoreIfExists => "create",
            Self::Rename { .. } => "rename",
            Self::Change(change) => change.kind.keyword(),
            Self::NoSaveMode => "write",
        };
        word.to_lowercase()
    }
}
