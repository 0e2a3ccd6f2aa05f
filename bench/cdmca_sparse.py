"""CDMCA on a synthetic bilingual problem: two sparse views, and a dictionary that links most of their rows.

Each word is a mixture of topics, and its features count the context words drawn from that mixture, apart in
each language. A word outside the dictionary must find its translation among all such words. The same search
on the counts summed by their true topics, which CDMCA is not told, shows what the draws allow.

    python bench/cdmca_sparse.py [--features 100000] [--device cuda]
"""

import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from gembed_cli import Result, begin_report, parser_for, run, save_report
from numpy.typing import NDArray

Matrix = NDArray[Any]
HELD_OUT = 1000


def write_language(
    path: Path, mixtures: Matrix, features: int, draws: int, rng: np.random.Generator
) -> Matrix:
    """Returns the held-out words' counts by topic. Within a topic, context words follow Zipf's law."""
    topics = mixtures.shape[1]
    per_topic = -(-features // topics)
    zipf = np.cumsum(1 / (np.arange(per_topic) + 10))
    by_topic = rng.multinomial(draws, mixtures)
    columns = rng.permutation(per_topic * topics) + 1
    with path.open("w") as file:
        for word, counts in enumerate(by_topic):
            ranks = np.searchsorted(zipf, rng.random(draws) * zipf[-1])
            drawn = columns[np.repeat(np.arange(topics), counts) * per_topic + ranks]
            pairs = zip(*(part.tolist() for part in np.unique(drawn, return_counts=True)), strict=True)
            print(f"{path.stem}{word}", *(f"{index}:{count}" for index, count in pairs), file=file)
    return by_topic[:HELD_OUT].astype(float)


def retrieval(queries: Matrix, translations: Matrix) -> Result:
    distances = (translations**2).sum(axis=1) - 2 * queries @ translations.T
    ranks = (distances <= np.diag(distances)[:, None]).sum(axis=1)
    return {"top_1": float(np.mean(ranks == 1)), "top_10": float(np.mean(ranks <= 10))}


def main() -> None:
    parser = parser_for(__doc__)
    for name, default in {"features": 100_000, "words": 100_000, "draws": 60, "topics": 32}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--gamma", help="by default the command's own")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    report = begin_report(args.binary, "numpy")
    rng = np.random.default_rng(0)
    mixtures = rng.dirichlet(np.full(args.topics, 0.1), args.words)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        views = [folder / "en.txt", folder / "fr.txt"]
        by_topic = [write_language(view, mixtures, args.features, args.draws, rng) for view in views]
        links, model = folder / "dictionary.tsv", folder / "model.safetensors"
        links.write_text("".join(f"en{word}\tfr{word}\n" for word in range(HELD_OUT, args.words)))
        options = [f"--features={view}" for view in views] + [f"--links={links}", f"--dim={args.topics - 1}"]
        options += [f"--device={args.device}"] + ([f"--gamma={args.gamma}"] if args.gamma else [])
        options += [f"--threads={args.threads}"] if args.threads else []
        start = time.perf_counter()
        result = run(args.binary, "cdmca", *options, "-o", model)
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        run(args.binary, "export", model, "--format=npy", "-o", folder / "points.npy")
        points = np.load(folder / "points.npy").astype(float)
    figures = {
        key: result[key] for key in ("features", "device", "solver", "gamma", "iterations", "converged")
    }
    figures |= {
        "seconds": round(seconds, 1),
        "solver_seconds": round(result["seconds"], 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_host_gb": round(usage.ru_maxrss * 1024 / 1e9, 2),
        "cdmca": retrieval(points[:HELD_OUT], points[args.words :][:HELD_OUT]),
        "true_topics": retrieval(*by_topic),
    }
    for key, value in figures.items():
        print(f"{key:16}{value}")
    save_report(args.json, report | figures)


if __name__ == "__main__":
    main()
