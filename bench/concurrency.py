"""Trains in a model of a GPU's concurrency, and prints the quality beside that of one CPU thread.

The model, in bench/concurrency_model, keeps a ring of samples in flight over the kernels' own formulas.
It is built with the tests (`make test-build`), and says nothing of speed.
Options after `--` go to `train`.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import mean

from gembed_cli import Result, existing, parser_for, run, save_report

WRITES_HELP = """add: as the kernels write (default)
race: every row is stored, and may erase another sample's step
atomic: every row is read, moved and stored at once"""


def main() -> None:
    words, options = sys.argv[1:], []
    if "--" in words:
        words, options = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = parser_for(__doc__)
    parser.add_argument("edges", type=existing)
    scoring = parser.add_mutually_exclusive_group()
    scoring.add_argument(
        "--test", type=existing, help="held-out edges to score, in place of the training edges"
    )
    scoring.add_argument("--labels", type=existing, help="labels to predict, likewise")
    parser.add_argument("--in-flight", type=int, nargs="+", default=[0], help="default: as `train` chooses")
    parser.add_argument(
        "--writes", nargs="+", choices=["add", "race", "atomic"], default=["add"], help=WRITES_HELP
    )
    parser.add_argument("--undamped", action="store_true", help="let hubs take every step in full")
    parser.add_argument("--seeds", type=int, default=1, help="how many runs each row is the mean of")
    parser.add_argument("--no-cpu", action="store_true", help="leave out the CPU's row")
    arguments = parser.parse_args(words)

    module = arguments.binary.parent / "libgembed_concurrency.so"
    if not module.exists():
        parser.error(f"{module} does not exist; run make test-build")
    os.environ["GEMBED_CUDA_MODULE"] = str(module)
    if arguments.undamped:
        os.environ["GEMBED_MODEL_UNDAMPED"] = "1"
    scored, keys = [arguments.edges], ["map", "auc"]
    if arguments.test:
        scored = [arguments.test, "--known", arguments.edges]
    elif arguments.labels:
        scored, keys = ["--labels", arguments.labels, "--normalize"], ["micro_f1", "macro_f1"]

    def measure(writes: str, *device: object) -> Result:
        runs = []
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch) / "model.safetensors"
            for seed in range(arguments.seeds):
                common = ["--threads", 1, "--seed", seed, "-o", model]
                trained = run(arguments.binary, "train", arguments.edges, *options, *device, *common)
                runs.append(run(arguments.binary, "eval", model, *scored, "--device", "cpu"))
        row = {"writes": writes, "in_flight": trained["in_flight"]}
        row |= {key: mean(each[key] for each in runs) for key in keys}
        row[f"least_{keys[0]}"] = min(each[keys[0]] for each in runs)
        cells = (
            f"{key} {value:.4f}" if isinstance(value, float) else f"{key} {value}"
            for key, value in row.items()
        )
        print("  ".join(cells), flush=True)
        return row

    rows = [] if arguments.no_cpu else [measure("cpu", "--device", "cpu")]
    for count, writes in product(arguments.in_flight, arguments.writes):
        os.environ["GEMBED_MODEL_WRITES"] = writes
        rows.append(measure(writes, "--device", "cuda", *(["--in-flight", count] if count else [])))
    save_report(arguments.json, {"options": options, "damped": not arguments.undamped, "runs": rows})


if __name__ == "__main__":
    main()
