//! Contracts that know of each other, under `lint` and `diff`.
#![cfg(test)]

mod support;

use support::Folder;

const AMOUNT: &str = "{name: amount, type: long, required: true}";

fn stage(id: &str, input: (&str, &str), output: (&str, &str)) -> String {
    let dataset = |name: &str, (location, fields): (&str, &str)| {
        format!("[{{name: {name}, location: '{location}', schema: {{fields: [{fields}]}}}}]")
    };
    format!(
        "id: {id}\nversion: 1.0.0\nowner: {id}-team\ninputs: {}\noutputs: {}\n",
        dataset("in", input),
        dataset("out", output)
    )
}

/// Three stages, in the folders `old` and `new`.
fn chain() -> Folder {
    let folder = Folder::of(&[]);
    for (id, from, to) in [
        ("clean", "/raw", "/clean"),
        ("daily", "/clean", "db.daily"),
        ("board", "spark_catalog.db.daily", "/board"),
    ] {
        ["old", "new"].iter().for_each(|it| {
            folder.write(&format!("{it}/{id}.yaml"), &stage(id, (from, AMOUNT), (to, AMOUNT)))
        });
    }
    folder
}

/// What `lint` says of a consumer of `/mid`.
fn unmet(promised: &str, asked: &str) -> Vec<String> {
    let files =
        [stage("p", ("/raw", ""), ("/mid", promised)), stage("c", ("/mid", asked), ("/end", ""))];
    let json = Folder::of(&[("c.yaml", &files[1]), ("p.yaml", &files[0])])
        .run("lint . --format json")
        .json();
    let errors =
        json[0]["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let short = |text: &str| {
        text.replace("c (owner: c-team) ", "")
            .replace(" in its input `in`, and its producer p@1.0.0", ";")
            .replace(" (./p.yaml:5)", "")
    };
    errors.map(|it| short(it["message"].as_str().unwrap())).collect()
}

#[test]
fn retyping_a_column_in_a_chain_names_the_consumer() {
    let folder = chain();
    folder.run("lint new").expect(0, &["0 errors"]);
    folder
        .run("diff old new")
        .expect(0, &["0 contracts changed, 0 added, 0 removed. 0 consumers broken."]);

    let retyped =
        stage("daily", ("/clean", AMOUNT), ("db.daily", &AMOUNT.replace("long", "string")));
    folder.write("new/daily.yaml", &retyped.replace("1.0.0", "2.0.0"));

    let cause = "board (owner: board-team) needs `amount` to be long in its input `in`, and its producer daily@2.0.0 writes it as string (new/daily.yaml:5)";
    folder.run("lint new").expect(1, &[cause, "new/board.yaml:4", "1 error"]);
    let cause = "new/board.yaml:4: board (owner: board-team), in its input `in`, needs `amount` to be long, and daily writes it as string";
    folder
        .run("diff old new")
        .expect(1, &[cause, "type: long -> string", "is enough.", "1 consumer broken."]);
    folder
        .run("diff old new --format github")
        .expect(1, &["::error file=new/board.yaml,line=4,title=Broken consumer::"]);
    let broken = &folder.run("diff old new --format json").json()["brokenConsumers"][0];
    assert_eq!(
        [&broken["consumer"], &broken["owner"], &broken["column"]],
        ["board", "board-team", "amount"]
    );
    folder.run("diff new new").expect(0, &["0 consumers broken."]);
}

#[test]
fn removing_a_producer_breaks_its_consumer_and_a_change_needs_its_version() {
    let folder = chain();
    std::fs::remove_file(folder.0.path().join("new/clean.yaml")).unwrap();
    folder.run("diff old new").expect(
        1,
        &[
            "Removed clean@1.0.0",
            "daily (owner: daily-team), in its input `in`, reads what clean no longer writes",
        ],
    );

    let folder = chain();
    folder.write(
        "new/board.yaml",
        &stage("board", ("spark_catalog.db.daily", AMOUNT), ("/board", "")),
    );
    folder.run("diff old new").expect(1, &["needs a major bump", "0 consumers broken."]);
    folder.run("diff old new/board.yaml").expect(2, &["two contracts or two folders"]);
    folder.write("new/board.yaml", "id: board");
    folder.run("diff old new").expect(2, &["new/board.yaml"]);
}

