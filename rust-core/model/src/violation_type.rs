//! The types of violation, with the text that `invaract explain` and docs/violations.md show. A rule's
//! own type is defined with the rule.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::report::KEYWORD;

/// How the name of each rule's type of violation starts.
pub(crate) const RULE_PREFIX: &str = "RULE_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Explanation {
    pub name: &'static str,
    pub meaning: &'static str,
    pub fix: &'static str,
}

macro_rules! violation_types {
    ($($variant:ident $name:literal $meaning:literal $fix:literal;)*) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ViolationType {
            $($variant,)*
            /// That of one rule, by its name.
            Rule(Cow<'static, str>),
        }

        impl ViolationType {
            /// Every type but those of single rules.
            pub const GENERAL: &[Explanation] =
                &[$(Explanation { name: $name, meaning: $meaning, fix: $fix },)*];

            /// Any name that starts with [`RULE_PREFIX`] is taken for a rule's.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => name.starts_with(RULE_PREFIX).then(|| Self::Rule(name.to_owned().into())),
                }
            }

            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Rule(name) => name,
                }
            }
        }
    };
}

impl Serialize for ViolationType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(KEYWORD, self.name())
    }
}

impl<'de> Deserialize<'de> for ViolationType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("unknown violation `{name}`")))
    }
}

impl ViolationType {
    /// A refusal lists the lowest first: what decides the rest, then inputs, then outputs and rules.
    pub fn rank(&self) -> u8 {
        match self {
            Self::InvalidContract | Self::OrgPolicyViolation | Self::OutputLocationMismatch => 0,
            _ if self.is_drift_of_input() => 1,
            Self::MissingInput
            | Self::UndeclaredInput
            | Self::MissingInputCatalogRegistration
            | Self::InputCatalogMismatch => 1,
            _ => 2,
        }
    }

    /// Whether the job reads other columns or values than the contract expects.
    pub(crate) fn is_drift_of_input(&self) -> bool {
        matches!(
            self,
            Self::InputFormatMismatch
                | Self::InputCsvOptionsMismatch
                | Self::MissingInputField
                | Self::UndeclaredInputColumn
                | Self::InputFieldTypeMismatch
                | Self::InputFieldNullabilityMismatch
        )
    }

    /// Whether such a drift can be its cause.
    pub(crate) fn can_follow_from_input(&self) -> bool {
        matches!(
            self,
            Self::MissingOutputField
                | Self::UndeclaredOutputColumn
                | Self::OutputFieldTypeMismatch
                | Self::OutputFieldNullabilityMismatch
                | Self::OutputLossyCast
                | Self::DataQualityViolation
        )
    }
}

