"""Drives the results page of a real job in headless Chromium."""

import json
import os
import subprocess

import jsonschema
import pytest
from conftest import JOBS, PLUGIN, ROOT, SPARK_3, Launcher
from playwright.sync_api import expect

MARKUP = "</script><img src=x>"
SCHEMA = json.loads((ROOT / "docs" / "schemas" / "report.schema.json").read_text())

WIDE_FIELDS = [{"name": f"c{n}", "type": "date" if n == 777 else "long"} for n in range(1000)]
CONTRACT = f"""\
id: shop
version: 1.0.0
inputs:
  - name: orders
    location: orders
  - name: customers
    location: customers
    schema: {{fields: [{{name: email, type: string, required: true, sensitivityTags: [pii]}}]}}
outputs:
  - name: sales
    location: sales_*
    schema:
      fields:
        - {{name: email, type: string, required: true}}
        - {{name: "{MARKUP}", type: long}}
        - {{name: total, type: long}}
        - name: line
          type: struct
          properties: [{{name: price, type: long, required: true, nullable: true}}]
  - {{name: wide, location: wide, schema: {{fields: {json.dumps(WIDE_FIELDS)}}}}}
  - {{name: deep, location: deep, format: parquet}}
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The folder of a finished job, with its reports in passed/ and report/."""
    launcher = Launcher(tmp_path_factory.mktemp("page"))
    folder = launcher.folder
    (folder / "contract.yaml").write_text(CONTRACT)
    order = '{"id": 1, "customer": 7, "quantity": 2, "price": 5}\n'
    (folder / "orders").write_text(order * 3)
    (folder / "customers").write_text('{"customer": 7, "email": "ann@example.com"}\n')
    conf = {**PLUGIN, "spark.invaract.runtimeDataQuality": "false"}
    status, output = launcher.submit(SPARK_3, conf, JOBS / "page_writes.py")
    assert status == 0, output
    assert len(launcher.rows("sales_good")) == 3
    assert [launcher.rows(name) for name in ["sales_bad", "wide", "deep"]] == [None] * 3
    return folder


def read(job, name):
    return json.loads((job / name / "report.json").read_text())


def merge(folder, *reports):
    command = [ROOT / "dist" / "invaract", "report", *reports, "-o", folder / "all.html"]
    subprocess.run(command, check=True)
    return folder / "all.html"


def go_to(page, name):
    page.locator("nav a", has_text=name).click()
    expect(page.locator("h2")).to_contain_text(name)


def row(page, column):
    """The cells of a column in the schema: the contract's, the write's and the result."""
    header = page.get_by_role("rowheader", name=column, exact=True)
    return page.locator("#schema tr", has=header).locator("td")


def column(page, side, name):
    return page.locator(f"#lineage .{side} button", has=page.get_by_text(name, exact=True))


def value(scope, term):
    return scope.locator(f"dt:text-is('{term}') + dd")


def test_the_reports_match_the_published_schema(job):
    for name, status in [("passed", "PASS"), ("report", "FAIL")]:
        jsonschema.validate(read(job, name), SCHEMA)
        assert read(job, name)["status"] == status
        assert "ann@example.com" not in (job / name / "report.html").read_text()


def test_a_passed_run(job, visit):
    page = visit(job / "passed" / "report.html")
    expect(page).to_have_title(f"Passed: 1 check passed · shop {MARKUP} · Invaract")
    expect(page.locator("h1")).to_have_text("Passed")
    expect(page.locator("#violations, nav")).to_have_count(0)
    expect(value(page.locator("#metrics"), "Rows")).to_have_text("3")
    expect(row(page, MARKUP)).to_have_text(["long nullable, optional", "long nullable", "Matches"])
    expect(row(page, "email")).to_have_text(["string not null", "string nullable", "Accepted"])
    expect(row(page, "line.price")).to_have_text(["long nullable", "long nullable", "Matches"])
    expect(row(page, "id")).to_have_text(["—", "long nullable", "Not in contract"])
    expect(page.locator("#not-checked")).to_contain_text("customers")
    expect(page.locator("#notices")).to_contain_text("input customers has the column customer,")

    lit = page.locator("#lineage button.lit code")
    column(page, "outputs", "total").click()
    expect(lit).to_have_count(2)
    assert sorted(lit.all_inner_texts()) == ["price", "quantity"]
    assert page.locator("#lineage path.lit").get_attribute("d").count("M") == 2
    column(page, "sources", "price").click()
    expect(lit).to_have_text(["total", "line", MARKUP])
    expect(page.locator("#lineage .outputs button:has(.tag)")).to_have_text(["emailpii"])

    page.locator("#plan .step", has_text="Inner join").click()
    expect(page.locator("#plan .detail")).to_contain_text("Inner join on")
    assert page.locator("#plan path.lit").get_attribute("d").count("M") == 3


