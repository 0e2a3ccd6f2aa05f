"""The DeepWalk protocol in scikit-learn, so that one classifier scores everyone's vectors."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

Matrix = NDArray[np.float64]
Truth = NDArray[np.bool_]
TRAIN_FRACTION = 0.2


def read_labels(path: Path) -> tuple[list[str], Truth]:
    """The labelled nodes, and a row of flags for each."""
    rows = np.array(path.read_text().split()).reshape(-1, 2)
    nodes, node_of_row = np.unique(rows[:, 0], return_inverse=True)
    labels, label_of_row = np.unique(rows[:, 1], return_inverse=True)
    truth = np.zeros((len(nodes), len(labels)), dtype=bool)
    truth[node_of_row, label_of_row] = True
    return nodes.tolist(), truth


def score_split(features: Matrix, truth: Truth, seed: int) -> list[float]:
    """One-vs-rest logistic regression; each test node gets as many labels as it has."""
    order = np.random.default_rng(seed).permutation(len(truth))
    train, test = np.split(order, [round(TRAIN_FRACTION * len(truth))])
    known, unknown = features[train], features[test]
    scores = np.empty(truth[test].shape)
    for label, has in enumerate(truth[train].T):
        if has.any() and not has.all():
            scores[:, label] = LogisticRegression(C=2).fit(known, has).decision_function(unknown)
        else:
            scores[:, label] = np.inf if has.all() else -np.inf
    given = (-scores).argsort(axis=1).argsort(axis=1) < truth[test].sum(axis=1, keepdims=True)
    return [100 * f1_score(truth[test], given, average=mean, zero_division=0) for mean in ("micro", "macro")]


def classify(vectors: Matrix, truth: Truth, splits: int) -> dict[str, float | str]:
    """Centres the vectors, and scales them together or one by one: whichever does better on a spare split."""
    centred = vectors - vectors.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    choices = {"scaled": centred / np.sqrt((lengths**2).mean()), "unit": centred / lengths}
    best = max(choices, key=lambda name: sum(score_split(choices[name], truth, splits)))
    micro, macro = np.mean([score_split(choices[best], truth, seed) for seed in range(splits)], axis=0)
    return {"micro_f1": float(micro), "macro_f1": float(macro), "features": best}
