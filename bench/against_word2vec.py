"""(Centre, context) pairs per second against gensim's Word2Vec: d=128, 5 negatives, one thread each.

Both walk the same generated graph. gensim gets its walks ready-made, from memory and from a file, and
the faster counts; our time includes drawing ours. Neither side's set-up is timed.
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


def seconds_to_train(model: Word2Vec, sentences: list[list[str]], file: Path | None) -> float:
    words = sum(map(len, sentences))
    source = (
        {"corpus_file": str(write_sentences(file, sentences))} if file else {"corpus_iterable": sentences}
    )
    started = time.perf_counter()
    trained_words, _ = model.train(**source, total_examples=len(sentences), total_words=words, epochs=1)
    seconds = time.perf_counter() - started
    if trained_words != words:
        raise SystemExit(f"gensim trained on {trained_words} of {words} words, so its pairs are not known")
    return seconds


def gensim_rates(graph: Graph, pairs: int, folder: Path) -> dict[str, float]:
    model = Word2Vec(**GENSIM, min_count=1, workers=1)
    model.build_vocab_from_freq(dict(zip(graph.names, np.diff(graph.offsets).tolist(), strict=True)))
    model.syn1neg.fill(0)  # or its first page faults would count as training
    sentences = graph.sentences(graph.walks(pairs // PAIRS_PER_WALK + 1, WALK_LENGTH))
    rates = {}
    for mode, file in [("memory", None), ("corpus_file", folder / "walks.txt")]:
        # Each call with a file first copies the vocabulary, which a long run would not notice.
        set_up = seconds_to_train(model, sentences[:1], file)
        seconds = seconds_to_train(model, sentences, file) - set_up
        rates[mode] = (len(sentences) - 1) * PAIRS_PER_WALK / seconds
    return rates


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--pairs", type=int, default=5_000_000, help="for each of gensim's two runs")
    arguments = parser.parse_args()

    one_blas_thread()
    report = begin_report(arguments.binary, "gensim", "numpy", "scipy")
    print(f"gensim: {GENSIM}, walks of {WALK_LENGTH}, FAST_VERSION {word2vec_inner.FAST_VERSION}")
    print(f"gembed-gpu: {OURS}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "edges.tsv"
        edges = write_communities(file, arguments.nodes, 4)
        epochs = 2 * arguments.pairs / len(edges)
        ours = run(arguments.binary, "train", file, *OURS.split(), "--epochs", epochs, "-o", "/dev/null")
        graph = Graph.from_edges(list(map(str, range(arguments.nodes))), edges, directed=False)
        theirs = gensim_rates(graph, arguments.pairs, Path(name))

    ratio = ours["samples_per_second"] / max(theirs.values())
    print(f"{ours['nodes']:,} nodes, {ours['edges']:,} edges")
    for mode, rate in theirs.items():
        print(f"gensim, {mode:11} {rate:12,.0f} pairs/s")
    print(f"gembed-gpu          {ours['samples_per_second']:12,.0f} pairs/s")
    print(f"ratio               {ratio:12.2f}")
    report |= {"gensim_settings": GENSIM, "gensim_rates": theirs, "ours": ours, "ratio": ratio}
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
