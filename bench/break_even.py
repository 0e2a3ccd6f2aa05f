"""Times whole `train` commands on the CPU and on a GPU, to find the job from which the GPU gains.

`--device auto` takes a GPU when both the samples in flight and the work (samples x pairs in a sample x
numbers in a row) reach the thresholds of gains_from_gpu() in host/methods/sgd/placement.c.
This prints the best ones.
"""

import argparse
import json
import math
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from gembed_cli import BINARY, Result, processor_name, run

EDGES_PER_NODE = 4
RECIPES = ["--dim 10", "--preset line"]


@dataclass
class Job:
    options: str
    nodes: int
    in_flight: int
    work: float
    cpu_seconds: float
    gpu_seconds: float

    def seconds_with(self, least_in_flight: float, least_work: float) -> float:
        on_gpu = self.in_flight >= least_in_flight and self.work >= least_work
        return self.gpu_seconds if on_gpu else self.cpu_seconds

    def slowdown(self, least_in_flight: float, least_work: float) -> float:
        return self.seconds_with(least_in_flight, least_work) / min(self.cpu_seconds, self.gpu_seconds)


def time_training(binary: Path, repeats: int, *arguments: object) -> tuple[float, Result]:
    """The least wall time, with reading, starting the device and writing."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = run(binary, "train", *arguments)
        times.append(time.perf_counter() - started)
    return min(times), result


def measure(arguments: argparse.Namespace, edges: Path, options: str) -> Job:
    command = [edges, *options.split(), "-o", edges.with_name("model"), "--device"]
    cpu_seconds, _ = time_training(arguments.binary, arguments.repeats, *command, "cpu")
    gpu_seconds, gpu = time_training(arguments.binary, arguments.repeats, *command, arguments.device)
    work = gpu["samples"] * (gpu["positives"] + gpu["negatives"]) * gpu["dim"]
    return Job(options, gpu["nodes"], gpu["in_flight"], work, cpu_seconds, gpu_seconds)


def best_thresholds(jobs: list[Job]) -> tuple[float, float]:
    """Those that lose the least, in ratios, against always picking the faster device. Ties favour the CPU."""
    candidates = [(float(a.in_flight), b.work) for a in jobs for b in jobs] + [(math.inf, math.inf)]
    return min(
        sorted(candidates, reverse=True),
        key=lambda pair: sum(math.log(job.slowdown(*pair)) for job in jobs),
    )


def climb(arguments: argparse.Namespace, edges: Path) -> list[Job]:
    jobs = []
    ladders = [f"{recipe} --epochs {epochs}" for recipe in RECIPES for epochs in arguments.epochs]
    print(
        f"{'options':28} {'nodes':>8} {'in flight':>9} {'work':>8} {'cpu s':>7} {'gpu s':>7} {'cpu/gpu':>7}"
    )
    for nodes in sorted(arguments.nodes):
        size = ["--nodes", nodes, "--edges", EDGES_PER_NODE * nodes, "--blocks", max(1, nodes // 16)]
        run(arguments.binary, "generate", "sbm", *size, "-o", edges)
        for options in list(ladders):
            job = measure(arguments, edges, options)
            jobs.append(job)
            print(
                f"{options:28} {job.nodes:8} {job.in_flight:9} {job.work:8.1e} {job.cpu_seconds:7.2f}"
                f" {job.gpu_seconds:7.2f} {job.cpu_seconds / job.gpu_seconds:7.2f}",
                flush=True,
            )
            if job.cpu_seconds > arguments.enough * job.gpu_seconds:
                ladders.remove(options)
    return jobs


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--device", default="cuda", help="the GPU to time")
    parser.add_argument("--nodes", type=int, nargs="+", default=[2**power for power in range(10, 19, 2)])
    parser.add_argument("--epochs", type=float, nargs="+", default=[10, 100])
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=2)
    parser.add_argument(
        "--enough", type=float, default=3, help="stop a ladder once the GPU wins by this factor"
    )
    parser.add_argument("--json", type=Path, help="also write every figure here")
    arguments = parser.parse_args()

    devices = run(arguments.binary, "info")["devices"]
    if len(devices) < 2:
        parser.exit(1, "there is no usable GPU; `gembed-gpu info` says why\n")
    print(
        processor_name(), *(f"{each['device']}: {each['device_description']}" for each in devices), sep="; "
    )
    with tempfile.TemporaryDirectory() as folder:
        jobs = climb(arguments, Path(folder) / "edges.tsv")
    in_flight, work = best_thresholds(jobs)
    gains = math.isfinite(work)
    if gains:
        worst = max(job.slowdown(in_flight, work) for job in jobs)
        print(f"The GPU gains from {in_flight:.0f} samples in flight and {work:.1e} of work.")
        print(f"By that rule no job here takes more than {worst:.2f} times as long as on its faster device.")
    else:
        print("The GPU gains nowhere on this ladder; try more --nodes or --epochs.")
    if arguments.json:
        thresholds = {"in_flight": in_flight, "work": work} if gains else None
        arguments.json.write_text(
            json.dumps({"thresholds": thresholds, "jobs": list(map(asdict, jobs))}, indent=1)
        )


if __name__ == "__main__":
    main()
