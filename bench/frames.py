"""The Python package: the time and memory that it takes to make a graph of a frame, beside the command
line's on text."""

import resource
import statistics
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from gembed_cli import parser_for, run

QUICK = {"dim": 2, "epochs": 1e-6, "space": "euclidean"}


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1000, help="small runs, to look for a leak")
    arguments = parser.parse_args()
    gembed, polars = import_module("gembed"), import_module("polars")
    random = np.random.default_rng(0)

    def small_run() -> None:
        pairs = random.integers(50, size=(200, 2))
        model = gembed.train(pairs, epochs=1)
        assert len(model.nearest(k=1)) == len(model.vectors) and len(model.score(gembed.split(pairs)[1]))

    sizes = []
    for runs in (100, arguments.runs):
        for _ in range(runs):
            small_run()
        sizes.append(resident_megabytes())
    print(f"{arguments.runs} small runs add {sizes[1] - sizes[0]:.1f} MB")

    flags = [word for key, value in QUICK.items() for word in (f"--{key}", value)]
    for kind, ids in (
        ("small", np.arange(arguments.nodes)),
        ("63-bit", random.integers(2**63, size=arguments.nodes)),
    ):
        columns = {end: random.choice(ids, arguments.edges) for end in ("source", "target")}
        frame = import_module("pandas").DataFrame(columns)
        with tempfile.TemporaryDirectory() as folder:
            polars.DataFrame(columns).write_csv(f"{folder}/edges.csv")
            text = [
                run(arguments.binary, "train", f"{folder}/edges.csv", *flags, "-o", f"{folder}/m")
                for _ in range(5)
            ]
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = resident_megabytes()
        ours = [gembed.train(frame, progress=False, **QUICK).report for _ in range(5)]
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        seconds = [
            statistics.median(each["phase_seconds"]["reading"] for each in runs) for runs in (ours, text)
        ]
        print(
            f"{kind} ids: frame {seconds[0]:.2f} s, text {seconds[1]:.2f} s; the whole run peaks "
            f"{peak - before:.0f} MB higher"
        )


if __name__ == "__main__":
    main()