def test_a_refused_run(job, visit):
    page = visit(job / "report" / "report.html")
    expect(page.locator("h1")).to_have_text("Refused")
    expect(page.locator("nav a")).to_contain_text(["sales_bad", "wide", "deep", "sales_good"])
    expect(page.locator("#metrics")).to_have_count(0)

    card = page.locator("#violations article", has_text="OUTPUT_FIELD_TYPE_MISMATCH")
    expect(card.locator(".message code").first).to_have_text(MARKUP)
    expect(value(card, "Expected")).to_have_text("long")
    expect(value(card, "Actual")).to_have_text("string")
    expect(value(card, "Fix")).to_contain_text('.cast("long")')
    expect(card.locator("header")).to_contain_text("contract.yaml:15")
    results = {MARKUP: "Wrong type", "email": "May be null", "line.price": "Missing"}
    for name, result in {**results, "total": "Matches"}.items():
        expect(row(page, name).last).to_have_text(result)

    card.get_by_role("button", name="Trace").click()
    expect(column(page, "outputs", MARKUP)).to_be_focused()
    expect(page.locator("#lineage button.lit")).to_have_text(["email"])

    go_to(page, "sales_good")
    expect(value(page.locator("#metrics"), "Rows")).to_have_text("3")
    page.go_back()
    expect(page.locator("h2")).to_contain_text("sales_bad")


def test_by_keyboard_alone_in_the_dark_and_in_a_narrow_window(job, visit):
    narrow = {"width": 375, "height": 800}
    page = visit(job / "report" / "report.html", color_scheme="dark", viewport=narrow)
    focused = page.locator(":focus")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def tab_to(selector):
        for _ in range(12):
            press("Tab")
            if page.locator(f"{selector}:focus").count() == 1:
                return
        pytest.fail(f"Tab does not reach {selector}")

    assert page.evaluate("document.documentElement.scrollWidth") <= narrow["width"]
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
    press("Tab", "Enter")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")

    press("Tab", "End", "Enter")
    expect(page.locator("h2")).to_contain_text("sales_good")
    tab_to(".outputs button")
    press("ArrowDown", "Space")
    expect(page.locator("#lineage .detail")).to_contain_text("email is a copy of email")
    press("ArrowLeft")
    expect(column(page, "sources", "email")).to_be_focused()
    tab_to(".step")
    expect(focused).to_contain_text("Write")
    press("Home", "ArrowDown")
    expect(page.locator("#plan .detail")).to_contain_text("Inner join")
    tab_to("summary")
    press("Enter")
    expect(value(page.locator("#run"), "mode")).to_be_visible()


def test_a_thousand_columns_are_filtered_and_never_all_drawn(job, visit):
    page = visit(job / "report" / "report.html")
    go_to(page, "wide")
    names = page.locator("#schema tbody th")
    expect(names.first).to_have_text("c777")
    expect(page.locator("#lineage button.lit")).to_have_text(["price"])
    assert page.locator("main *").count() < 1000

    page.get_by_label("Next columns").click()
    expect(page.locator("#schema [role=status]")).to_have_text("21–40 of 1,000")
    page.get_by_label("Filter columns").fill("C99")
    expect(names).to_have_text(["c99", *(f"c{n}" for n in range(990, 1000))])
    page.get_by_label("Filter lineage").fill("no-such-column")
    expect(page.locator("#lineage [role=status]")).to_have_text("No match")
    page.get_by_role("button", name="Trace").click()
    expect(column(page, "outputs", "c777")).to_be_focused()