violation_types! {
    MissingInput "MISSING_INPUT"
        "The write does not read an input that its output is derived from. Those are the inputs under `derivedFrom`, or all of them if the contract has one output and no `derivedFrom`."
        "Read the input from its declared location, or narrow `derivedFrom`. An RDD hides where its rows came from.";
    UndeclaredInput "UNDECLARED_INPUT"
        "With `rejectUndeclaredInputs`, the write reads something that is not an input, an output, scratch or local values."
        "Add it to the contract's `inputs`, or stop reading it.";
    InputFormatMismatch "INPUT_FORMAT_MISMATCH"
        "An input is read in another format than its `format`."
        "Read it in the declared format, or correct the contract.";
    MissingInputField "MISSING_INPUT_FIELD"
        "An input lacks a field that is `required`."
        "Ask the input's producer whether the column was renamed or removed. If the files do have it, add it to the job's read schema.";
    UndeclaredInputColumn "UNDECLARED_INPUT_COLUMN"
        "With `additionalFields: forbid` or `rejectUndeclaredFields`, an input has a column that its schema in the contract does not name."
        "Ask the input's producer what the column is, and then declare it.";
    InputFieldTypeMismatch "INPUT_FIELD_TYPE_MISMATCH"
        "A column of an input has another type than the declared one."
        "Ask the input's producer about the change. If the type is inferred, look for values that do not fit: a read schema turns them into nulls, unless `mode` is `FAILFAST`.";
    InputFieldNullabilityMismatch "INPUT_FIELD_NULLABILITY_MISMATCH"
        "An input's column may be null although it is declared `nullable: false`. The gate never reports this on Spark, which calls nearly every source column nullable, so the declaration is trusted and listed as not checked."
        "Make the column non-null at its source, or declare it `nullable: true`.";
    InputCsvOptionsMismatch "INPUT_CSV_OPTIONS_MISMATCH"
        "An input is read with a CSV option that differs from its `csv` block. The engine's defaults stand for options that the job leaves out."
        "Set the option on the reader.";
    MissingInputCatalogRegistration "MISSING_INPUT_CATALOG_REGISTRATION"
        "An input with `catalog.required` is read by its path."
        "Read it by its name as a table.";
    InputCatalogMismatch "INPUT_CATALOG_MISMATCH"
        "An input is read as a table that differs from its `catalog` block."
        "Read the table that the contract names.";
    MissingOutput "MISSING_OUTPUT"
        "No step of a Beam pipeline writes a declared output, or a Spark job under `failOnMissingOutput` ends without writing it."
        "Write the output, or remove it from the contract.";
    OutputLocationMismatch "OUTPUT_LOCATION_MISMATCH"
        "The write goes to a location that is not a declared output, or it overwrites a folder that holds a declared dataset, or files or a JDBC table that its own query reads. A statement also gets this if it would delete, write or hide the files of a declared dataset that it does not name, or write where a stream's log hides it."
        "Write to a declared output, or declare this one. For temporary data, list its folder or database under `scratch`, in the contract or the setting.";
    OutputFormatMismatch "OUTPUT_FORMAT_MISMATCH"
        "An output is written in another format than its `format`, or than the files that stay in its folder."
        "Write it in the declared format.";
    OutputSaveModeMismatch "OUTPUT_SAVE_MODE_MISMATCH"
        "The write's mode differs from `saveMode` or `partitionOverwriteMode`, or a statement removes data from an output that declares another `saveMode` than `overwrite`, or allows only dynamic overwrites."
        "Use the declared mode.";
    OutputPartitioningMismatch "OUTPUT_PARTITIONING_MISMATCH"
        "The output is partitioned by other columns, or in another order, than its fields declare or than the files that stay in its folder."
        "Partition by exactly the declared columns.";
    MissingOutputField "MISSING_OUTPUT_FIELD"
        "The output would lack a field that is `required`."
        "Add the column, or restore its name.";
    UndeclaredOutputColumn "UNDECLARED_OUTPUT_COLUMN"
        "With `additionalFields: forbid` or `rejectUndeclaredFields`, the output would have a column that its schema in the contract does not name."
        "Drop the column before the write, or declare it.";
    OutputFieldTypeMismatch "OUTPUT_FIELD_TYPE_MISMATCH"
        "A column of the output would have another type than the declared one, or than it has in the files that stay in the folder."
        "Check first whether an input has changed, as a cast can round values or turn them into nulls. If the job's own expression gives the type, cast it. Sums and products widen a decimal, and `/` gives a double.";
    OutputFieldNullabilityMismatch "OUTPUT_FIELD_NULLABILITY_MISMATCH"
        "A column that must not be null is set to NULL. With row checks off, as they are for nulls on Beam by default, it is enough that neither the table nor the plan rules out a null. `required: true` implies `nullable: false`."
        "Find where a null can come from, such as an outer join or a nullable input, and correct that. If none is expected, turn row checks on, which stop at the first. If nulls are fine, declare `nullable: true`.";
    OutputCsvOptionsMismatch "OUTPUT_CSV_OPTIONS_MISMATCH"
        "An output is written with a CSV option that differs from its `csv` block, or with another `header` than the files that stay in its folder. The engine's defaults stand for options that the job leaves out."
        "Set the option on the writer.";
    MissingOutputCatalogRegistration "MISSING_OUTPUT_CATALOG_REGISTRATION"
        "An output with `catalog.required` is written by its path."
        "Write it by its name as a table.";
    OutputCatalogMismatch "OUTPUT_CATALOG_MISMATCH"
        "An output is written as a table that differs from its `catalog` block."
        "Write the table that the contract names.";
    OutputColumnOrderMismatch "OUTPUT_COLUMN_ORDER_MISMATCH"
        "A step that goes by position puts a value under another column's name. Such steps are `INSERT`, `insertInto`, `toDF`, a cast of a struct, `UNION`, `INTERSECT`, `EXCEPT`, CSV that has no header or is added to other files, and a read of CSV with a given schema."
        "Select the columns in the target's order, or go by name. If the move is meant, give the value its new name with an alias, or list the column under the output's `allowByPosition`.";
    OutputLossyCast "OUTPUT_LOSSY_CAST"
        "To fit a value to a table's column, the engine adds a cast that can silently lose more than rounding to the column's scale, as from a fraction to an integer or from a timestamp to a date. Or a row has one of the rare values that such a cast changes, as NaN in a decimal."
        "Give the column a type that holds the value. If the change is meant, write the cast in the job, or list the column under the output's `allowLossyCasts`.";
    DataQualityViolation "DATA_QUALITY_VIOLATION"
        "No value that a column can take satisfies its constraint. The message shows what the column can be."
        "Correct the expression, the filter or the constraint.";
    RuntimeDataQualityViolation "RUNTIME_DATA_QUALITY_VIOLATION"
        "A row breaks a constraint or is null where the contract forbids it. The message names the column and the constraint, and shows no value."
        "Find those rows and correct them at their source. If they are fine, change the contract.";
    ExpressionViolation "RULE_EXPRESSION_VIOLATION"
        "A rule of the type `expression` is false for the write, or it cannot be evaluated. The violation's `rule` is that rule's `id`."
        "Follow the rule's own message. If the expression reads a fact that is not known for this write, test for that with `has()`.";
    RoleConsistencyViolation "ROLE_CONSISTENCY_VIOLATION"
        "With `roleConsistency`, a value of an input of the type `CONTROL` reaches a column of an output, or the plan cannot rule that out."
        "Use the input only to filter or to join. If its values belong in the output, give it another `type`.";
    OrgPolicyViolation "ORG_POLICY_VIOLATION"
        "The contract breaches a policy of the organisation, so its writes are stopped. The message cites the policy's file and line."
        "Correct the contract, or ask the policy's owner for an exemption. A waiver cannot lift it. `invaract lint --policy` finds it without a cluster.";
    UnverifiableWrite "UNVERIFIABLE_WRITE"
        "The statement may change data and Invaract cannot tell how: it is an unknown or refused command, it removes data that no contract covers, or its plan or Invaract's own library could not be read. On Beam: a step ends the pipeline without being a known write, an IO is unknown, a destination is chosen while the job runs, or the columns of a write are not stated."
        "Use an ordinary write. The platform can list temporary locations in `scratch`, a trusted command or IO in `allowCommands`, and a Beam step that only reports in `trustedSteps`.";
    RuleUnverifiableDml "RULE_UNVERIFIABLE_DML"
        "A rule needs a fact about a DELETE, UPDATE or MERGE that cannot be read from its plan, as when another extension has reshaped it."
        "Simplify the statement, or run it without the extension that rewrites it.";
    UnsupportedContractFeature "UNSUPPORTED_CONTRACT_FEATURE"
        "The contract or a setting asks for a check that this engine or this version cannot make. The job stops, so that nobody relies on a check that does not run."
        "Follow the fix in the message. To keep a rule as a note, start its type with `x-`. To have constraints listed as not checked, set `runtimeDataQuality` to false.";
    InvalidContract "INVALID_CONTRACT"
        "The contract is missing, cannot be read or has mistakes, or a setting is unknown or has a bad value."
        "Correct what the message names. `invaract lint` checks a contract without a cluster.";
}
