"""Other ways to predict links, in SciPy, and the metrics of `eval` for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse

Scores = NDArray[np.float32]
Nodes = NDArray[np.int64]
Scorer = Callable[[Nodes], Scores]  # a row for each query, and a column for each candidate
Settings = Iterator[tuple[str, Scorer]]

BLOCK = 256
MAX_DENSE_COLUMNS = 10_000


@dataclass
class Split:
    """Rows are queries and columns are candidates: the same nodes, unless the graph is bipartite."""

    train: sparse.csr_array
    test: sparse.csr_array
    bipartite: bool

    def undirected(self) -> sparse.csr_array:
        return sparse.csr_array(self.train.maximum(self.train.T))


def read_pairs(path: Path) -> pd.DataFrame:
    """A file named .csv has a header, and any other is tab-separated with none."""
    if ".csv" in path.suffixes:
        return pd.read_csv(path, dtype=str).iloc[:, :2]
    return pd.read_csv(path, sep="\t", header=None, dtype=str).iloc[:, :2]


def read_split(train: Path, test: Path, directed: bool, bipartite: bool) -> Split:
    known, held_out = read_pairs(train), read_pairs(test)
    ends = [known.iloc[:, 0], known.iloc[:, 1]]
    rows, columns = (pd.Index((end if bipartite else pd.concat(ends)).unique()) for end in ends)

    def matrix(pairs: pd.DataFrame) -> sparse.csr_array:
        i, j = rows.get_indexer(pairs.iloc[:, 0]), columns.get_indexer(pairs.iloc[:, 1])
        kept = (i >= 0) & (j >= 0) & (bipartite | (i != j))
        ones = np.ones(kept.sum(), np.float32)
        links = sparse.csr_array((ones, (i[kept], j[kept])), shape=(len(rows), len(columns)))
        return sparse.csr_array((links if directed or bipartite else links + links.T).sign())

    return Split(matrix(known), matrix(held_out), bipartite)


def scaled_rows(links: sparse.csr_array, by: Callable[[Scores], NDArray[np.floating]]) -> sparse.csr_array:
    degrees = np.maximum(links.sum(axis=1), 1)
    return sparse.csr_array(sparse.diags_array(by(degrees).astype(np.float32)) @ links)


def popularity(split: Split) -> Settings:
    degrees = split.train.sum(axis=0)
    yield "", lambda queries: np.tile(degrees, (len(queries), 1))


def adamic_adar(split: Split) -> Settings:
    if split.bipartite:
        return
    links = split.undirected()
    weighted = scaled_rows(links, lambda degrees: 1 / np.log(np.maximum(degrees, 2)))
    yield "", lambda queries: (links[queries] @ weighted).toarray()


def three_step_walk(split: Split) -> Settings:
    """RP3beta (Paudel, Christoffel, Newell and Bernstein 2016)."""
    forward, back = (scaled_rows(links, np.reciprocal) for links in (split.train, split.train.T.tocsr()))

    def with_power(beta: float) -> Scorer:
        discount = np.maximum(split.train.sum(axis=0), 1) ** np.float32(-beta)
        return lambda queries: (forward[queries] @ back).toarray() @ forward * discount

    for beta in (0, 0.2, 0.4, 0.6):
        yield f"beta {beta}", with_power(beta)


def pagerank(split: Split) -> Settings:
    """Personalised PageRank, on the graph without its directions."""
    if split.bipartite:
        return
    step = scaled_rows(split.undirected(), np.reciprocal).T.tocsr()

    def with_damping(damping: float) -> Scorer:
        def score(queries: Nodes) -> Scores:
            mass = np.zeros((step.shape[0], len(queries)), np.float32)
            for _ in range(int(np.log(1e-2) / np.log(damping)) + 8):
                mass = step @ mass * np.float32(damping)
                mass[queries, np.arange(len(queries))] += 1
            return mass.T

        return score

    for damping in (0.5, 0.85):
        yield f"damping {damping}", with_damping(damping)


def ease(split: Split) -> Settings:
    """Steck 2019. It inverts a dense matrix, so it is left out on large graphs."""
    if split.train.shape[1] > MAX_DENSE_COLUMNS:
        return
    gram = (split.train.T @ split.train).toarray()

    def with_ridge(ridge: float) -> Scorer:
        inverse = linalg.inv(gram + np.float32(ridge) * np.eye(len(gram), dtype=np.float32))
        weights = -inverse / np.diag(inverse)
        np.fill_diagonal(weights, 0)
        return lambda queries: split.train[queries] @ weights

    for ridge in (50, 300):
        yield f"ridge {ridge}", with_ridge(ridge)


def als(split: Split) -> Settings:
    """Hu, Koren and Volinsky 2008, from the package `implicit`."""
    if not split.bipartite:
        return
    from implicit.cpu.als import AlternatingLeastSquares

    links = sparse.csr_matrix(split.train)
    links.indices, links.indptr = links.indices.astype(np.int32), links.indptr.astype(np.int32)

    def fitted(factors: int, alpha: float, ridge: float) -> Scorer:
        model = AlternatingLeastSquares(factors, ridge, alpha, iterations=15, num_threads=1, random_state=0)
        model.fit(links, show_progress=False)
        return lambda queries: model.user_factors[queries] @ model.item_factors.T

    for factors in (32, 128):
        for alpha, ridge in ((1, 10), (3, 30), (10, 10), (10, 100), (100, 100), (300, 300)):
            yield f"{factors} factors, alpha {alpha}, ridge {ridge}", fitted(factors, alpha, ridge)


PEERS = [popularity, adamic_adar, three_step_walk, pagerank, ease, als]


def measure(split: Split, scorer: Scorer, k: int) -> dict[str, float]:
    """The definitions of docs/guides/evaluation.md."""
    queries = np.flatnonzero(np.diff(split.test.indptr))
    by_query, hits = [], []
    for block in np.array_split(queries, -(-len(queries) // BLOCK)):
        targets = split.test[block].toarray() > 0
        rivals = ~targets & (split.train[block].toarray() == 0)
        if not split.bipartite:
            rivals[np.arange(len(block)), block] = False
        for scores, is_target, is_rival in zip(scorer(block), targets, rivals, strict=True):
            own, others = -np.sort(-scores[is_target])[:, None], scores[is_rival]
            closer = ((others > own).sum(axis=1) + (others >= own).sum(axis=1)) / 2
            order = np.arange(1, len(own) + 1)
            listed = order + closer <= k
            gain = (listed / np.log2(1 + order + closer)).sum() / (1 / np.log2(1 + order[:k])).sum()
            by_query.append([(order / (order + closer)).mean(), listed.mean(), gain])
            hits.extend(closer <= 9)
    means = dict(zip(("map", "recall_at_k", "ndcg_at_k"), np.mean(by_query, axis=0).tolist(), strict=True))
    return means | {"hits_at_10": float(np.mean(hits))}
