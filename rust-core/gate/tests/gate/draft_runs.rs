//! A draft of one run has to fit the job's other runs.

use invaract_checks::rules;
use invaract_contract as contract;
use invaract_contract::Contract;
use invaract_gate::draft::Draft;
use invaract_model::ir::*;
use invaract_model::location::{Location, PathName, TableName};
use invaract_model::options::SaveMode;
use invaract_model::types::{Column, DataType};
use serde_json::{Value, json};

use crate::drafts::{dry_run, enforced, inferred, text};
use crate::job::{Sql, copy, open};

const PASSES: [&str; 0] = [];

/// The draft as text and as it is read, once it is known to equal that of the report.
fn drafted(settings: &[&str], job: &[Sql]) -> (String, Contract) {
    let gate = dry_run(settings, job);
    let draft = text(&gate);
    assert_eq!(inferred(&[&gate]), draft);
    let read =
        contract::read(&rules::types(), "draft", draft.as_bytes(), &|_| None).contract.unwrap();
    (draft, read)
}

fn places(contract: &Contract) -> (Vec<&str>, Vec<&str>) {
    let outputs = contract.outputs.iter().map(|it| it.location.value.as_str());
    (outputs.collect(), contract.scratch.iter().map(|it| it.value.as_str()).collect())
}

fn table(name: &str) -> Dataset {
    let name = TableName { catalog: "c".into(), namespace: vec!["db".into()], name: name.into() };
    let folder = PathName::local_root().resolve(&format!("/warehouse/{}", name.name));
    Dataset { table: Some(name), ..Dataset::at(Location::Path(folder)) }
}

/// One statement on the table `name`, by a short name of its own.
fn on(name: &str, statement: &str) -> Sql {
    let write = |operation: Operation, later_runs: LaterRuns| {
        copy("/raw", "/").edited(|write| {
            write.target = table(name);
            (write.operation, write.later_runs) = (operation.clone(), later_runs.clone());
        })
    };
    let remove = |kind: Value| {
        let removal = json!({"target": table(name), "kind": kind});
        Sql::of(Action::Remove(serde_json::from_value(removal).unwrap()))
    };
    let overwrite = Operation::Overwrite(OverwriteScope::Everything);
    match statement {
        "create" => Sql::of(Action::Create(table(name))),
        "ctas" => write(Operation::Create, LaterRuns::Unstated),
        "new-append" => write(Operation::Create, LaterRuns::Do(Operation::Append.into())),
        "new-overwrite" => write(Operation::Create, LaterRuns::Do(overwrite.into())),
        "append" => write(Operation::Append, LaterRuns::Unstated),
        "flow" => write(Operation::Append, LaterRuns::UpToTool),
        "overwrite" => write(overwrite, LaterRuns::Unstated),
        "dynamic" => {
            write(Operation::Overwrite(OverwriteScope::WrittenPartitions), LaterRuns::Unstated)
        }
        "drop" => remove(json!({"DropTable": {"keeps_files": false}})),
        "drop-external" => remove(json!({"DropTable": {"keeps_files": true}})),
        "truncate" => remove(json!("Truncate")),
        "drop-partition" => remove(json!("Partitions")),
        other => unreachable!("{other}"),
    }
}

fn all_on(name: &str, statements: &str) -> Vec<Sql> {
    statements.split(' ').map(|statement| on(name, statement)).collect()
}

#[test]
fn only_a_mode_that_the_job_states_is_drafted() {
    for (statements, expected) in [
        ("create append append", ""),
        ("ctas", ""),
        ("ctas append", ""),
        ("flow", ""),
        ("append", "append"),
        ("new-append append", "append"),
        ("new-overwrite", "overwrite"),
        ("new-overwrite append", ""),
        ("create overwrite", "overwrite"),
        ("create overwrite append", ""),
        ("drop ctas", "overwrite"),
        ("truncate append append", "overwrite"),
        ("append truncate", ""),
        ("dynamic drop-partition", "overwrite dynamic"),
        ("truncate dynamic", "overwrite"),
    ] {
        let (draft, contract) = drafted(&[], &all_on("t", statements));
        let output = &contract.outputs[0];
        let extent = output.partition_overwrite_mode.as_ref().map(|it| it.value.keyword());
        let modes = output.save_mode.iter().map(|it| it.value.keyword()).chain(extent);
        assert_eq!(Vec::from_iter(modes).join(" "), expected, "{statements}");
        assert!(!draft.contains("\n#"), "{draft}");
    }
}

