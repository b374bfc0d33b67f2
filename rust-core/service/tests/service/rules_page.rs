//! docs/rules.md is made from the files of the rules.

use invaract_checks::clause::{Clause, Support};
use invaract_checks::rules::{self, Doc, Example, RuleDefinition};
use invaract_contract::{Presence, RuleKey};
use invaract_model::engine::Engine;

const INTRODUCTION: &str = "\
<!-- `make generate` writes this page from rust-core/checks/src/rules and rules_page.rs. -->

# Rules

A rule restricts how a job makes or changes the rows of an output. Rules read the plan and no data, and a statement that
they refuse changes nothing. List them at the top level of a contract:

```yaml
rules:
  - {type: forbid_cross_join}
  - {type: merge_condition, columns: [order_id], outputs: [orders]}
```

A rule applies to every output, unless it names some under `outputs`. A rule of the type `compatibility`, or of a type that
starts with `x-`, can have any keys. It is kept as a note, and listed as not checked. If an engine cannot check a rule, as
Beam cannot because its steps are opaque, it refuses the contract with `UNSUPPORTED_CONTRACT_FEATURE`. For anything
that these rules do not cover, write [a custom rule](custom-rules.md).

| Rule | What it requires | Checked on |
|---|---|---|
";

const SHARED: &str = "
## Rules on MERGE, UPDATE and DELETE

$ROW_LEVEL check these statements on Delta and Iceberg.
They apply to SQL, to `DeltaTable` and to Spark 4's `mergeInto`. On Iceberg they apply to copy-on-write tables,
merge-on-read tables and branches. After a refusal, the table still has the same version or snapshot.

If one of these rules needs a fact that cannot be read from the plan, the violation is `RULE_UNVERIFIABLE_DML`. When
another session extension has reshaped the plan of an Iceberg UPDATE, `allowed_update_columns` refuses it so. When it has
reshaped that of an Iceberg MERGE, each of these rules does.

They share these limits:

- On an output with `saveMode: append`, rows may be deleted or updated [only under one of these rules](spark-writes.md#changing-an-append-only-output).
- An overwrite is checked against `saveMode` and `partitionOverwriteMode`, and not against these rules.
- They restrict how statements are written, and not what a job may store. A row that one statement may delete, the next may
  insert again with other values.
- A call that makes no plan is not seen, such as one to Iceberg's Java API or to `DeltaTable.convertToDelta`.

## The path of the rows

`forbid_cross_join` and the `required_` rules look at the operators that the written rows come through. A subquery is not
among them, and neither is the right side of a semi join, an anti join or an EXCEPT. The path continues through a stream
into its `foreachBatch`, and through a staging table or folder that the job writes and then reads.

For the `required_` rules:

- The grouping, join or filter may be on either side of a join, unless that side is a single row.
- A column counts under any name that it has had or gets later, and through casts that keep keys apart. Write a nested
  field as `addr.city`.
- Rows that are read from the output itself are exempt, and so are UPDATE and DELETE. A MERGE is checked by the rows that
  it takes from its source.
- A staging table satisfies a rule if this application filled it from empty or overwrote it, and every write to it since
  has satisfied the rule.
- What happened before an RDD is not seen, and does not count. A step before a
  [checkpoint](spark-writes.md#checkpoints) counts if it meets the whole rule.
";

fn row(rule: &RuleDefinition) -> String {
    let engines = [Engine::Spark, Engine::BeamJava].into_iter();
    let engines = engines.filter(|it| rule.needs.support(*it) != Support::Refused);
    let engines: Vec<&str> = engines.map(|it| it.capabilities().name).collect();
    let keyword = rule.rule_type.keyword;
    format!("| [`{keyword}`](#{keyword}) | {} | {} |\n", rule.doc.what, engines.join(" and "))
}

fn keys(keys: &[RuleKey]) -> String {
    let row = |key: &RuleKey| {
        let required = if key.presence == Presence::Optional { "No" } else { "Yes" };
        format!("| `{}` | {required} | {} |\n", key.name, key.description)
    };
    let rows: String = keys.iter().map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("| Key | Required | Lists |\n|---|---|---|\n{rows}\n")
    }
}

fn section(RuleDefinition { rule_type, doc, .. }: &RuleDefinition) -> String {
    let Doc { what, why, example: Example { rule, refused, passes }, details } = doc;
    let (keyword, keys) = (rule_type.keyword, keys(rule_type.keys));
    let (violation, fix) = (rule_type.violation.name, rule_type.violation.fix);
    format!(
        "
## `{keyword}`

{what}

**Why:** {why}

```yaml
rules:
  - {rule}
```

{keys}```sql
-- Refused with {violation}
{refused};

-- Passes
{passes};
```

**The fix:** {fix}

{details}
"
    )
}

#[test]
fn the_page_is_that_of_the_rules() {
    let all = || rules::ALL.iter().copied();
    let row_level = all().filter(|it| it.needs == Clause::RowLevelRules);
    let row_level: Vec<String> =
        row_level.map(|it| format!("`{}`", it.rule_type.keyword)).collect();
    let (last, others) = row_level.split_last().unwrap();
    let shared = SHARED.replace("$ROW_LEVEL", &format!("{} and {last}", others.join(", ")));
    let (rows, sections): (String, String) = all().map(|it| (row(it), section(it))).unzip();
    invaract_golden::assert_file_is(
        "docs/rules.md",
        &format!("{INTRODUCTION}{rows}{sections}{shared}"),
    );
}

#[test]
fn the_example_in_the_reference_of_contracts_is_valid() {
    let page = include_str!("../../../../docs/contract-reference.md");
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let reading = invaract_contract::read(&rules::types(), "c.yaml", example.as_bytes(), &|_| None);

    assert_eq!(reading.render(false), "");
    assert_eq!(reading.contract.unwrap().id, "customer_orders");
}
