"""Reproduces the WebKB tables of Kim, Okuno, Fukui and Shimodaira (2019) with train --features.

The folder holds edges.tsv, features.tsv.gz, labels.tsv and labels-university.tsv.

Reconstruction trains on every link. Link prediction holds out a fifth of the pages: training sees only
the links among the others, and chooses its length on a fifth of those, so the shares are the authors'
64%, 16% and 20%. A test page's positives are all its neighbours, and its candidates all pages. The
accuracies are those of logistic regression on the vectors, fitted without the test pages.

The authors' rule keeps self-loops as positives and ranks a page itself last, so a perfect scorer gets
95.13. Ours drops both, and reaches 100.
"""

import io
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from gembed_cli import Result, begin_report, existing, one_blas_thread, parser_for, run, save_report
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Array = NDArray[Any]

SPACES = ["inner", "hyperbolic", "sips", "ipds", "wips"]
DIMS = [10, 50, 100]
# For each of DIMS, under the authors' rule.
PUBLISHED = {
    "reconstruction": {
        "inner": [91.99, 94.23, 94.24],
        "hyperbolic": [94.09, 94.13, 94.11],
        "sips": [95.11, 95.12, 95.12],
        "ipds": [95.12, 95.12, 95.12],
        "wips": [95.11, 95.12, 95.12],
    },
    "prediction": {
        "inner": [77.73, 77.62, 77.16],
        "hyperbolic": [82.21, 79.64, 79.48],
        "sips": [82.01, 81.84, 81.13],
        "ipds": [82.59, 82.75, 82.19],
        "wips": [82.38, 82.68, 82.93],
    },
}
OPTIONS = {"reconstruction": ["--dropout", "0", "--epochs", "100"], "prediction": ["--validation", "0.2"]}


def rows_of(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


@dataclass
class Pages:
    features: Path
    names: list[str]
    linked: Array
    labels: dict[str, Array]

    @staticmethod
    def read(folder: Path) -> "Pages":
        names = [name for name, _ in rows_of(folder / "labels.tsv")]
        numbers = {name: number for number, name in enumerate(names)}
        linked = np.zeros((len(names), len(names)), bool)
        for source, target in rows_of(folder / "edges.tsv"):
            linked[numbers[source], numbers[target]] = True
        labels = {}
        for key, file in [("kind", "labels.tsv"), ("university", "labels-university.tsv")]:
            if (folder / file).exists():
                label_of = {name: label for name, label in rows_of(folder / file)}
                labels[key] = np.array([label_of[name] for name in names])
        return Pages(folder / "features.tsv.gz", names, linked | linked.T, labels)


def similarities(model: Result, vectors: Array) -> Array:
    """Of every pair, up to a rising function."""
    if model["space"] == "hyperbolic":
        squares = (vectors**2).sum(1)
        scores = (2 * vectors @ vectors.T - squares - squares[:, None]) / np.outer(1 - squares, 1 - squares)
    elif model["space"] == "sips":
        scores = vectors[:, :-1] @ vectors[:, :-1].T + vectors[:, -1] + vectors[:, -1:]
    else:
        signs = np.where(np.arange(model["dim"]) < model["dim"] - (model["negative_dims"] or 0), 1, -1)
        scores = (vectors * (model["lambda"] or signs)) @ vectors.T
    return np.asarray(scores)


def mean_auc(scores: Array, linked: Array, queries: Array, keep_loops: bool) -> float:
    """Over the queries that have a positive, times 100."""
    areas = []
    for node in queries:
        others = np.arange(len(scores)) != node
        candidates = others | keep_loops
        positive = linked[node, candidates]
        if positive.any():
            row = np.where(others, scores[node], -np.inf)[candidates]
            areas.append((1 + np.sign(row[positive, None] - row[~positive]).mean()) / 2)
    return 100 * float(np.mean(areas))


def embed(binary: Path, pages: Pages, known: Array, options: list[object]) -> tuple[Result, Array]:
    """A loop names each known page. Rows that the links do not name are embedded and never trained on."""
    kept = np.triu(pages.linked | np.eye(len(known), dtype=bool)) & np.outer(known, known)
    with tempfile.TemporaryDirectory() as folder:
        links, model = Path(folder, "links.tsv"), Path(folder, "model")
        links.write_text("".join(f"{pages.names[a]}\t{pages.names[b]}\n" for a, b in np.argwhere(kept)))
        trained = run(binary, "train", links, "--features", pages.features, "-o", model, *options)
        text = subprocess.check_output([binary, "export", model, "--quiet"], text=True)
    assert trained["unlinked_rows"] == (~known).sum()
    rows = dict(line.split("\t", 1) for line in text.splitlines())
    return trained, np.loadtxt(io.StringIO("\n".join(rows[name] for name in pages.names)))


def measure(binary: Path, pages: Pages, task: str, seed: int, options: list[object]) -> Result:
    count = len(pages.names)
    tested = np.random.default_rng(seed).permutation(count)[: count // 5 if task == "prediction" else 0]
    known = ~np.isin(np.arange(count), tested)
    model, vectors = embed(binary, pages, known, ["--seed", seed, "--threads", 1, *OPTIONS[task], *options])
    scores, queries = similarities(model, vectors), tested if len(tested) else np.arange(count)
    result = {
        "authors": mean_auc(scores, pages.linked, queries, keep_loops=True),
        "ours": mean_auc(scores, pages.linked, queries, keep_loops=False),
        "steps": model["steps"],
        "seconds": model["train_seconds"],
    }
    for key, labels in pages.labels.items() if len(tested) else []:
        classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        result[key] = 100 * classifier.fit(vectors[known], labels[known]).score(
            vectors[tested], labels[tested]
        )
    return result


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=existing)
    parser.add_argument("--tasks", nargs="+", choices=list(OPTIONS), default=list(OPTIONS))
    parser.add_argument("--spaces", nargs="+", choices=SPACES, default=SPACES)
    parser.add_argument("--dims", nargs="+", type=int, choices=DIMS, default=DIMS)
    parser.add_argument("--splits", type=int, default=10, help="for link prediction")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, on one thread each")
    parser.add_argument("--options", default="", help="more for train, as in --options='--hidden 2000'")
    arguments = parser.parse_args()
    one_blas_thread()
    pages = Pages.read(arguments.folder)
    report: Result = begin_report(arguments.binary, "scikit-learn") | {"cells": []}
    columns = ["published", "authors", "sd", "ours", "kind", "university", "steps", "seconds"]
    print(f"{'task':15}{'space':11}{'K':>4}" + "".join(f"{name:>11}" for name in columns))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        pending = {
            (task, space, dim): [
                pool.submit(
                    measure,
                    arguments.binary,
                    pages,
                    task,
                    arguments.first_seed + split,
                    ["--space", space, "--dim", dim, *arguments.options.split()],
                )
                for split in range(arguments.splits if task == "prediction" else 1)
            ]
            for task, space, dim in product(arguments.tasks, arguments.spaces, arguments.dims)
        }
        for (task, space, dim), futures in pending.items():
            runs = [future.result() for future in futures]
            cell = {key: float(np.mean([each[key] for each in runs])) for key in runs[0]}
            cell["published"] = PUBLISHED[task][space][DIMS.index(dim)]
            if len(runs) > 1:
                cell["sd"] = float(np.std([each["authors"] for each in runs], ddof=1))
            figures = "".join(f"{cell[name]:11.2f}" if name in cell else " " * 11 for name in columns)
            print(f"{task:15}{space:11}{dim:4}{figures}", flush=True)
            report["cells"].append({"task": task, "space": space, "dim": dim, **cell, "runs": runs})
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
