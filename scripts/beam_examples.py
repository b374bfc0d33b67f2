#!/usr/bin/env python3
"""Takes the examples in the installed apache-beam package through draft, enforce and drift.

Run it with a Python that has Beam, and INVARACT_LIBRARY_PATH set unless the wheel is installed.
It uses no network: an example that names a service is only checked, and the others also run.
"""

import argparse
import collections
import dataclasses
import json
import logging
import multiprocessing
import os
import re
import runpy
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import apache_beam
import fastavro
import yaml
from apache_beam.runners.direct.direct_runner import SwitchingDirectRunner
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

sys.path += [
    str(Path(__file__).resolve().parents[1] / it) for it in ("python", "beam-runner/python")
]

from invaract_beam import ContractViolation  # noqa: E402

LEAST = 30
ON_ROWS = "--invaract_runtime_data_quality=true"
NO_CONTRACT = "no contract allows"
CLOUD = "--project=shop-1 --temp_location=gs://bucket/tmp"
TOPICS = "projects/shop-1/topics"

#: What each input holds. Beam's debugging example counts these very words.
INPUTS = {
    "words.txt": "Flourish Flourish Flourish\nstomach and more\n",
    "matrix.txt": "0: 1 2\n1: 3 4\n",
    "vector.txt": "1 2\n",
    "scores.csv": "ann,red,3,1447686663000,2015-11-16 15:11:03.921\n",
    "edits.json": '{"contributor_username": "ann", "timestamp": 1000}\n',
    "matches.json": '{"host": ["A", 1], "guest": ["B", 0]}\n',
    "players.csv": "ann,3\nbo,4\n",
    "contacts.tsv": "ann\tsomething\n",
    "rides.csv": "DOLocationID,passenger_count\n1,2\n",
    "zones.csv": "LocationID,Borough\n1,Queens\n",
    "table.csv": "col1,col2,col3\na,1,2.5\n",
    "table.tsv": "col1\tcol2\tcol3\na\t1\t2.5\n",
    "table.json": '{"col1": "a", "col2": 1, "col3": 2.5}\n',
}

#: A module below `apache_beam.examples`, and its arguments. A drift changes what `NAME` stands for.
MODULES = f"""
wordcount --input=in/words.txt --output=out/NAME
wordcount_minimal --input=in/words.txt --output=out/NAME
wordcount_debugging --input=in/words.txt --output=out/NAME
wordcount_with_metrics --input=in/words.txt --output=out/NAME
avro_nyc_trips --input=in/trips.avro --output=out/NAME
matrix_power --input_matrix=in/matrix.txt --input_vector=in/vector.txt --exponent=2 \
  --output=out/NAME
dataframe.wordcount --input=in/words.txt --output=out/NAME
dataframe.taxiride --input=in/rides.csv --output=out/NAME
dataframe.taxiride --pipeline=borough_enrich --input=in/rides.csv --zone_lookup=in/zones.csv \
  --output=out/NAME
complete.autocomplete --input=in/words.txt --output=out/NAME
complete.estimate_pi --output=out/NAME
complete.tfidf --uris=in/words.txt --output=out/NAME
complete.top_wikipedia_sessions --input=in/edits.json --sampling_threshold=1 --output=out/NAME
complete.game.user_score --input=in/scores.csv --output=out/NAME
complete.juliaset.juliaset_main --grid_size=4 --coordinate_output=out/NAME
cookbook.coders --input=in/matches.json --output=out/NAME
cookbook.custom_ptransform --input=in/words.txt --output=out/NAME
cookbook.group_with_coder --input=in/players.csv --output=out/NAME
cookbook.multiple_output_pardo --input=in/words.txt --output=out/NAME
cookbook.mergecontacts --input_email=in/contacts.tsv --input_phone=in/contacts.tsv \
  --input_snailmail=in/contacts.tsv --output_tsv=out/NAME --output_stats=out/stats
windowed_wordcount --input_topic={TOPICS}/in --output_table=shop-1:words.NAME --streaming {CLOUD}
streaming_wordcount --input_topic={TOPICS}/in --output_topic={TOPICS}/NAME {CLOUD}
streaming_wordcount_debugging --input_topic={TOPICS}/in --output_topic={TOPICS}/NAME {CLOUD}
complete.game.hourly_team_score --input=in/scores.csv --dataset=game --table_name=NAME {CLOUD}
complete.game.leader_board --topic={TOPICS}/in --dataset=game --table_name=NAME {CLOUD}
complete.game.game_stats --topic={TOPICS}/in --dataset=game --table_name=NAME {CLOUD}
cookbook.bigquery_schema --output=shop-1:people.NAME {CLOUD}
cookbook.bigquery_side_input --output=out/NAME --num_groups=2 {CLOUD}
cookbook.bigquery_tornadoes --output=shop-1:weather.NAME {CLOUD}
cookbook.filters --output=shop-1:weather.NAME {CLOUD}
dataframe.flight_delays --output=out/NAME {CLOUD}
"""

