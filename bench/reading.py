"""Times the reading of large edge lists with text names, beside pandas' read_csv and factorize.

Each run is a process of its own. Ours is timed whole and also builds the sorted, merged adjacency; for pandas
only the two calls are timed. Needs Linux, NumPy and pandas.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gembed_cli import BINARY, Result, processor_name, run

EDGES_PER_NODE = 10
NAME = b"user_0000000"
ROWS_AT_ONCE = 1_000_000

PANDAS = """
import json, sys, time
import pandas
start = time.perf_counter()
table = pandas.read_csv(sys.argv[1], sep="\\t", header=None, na_filter=False)
codes, names = pandas.factorize(pandas.concat([table[0], table[1]], ignore_index=True))
seconds = time.perf_counter() - start
print(json.dumps({"seconds": seconds, "nodes": len(names), "version": pandas.__version__}))
"""


@dataclass
class Run:
    result: Result
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def generate(path: Path, edges: int, weighted: bool) -> None:
    """Sources are uniform and targets favour hubs, in no order."""
    import numpy as np

    random = np.random.default_rng(1)
    nodes = max(2, edges // EDGES_PER_NODE)
    names = np.tile(np.frombuffer(NAME, np.uint8), (nodes, 1))
    numbers = random.permutation(nodes)
    for digit in range(NAME.count(b"0")):
        names[:, -1 - digit] = np.frombuffer(b"0123456789abcdef", np.uint8)[(numbers >> 4 * digit) & 15]
    line = np.frombuffer(NAME + b"\t" + NAME + (b"\t1.5\n" if weighted else b"\n"), np.uint8)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        for first in range(0, edges, ROWS_AT_ONCE):
            count = min(ROWS_AT_ONCE, edges - first)
            rows = np.tile(line, (count, 1))
            rows[:, : len(NAME)] = names[random.integers(nodes, size=count)]
            rows[:, len(NAME) + 1 : 2 * len(NAME) + 1] = names[
                (nodes * random.random(count) ** 3).astype(int)
            ]
            if weighted:
                rows[:, -4] = ord("0") + random.integers(10, size=count)
            file.write(rows.tobytes())
    partial.rename(path)


def measure(*command: object) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    result: Result = json.loads(output)
    seconds = result.get("seconds", time.perf_counter() - start)
    return Run(result, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def name_table_bytes(nodes: int) -> int:
    """Each name with its NUL and offset, and a power of two of 8-byte hash slots, at most half full."""
    return nodes * (len(NAME) + 1 + 8) + 8 * (1 << (2 * nodes - 1).bit_length())


def compare(binary: Path, path: Path, edges: int, processors: int) -> None:
    with path.open("rb") as file:  # into the page cache, for every reader alike
        while file.read(1 << 20):
            pass
    peer = measure(sys.executable, "-c", PANDAS, path)
    runs = {f"pandas {peer.result['version']}": peer}
    for threads in sorted({1, processors}):
        ours = measure(binary, "info", path, "--json", "--quiet", "--threads", threads)
        if ours.result["nodes"] != peer.result["nodes"]:
            sys.exit(f"{path}: the readers disagree on the number of nodes")
        runs[f"gembed-gpu --threads {threads}"] = ours
    names = name_table_bytes(peer.result["nodes"])
    for reader, each in runs.items():
        beside_names = "" if each is peer else f"{(each.peak_bytes - names) / edges:.1f}"
        print(
            f"| {edges:,} | {reader} | {each.seconds:.2f} | {each.cpu_seconds:.2f} "
            f"| {1e9 * each.seconds / edges:.0f} | {peer.seconds / each.seconds:.1f} "
            f"| {each.peak_bytes / edges:.1f} | {beside_names} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="*", type=float, default=[5, 50], help="of edges (default: 5 50)")
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--folder", type=Path, help="keep the edge lists here, and reuse those that it holds")
    parser.add_argument("--weighted", action="store_true", help="add a column of weights")
    arguments = parser.parse_args()
    build = run(arguments.binary, "info")
    processors = build["devices"][-1]["processors"]
    print(
        f"gembed-gpu {build['version']}, Python {sys.version.split()[0]}, {processors} x {processor_name()}\n"
    )
    print("| Edges | Reader | Seconds | CPU seconds | ns an edge | Times pandas | Peak B/edge | Less names |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for millions in arguments.millions:
            edges = round(millions * 1e6)
            path = folder / f"edges-{millions:g}m{'-weighted' if arguments.weighted else ''}.tsv"
            if not path.exists():
                # A child's peak memory starts from its parent's, so this process must stay small.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(generate, path, edges, arguments.weighted).result()
            compare(arguments.binary, path, edges, processors)


if __name__ == "__main__":
    main()
