//! A job that writes more places than the gate remembers in full.

use invaract_analysis::lineage::Traced;
use invaract_analysis::non_null::NonNull;
use invaract_checks::history::{CAPACITY, Contents, CrossJoin, Effect, WriteHistory};
use invaract_model::ir::Dataset;
use invaract_model::location::{Location, PathName};
use invaract_model::types::{Column, DataType, NameCase};

use crate::job::{Sql, copy, open};

const CONTRACT: &str = "
id: c
version: 1.0
inputs:
  - {name: people, location: /people, schema: {fields: [{name: id, type: long, sensitivityTags: [pii]}]}}
outputs: [{name: out, location: /out, derivedFrom: []}]
rules: [{type: forbid_sensitive_flow, tags: [pii]}]
";

fn place(path: &str) -> Location {
    Location::Path(PathName::local_root().resolve(path))
}

fn write(history: &mut WriteHistory, path: &str, contents: Contents) {
    let target = Dataset::at(place(path));
    history.apply(Effect::Wrote { target, contents, replaces_all: true });
}

#[test]
fn a_staged_tag_outlasts_any_number_of_other_writes() {
    let gate = open(&["contract=c.yaml", "scratch=/tmp"], &[("c.yaml", CONTRACT)]).unwrap();
    assert!(copy("/people", "/tmp/tagged").run(&gate).is_empty());
    assert!(copy("/other", "/tmp/plain").run(&gate).is_empty());
    assert_eq!(copy("/tmp/tagged", "/out").run(&gate), ["RULE_SENSITIVE_FLOW_VIOLATION"]);

    for batch in 0..=CAPACITY / 10 {
        let add = |sql: Sql, at| sql.and("/other", "id", &format!("/tmp/{batch}/{at}"));
        assert!((0..10).fold(Sql::default(), add).run(&gate).is_empty());
    }

    assert_eq!(copy("/tmp/tagged", "/out").run(&gate), ["RULE_SENSITIVE_FLOW_VIOLATION"]);
    assert_eq!(copy("/tmp/plain", "/out").run(&gate), [""; 0]);
}

#[test]
fn only_places_that_can_refuse_nothing_are_forgotten() {
    let mut history = WriteHistory::default();
    let mut crossed = Contents::default();
    crossed.upstream.cross_joins.insert(CrossJoin::Hidden("an RDD".into()));
    write(&mut history, "/plain", Contents::default());
    write(&mut history, "/crossed", crossed);
    write(
        &mut history,
        "/loaded",
        Contents { lineage: Traced::disturbed(), ..Contents::default() },
    );

    (0..CAPACITY).for_each(|at| write(&mut history, &format!("/n/{at}"), Contents::default()));

    let known = ["/plain", "/crossed", "/loaded", "/n/0", "/n/99999"]
        .map(|path| history.contents(&[place(path)]).is_some());
    assert_eq!(known, [false, true, true, false, true]);
}

#[test]
fn a_folder_gains_no_proof_when_a_part_of_it_grows_old() {
    let mut history = WriteHistory::default();
    let mut filtered = Contents::default();
    filtered.upstream.passed.insert(("filter", vec!["day".into()]));
    write(&mut history, "/folder", filtered.clone());
    write(&mut history, "/folder/part", Contents::default());

    for at in 0..CAPACITY {
        write(&mut history, &format!("/n/{at}"), Contents::default());
        let (target, contents) = (Dataset::at(place("/folder")), filtered.clone());
        history.apply(Effect::Wrote { target, contents, replaces_all: false });
    }

    let passed = |path| history.contents(&[place(path)]).unwrap().upstream.passed.len();
    assert_eq!((passed("/folder"), passed("/folder/other")), (0, 1));
}

#[test]
fn a_folder_for_each_batch_costs_little_and_keeps_its_own_trail() {
    let gate = open(&["contract=c.yaml", "scratch=/tmp"], &[("c.yaml", CONTRACT)]).unwrap();
    let stage = |at| assert!(copy("/people", &format!("/tmp/batch={at}")).run(&gate).is_empty());

    let kept = allocation_counter::measure(|| (0..2_000).for_each(stage)).bytes_current;

    assert!(kept / 2_000 < 600, "{} bytes for each place", kept / 2_000);
    for at in [0, 77, 1_999] {
        let refusal = copy(&format!("/tmp/batch={at}"), "/out").refusal(&gate);
        let trail = format!("`id` of input `people` -> file:/tmp/batch={at} -> ");
        assert!(refusal.contains(&trail), "{refusal}");
    }
}

#[test]
fn a_place_inherits_nothing_from_one_that_is_nearly_like_it() {
    let variants: [fn(&mut Contents); 9] = [
        |_| {},
        |it| set(it, "day", "2"),
        |it| set(it, "region", "south"),
        |it| set(it, "extra", "1"),
        |it| it.values = Default::default(),
        |it| it.non_null = NonNull::proved(),
        |it| it.lineage = Traced::disturbed(),
        |it| it.provenance.partly_hidden = true,
        |it| _ = it.upstream.passed.insert(("filter", vec!["day".into()])),
    ];
    fn set(contents: &mut Contents, name: &str, text: &str) {
        let column = Column { name: name.into(), data_type: DataType::String, nullable: true };
        let values = std::mem::take(&mut contents.values);
        contents.values = values.with_constant(&column, Some(text), NameCase::Insensitive);
    }
    let contents = |at: usize| {
        let mut contents = Contents::default();
        set(&mut contents, "day", "1");
        set(&mut contents, "region", "north");
        variants[at](&mut contents);
        contents
    };

    for first in 0..variants.len() {
        for second in 0..variants.len() {
            let mut history = WriteHistory::default();
            write(&mut history, "/a", contents(first));
            write(&mut history, "/b", contents(second));
            for (path, at) in [("/a", first), ("/b", second)] {
                let found = history.contents(&[place(path)]).unwrap();
                assert_eq!(format!("{found:?}"), format!("{:?}", contents(at)));
            }
        }
    }
}