#: A pipeline of the YAML manual that has one of these needs Java, or parts that it does not show.
NOT_ALONE = re.compile(r"Sql|providers:|tests:|\{[{%]|\.\.\.|: Some")


@dataclasses.dataclass(frozen=True)
class Example:
    name: str
    module: str
    arguments: Sequence[str]

    @property
    def can_run(self) -> bool:
        return CLOUD.split()[0] not in self.arguments


def python_examples() -> Iterator[Example]:
    for module, *arguments in map(str.split, MODULES.strip().splitlines()):
        variant = "".join(it for it in arguments if it.startswith("--pipeline="))
        yield Example(f"{module} {variant}".strip(), f"apache_beam.examples.{module}", arguments)


def yaml_examples() -> Iterator[Example]:
    """The package has no YAML files, but it has the manual, with whole pipelines in it."""
    for page in sorted(Path(apache_beam.__file__).with_name("yaml").glob("docs/*.md")):
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"(?ms)^```(?:yaml)?\n(pipeline:.*?)^```$", text):
            if not NOT_ALONE.search(block[1]):
                stated = yaml.safe_load(block[1].replace("/path/to/*.tsv", "in/table.tsv"))
                spec = json.dumps(made_local(stated, collections.Counter()))
                arguments = [f"--yaml_pipeline={spec}", *(CLOUD.split() if TOPICS in spec else ())]
                line = text.count("\n", 0, block.start()) + 2
                yield Example(f"{page.name}:{line}", "apache_beam.yaml.main", arguments)


def made_local(spec: Any, writes: collections.Counter[str]) -> Any:
    """Replaces the manual's made-up paths and topics."""
    if isinstance(spec, list):
        return [made_local(it, writes) for it in spec]
    if not isinstance(spec, dict):
        return spec
    spec = {key: made_local(value, writes) for key, value in spec.items()}
    kind, config = str(spec.get("type")), spec.get("config", {})
    if kind.startswith("WriteTo"):
        writes[kind] += 1
        name = f"NAME_{kind.removeprefix('WriteTo').lower()}_{'abcdefgh'[writes[kind] - 1]}"
        config.update(
            {"topic": f"{TOPICS}/{name}"} if "topic" in config else {"path": f"out/{name}"}
        )
    elif kind.startswith("ReadFrom") and "topic" in config:
        config["topic"] = f"{TOPICS}/in"
    elif kind.startswith("ReadFrom"):
        config["path"] = "in/table.json" if "Json" in kind else "in/table.csv"
    return spec


def write_inputs(folder: Path) -> None:
    folder.mkdir()
    for name, text in INPUTS.items():
        (folder / name).write_text(text)
    amounts = ["trip_miles", "base_passenger_fare", "tips", "driver_pay", "tolls", "bcf"]
    amounts += ["sales_tax", "congestion_surcharge", "airport_fee"]
    times = [f"{it}_datetime" for it in ("request", "on_scene", "pickup", "dropoff")]
    trip = {"hvfhs_license_num": "HV0003", "trip_time": 60}
    trip |= dict.fromkeys(amounts, 1.5) | dict.fromkeys(times, 1_675_209_600_000)
    types = {str: "string", int: "long", float: "double"}
    fields = [{"name": name, "type": types[type(value)]} for name, value in trip.items()]
    with (folder / "trips.avro").open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Trip", "fields": fields}, [trip])


def launch(example: Example, *flags: str, name: str = "result") -> str:
    """Returns `passed`, `refused` or `broke`. Each launch is a process, as each is a job."""
    arguments = [it.replace("NAME", name) for it in example.arguments]
    job = multiprocessing.get_context("fork").Process(
        target=run_here, args=(example.module, [*arguments, *flags])
    )
    job.start()
    job.join()
    return {0: "passed", 3: "refused"}.get(job.exitcode or 0, "broke")