# The steps that overlap another, and the edges that pass behind a step.
CLASHES = """() => {
  const boxes = [...document.querySelectorAll(".step")].map((step) => {
    const { e: x, f: y } = step.transform.baseVal[0].matrix;
    return { x, y, width: step.querySelector("rect").width.baseVal.value };
  });
  const within = (point) => boxes.filter(({ x, y, width }) =>
    point.x > x && point.x < x + width && point.y > y + 1 && point.y < y + 47).length;
  const isHidden = (path) => [0.25, 0.5, 0.75].some((part) =>
    within(path.getPointAtLength(part * path.getTotalLength())) > 0);
  return boxes.filter(({ x, y }) => within({ x: x + 1, y: y + 2 }) > 1).length
    + [...document.querySelectorAll(".plan path:not(.lit)")].filter(isHidden).length;
}"""


def test_a_plan_of_300_steps_is_drawn_whole_with_nothing_hidden(job, visit, tmp_path):
    report = read(job, "report")
    plan = report["contractVerification"][-1]["plan"]
    assert len(plan) >= 300
    # Spark copied the CTE for each use, so the long edges of a shared step have to be added.
    joins = [at for at, node in enumerate(plan) if node["kind"] == "Join"]
    for at in joins[::3]:
        plan[at]["inputs"] += [0, at // 2]
    (tmp_path / "report.json").write_text(json.dumps(report))
    page = visit(merge(tmp_path, tmp_path))
    go_to(page, "deep")
    expect(page.locator(".step")).to_have_count(len(plan) + 1)
    edges = sum(len(set(node["inputs"])) for node in plan) + 1
    expect(page.locator(".plan path:not(.lit)")).to_have_count(edges)
    assert page.evaluate(CLASHES) == 0

    page.get_by_role("button", name="Fit").click()
    assert page.locator(".plan").evaluate("it => it.scrollHeight <= it.clientHeight")
    page.get_by_label("Find a step").fill("AS K14")
    expect(page.locator("#plan [role=status]")).to_have_text("3 found")
    assert page.locator(".step.chosen").bounding_box()["width"] > 200


def test_merged_runs_with_warnings_waivers_quality_and_omissions(job, visit, tmp_path):
    report = read(job, "report")
    good, bad = report["contractVerification"][:2]
    lifted = {**bad["violations"].pop(), "reason": MARKUP, "expires": "2031-01-31"}
    verdicts = [
        {"field": "total", "constraint": "range", "verdict": verdict}
        for verdict in ["Guaranteed", "Violated"]
    ]
    bad |= {"enforced": False, "waived": [lifted], "dataQuality": verdicts}
    bad["writes"] = good["writes"] + bad["writes"]
    report |= {"contractVerification": [bad], "omittedChecks": 41}
    report["job"]["name"] = "warned"
    report["transformationIR"][0]["metrics"]["icebergSnapshotId"] = 2**63 - 1
    jsonschema.validate(report, SCHEMA)
    (tmp_path / "report.json").write_text(json.dumps(report))

    page = visit(merge(tmp_path, job / "passed", tmp_path))
    expect(page.locator("h1")).to_have_text("Failed, not enforced")
    expect(page.locator("nav .run strong")).to_have_text(["warned", f"shop {MARKUP}"])
    expect(page.locator("main .notice")).to_contain_text(["not enforced", "41 older checks"])
    expect(value(page.locator("#waived"), "Waived because")).to_have_text(MARKUP)
    expect(value(page.locator("#waived"), "Waiver expires")).to_have_text("2031-01-31")
    expect(page.locator("#quality .chip")).to_have_text(["Violated", "Guaranteed"])
    expect(row(page, lifted["column"]).last).to_contain_text("waived")
    page.get_by_label("One of 2 writes").select_option(index=0)
    expect(page.locator("#schema tr.refused")).to_have_count(0)

    # The write whose check was left out.
    page.locator("nav a", has_text="Written").click()
    expect(value(page.locator("#metrics"), "Iceberg snapshot")).to_have_text(str(2**63 - 1))


def test_among_many_checks_the_failure_comes_first_and_each_has_an_address(job, visit, tmp_path):
    report = read(job, "report")
    good, bad = report["contractVerification"][:2]
    checks = [{**good, "location": f"db.table_{n}"} for n in range(1, 200)]
    (tmp_path / "report.json").write_text(
        json.dumps({**report, "contractVerification": [*checks, bad]})
    )
    page = visit(merge(tmp_path, tmp_path))
    expect(page.locator("nav a").first).to_contain_text("sales_bad")
    page.get_by_label("Filter checks").fill("table_150")
    go_to(page, "db.table_150")
    page.reload()
    expect(page.locator("nav a[aria-current=true]")).to_contain_text("db.table_150")


def test_redaction_of_every_string_leaves_a_page_and_no_pass(job, visit, tmp_path):
    def hidden(it):
        if isinstance(it, dict):
            return {key: hidden(item) for key, item in it.items() if key != "ir"}
        if isinstance(it, list):
            return [hidden(item) for item in it]
        return "*********(redacted)" if isinstance(it, str) else it

    (tmp_path / "report.json").write_text(json.dumps(hidden(read(job, "passed"))))
    page = visit(merge(tmp_path, tmp_path))
    expect(page.locator("h1")).to_have_text("Verdict unknown")
    expect(value(page.locator("#metrics"), "Rows")).to_have_text("3")


def test_the_verdict_needs_no_script(job, visit):
    page = visit(job / "report" / "report.html", java_script_enabled=False)
    assert page.title().startswith("Refused: 3 of 4 checks failed")
    expect(page.locator("h1")).to_have_text("Refused")
    assert page.locator("noscript p").inner_text().startswith("Refused: 3 of 4 checks failed")


@pytest.mark.parametrize(("kind", "verdict"), [("long", "Passed"), ("date", "Refused")])
def test_a_beam_page_says_how_much_was_checked_and_names_the_step(visit, tmp_path, kind, verdict):
    step = "<img src=x>"
    ids = {
        "name": "ids",
        "location": "out/ids",
        "schema": {"fields": [{"name": "id", "type": kind}]},
    }
    outputs = [ids, {"name": "notes", "location": "out/notes"}]
    contract = {"id": "shop", "version": "1.0.0", "outputs": outputs}
    (tmp_path / "contract.yaml").write_text(json.dumps(contract))
    python = ROOT / ".tools" / "beam-2.78" / "bin" / "python"
    flags = ["--invaract_contract=contract.yaml", "--invaract_report=report"]
    paths = {
        "PYTHONPATH": f"{ROOT}/python:{ROOT}/beam-runner/python",
        "INVARACT_LIBRARY_PATH": next(ROOT.glob("dist/libinvaract.*")),
    }
    subprocess.run(
        [python, JOBS / "beam_writes.py", step, *flags], cwd=tmp_path, env=os.environ | paths
    )

    page = visit(tmp_path / "report" / "report.html")

    expect(page.locator("h1")).to_have_text(verdict)
    if verdict == "Passed":
        expect(page.locator("#coverage .chip")).to_have_text(["Schema", "No columns"])
        expect(page.locator("#coverage td:nth-child(2)")).to_have_text([step, "Notes"])
    else:
        expect(value(page.locator("#violations"), "Step")).to_have_text(step)


def test_a_merged_page_has_the_table_of_applications(job, visit, tmp_path):
    (tmp_path / "all").mkdir()
    (tmp_path / "all" / "shop.yaml").write_text(CONTRACT)
    idle = {
        "id": "idle",
        "version": "1.0",
        "owner": MARKUP,
        "outputs": [{"name": "o", "location": "/o"}],
    }
    (tmp_path / "all" / "idle.json").write_text(json.dumps(idle))
    other = read(job, "passed")
    other["job"]["name"], other["settings"]["mode"] = "Other 2027-01-01", "warn"
    other["job"]["runId"], other["status"], other["ended"] = "other", "PASS", True
    other["contractVerification"][0]["policyNotices"] = [
        {"policy": "p", "message": MARKUP, "exemption": "Soon", "reviewBy": "2001-01-01"}
    ]
    other["overrides"] = [{"setting": "mode", "given": "off", "used": "warn", "by": MARKUP}]
    jsonschema.validate(other, SCHEMA)
    (tmp_path / "report.json").write_text(json.dumps(other))

    page = visit(
        merge(tmp_path, job / "report", tmp_path / "report.json", "--contracts", tmp_path / "all")
    )

    cells = page.locator("#fleet tr", has_text="other").locator("td")
    expect(cells.nth(3)).to_have_text("warn")
    expect(cells.nth(5)).to_have_text("2001-01-01 exemption of p")
    expect(cells.last).to_contain_text("Not ready no run has written its output `wide`")
    expect(page.locator("#fleet li")).to_contain_text(["idle@1.0"])
    cells.first.locator("a").click()
    expect(page.locator("#policies li")).to_have_text(f"{MARKUP} Exempt until 2001-01-01 Soon")
    expect(value(page, "Overridden")).to_have_text(f"mode=off became warn, by {MARKUP}")
