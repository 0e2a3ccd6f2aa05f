"""Measures training in parts and on MPI ranks, fits a model of its time, checks it, and projects it.

The cost of a sweep is fitted to runs that hardly train, and is then checked on other runs that do. Every rank
has one thread. It needs NumPy and mpirun, and takes about ten minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gembed_cli import Result, begin_report, parser_for, run, save_report

# Runs a rank, and leaves its peak memory in a file.
WATCH = """import os, resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
with open(f"{sys.argv[1]}/peak.{os.getpid()}", "w") as file:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=file)
sys.exit(status)"""


@dataclass
class Job:
    nodes: float
    edges: float
    row_bytes: float
    parts: int
    ranks: int

    def node_visits(self) -> float:
        """In one sweep, on one rank."""
        return self.nodes * (self.parts - 1) / self.ranks

    def work(self) -> list[float]:
        """What the three costs multiply: arcs, visits and the bytes of the visits."""
        return [2 * self.edges / self.ranks, self.node_visits(), self.node_visits() * self.row_bytes]


def job_of(result: Result) -> Job:
    return Job(result["nodes"], result["edges"], 4 * result["dim"], result["parts"], result["ranks"] or 1)


def train(binary: Path, edges: Path, ranks: int, *options: object) -> Result:
    launch = ["mpirun", "-n", ranks, "--bind-to", "none", sys.executable, "-c", WATCH, edges.parent, binary]
    usual = ["--mpi", "--device", "cpu", "--threads", 1, "-o", os.devnull, "--json", "--quiet"]
    command = list(map(str, [*launch, "train", edges, *usual, *options]))
    variables = os.environ | {"OMPI_MCA_rmaps_base_oversubscribe": "1"}
    result: Result = json.loads(
        subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout
    )
    peaks = list(edges.parent.glob("peak.*"))
    result["peak_bytes"] = max(int(each.read_text()) for each in peaks)
    for each in peaks:
        each.unlink()
    return result


def fit_costs(runs: list[Result]) -> list[float]:
    """Least squares of the relative errors."""
    rows = [np.array(job_of(each).work()) * each["sweeps"] / each["swap_seconds"] for each in runs]
    return list(map(float, np.linalg.lstsq(np.array(rows), np.ones(len(rows)), rcond=None)[0]))


def check(result: Result, whole: Result, costs: list[float]) -> None:
    job = job_of(result)
    swapping = result["sweeps"] * float(np.dot(costs, job.work()))
    total = result["samples"] / whole["samples_per_second"] / job.ranks + swapping
    print(
        f"d={result['dim']}, {job.ranks} ranks, {job.parts} parts, {result['sweeps']} sweeps: "
        f"swapping {swapping:.1f} s predicted, {result['swap_seconds']:.1f} measured; "
        f"in all {total:.1f} and {result['train_seconds']:.1f}; "
        f"{result['samples_per_second'] / whole['samples_per_second']:.2f} times the rate of the whole",
        flush=True,
    )


def project(costs: list[float], gpu_rate: float, link_rate: float, threads: int) -> None:
    print(
        "Projection for Friendster with --preset line: seconds of training, of the host, of the links, in all"
    )
    for epochs, sweeps in ((37, 12), (1000, 32)):
        for ranks, parts in ((1, 5), (8, 16), (32, 64)):
            job = Job(66e6, 1.8e9, 2 * 4 * 128, parts, ranks)
            training = epochs * job.edges / gpu_rate / ranks
            host = sweeps * float(np.dot(costs, job.work())) / threads
            links = sweeps * job.node_visits() * job.row_bytes / link_rate * (1 if ranks == 1 else 2)
            bucketing = sweeps * costs[0] * job.work()[0] / 2 / threads
            total = (
                bucketing + max(training, host - bucketing + links) if ranks == 1 else training + host + links
            )
            print(f"{epochs:5} epochs {ranks:3} GPUs {training:7.0f} {host:7.0f} {links:7.0f} {total:7.0f}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=float, default=12, help="of the runs that train")
    parser.add_argument("--gpu-rate", type=float, default=3e8, help="samples a second, for the projection")
    parser.add_argument(
        "--link-rate", type=float, default=25e9, help="bytes a second, on the bus and the network"
    )
    parser.add_argument("--host-threads", type=int, default=16, help="for each GPU")
    given = parser.parse_args()
    binary, report = given.binary, begin_report(given.binary)
    with tempfile.TemporaryDirectory() as folder:
        dense, sparse = Path(folder) / "dense", Path(folder) / "sparse"
        for file, degree in ((dense, 10), (sparse, 2)):
            size = ["--nodes", given.nodes, "--edges", degree * given.nodes, "--blocks", given.nodes // 1000]
            run(binary, "generate", "sbm", *size, "-o", file)

        def capped(edges: Path, dim: int, bytes_per_node: float, epochs: float) -> Result:
            return train(
                binary,
                edges,
                1,
                "--dim",
                dim,
                "--epochs",
                epochs,
                "--memory",
                int(bytes_per_node * given.nodes),
            )

        shapes = [(dense, 10, 60), (dense, 10, 12), (sparse, 10, 20), (sparse, 128, 150), (dense, 128, 80)]
        report["fitted"] = [capped(*shape, epochs=0.01) for shape in shapes]
        costs = report["costs"] = fit_costs(report["fitted"])
        print("ns for an arc, a visit and a byte:", *(f"{1e9 * each:.3g}" for each in costs), flush=True)

        report["checked"] = []
        for dim, epochs in ((10, given.epochs), (64, given.epochs / 3)):
            whole, together = (
                train(binary, dense, ranks, "--dim", dim, "--epochs", epochs) for ranks in (1, 2)
            )
            quarter = capped(dense, dim, (4 * dim + 8 * 10) / 4, epochs)
            four = train(binary, dense, 4, "--dim", dim, "--epochs", 0.01)
            print(f"d={dim}, whole: {whole['samples_per_second'] / 1e6:.2f}M samples a second")
            check(quarter, whole, costs)
            check(together, whole, costs)
            print(
                "MB at a rank's peak, of 1, 2 and 4:",
                *(each["peak_bytes"] // 10**6 for each in (whole, together, four)),
            )
            report["checked"] += [whole, quarter, together, four]
    project(costs, given.gpu_rate, given.link_rate, given.host_threads)
    save_report(given.json, report)


if __name__ == "__main__":
    main()
