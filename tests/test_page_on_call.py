"""The results page for someone on call, who has many runs and statements to look through."""

import json

import pytest
from conftest import JOBS, PLUGIN, SPARK_3, Launcher
from playwright.sync_api import expect
from test_page import column, merge, read, row
from test_tools import DELTA

CONTRACT = """\
id: shop
version: 1.0.0
outputs:
  - name: odd
    location: odd
    schema:
      fields:
        - name: meta
          type: struct
          properties: [{name: "dc:title", type: long}, {name: "x,y", type: long}]
  - {name: broad, location: broad, schema: {fields: [{name: all, type: struct}]}}
  - name: nested
    location: nested
    schema:
      fields:
        - {name: place, type: struct, properties: [{name: zip, type: string}]}
        - {name: total, type: date}
  - {name: kept, location: kept, schema: {fields: [{name: id, type: long}]}}
  - {name: emptied, location: emptied}
  - {name: merged, location: merged}
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    launcher = Launcher(tmp_path_factory.mktemp("statements"))
    (launcher.folder / "contract.yaml").write_text(CONTRACT)
    conf = {**PLUGIN, **DELTA, "spark.invaract.report": "report"}
    conf["spark.driver.extraClassPath"] = conf.pop("spark.jars").replace(",", ":")
    status, output = launcher.submit(SPARK_3, conf, JOBS / "page_statements.py")
    assert status == 0, output
    return launcher.folder


@pytest.fixture
def open_check(job, visit):
    def of(table, test=lambda _: True):
        checks = read(job, "report")["contractVerification"]
        own = (it for it in checks if table in json.dumps([it["location"], it["violations"]]))
        page = visit(job / "report" / "report.html")
        page.evaluate(
            "it => { location.hash = it }", f"check-{next(filter(test, own))['writeKey']}"
        )
        expect(page.locator("h2")).to_contain_text(table)
        return page

    return of


def test_fields_with_odd_names_match(open_check):
    page = open_check("default.odd")

    expect(page.locator("#schema tbody th")).to_have_text(["meta", "meta.dc:title", "meta.x,y"])
    expect(page.locator("#schema td:last-child")).to_have_text(["Matches"] * 3)


def test_a_long_type_is_folded(open_check):
    written = row(open_check("default.broad"), "all").nth(1)

    assert written.bounding_box()["height"] < 100
    written.locator("summary").click()
    expect(written.get_by_text("f199:long")).to_be_visible()


def test_a_nested_column_and_one_in_another_case_can_be_traced(open_check):
    page = open_check("default.nested")

    for declared, written in [("place.zip", "place"), ("total", "TOTAL")]:
        page.get_by_role("button", name=f"Trace {declared}").click()
        expect(column(page, "outputs", written)).to_be_focused()


def test_a_multi_insert_is_named_after_its_wrong_table(open_check):
    page = open_check("default.stray", lambda it: len(it["writes"]) == 2)

    expect(page.locator("h2")).not_to_contain_text("kept")


def test_a_removal_says_what_it_removes_and_a_refusal_what_was_put_back(open_check):
    for table, key, shown in [
        ("emptied", "removals", "TRUNCATE removes all the rows of spark_catalog.default.emptied."),
        ("kept", "removals", "DROP TABLE removes the table spark_catalog.default.kept, with all"),
        ("kept", "putBack", "Put back: spark_catalog.default.kept is as it was"),
    ]:
        page = open_check(f"default.{table}", lambda it, key=key: key in it)
        expect(page.locator("#removed, #put-back")).to_contain_text(shown)


def test_a_merge_is_drawn_as_its_clauses_in_their_order(open_check):
    page = open_check("default.merged", lambda it: it["writes"][0]["operation"] == "merge")

    steps = page.locator("#plan .step title").all_text_contents()
    assert steps[-5:-1] == [
        "MERGE ON id = key",
        "WHEN MATCHED AND key > cast(0 AS long) THEN DELETE",
        "WHEN MATCHED THEN UPDATE SET size = size + cast(1 AS long)",
        "WHEN NOT MATCHED THEN INSERT id = key, size = 0",
    ]


def add_run(job, folder, number, kind):
    report = read(job, "report")
    good, bad = (
        next(it for it in report["contractVerification"] if it["location"].endswith(table))
        for table in ("odd", "nested")
    )
    lifted = {**bad["violations"][0], "reason": "Until the move", "expires": "2031-01-31"}
    check = {"passed": good, "failed": bad, "waived": {**good, "waived": [lifted]}}[kind]
    report["contractVerification"] = [
        {**check, "writeKey": f"key-{number}", "location": f"t{number}"}
    ]
    report["job"] |= {"runId": f"run-{number}", "startTimeMs": number}
    report |= {"transformationIR": [], "status": "FAIL" if kind == "failed" else "PASS"}
    (folder / f"report-{number}.json").write_text(json.dumps(report))


@pytest.fixture
def many(job, tmp_path):
    for number in range(60):
        add_run(
            job, tmp_path, number, {3: "failed", 4: "failed", 5: "waived"}.get(number, "passed")
        )
    return tmp_path


def test_failed_and_waived_checks_are_counted_come_first_and_can_be_found(many, visit):
    page = visit(merge(many, many))
    names = page.locator("nav a .name")

    expect(page.locator("header p")).to_contain_text("2 of 60 runs failed")
    assert names.all_inner_texts()[:4] == ["t4", "t3", "t5", "t59"]
    for words, found in [
        ("waived", ["t5"]),
        ("failed", ["t4", "t3"]),
        ("total", ["t4", "t3"]),
        ("until the move", ["t5"]),
    ]:
        page.get_by_label("Filter checks").fill(words)
        expect(names).to_have_text(found)


def test_a_link_outlasts_a_merge_and_a_reload_keeps_its_row_and_the_dark(job, many, visit):
    page = visit(merge(many, many))
    page.get_by_role("button", name="Dark mode").click()
    page.locator("nav a", has_text="t35").click()

    add_run(job, many, 99, "failed")
    merge(many, many)
    page.reload()

    expect(page.locator("h2")).to_contain_text("t35")
    expect(page.locator("nav a[aria-current=true]")).to_be_in_viewport()
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")

    page.evaluate("location.hash = 'check-gone'")
    expect(page.locator("main")).to_contain_text("no check at that address")
    expect(page.locator("h2")).to_have_count(0)
