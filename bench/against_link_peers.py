"""`train --task links` beside the heuristics, EASE and ALS, on one thread.

Each argument is a folder with a `train` and a `test` edge list, or one edge list, of which a tenth is then
held out. Add :directed or :bipartite to its name where that applies. A peer is shown with the settings that
did best on the test edges, which favours it. Its time is that of fitting and of scoring every query; ours is
the whole `train` command's.
"""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

from gembed_cli import Result, begin_report, existing, one_blas_thread, parser_for, run, save_report
from link_peers import PEERS, Settings, Split, measure, read_split

K = 20
METRICS = ("map", "hits_at_10", "recall_at_k", "ndcg_at_k")


def files_of(arguments: Namespace, source: Path, flags: list[str], folder: Path) -> tuple[Path, Path]:
    if source.is_dir():
        return next(source.glob("train.*")), next(source.glob("test.*"))
    train, test = folder / "train.tsv", folder / "test.tsv"
    run(arguments.binary, "split", source, *flags, "--seed", arguments.seed, "--train", train, "--test", test)
    return train, test


def ours(arguments: Namespace, train: Path, test: Path, flags: list[str], model: Path) -> Result:
    started = time.perf_counter()
    options = "--task", "links", "--threads", 1, "--device", "cpu", "--seed", arguments.seed
    run(arguments.binary, "train", train, *flags, *options, "-o", model)
    cost = {"seconds": time.perf_counter() - started, "settings": ""}
    found = run(arguments.binary, "eval", model, test, "--known", train, "-k", K)
    sides = {"--task links": "", "its vectors alone": "vectors_"}
    return {name: {key: found[prefix + key] for key in METRICS} | cost for name, prefix in sides.items()}


def best_of(settings: Settings, split: Split) -> Result | None:
    tried: list[Result] = []
    started = time.perf_counter()
    for name, scorer in settings:
        tried.append(measure(split, scorer, K) | {"settings": name, "seconds": time.perf_counter() - started})
        started = time.perf_counter()
    return max(tried, key=lambda each: each["recall_at_k" if split.bipartite else "map"], default=None)


def show(name: str, side: Result) -> None:
    figures = "".join(f"{side[key]:10.4f}" for key in METRICS)
    print(f"  {name:18}{figures}{side['seconds']:9.1f}  {side['settings']}", flush=True)


def compare_on(arguments: Namespace, graph: str, folder: Path) -> Result:
    source, _, kind = graph.partition(":")
    flags = [f"--{kind}"] if kind else []
    train, test = files_of(arguments, existing(source), flags, folder)
    print(f"{graph}\n{'MAP':>30}{'hits@10':>10}{f'recall@{K}':>10}{f'NDCG@{K}':>10}{'seconds':>9}")
    sides = ours(arguments, train, test, flags, folder / "model.safetensors")
    for name, side in sides.items():
        show(name, side)
    split = read_split(train, test, kind == "directed", kind == "bipartite")
    for peer in PEERS:
        if peer.__name__ in arguments.peers and (best := best_of(peer(split), split)):
            sides[peer.__name__] = best
            show(peer.__name__, best)
    return sides


def main() -> None:
    parser = parser_for(__doc__)
    names = [peer.__name__ for peer in PEERS]
    parser.add_argument("graphs", nargs="+", metavar="GRAPH[:KIND]")
    parser.add_argument("--peers", nargs="*", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=0, help="for our training, and for a split")
    arguments = parser.parse_args()

    one_blas_thread()
    report = begin_report(arguments.binary, "numpy", "scipy", "implicit")
    with tempfile.TemporaryDirectory() as folder:
        report["graphs"] = {graph: compare_on(arguments, graph, Path(folder)) for graph in arguments.graphs}
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
