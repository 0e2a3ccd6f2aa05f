"""Node classification against time, beside a gensim DeepWalk tuned on BlogCatalog: d=128, 20% labelled.

Each side trains afresh on a ladder of budgets with the same threads, and one classifier scores both.
Our time includes drawing walks. gensim's is given without its walks and vocabulary, and with them.
"""

import json
import os
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import matplotlib
import numpy as np
from classify import TRAIN_FRACTION, Truth, classify, read_labels
from gembed_cli import (
    Result,
    begin_report,
    existing,
    one_blas_thread,
    parser_for,
    run,
    save_report,
    time_to_reach,
)
from gensim.models import Word2Vec
from graphs import Graph, read_pairs, write_sentences
from matplotlib.figure import Figure

DIM, WALK_LENGTH = 128, 40
GENSIM = dict(sg=1, vector_size=DIM, window=2, sample=0, hs=0, min_count=1)
# Walks from each node, negatives, rate. The graph is dense: in the same time, wider windows and
# hierarchical softmax scored lower, and subsampling no higher. Shorter runs want a higher rate.
GENSIM_LADDER = [(5, 1, 0.13), (10, 1, 0.1), (10, 3, 0.1), (30, 1, 0.07), (30, 3, 0.05), (80, 3, 0.03)]
# Our ladder is tuned as gensim's is: the shortest runs learn more with one table, from the edges alone,
# and with a stronger decay.
LADDER = [
    *(
        f"--epochs {epochs} --no-context --window 1 --weight-decay 0.02 --lr 0.16"
        for epochs in (6, 9, 13, 18, 25)
    ),
    *(f"--epochs {epochs} --no-context" for epochs in (35, 50, 70)),
    *(f"--epochs {epochs}" for epochs in (100, 200, 400, 1000)),
]
SCORES = {"micro_f1": "micro-F1", "macro_f1": "macro-F1"}


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def describe(point: Result) -> str:
    scores = "  ".join(f"{title} {point[key]:5.2f}" for key, title in SCORES.items())
    times = f"{point['train_seconds']:6.2f} s ({point['cpu_seconds']:5.1f} of CPU)"
    return f"  {point['settings']:36} {times}  {scores} ({point['features']})"


def gensim_points(arguments: Namespace, nodes: list[str], truth: Truth, folder: Path) -> list[Result]:
    graph = Graph.from_edges(*read_pairs(arguments.edges), directed=False)
    points = []
    for walks, negatives, rate in GENSIM_LADDER[: arguments.rungs]:
        started = time.perf_counter()
        steps = graph.walks(walks * len(graph.names), WALK_LENGTH)
        # From a file, gensim's threads train without the interpreter's lock.
        corpus = write_sentences(folder / "walks.txt", graph.sentences(steps))
        model = Word2Vec(**GENSIM, negative=negatives, alpha=rate, workers=arguments.threads, epochs=1)
        model.build_vocab_from_freq(dict(zip(graph.names, np.bincount(steps.ravel()).tolist(), strict=True)))
        ready, busy = time.perf_counter(), time.process_time()
        model.train(corpus_file=str(corpus), total_words=steps.size, epochs=1)
        point: Result = {
            "settings": f"{walks} walks, {negatives} negatives, rate {rate}",
            "train_seconds": time.perf_counter() - ready,
            "cpu_seconds": time.process_time() - busy,
            "walk_seconds": ready - started,
        }
        points.append(point | classify(model.wv[nodes].astype(np.float64), truth, arguments.splits))
        print(f"{describe(points[-1])}  walks {point['walk_seconds']:.2f} s", flush=True)
    return points


