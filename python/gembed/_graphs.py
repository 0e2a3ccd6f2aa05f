"""Any kind of edges as a table, sparse matrices and NetworkX graphs among them."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrow import is_arrow, of_arrow
from ._columns import as_floats, is_a
from ._tables import Table, of_rows


def of_matrix(title: str, matrix: Any, bipartite: bool | None, ids: tuple[Any, Any] | None = None) -> Table:
    """Without `ids`, node i is row i, with or without an edge."""
    if matrix.ndim != 2:
        raise ValueError(f"{title}: expected an adjacency matrix, but its shape is {matrix.shape}")
    square = matrix.shape[0] == matrix.shape[1]
    if not square and bipartite is False:
        raise ValueError(
            f"{title}: a matrix of shape {matrix.shape} is not square, so it needs bipartite=True"
        )
    entries = matrix.tocsr(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    symmetric = square and not bipartite and (entries != entries.T).nnz == 0
    entries = sys.modules["scipy.sparse"].triu(entries).tocoo() if symmetric else entries.tocoo()
    weights = as_floats(entries.data, f"{title}: the entries")
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        at = bad.argmax()
        raise ValueError(
            f"{title}: the entry at ({entries.row[at]}, {entries.col[at]}) is {weights[at]}, and must be "
            "finite and not negative, with 0 for no edge"
        )
    ends = [entries.row, entries.col] if ids is None else [ids[0][entries.row], ids[1][entries.col]]
    columns = ends + ([weights] if (weights != 1).any() else [])
    table = Table(title, range(len(columns)), columns.__getitem__)
    table.nodes = {
        side: np.arange(count) if ids is None else ids[side] for side, count in enumerate(matrix.shape)
    }
    table.undirected = symmetric
    table.shape_options = (
        {"bipartite": True} if bipartite or not square else {} if symmetric else {"directed": True}
    )
    return table


def of_networkx(title: str, graph: Any, bipartite: bool | None, relations: bool) -> Table:
    attribute = "relation" if relations else "weight"
    edges = list(graph.edges(data=attribute))
    if relations and graph.is_multigraph() and all(value is None for _, _, value in edges):
        edges = [
            (source, target, key if isinstance(key, str) else None)
            for source, target, key in graph.edges(keys=True)
        ]
    if relations and any(value is None for _, _, value in edges):
        raise ValueError(f"{title}: give each edge the attribute 'relation'")
    nodes = {0: list(graph)}
    if bipartite:
        side = dict(graph.nodes(data="bipartite"))
        if (
            not all({side[source], side[target]} == {0, 1} for source, target, _ in edges)
            or None in side.values()
        ):
            raise ValueError(
                f"{title}: give each node the attribute 'bipartite', 0 or 1, with the two ends of an edge "
                f"apart"
            )
        edges = [
            (target, source, value) if side[source] else (source, target, value)
            for source, target, value in edges
        ]
        nodes = {own: [node for node in graph if side[node] == own] for own in (0, 1)}
    sources, targets, values = ([edge[place] for edge in edges] for place in range(3))
    columns = (
        {"source": sources, "relation": values, "target": targets}
        if relations
        else {"source": sources, "target": targets}
    )
    if not relations and any(value is not None for value in values):
        columns["weight"] = [1 if value is None else value for value in values]
    table = Table(title, list(columns), list(columns.values()).__getitem__)
    table.nodes, table.undirected = nodes, not graph.is_directed()
    table.shape_options = {"directed": True} if graph.is_directed() and not bipartite else {}
    return table


def is_sparse(data: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def of_dense_matrix(title: str, data: Any, bipartite: bool | None) -> Table:
    """A frame's index and columns are the ids, as in pandas.crosstab and networkx.to_pandas_adjacency."""
    sparse = importlib.import_module("scipy.sparse").csr_matrix
    if is_a(data, "polars", "DataFrame") or is_arrow(data):
        raise ValueError(f"{title}: matrix=True takes an array, or a pandas frame whose index has the ids")
    if not is_a(data, "pandas", "DataFrame"):
        return of_matrix(title, sparse(as_floats(data, f"{title}: the entries")), bipartite)
    if not (data.index.is_unique and data.columns.is_unique):
        raise ValueError(f"{title}: a matrix's index and columns must not repeat an id")
    same_ids = set(data.index) == set(data.columns)
    if bipartite is False and not same_ids:
        raise ValueError(f"{title}: the index and the columns have different ids, so it needs bipartite=True")
    if bipartite is None:
        bipartite = not same_ids or (
            None not in (data.index.name, data.columns.name) and data.index.name != data.columns.name
        )
    data = data if bipartite else data.loc[:, data.index]
    return of_matrix(
        title, sparse(as_floats(data, f"{title}: the entries")), bipartite, (data.index, data.columns)
    )


def of_edges(title: str, data: Any, reading: Mapping[str, Any]) -> Table:
    """`reading` has the options that decide what the data stands for."""
    bipartite, transposed = reading.get("bipartite"), bool(reading.get("transposed"))
    if reading.get("paths") or reading.get("adjacency"):
        raise ValueError(f"{title}: `paths` and `adjacency` are for text files; give pairs, or a file")
    if is_a(data, "networkx", "Graph"):
        return of_networkx(title, data, bipartite, bool(reading.get("relations")))
    if is_sparse(data) or reading.get("matrix"):
        if reading.get("relations"):
            raise ValueError(f"{title}: a matrix holds no relations")
        return (of_matrix if is_sparse(data) else of_dense_matrix)(
            title, data.T if transposed else data, bipartite
        )
    table = of_arrow(title, data, reading) if is_arrow(data) else of_rows(title, data, transposed=transposed)
    if table.width < 2:
        raise ValueError(f"{title}: an edge needs two columns, and there is {table.width}")
    if table.width > 3 and not table.has_header and not reading.get("columns"):
        raise ValueError(
            f"{title}: {table.width} columns without names, where an edge has two or three; choose them "
            f"with `columns`, "
            f"or pass transposed={not transposed} if rows and columns have changed places, or matrix=True "
            f"for an adjacency matrix"
        )
    return table