#[test]
fn a_first_run_leaves_the_mode_to_a_later_one() {
    for (later, mode) in [("append", SaveMode::Append), ("drop create append", SaveMode::Overwrite)]
    {
        let [first, later] = ["create append", later].map(|it| dry_run(&[], &all_on("t", it)));
        let draft = inferred(&[&first, &later]);
        assert!(draft.contains(&format!("saveMode: {}", mode.keyword())), "{draft}");
    }
}

#[test]
fn sparks_default_mode_binds_only_a_folder_that_is_new_each_time() {
    for (folder, is_stated) in [("/out", false), ("/out/2026-01-31", true), ("/out/day=1", true)] {
        let job = [copy("/raw", folder).edited(|it| it.operation = Operation::FailIfExists)];
        assert_eq!(drafted(&[], &job).0.contains("saveMode: error"), is_stated, "{folder}");
    }
}

#[test]
fn an_old_version_of_a_table_may_be_dropped() {
    let (draft, _) = drafted(&[], &all_on("db__model__1234567", "dynamic"));
    assert_eq!(enforced(&draft, &[], &all_on("db__model__7654321", "dynamic drop")), PASSES);
    assert!(!draft.contains("partitionOverwriteMode"), "{draft}");
    assert!(!drafted(&[], &all_on("db__model__1234567", "append")).0.contains("saveMode"));
}

#[test]
fn a_table_that_is_created_and_dropped_again_is_scratch() {
    let job = |name| {
        let out = copy("/raw", "/out");
        [on(name, "ctas"), on(name, "append"), out, on(name, "drop")]
    };
    let (draft, contract) = drafted(&[], &job("stage_3f2b8c1e"));
    assert_eq!(places(&contract), (vec!["file:/out"], vec!["c.db.stage_*"]));
    assert_eq!(enforced(&draft, &[], &job("stage_9d4a4e6b")), PASSES);
    for kept in ["ctas drop ctas", "append drop", "ctas drop-external"] {
        assert_eq!(places(&drafted(&[], &all_on("t", kept)).1), (vec!["c.db.t"], vec![]), "{kept}");
    }
    let [passing, kept] = ["ctas drop", "ctas"].map(|it| dry_run(&[], &all_on("t", it)));
    assert!(!inferred(&[&passing, &kept]).contains("scratch"));
}

#[test]
fn temporary_folders_are_scratch_as_far_as_they_are_staging() {
    // Each `A` and `B` is a folder of another name in each run.
    for (copies, outputs, scratch) in [
        ("/raw A, A /out", "file:/out", "file:/tmp/tmp*"),
        ("/raw A/stage, A/stage /out", "file:/out", "file:/tmp/tmp*/stage"),
        ("/raw A/parts/a, /raw A/parts/b, A/parts /out", "file:/out", "file:/tmp/tmp*/parts"),
        ("/raw A/export", "file:/tmp/tmp*/export", ""),
        ("A/raw A/bronze, A/bronze A/gold", "file:/tmp/tmp*/bronze file:/tmp/tmp*/gold", ""),
        ("A /out", "file:/out", ""),
        ("A/in.csv B, B A/export, B /out", "file:/out", "file:/tmp/tmp*"),
    ] {
        let job = |a: &str, b: &str| {
            let text = copies.replace('A', a).replace('B', b);
            let pairs = text.split(", ").map(|it| it.split_once(' ').unwrap());
            pairs.map(|(from, to)| copy(from, to)).collect::<Vec<_>>()
        };
        let (draft, contract) = drafted(&[], &job("/tmp/tmpk3_x9vqa", "/tmp/tmp0c7wz1mm"));
        let (found, free) = places(&contract);
        assert_eq!((found.join(" "), free.join(" ")), (outputs.into(), scratch.into()), "{draft}");
        assert_eq!(
            enforced(&draft, &[], &job("/tmp/tmpq2_d8xla", "/tmp/tmpz5n4w_0e")),
            PASSES,
            "{draft}"
        );
        assert_eq!(
            enforced(&draft, &[], &[copy("/raw", "/tmp/other")])[0],
            "OUTPUT_LOCATION_MISMATCH"
        );
    }
}

#[test]
fn a_project_that_lies_in_a_temporary_folder_keeps_its_outputs() {
    let fallback = "/tmp/tmpk3_x9vqa";
    let [a, b] = ["a", "b"].map(|name| format!("{fallback}/{name}"));
    let job = [copy("/raw", "/tmp/tmp0c7wz1mm"), copy("/raw", &a), copy(&a, &b)];
    let (draft, contract) = drafted(&[&format!("draftPath={fallback}/draft.yaml")], &job);
    let outputs = [a, b].map(|it| format!("file:{it}"));
    assert_eq!(places(&contract), (vec![&*outputs[0], &outputs[1]], vec!["file:/tmp/tmp*"]));
    assert_eq!(enforced(&draft, &[], &job), PASSES);
    let renamed = Sql::default().and("/raw", "key", &outputs[0]);
    assert!(enforced(&draft, &[], &[renamed]).contains(&"MISSING_OUTPUT_FIELD"));
}

