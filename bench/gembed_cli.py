"""What the benchmarks share: running the gembed-gpu binary, common flags, and reporting."""

import argparse
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "build" / "gembed-gpu"
MAMMALS = ROOT / "data" / "mammals.tsv"

Result = dict[str, Any]


def run(binary: Path, *arguments: object) -> Result:
    command = [str(binary), *map(str, arguments), "--json", "--quiet"]
    result: Result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return result


def processor_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else "unknown processor"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--binary", type=existing, default=str(BINARY), help="the gembed-gpu to measure")
    parser.add_argument("--json", type=Path, help="also write every figure here")
    return parser


def existing(name: str) -> Path:
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(name).resolve()


def one_blas_thread() -> None:
    """gensim has its own threads, and BLAS's would only compete with them. Call once gensim is imported."""
    import_module("threadpoolctl").threadpool_limits(1, "blas")


def begin_report(binary: Path, *packages: str) -> Result:
    """Prints and returns the processor and the versions."""
    build = run(binary, "info")
    versions = {"gembed-gpu": build["version"]} | {name: version(name) for name in packages}
    devices = [each["device_description"] for each in build["devices"]]
    print(f"{processor_name()}, {os.cpu_count()} processors; back ends: {', '.join(devices)}")
    print(", ".join(f"{name} {number}" for name, number in versions.items()), flush=True)
    return {"processor": processor_name(), "devices": build["devices"], "versions": versions}


def save_report(path: Path | None, report: Result) -> None:
    if path:
        path.write_text(json.dumps(report, indent=1) + "\n")


def climb(measure: Callable[[float], Result], epochs: Iterable[float], **goals: float) -> list[Result]:
    """Trains afresh for each number of epochs, until a run reaches the goals."""
    runs = []
    for count in epochs:
        runs.append(measure(count))
        if time_to_reach(runs, **goals) is not None:
            break
    return runs


def ladder(first: float, last: float, factor: float = 1.5) -> list[float]:
    return [float(f"{first:.2g}"), *ladder(first * factor, last, factor)] if first <= last else []


def time_to_reach(runs: list[Result], **goals: float) -> float | None:
    """The shortest measured run that meets every goal. Nothing is interpolated."""
    enough = [each for each in runs if all(each[key] >= goal for key, goal in goals.items())]
    return min((each["train_seconds"] for each in enough), default=None)
