"""Drives the page of `invaract graph` in headless Chromium."""

import json
import subprocess

from conftest import JAR
from playwright.sync_api import expect

MARKUP = "</script><img src=x>"


def dataset(name, *columns, **types):
    fields = [{"name": it, "type": types.get(it, "long")} for it in columns]
    return {
        "name": name,
        "location": f"/lake/{name}",
        **({"schema": {"fields": fields}} if fields else {}),
    }


def draw(folder, jobs, *arguments):
    (folder / "all").mkdir()
    for name, (inputs, output) in jobs.items():
        contract = {
            "id": name,
            "version": "1.0",
            "owner": f"{name} {MARKUP}",
            "inputs": inputs,
            "outputs": [output],
        }
        (folder / "all" / f"{name}.json").write_text(json.dumps(contract))
    subprocess.run([JAR.parent / "invaract", "graph", "all", *arguments], cwd=folder, check=True)
    return folder / "graph.html"


CHAIN = {
    "clean": ([dataset("raw", "id", "amount")], dataset("orders", "id", "amount", MARKUP)),
    "daily": ([dataset("orders", "amount", amount="date")], dataset("revenue", "amount", "total")),
    "board": ([dataset("revenue", "total")], dataset("kpis", "total")),
    "audit": ([dataset("orders", "id")], dataset("log", "id")),
}


def choose(page, name, column):
    page.locator("nav a", has_text=f"/lake/{name}").click()
    expect(page.locator("h2")).to_have_text(name)
    page.locator("#columns a", has_text=column).click()
    return page.locator("#dependents tbody tr")


def test_choosing_a_column_shows_what_depends_on_it(tmp_path, visit):
    page = visit(draw(tmp_path, CHAIN))
    expect(page.locator("#graph .step")).to_have_count(9)

    rows = choose(page, "raw", "amount")

    expect(rows).to_contain_text(["clean@1.0", "daily@1.0"])
    expect(rows.last).to_contain_text(f"daily {MARKUP}")
    expect(rows.last).to_contain_text(
        "Unmet It needs amount to be date, and clean writes it as long."
    )
    expect(page.locator("#graph .found .kind")).to_have_text(
        ["clean", "orders", "daily", "revenue"]
    )
    page.reload()
    expect(rows).to_have_count(2)
    choose(page, "orders", MARKUP)
    expect(page.locator("#dependents")).to_contain_text("No contract here reads it.")
    page.evaluate("location.hash = 'dataset=gone'")
    expect(page.locator(".notice")).to_have_text("What this link names is not in the graph.")


def test_the_lineage_of_a_run_follows_a_column_under_another_name(tmp_path, visit):
    stored = JAR.parent.parent / "rust-core/cli/tests/released/9dee8dd/reports"
    reports = (json.loads(it.read_text()) for it in sorted(stored.rglob("*.json")))
    report, check = next(
        (it, c) for it in reports for c in it["contractVerification"] if c["writes"]
    )
    source = {"dataset": "file:/lake/orders/day=1", "column": "amount"}
    lineage = [
        {"output": "total", "derivation": "Computed", "sources": [source], "sensitivityTags": []}
    ]
    check |= {
        "contract": "daily@0.9",
        "writes": [check["writes"][0] | {"output": "revenue", "lineage": lineage}],
    }
    (tmp_path / "report.json").write_text(json.dumps(report))

    rows = choose(visit(draw(tmp_path, CHAIN, "--reports", "report.json")), "orders", "amount")

    expect(rows.locator("td:last-child")).to_have_text(
        ["revenue.total seen in a run", "kpis.total by its name"]
    )


def test_a_long_cycle_is_followed_once_and_drawn_in_part(tmp_path, visit):
    jobs = {
        f"j{at}": ([dataset(f"d{at}", "id")], dataset(f"d{(at + 1) % 300}", "id"))
        for at in range(300)
    }
    page = visit(draw(tmp_path, jobs))

    page.locator("#columns a").click()

    expect(page.locator("#dependents h3")).to_contain_text("300 jobs")
    expect(page.locator("#graph .step")).to_have_count(120)
