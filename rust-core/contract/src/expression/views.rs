//! What an expression can see. Contracts and policies are kept, so a view can gain a name, but no name
//! may change its meaning unless [`VERSION`] rises. docs/custom-rules.md is made from these tables.

pub const VERSION: u64 = 1;

pub use super::spellings::Spelling;

pub type View = [Field];

#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// In Markdown.
    pub meaning: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Text,
    /// Text that is one of these.
    Word(&'static [&'static str]),
    /// Text that has only one spelling.
    Spelt(Spelling),
    Flag,
    Number,
    List(&'static Shape),
    Record(&'static [Field]),
    /// Its keys are the user's.
    Map,
    Any,
}

const fn field(name: &'static str, shape: Shape, meaning: &'static str) -> Field {
    Field { name, shape, meaning }
}

const TEXTS: Shape = Shape::List(&Shape::Text);
const LOWER: Shape = Shape::Spelt(Spelling::LowerCase);
const TAGS: Shape = Shape::List(&LOWER);
const URI: Shape = Shape::Spelt(Spelling::Uri);
const LOCATION: Shape = Shape::Spelt(Spelling::Expanded);
const SAVE_MODE: Shape = Shape::Word(&["append", "overwrite", "ignore", "error", ""]);
const DATASET_TYPE: Shape = Shape::Word(&["DATA_ASSET", "SOURCE", "CONTROL", ""]);

pub const OF_RULE: &View = &[
    field("write", Shape::Record(WRITE), "The write that is being checked"),
    field("job", Shape::Record(JOB), "The application that makes it"),
    field(
        "contract",
        Shape::Record(CONTRACT),
        "The contract that declares the output, as a policy sees it",
    ),
];

pub const OF_POLICY: &View =
    &[field("contract", Shape::Record(CONTRACT), "The contract that is being checked")];

const WRITE: &[Field] = &[
    field("output", Shape::Text, "The name of the contract's output"),
    field("location", URI, "The table's full name, or else the URI, without credentials"),
    field("format", LOWER, "Such as `parquet` or `delta`"),
    field(
        "mode",
        SAVE_MODE,
        "The save mode. It is empty for MERGE, UPDATE, DELETE and a sink that has none",
    ),
    field(
        "operation",
        Shape::Word(&[
            "append",
            "overwrite",
            "create",
            "rename",
            "merge",
            "update",
            "delete",
            "write",
        ]),
        "`write` is for a sink that has no save mode",
    ),
    field("partitionColumns", TEXTS, "In their order. Not known if the engine does not state them"),
    field(
        "columns",
        Shape::List(&Shape::Record(COLUMN)),
        "Not known for an RDD, or where Beam states no schema",
    ),
    field(
        "inputs",
        Shape::List(&Shape::Record(INPUT)),
        "The declared inputs that the rows come from, even through staged data. Not known behind an RDD",
    ),
    field(
        "reads",
        Shape::List(&Shape::Record(READ)),
        "All that the statement itself reads, declared or not. Not known behind an RDD",
    ),
];

const COLUMN: &[Field] = &[
    field("name", Shape::Text, "As the job spells it"),
    field(
        "type",
        Shape::Spelt(Spelling::WrittenType),
        "As a contract spells it, such as `long` or `decimal(12,2)`",
    ),
    field(
        "nullable",
        Shape::Flag,
        "As the engine states it, which for Spark's files is always true",
    ),
    field("declared", Shape::Flag, "Whether the output's schema names it"),
    field(
        "declaredTags",
        TAGS,
        "The `sensitivityTags` that the output's schema gives it or its fields, in lower case",
    ),
    field(
        "tags",
        TAGS,
        "The sensitivity tags that flow into it through any function, in lower case. Not known where `sources` are not, unless no contract has a tag",
    ),
    field(
        "sources",
        Shape::List(&Shape::Record(SOURCE)),
        "The stored columns that its values come from. Not known on Beam, or for a value of unknown origin",
    ),
    field(
        "derivation",
        Shape::Word(&["direct", "computed", "constant", "opaque"]),
        "How it comes from those",
    ),
];

const SOURCE: &[Field] = &[
    field("dataset", URI, "The table's full name, or else the URI"),
    field("column", Shape::Text, "A nested field is `address.city`"),
];

const INPUT: &[Field] = &[
    field("name", Shape::Text, "Its name in the contract"),
    field("location", LOCATION, "As the contract declares it, with variables expanded"),
    field("type", DATASET_TYPE, "Empty if the contract gives none"),
];

const READ: &[Field] = &[
    field(
        "location",
        URI,
        "The table's full name, or else the URI. Each path of a read has an item",
    ),
    field("format", LOWER, "Empty if the engine does not state it"),
];

const JOB: &[Field] = &[
    field("engine", Shape::Word(&["spark", "beam-java", "beam-python"]), "As in events"),
    field("name", Shape::Text, "The application's name, as the job gives it"),
    field("app", Shape::Text, "What `{app}` stands for"),
    field("id", Shape::Text, "The `jobId` setting, or empty"),
    field(
        "user",
        Shape::Text,
        "The user that runs the application, which on a server is not that of a session",
    ),
    field("attributes", Shape::Map, "The `jobAttributes` setting"),
];

const CONTRACT: &[Field] = &[
    field("id", Shape::Text, "Its `id`"),
    field("version", Shape::Text, "Its `version`"),
    field("status", LOWER, "In lower case, or empty"),
    field("enforcement", Shape::Word(&["enforce", "warn"]), "Its `enforcement`"),
    field("owner", Shape::Text, "The extension `owner`, or empty"),
    field("extensions", Shape::Map, "Its extensions"),
    field(
        "inputs",
        Shape::List(&Shape::Record(DATASET)),
        "Its inputs. A policy sees those that its `scope` and `when` select",
    ),
    field("outputs", Shape::List(&Shape::Record(DATASET)), "Its outputs, with the same fields"),
    field("rules", TEXTS, "The `type` of each of its own rules, or for an expression the `id`"),
    field("scratch", TEXTS, "Its `scratch` locations"),
];

const DATASET: &[Field] = &[
    field("name", Shape::Text, "Its `name`"),
    field("location", LOCATION, "With variables expanded, and without credentials"),
    field("description", Shape::Text, "Or empty"),
    field("format", LOWER, "In lower case, or empty"),
    field("type", DATASET_TYPE, "Empty if it has none"),
    field("saveMode", SAVE_MODE, "Empty if it has none"),
    field("catalogRequired", Shape::Flag, "Its `catalog.required`"),
    field("fields", Shape::List(&Shape::Record(FIELD)), "All its fields, the nested ones too"),
];

const FIELD: &[Field] = &[
    field("name", Shape::Text, "Its own name"),
    field("path", Shape::Text, "A nested field is `address.city`"),
    field("type", Shape::Spelt(Spelling::DeclaredType), "Such as `long` or `decimal(12,2)`"),
    field("description", Shape::Text, "Or empty"),
    field("required", Shape::Flag, "With its default filled in"),
    field("nullable", Shape::Flag, "With its default filled in"),
    field("partitioned", Shape::Flag, "Whether it is declared to be a partition key"),
    field("tags", TAGS, "Its `sensitivityTags`, in lower case"),
    field("constraints", TEXTS, "The `type` of each"),
];
