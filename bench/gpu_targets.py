"""Tests and times a GPU, and ends with one table of the targets for an H100 beside what was measured.

It needs only the standard library; the PyTorch rows need torch, NumPy and safetensors. Each result is saved
as it comes. The status is 1 if something failed, else 3 if something was not measured, and else 0, also where
a target of speed was missed. docs/contributing/gpu-run.md describes the steps.
"""

import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import gpu_rates as rates
import gpu_suites as suites
from gembed_cli import begin_report, existing, parser_for
from gpu_results import FAILED, NOT_MEASURED, Results, Row, table
from gpu_runner import Runner

EXIT_FAILED, EXIT_UNMEASURED = 1, 3
CHECKED_RUNS = ["hierarchy", "inner-128-k1", "hyperbolic-128-k1", "hyperbolic-10"]

# In the order of their worth, since a borrowed card may be gone before the last.
STEPS: dict[str, tuple[Callable[..., None], list[Row]]] = {
    "smoke": (suites.smoke, [Row("check --size quick", "passes")]),
    "check": (suites.check, [Row("check", "passes"), *(Row(f"  {name}", "learns") for name in CHECKED_RUNS)]),
    "headline": (
        rates.headline,
        [
            Row("inner, d=128, 1 negative", f">= {rates.SHARE_OF_COPY:.0%} of copy"),
            Row("  its rate", "about 600M/s"),
            Row("  hyperbolic's rate over that", f">= {rates.SHARE_OF_INNER:.0%}"),
            Row("hyperbolic, d=10, default recipe", "-"),
        ],
    ),
    "nouns": (rates.nouns, [Row(f"nouns to MAP {rates.NOUNS_MAP}, d=10", f"<= {rates.NOUNS_SECONDS} s")]),
    "general": (rates.general, [Row(f"{name}, over the general kernel", "-") for name in rates.HEADLINE]),
    "quality": (
        rates.against_cpu,
        [Row("workloads whose quality is not the CPU's", "none"), Row("  their rates over the CPU's", "-")],
    ),
    "tests": (suites.tests, [Row("back-end tests", "pass")]),
    "sanitizers": (suites.sanitizers, [Row(tool, "clean") for tool in suites.TOOLS]),
    "profile": (rates.profile, [Row(f"{name} under ncu", "-") for name in rates.HEADLINE]),
    "parts": (rates.in_parts, [Row("d=128 with a quarter of the memory, rate", ">= 70%")]),
    "pytorch": (
        rates.pytorch,
        [Row(f"PyTorch's time over ours, {name}", ">= 10") for name in ("hyperbolic", "skip-gram")],
    ),
    "break-even": (rates.break_even, [Row("--device auto switches", "at break-even")]),
}


def words(text: str) -> list[str]:
    return text.split(",")


def parse_arguments() -> Namespace:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--size", choices=["quick", "standard", "large"], default="large", help="of `bench`")
    add("--only", type=words, action="extend", metavar="STEP", help=f"any of {', '.join(STEPS)}")
    add("--no-tests", action="store_true", help="leave out the steps tests and sanitizers")
    add(
        "--suites", type=words, metavar="LIST", help="the suites for those two steps, such as Cdmca,SyncBatch"
    )
    add("--simulator", action="store_true", help="run the suites on the simulated GPU")
    add("--nouns", type=existing, help="the transitive closure of WordNet's nouns")
    add("--cpu-figures", type=existing, help="the output of `bench --device cpu --json`")
    add("--seconds", type=float, default=540, help="stop measuring after so long")
    add("--results", type=existing, help="a folder for each step's JSON and log, and targets.txt")
    add("--archive", type=existing, help="a folder for targets.txt and one archive of those files")
    arguments = parser.parse_args()
    for name in arguments.only or []:
        if name not in STEPS:
            parser.error(f"--only: there is no step {name}; choose from {', '.join(STEPS)}")
    left_out = ["tests", "sanitizers"] if arguments.no_tests else []
    arguments.steps = [name for name in STEPS if name in (arguments.only or STEPS) and name not in left_out]
    if not arguments.steps:
        parser.error("--no-tests leaves none of those steps")
    return arguments


def open_results(arguments: Namespace, folder: Path) -> Results:
    report = begin_report(arguments.binary)
    found = [each for each in report["devices"] if each["device"].startswith(arguments.device)]
    description = found[0]["device_description"] if found else "no usable GPU"
    heading = report | {"device": arguments.device, "device_description": description, "size": arguments.size}
    results = Results(folder, arguments.archive, arguments.json, heading)
    for name, (_, rows) in STEPS.items():
        for row in rows:
            row.step = name
        results.rows += rows
    if arguments.only:
        results.resume(arguments.steps)
    return results


def take_steps(runner: Runner, names: list[str]) -> None:
    for name in names:
        step, rows = STEPS[name]
        print(f"== {name}", flush=True)
        with runner.filling(*rows):
            step(runner, *rows)
        print(table(rows).split("\n", 1)[1], end="", flush=True)


def main() -> int:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # so that the running command is stopped too
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as unnamed:
        results = open_results(arguments, arguments.results or Path(unnamed))
        try:
            take_steps(Runner(arguments, results, Path(scratch)), arguments.steps)
        except KeyboardInterrupt:
            print("interrupted")
        results.save()
    print(f"\n{results.text()}", end="")
    verdicts = [row.verdict for row in results.rows if row.step in arguments.steps]
    if any(verdict.startswith(FAILED) for verdict in verdicts):
        return EXIT_FAILED
    return EXIT_UNMEASURED if any(verdict.startswith(NOT_MEASURED) for verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