def our_points(arguments: Namespace, nodes: list[str], truth: Truth, folder: Path) -> list[Result]:
    binary, model = arguments.binary, folder / "model.safetensors"
    options = [*arguments.options.split(), "--dim", DIM, "--device", "cpu", "--threads", arguments.threads]
    labels = ["--labels", arguments.labels, "--train-fraction", TRAIN_FRACTION, "--repeats", arguments.splits]
    points = []
    for rung in arguments.ladder:
        busy = children_cpu_seconds()
        trained = run(binary, "train", arguments.edges, *options, *rung.split(), "-o", model)
        trained["cpu_seconds"] = children_cpu_seconds() - busy  # with reading and saving
        run(binary, "export", model, "-o", folder / "vectors.npy")
        rows = {name: row for row, name in enumerate((folder / "vectors.names.txt").read_text().split())}
        vectors = np.load(folder / "vectors.npy")[[rows[name] for name in nodes]].astype(np.float64)
        own = run(binary, "eval", model, *labels)
        point = trained | {"settings": rung, "eval": own}
        points.append(point | classify(vectors, truth, arguments.splits))
        cross_check = ", ".join(f"{100 * own[key]:.2f}" for key in SCORES)
        print(f"{describe(points[-1])}  by eval {cross_check}", flush=True)
    return points


def compare(theirs: Result, ours: list[Result]) -> Result:
    seconds = time_to_reach(ours, **{key: theirs[key] for key in SCORES})
    if seconds is None:
        print(f"  {theirs['settings']:36} not reached")
        return {"seconds": None, "ratio": None, "ratio_with_walks": None}
    ratio = theirs["train_seconds"] / seconds
    with_walks = ratio + theirs["walk_seconds"] / seconds
    print(f"  {theirs['settings']:36} {seconds:6.2f} s  ratio {ratio:5.1f}, or {with_walks:.1f} with walks")
    return {"seconds": seconds, "ratio": ratio, "ratio_with_walks": with_walks}


def draw(report: Result, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gembed", "font.size": 9})
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    sides = {"ours": "gembed-gpu", "gensim": f"gensim {report['versions']['gensim']}, walks not timed"}
    for axes, (key, title) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        for (side, label), style in zip(sides.items(), ["o-", "s--"], strict=True):
            seconds = [point["train_seconds"] for point in report[side]]
            axes.plot(seconds, [point[key] for point in report[side]], style, markersize=4, label=label)
        axes.set(xscale="log", xlabel=f"seconds of training, {report['threads']} threads", ylabel=title)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("edges", type=existing)
    parser.add_argument("labels", type=existing)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--options", default="--preset deepwalk", help="for gembed-gpu train")
    parser.add_argument("--ladder", nargs="+", default=LADDER, help="each rung's further options")
    parser.add_argument("--rungs", type=int, default=len(GENSIM_LADDER), help="how many of gensim's to run")
    parser.add_argument("--reuse", type=existing, help="take gensim's side from an earlier --json")
    parser.add_argument("--plot", type=Path, help="draw quality against time here, as SVG")
    arguments = parser.parse_args()

    one_blas_thread()
    report = begin_report(arguments.binary, "gensim", "numpy", "scipy", "scikit-learn")
    report |= {"edges": arguments.edges.name, "threads": arguments.threads, "splits": arguments.splits}
    nodes, truth = read_labels(arguments.labels)
    with tempfile.TemporaryDirectory() as folder:
        print(f"gensim: {GENSIM}, walks of {WALK_LENGTH}, {arguments.threads} threads")
        if arguments.reuse:
            earlier = json.loads(arguments.reuse.read_text())
            for key in ("processor", "edges", "threads", "splits"):
                if earlier.get(key) != report[key]:
                    parser.error(f"{arguments.reuse} has {key} {earlier.get(key)}, not {report[key]}")
            report |= {"gensim": earlier["gensim"], "reused": True}
            report["versions"]["gensim"] = earlier["versions"]["gensim"]
            print(f"  (from {arguments.reuse})", *map(describe, report["gensim"]), sep="\n")
        else:
            report["gensim"] = gensim_points(arguments, nodes, truth, Path(folder))
        save_report(arguments.json, report)  # enough for --reuse, should our side fail
        print(f"gembed-gpu: {arguments.options} --dim {DIM} --threads {arguments.threads}", flush=True)
        report["ours"] = our_points(arguments, nodes, truth, Path(folder))
    print("Our shortest run that reaches both of gensim's scores:")
    report["comparison"] = [compare(point, report["ours"]) for point in report["gensim"]]
    save_report(arguments.json, report)
    if arguments.plot:
        draw(report, arguments.plot)


if __name__ == "__main__":
    main()
