"""(Centre, context) pairs per second against gensim's Word2Vec: d=128, 5 negatives, one thread each.

Both walk the same generated graph. gensim gets its walks ready-made, from memory and from a file, and
the faster counts; our time includes drawing ours. Neither side's set-up is timed. The ratio is for
fresh negatives in every pair, as gensim draws them.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from gembed_cli import begin_report, one_blas_thread, parser_for, run, save_report
from gensim.models import Word2Vec, word2vec_inner
from graphs import Graph, write_communities, write_sentences

DIM, NEGATIVES, WINDOW, WALK_LENGTH = 128, 5, 5, 40
# With whole windows and no subsampling, gensim trains on exactly these.
PAIRS_PER_WALK = 2 * sum(WALK_LENGTH - gap for gap in range(1, WINDOW + 1))
GENSIM = dict(sg=1, vector_size=DIM, negative=NEGATIVES, window=WINDOW, shrink_windows=False, sample=0)
OURS = f"--preset deepwalk --dim {DIM} --negatives {NEGATIVES} --window {WINDOW} --device cpu --threads 1"


def pairs_per_second(model: Word2Vec, worker: str, **corpus: object) -> float:
    """Times only the `worker` method: around it, `train` spends seconds on copying a large vocabulary."""
    work, seconds = getattr(model, worker), []

    def timed(*arguments: object, **options: object) -> object:
        started = time.perf_counter()
        result = work(*arguments, **options)
        seconds.append(time.perf_counter() - started)
        return result

    setattr(model, worker, timed)
    words: int = model.train(**corpus, epochs=1)[0]
    if words % WALK_LENGTH:  # from a file it drops a walk now and then, but a whole one
        raise SystemExit("gensim trained on part of a walk, so its pairs cannot be counted")
    return words // WALK_LENGTH * PAIRS_PER_WALK / sum(seconds)


def gensim_rates(graph: Graph, pairs: int, folder: Path) -> dict[str, float]:
    model = Word2Vec(**GENSIM, min_count=1, workers=1)
    model.build_vocab_from_freq(dict(zip(graph.names, np.diff(graph.offsets).tolist(), strict=True)))
    model.syn1neg.fill(0)  # or its first page faults would count as training
    sentences = graph.sentences(graph.walks(pairs // PAIRS_PER_WALK + 1, WALK_LENGTH))
    file, words = str(write_sentences(folder / "walks.txt", sentences)), len(sentences) * WALK_LENGTH
    return {
        "memory": pairs_per_second(model, "_do_train_job", corpus_iterable=sentences, total_words=words),
        "corpus_file": pairs_per_second(model, "_do_train_epoch", corpus_file=file, total_words=words),
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--pairs", type=int, default=3_000_000, help="for each of gensim's two runs")
    arguments = parser.parse_args()

    one_blas_thread()
    report = begin_report(arguments.binary, "gensim", "numpy", "scipy")
    print(f"gensim: {GENSIM}, walks of {WALK_LENGTH}, FAST_VERSION {word2vec_inner.FAST_VERSION}")
    print(f"gembed-gpu: {OURS}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "edges.tsv"
        edges = write_communities(file, arguments.nodes, 4)
        epochs = 3 * arguments.pairs / len(edges)
        train = ["train", file, *OURS.split(), "--epochs", epochs, "-o", "/dev/null"]
        ours, shared = (run(arguments.binary, *train, "--shared-negatives", count) for count in (1, 8))
        graph = Graph.from_edges(list(map(str, range(arguments.nodes))), edges, directed=False)
        theirs = gensim_rates(graph, arguments.pairs, Path(name))

    ratio = ours["samples_per_second"] / max(theirs.values())
    print(f"{ours['nodes']:,} nodes, {ours['edges']:,} edges")
    for mode, rate in theirs.items():
        print(f"gensim, {mode:11} {rate:12,.0f} pairs/s")
    print(f"gembed-gpu          {ours['samples_per_second']:12,.0f} pairs/s")
    print(f"ratio               {ratio:12.2f}")
    print(f"sharing negatives   {shared['samples_per_second']:12,.0f} pairs/s")
    report |= {"shared": shared}
    report |= {"gensim_settings": GENSIM, "gensim_rates": theirs, "ours": ours, "ratio": ratio}
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
