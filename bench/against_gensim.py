"""Samples per second against gensim's PoincareModel: mammals, d=10, 10 negatives, one thread each.

The two take turns, and each one's median counts. Only the training loops are timed.
With --nouns, also our rate on that graph with one thread and with two.
"""

import statistics
import tempfile
import time
from pathlib import Path

from gembed_cli import MAMMALS, begin_report, existing, one_blas_thread, parser_for, run, save_report
from gensim.models.poincare import PoincareModel

DIM = 10
NEGATIVES = 10
GENSIM_EPOCHS = 3
OPTIONS = f"--directed --dim {DIM} --negatives {NEGATIVES} --device cpu"


def gensim_rate() -> float:
    edges = [tuple(line.split("\t")) for line in MAMMALS.read_text().splitlines()]
    model = PoincareModel(edges, size=DIM, negative=NEGATIVES, workers=1, burn_in=0)
    started = time.perf_counter()
    model.train(epochs=GENSIM_EPOCHS)
    return GENSIM_EPOCHS * len(edges) / (time.perf_counter() - started)


def our_rate(binary: Path, edges: Path, epochs: int, threads: int, model: Path) -> float:
    options = f"{OPTIONS} --epochs {epochs} --threads {threads}".split()
    return float(run(binary, "train", edges, *options, "-o", model)["samples_per_second"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--nouns", type=existing, help="the transitive closure of WordNet's nouns")
    arguments = parser.parse_args()
    binary, rounds = arguments.binary, range(max(1, arguments.rounds))

    one_blas_thread()
    report = begin_report(binary, "gensim", "numpy") | {"options": OPTIONS}
    print(f"mammals, {OPTIONS}; PoincareModel(size={DIM}, negative={NEGATIVES}, burn_in=0); one thread")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.safetensors"
        turns = [(our_rate(binary, MAMMALS, 1000, 1, model), gensim_rate()) for _ in rounds]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        quality = run(binary, "eval", model, MAMMALS)["map"]
        report |= {"gensim_rate": theirs, "rate": ours, "map": quality, "ratio": ours / theirs}
        print(f"gensim             {theirs:12,.0f} samples/s")
        print(f"gembed-gpu         {ours:12,.0f} samples/s, MAP {quality:.3f}")
        print(f"ratio              {ours / theirs:12.0f}", flush=True)

        if arguments.nouns:
            rates = [[our_rate(binary, arguments.nouns, 10, n, model) for n in (1, 2)] for _ in rounds]
            one, two = map(statistics.median, zip(*rates, strict=True))
            report["nouns"] = {"one_thread_rate": one, "two_thread_rate": two, "ratio": two / one}
            print(f"nouns, one thread  {one:12,.0f} samples/s")
            print(f"nouns, two threads {two:12,.0f} samples/s")
            print(f"ratio              {two / one:12.2f}")
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