#[test]
fn a_consumer_may_ask_only_for_what_is_promised() {
    let range = |least: u8| {
        format!("{{name: a, type: long, constraints: [{{type: range, gte: {least}}}]}}")
    };
    let nested =
        |keys: &str| format!("{{name: s, type: struct, properties: [{{name: a, {keys}}}]}}");
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "{name: b, type: long}",
            "{name: a, type: long, required: true}",
            &["needs `a`; does not declare it"],
        ),
        ("{name: b, type: long}", "{name: a, type: long}", &[]),
        (
            "{name: A, type: long}",
            "{name: a, type: long, required: true, nullable: true}",
            &["needs `a`; may leave it out"],
        ),
        (
            "{name: a, type: long}",
            "{name: a, type: long, nullable: false}",
            &["needs `a` not to be null; may write nulls"],
        ),
        ("{name: a, type: 'decimal(9,2)'}", "{name: a, type: decimal}", &[]),
        (
            "{name: a, type: decimal}",
            "{name: a, type: 'decimal(9,2)'}",
            &["needs `a` to be decimal(9,2); writes it as decimal"],
        ),
        (&range(1), &range(0), &[]),
        (&range(0), &range(1), &["needs `a` to keep [>= 1]; does not promise that"]),
        (
            "{name: a, type: long, sensitivityTags: [pii]}",
            "{name: a, type: long}",
            &["drops the tag `pii` of `a`; gives it that tag"],
        ),
        (
            "{name: a, type: long, sensitivityTags: [pii]}",
            "{name: a, type: long, sensitivityTags: [PII]}",
            &[],
        ),
        ("{name: a, type: long, sensitivityTags: [pii]}", "{name: b, type: long}", &[]),
        (
            &nested("type: long"),
            &nested("type: date"),
            &["needs `s.a` to be date; writes it as long"],
        ),
        (
            &nested("type: long, sensitivityTags: [pii]"),
            "{name: s, type: struct, sensitivityTags: [pii]}",
            &[],
        ),
        (
            &nested("type: long, sensitivityTags: [pii]"),
            "{name: s, type: struct}",
            &["drops the tag `pii` of `s.a`; gives it that tag"],
        ),
        ("{name: s, type: 'struct<a:long>'}", &nested("type: long"), &[]),
        (
            "{name: s, type: 'struct<a:long>'}",
            &nested("type: date"),
            &["needs `s.a` to be date; writes it as long"],
        ),
        (&nested("type: long"), "{name: s, type: 'struct<a:long>'}", &[]),
        (
            &nested("type: long"),
            "{name: s, type: 'struct<a:date>'}",
            &["needs `s.a` to be date; writes it as long"],
        ),
    ];
    for (promised, asked, expected) in cases {
        assert_eq!(unmet(promised, asked), *expected, "{promised} {asked}");
    }
}

#[test]
fn an_input_is_linked_to_each_output_that_it_reads() {
    let retyped = AMOUNT.replace("long", "date");
    for (output, input, is_linked) in [
        ("s3://b/orders", "s3a://b/orders/", true),
        ("/orders/*", "/orders/2026", true),
        ("/orders/2026", "/orders/*", true),
        ("/orders", "/orders/day=1", true),
        ("/orders/day=*", "/orders", true),
        ("ref://orders", "ref://orders", true),
        ("/orders", "/orders/rejects", false),
        ("/orders", "/orders_old", false),
    ] {
        let files = [
            stage("p", ("/raw", ""), (output, &retyped)),
            stage("c", (input, AMOUNT), ("/end", "")),
        ];
        let status =
            Folder::of(&[("p.yaml", &files[0]), ("c.yaml", &files[1])]).run("lint .").status;
        assert_eq!(status == 1, is_linked, "{output} {input}");
    }
}

#[test]
fn the_reader_of_text_may_choose_among_the_types_that_fit() {
    for (format, written, read, fits) in [
        ("csv", "date", "string", true),
        ("json", "integer", "long", true),
        ("json", "timestamp", "string", true),
        ("json", "long", "string", false),
        ("json", "long", "integer", false),
        ("csv", "string", "long", false),
        ("parquet", "integer", "long", false),
    ] {
        let producer = stage("p", ("/raw", ""), ("/mid", &AMOUNT.replace("long", written)))
            .replace("name: out,", &format!("name: out, format: {format},"));
        let consumer = stage("c", ("/mid", &AMOUNT.replace("long", read)), ("/end", ""));
        assert_eq!(
            Folder::of(&[("p.yaml", &producer), ("c.yaml", &consumer)]).run("lint .").status == 0,
            fits,
            "{format} {written} {read}"
        );
    }
}

#[test]
fn two_contracts_of_a_folder_cannot_share_an_id() {
    let folder = chain();
    folder.write("new/copy.yaml", &stage("clean", ("/raw", ""), ("/other", "")));

    folder.run("lint new").expect(1, &["new/copy.yaml:1 has the id `clean` too", "2 errors"]);
    folder.run("lint new/copy.yaml new/clean.yaml").expect(0, &[]);
    folder.run("diff old new").expect(2, &["both have the id `clean`"]);
}

#[test]
fn a_consumer_is_broken_by_another_format_or_by_the_loss_of_its_partition_folders() {
    let day = "{name: day, type: date, partitioned: true}";
    let producer = |format: &str, fields: &str| {
        stage("p", ("/raw", ""), ("/mid", fields))
            .replace("name: out,", &format!("name: out, {format},"))
    };
    let csv = "format: csv, csv: {header: true}";
    let consumer = stage("c", ("/mid/day=*", ""), ("/end", ""))
        .replace("name: in,", &format!("name: in, {csv},"));
    let folder = Folder::of(&[
        ("old/c.yaml", &consumer),
        ("new/c.yaml", &consumer),
        ("old/p.yaml", &producer(csv, day)),
    ]);
    folder.run("lint old").expect(0, &["0 errors"]);

    for (changed, cause) in [
        (producer("format: orc", day), "reads it as csv, and p writes it as orc"),
        (
            producer(&csv.replace("true", "false"), day),
            "reads it with the `header` `true`, and p writes it with `false`",
        ),
        (producer(csv, "{name: day, type: date}"), "needs a folder for each value of `day`"),
    ] {
        folder.write("new/p.yaml", &changed.replace("1.0.0", "2.0.0"));
        folder.run("diff old new").expect(1, &[cause, "1 consumer broken."]);
        folder.run("lint new").expect(1, &["unmet-demand"]);
    }
}
