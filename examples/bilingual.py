"""Bilingual word vectors from aligned sentences, by CDMCA with three views and with five.

    python examples/bilingual.py FOLDER [--picture words.png]

FOLDER has verses.tsv.gz (id, English, Spanish, in lower case) and dictionary.tsv (English, Spanish), which
only scores the result.
"""

import argparse
import time
from pathlib import Path

import gembed
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, diags
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--dim", type=int, default=100)
parser.add_argument("--five-view-dim", type=int, default=40)
parser.add_argument("--picture")
arguments = parser.parse_args()


def read(name: str, columns: list[str]) -> pd.DataFrame:
    return pd.read_csv(arguments.folder / name, sep="\t", names=columns, keep_default_na=False, quoting=3)


def tokens_of(language: str) -> pd.DataFrame:
    """A row for each use of the 10,000 commonest words that occur twice."""
    words = language + ":" + verses[language].str.split().explode().dropna()
    counts = words.value_counts()
    words = words[words.isin(counts[counts >= 2].index[:10_000])]
    return pd.DataFrame({"word": words.to_numpy(), "verse": verses["id"].astype(str)[words.index].to_numpy()})


def contexts_of(tokens: pd.DataFrame) -> pd.DataFrame:
    """A row for each word and each of its neighbours, two on either side, by position."""
    by_verse = tokens.groupby("verse")["word"]
    return pd.concat(
        [tokens.assign(context=f"{step:+}" + by_verse.shift(-step)).dropna() for step in (-2, -1, 1, 2)]
    )


def counted(rows: pd.DataFrame, source: str, target: str) -> pd.DataFrame:
    return rows.value_counts([source, target]).rename_axis(["source", "target"]).reset_index(name="weight")


def report(method: str, seconds: float, answers: dict[str, list[str]]) -> None:
    hits = [np.mean([bool(truth[word] & set(answers[word][:k])) for word in truth]) for k in (1, 5)]
    print(f"{method:36} P@1 {100 * hits[0]:4.1f}  P@5 {100 * hits[1]:4.1f}  {seconds:5.1f} s")


def translations(model: gembed.Model) -> dict[str, list[str]]:
    found = model.nearest(list(truth), k=5, view=2, cosine=True)
    return dict(found.groupby("query")["neighbour"].agg(list).items())


def best_five(scores: np.ndarray) -> dict[str, list[str]]:
    return {word: list(spanish[np.argsort(-row)[:5]]) for word, row in zip(truth, scores, strict=True)}


verses = read("verses.tsv.gz", ["id", "en", "es"])
tokens = [tokens_of("en"), tokens_of("es")]
english, spanish = (each["word"].value_counts().index for each in tokens)
pairs = read("dictionary.tsv", ["en", "es"]).radd(["en:", "es:"])
truth = dict(
    pairs[pairs["en"].isin(english[:1000]) & pairs["es"].isin(spanish)].groupby("en")["es"].agg(set).items()
)
links = counted(pd.concat(tokens), "word", "verse")
views = [english, spanish, links["target"].unique()]
print(f"{len(truth)} English words to translate")

started = time.perf_counter()
model = gembed.cdmca(one_hot=views, links=links, dim=arguments.dim)
report("CDMCA, three views", time.perf_counter() - started, translations(model))

contexts = [contexts_of(each) for each in tokens]
of_contexts = pd.concat([counted(pd.concat(contexts), "context", end) for end in ("word", "verse")])
started = time.perf_counter()
five = gembed.cdmca(
    one_hot=views + [each["context"].unique() for each in contexts],
    links=[links, of_contexts],
    link_weights=[1, 0.25],
    weight_power=0.5,
    dim=arguments.five_view_dim,
)
report("CDMCA, five views", time.perf_counter() - started, translations(five))

# The baselines: an SVD of the same counts, scaled alike, and Dice's coefficient, which gives no vectors.
started = time.perf_counter()
words = english.append(spanish)
counts = csr_matrix(
    (links["weight"], (words.get_indexer(links["source"]), pd.factorize(links["target"])[0])), dtype=float
)
scales = [diags((mass + mass.mean()) ** -0.5) for mass in (counts.sum(axis).A1 for axis in (1, 0))]
vectors = normalize(
    randomized_svd(scales[0] @ counts @ scales[1], arguments.dim + 1, n_iter=4, random_state=0)[0][:, 1:]
)
queries = words.get_indexer(list(truth))
report(
    "randomized SVD", time.perf_counter() - started, best_five(vectors[queries] @ vectors[len(english) :].T)
)
started = time.perf_counter()
uses = counts.sign()
sizes = uses.sum(1).A1
dice = (uses[queries] @ uses[len(english) :].T).toarray() / np.add.outer(
    sizes[queries], sizes[len(english) :]
)
report("Dice", time.perf_counter() - started, best_five(dice))

if arguments.picture:
    shown = [(word, found[0]) for word, found in translations(model).items() if word in english[150:600:12]]
    points = (
        PCA(2).fit_transform(normalize([model[word] for pair in shown for word in pair])).reshape(-1, 2, 2)
    )
    plt.figure(figsize=(8, 6)).suptitle("English words (blue) and their nearest Spanish words (orange)")
    for pair, ends in zip(shown, points, strict=True):
        plt.plot(*ends.T, color="0.7", marker=".")
        for word, point, colour, side in zip(pair, ends, ("C0", "C1"), ("right", "left"), strict=True):
            plt.annotate(f" {word[3:]} ", point, color=colour, ha=side, fontsize=8)
    plt.axis("off")
    plt.savefig(arguments.picture, dpi=90)
