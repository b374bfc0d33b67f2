#!/usr/bin/env python3
"""Times `invaract lint` on 1,000 and on 10,000 contracts, with wildcards and with links."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = 15
RUNS = 3

# `#` stands for the number of the contract. All claim the last, so each file has an error.
LOCATIONS = [
    "s3://lake/*/job_#",
    "s3://lake/**/job_#/*",
    "s3://lake/daily_*_#_*",
    "team_#.*",
    "sales.orders_#_*",
    "jdbc:postgresql://db/shop/team_#.*",
    "s3://lake/*/all",
]

CONTRACT = """\
id: job_{number}
version: 1.0
outputs:
  - name: out
    location: '{location}'
    schema: {{fields: [{{name: id, type: long}}]}}
"""


# Each reads the output of the one before, one of a hundred hubs, and a table that nothing writes.
LINKED = """\
id: job_{number}
version: 1.0
inputs:
  - {{name: before, location: 's3://lake/job_{before}/day=*', schema: &all {{fields: [{fields}]}}}}
  - {{name: hub, location: 's3://lake/job_{hub}', schema: *all}}
  - {{name: events, location: raw.events, schema: *all}}
outputs:
  - {{name: out, location: 's3://lake/job_{number}', schema: *all}}
"""

FIELD = "{name: c#, type: long, required: true, constraints: [{type: range, gte: 0}]}"


def linked(number: int) -> str:
    fields = ", ".join(FIELD.replace("#", str(column)) for column in range(10))
    text = LINKED.format(number=number, before=number - 1, hub=number % 100, fields=fields)
    # This shows that they were linked: the next contract reads what this one does not promise.
    return text.replace("gte: 0", "gte: -1", 1) if number == 500 else text


def at(location: str) -> Callable[[int], str]:
    return lambda number: CONTRACT.format(
        number=number, location=location.replace("#", str(number))
    )


def seconds_to_lint(
    program: Path, contract: Callable[[int], str], count: int, errors: int
) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            Path(folder, f"{number}.yaml").write_text(contract(number))
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            done = subprocess.run([program, "lint", folder], capture_output=True, text=True)
            times.append(time.perf_counter() - start)
            if f"{count} files checked: {errors} error" not in done.stdout:
                sys.exit(f"lint found something else:\n{done.stdout[-1000:]}{done.stderr}")
        return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invaract", type=Path, default=ROOT / "target" / "release" / "invaract")
    program = parser.parse_args().invaract.resolve()
    if not program.is_file():
        parser.error(f"there is no {program}: run `make core`")

    print(f"\nlint of 1,000 and of 10,000 contracts; the target is a ratio of {TARGET}")
    for name, contract in [*((it, at(it)) for it in LOCATIONS), ("linked", linked)]:
        few, many = (
            1000
            * seconds_to_lint(
                program, contract, count, 1 if contract is linked else 0 if "#" in name else count
            )
            for count in (1_000, 10_000)
        )
        print(f"  {name:36} {few:9.0f} ms and {many:9.0f} ms, ratio {many / few:.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
