#!/usr/bin/env python3
"""Times `invaract lint` against `datacontract lint`, in turn, on one ODCS file."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER_VERSION = "1.2.8"
PEER = ROOT / ".tools" / f"datacontract-cli-{PEER_VERSION}" / "bin" / "datacontract"
TARGET = 20


def seconds_to_lint(program: Path, contract: Path) -> float:
    """A run that does not find the file valid has done other work, so it ends the benchmark."""
    start = time.perf_counter()
    done = subprocess.run([program, "lint", contract], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{program} lint {contract} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    sample = ROOT / "rust-core" / "contract" / "tests" / "contract" / "shop.odcs.yaml"
    parser.add_argument("contract", nargs="?", type=Path, default=sample)
    parser.add_argument("--invaract", type=Path, default=ROOT / "target" / "release" / "invaract")
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs has to be 1 or more")
    if not args.invaract.is_file():
        parser.error(f"there is no {args.invaract}: run `make core`")

    programs = [args.invaract.resolve(), PEER]
    # The first round fills the page cache and Python's cache of bytecode, and is not counted.
    rounds = [[seconds_to_lint(it, args.contract) for it in programs] for _ in range(args.runs + 1)]
    ours, theirs = zip(*rounds[1:], strict=True)

    size = args.contract.stat().st_size
    print(f"{args.contract.name}, {size} bytes; {args.runs} runs each on {os.cpu_count()} cores")
    for name, times in [("invaract", ours), (f"datacontract {PEER_VERSION}", theirs)]:
        median, low, high = (1000 * pick(times) for pick in (statistics.median, min, max))
        print(f"{name:20} median {median:8.1f} ms, from {low:.1f} to {high:.1f}")
    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"invaract lint is {ratio:.0f} times as fast; the target is {TARGET}")
    return 0 if ratio >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