#[test]
fn the_scratch_setting_goes_into_the_draft_with_its_references_resolved() {
    let settings = ["dryRun=true", "report=/r", "scratch=ref://tmp,tmp_db", "locationMap=map"];
    let gate = open(&settings, &[("map", "tmp=/stage")]).unwrap();
    let job = [copy("/raw", "/stage/a"), copy("/stage/a", "/out")];
    assert!(job.iter().all(|statement| statement.run(&gate).is_empty()));
    let draft = text(&gate);
    assert!(draft.ends_with("\nscratch:\n  - \"/stage\"\n  - tmp_db\n"), "{draft}");
    assert_eq!(inferred(&[&gate]), draft);
    assert_eq!(enforced(&draft, &[], &job), PASSES);
}

#[test]
fn a_query_that_is_too_tangled_to_follow_uses_every_column() {
    // Each written column is the same sum of all the columns of the input but the last.
    let job = |count: u64| {
        let mut plan = Plan::default();
        let column = |at: u64| Column {
            name: format!("c{at}").into(),
            data_type: DataType::Long,
            nullable: true,
        };
        let mut add = |at| {
            plan.add_attribute(Attribute { id: ColumnId(at), column: column(at), hidden: false })
        };
        let stored: Vec<AttrId> = (0..=count).map(&mut add).collect();
        let read = OpKind::Read(Source::Dataset(table("raw").into()));
        let query = plan.add_op(read, Vec::new(), stored.as_slice().into());
        let term = |attr: &AttrId| plan.add_expr(Expr::new(ExprKind::Column(*attr), Vec::new()));
        let terms = stored[..count as usize].iter().map(term).collect();
        let sum = plan.add_expr(Expr::new(ExprKind::Call("sum".into()), terms));
        let values: Vec<_> = (0..count).map(|at| (format!("c{at}"), sum)).collect();
        let mut job = copy("/raw", "/out").edited(|write| {
            (write.query, write.rows) =
                (query, vec![Rows { input: query, values: values.clone() }]);
        });
        job.plan = plan;
        job
    };
    for (count, unused) in [(10, 1), (1_001, 0)] {
        assert_eq!(text(&dry_run(&[], &[job(count)])).matches("type: any").count(), unused);
    }
}

/// The id of a draft of runs that each have this `jobId`, application name and working folder.
fn id_of(runs: &[[&str; 3]]) -> String {
    let report = dry_run(&[], &[copy("/raw", "/out")]).report().unwrap();
    let mut draft = Draft::default();
    for [job_id, name, folder] in runs {
        let mut report: Value = serde_json::from_str(&report).unwrap();
        report["job"]["jobId"] = json!(Some(job_id).filter(|it| !it.is_empty()));
        report["job"]["name"] = json!(name);
        report["settings"]["workingDirectory"] = json!(folder);
        draft.add_report(&serde_json::from_value(report).unwrap()).unwrap();
    }
    draft.render(None).lines().find_map(|it| it.strip_prefix("id: ")).unwrap().to_owned()
}

#[test]
fn a_draft_is_named_after_its_job_its_application_or_its_project() {
    let shop = "file:/code/shop";
    for (run, id) in [
        (["nightly", "Sales", shop], "nightly"),
        (["", "Daily sales 2026-01-31", shop], "daily_sales"),
        (["", "load_orders.py", shop], "load_orders"),
        (["", "com.acme.Billing", shop], "billing"),
        (["", "pageviews-ann-0131080000-1a2b3c4d", shop], "pageviews"),
        (["", "pyspark-shell", shop], "shop"),
        (["", "main.py", "file:/code/shop/dbt"], "shop"),
        (["", "SparkSQL::10.0.0.7", shop], "shop"),
        (["", "3f2b8c1e-9d4a-4e6b-8a7c-0123456789ab", shop], "shop"),
        (["", "pyspark-shell", "file:/home/ann"], "draft"),
        (["", "pyspark-shell", "hdfs://lake/data/ann"], "draft"),
        (["", "pyspark-shell", "file:/tmp/tmpk3_x9vqa"], "draft"),
    ] {
        assert_eq!(id_of(&[run]), id, "{run:?}");
    }
    assert_eq!(id_of(&[["", "sales-20260130", shop], ["", "sales-20260131", shop]]), "sales");
    assert_eq!(id_of(&[["a", "load", shop], ["b", "clean", shop]]), "shop");
}
