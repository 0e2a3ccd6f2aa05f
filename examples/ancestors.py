"""The ancestors of unseen nodes in a taxonomy, from their features, under five similarities.

    python examples/ancestors.py CLOSURE [--features VECTORS.npy] [--picture ancestors.png]

CLOSURE lists each WordNet synset with all its ancestors, as data/mammals.tsv does. VECTORS.npy comes with
VECTORS.names.txt. Without it, the features are the three-letter pieces of each name.
"""

import argparse
from pathlib import Path

import gembed
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("closure")
parser.add_argument("--features", type=Path)
parser.add_argument("--splits", type=int, default=5)
parser.add_argument("--epochs", type=float, help="by default, training stops early")
parser.add_argument("--picture")
arguments = parser.parse_args()

edges = pd.read_csv(arguments.closure, sep="\t", names=["source", "target"])
if arguments.features:
    names = pd.Index(arguments.features.with_suffix(".names.txt").read_text().splitlines())
    vectors = np.load(arguments.features).astype(np.float32)
else:
    names = pd.Index(pd.unique(edges.to_numpy().ravel()))
    vectors = (
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), min_df=2)
        .fit_transform(names.str.split(".").str[0])
        .toarray()
    )

linked = np.zeros((len(names), len(names)), dtype=bool)
linked[names.get_indexer(edges["source"]), names.get_indexer(edges["target"])] = True
linked |= linked.T
cosines = normalize(vectors) @ normalize(vectors).T


def mean_auc(scores: np.ndarray, unseen: np.ndarray) -> float:
    return float(
        np.mean(
            [roc_auc_score(np.delete(linked[node], node), np.delete(scores[node], node)) for node in unseen]
        )
    )


rows = []
for seed in range(arguments.splits):
    kept, held_out = gembed.split(edges, by="node", fraction=0.2, seed=seed)
    for space in ("inner", "hyperbolic", "sips", "ipds", "wips"):
        model = gembed.train(
            kept, features=(names, vectors), space=space, dim=10, seed=seed, epochs=arguments.epochs
        )
        auc = model.evaluate(held_out, features=(names, vectors), known=kept)["auc"]
        rows.append((space, auc, model.report["validation_auc"], model.report["train_seconds"]))
    degrees = kept.stack().value_counts().reindex(names, fill_value=0).to_numpy()
    unseen = np.flatnonzero(degrees == 0)
    rows.append(("training degree", mean_auc(np.broadcast_to(degrees, linked.shape), unseen), None, None))
    rows.append(("cosine", mean_auc(cosines, unseen), None, None))

table = pd.DataFrame(rows, columns=["method", "auc", "validation_auc", "seconds"]).groupby(
    "method", sort=False
)
print(
    table.agg({"auc": ["mean", "min", "max"], "validation_auc": "mean", "seconds": ["median", "max"]})
    .round(3)
    .to_string()
)

if arguments.picture:
    plt.figure(figsize=(6.5, 2.8)).suptitle("AUC of unseen nodes' links; a dot for each split")
    for method, own in reversed(list(table)):
        plt.plot(
            own["auc"],
            [method] * len(own),
            "o",
            alpha=0.6,
            color="0.5" if own["seconds"].isna().all() else "C0",
        )
    plt.savefig(arguments.picture, dpi=90, bbox_inches="tight")