def run_here(module: str, arguments: Sequence[str]) -> None:
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    sys.addaudithook(forbid_network)
    # It would download Prism.
    SwitchingDirectRunner.run_pipeline = lambda _, *job: FnApiRunner().run_pipeline(*job)
    logging.disable(logging.INFO)
    sys.argv = [module, *arguments]
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except ContractViolation:
        traceback.print_exc(limit=0)
        sys.exit(3)


def forbid_network(event: str, arguments: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        # Beam would swallow an exception, and try again.
        print(f"The example tried to use the network: {event}", file=sys.stderr, flush=True)
        os._exit(4)


class Fault(Exception):
    pass


def expect(wanted: str, found: str, stage: str) -> None:
    if found != wanted:
        raise Fault(f"{stage}: it {found}\n{Path('log').read_text()[-1500:]}")


def take_through(example: Example, on_rows: bool) -> collections.Counter[str]:
    """Works in the current folder. Returns what it has counted."""
    settings = [ON_ROWS] if on_rows else []
    unrun = [*settings, "--invaract_check_only"]
    # Only the rows of a real run can show more than a check does.
    settings = settings if on_rows and example.can_run else unrun
    drafting = ["--invaract_dry_run", "--invaract_draft_path=draft.yaml"]
    expect("passed", launch(example, *drafting, *settings), "draft")
    text = Path("draft.yaml").read_text()
    draft, enforce = yaml.safe_load(text), "--invaract_contract=draft.yaml"
    verdict = launch(example, enforce, "--invaract_report=report", *settings)
    if verdict == "refused" and NO_CONTRACT in re.sub(r"\n# *", " ", text):
        return collections.Counter(unallowed=1)
    expect("passed", verdict, "enforce")

    checks = json.loads(Path("report/report.json").read_text())["contractVerification"]
    outputs = {it["output"]: it["columns"] for check in checks for it in check.get("coverage", ())}
    inputs = draft.get("inputs", ())
    counts = collections.Counter(
        passed=1,
        outputs=len(outputs),
        checked_outputs=sum(it != "NEVER" for it in outputs.values()),
        inputs=len(inputs),
        checked_inputs=sum("schema" in it for it in inputs),
    )
    if not on_rows:
        expect("refused", launch(example, enforce, *unrun, name="other"), "another output")
        counts["drifts"] += 1
    for dataset in (it for it in (*draft["outputs"], *inputs) if "schema" in it):
        field = dataset["schema"]["fields"][0]
        kept = dict(field)
        field.update(name="renamed", required=True)
        Path("drifted.yaml").write_text(yaml.safe_dump(draft))
        field.update(kept)
        found = launch(example, "--invaract_contract=drifted.yaml", *settings)
        expect("refused", found, f"another column in `{dataset['name']}`")
        counts["drifts"] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the examples whose names start with these")
    names = tuple(parser.parse_args().names)
    examples = [*python_examples(), *yaml_examples()]
    examples = [it for it in examples if it.name.startswith(names or "")]
    faults = 0
    for on_rows in (False, True):
        total: collections.Counter[str] = collections.Counter()
        for example in examples:
            with tempfile.TemporaryDirectory(prefix="example") as folder:
                os.chdir(folder)
                write_inputs(Path("in"))
                try:
                    counts = take_through(example, on_rows)
                    checked = (
                        f"columns of {counts['checked_outputs']} of {counts['outputs']} outputs"
                    )
                    outcome = checked if counts["passed"] else "its draft says why it cannot pass"
                    total += counts
                except Fault as fault:
                    outcome, faults = f"FAULT in {fault}", faults + 1
                os.chdir("/")
            print(f"  {example.name}: {outcome}", flush=True)
        print(
            f"{ON_ROWS if on_rows else 'By default'}: {total['passed']} of {len(examples)} pass"
            f" their drafts, and {total['unallowed']} drafts say why no contract can allow the job."
            f" {total['drifts']} drifts are refused. The columns of"
            f" {share(total['checked_outputs'], total['outputs'])} outputs are checked, and of"
            f" {share(total['checked_inputs'], total['inputs'])} inputs.",
            flush=True,
        )
    return int(faults > 0 or (not names and len(examples) < LEAST))


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


if __name__ == "__main__":
    sys.exit(main())
