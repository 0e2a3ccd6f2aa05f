"""Frames, arrays, Parquet files, sparse matrices and NetworkX graphs, as the tables that the library
reads."""

from __future__ import annotations

import csv
import importlib
import io
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._columns import Column, IdReader, as_floats, is_a, is_missing
from ._ids import name_of, object_array

IDS, WEIGHTS, NODES = range(3)
FIRST_ROWS = 200
FORMATS = {b"PAR1\x15": "parquet", b"ARROW1\0\0": "ipc"}


def cell_of(value: Any) -> str:
    """The library tells the columns' roles from these, so a long or nested value needs only to be seen."""
    if isinstance(value, list | dict | set | np.ndarray):
        return type(value).__name__
    return "" if is_missing(value) else re.sub(r"[\x00-\x1f]", " ", name_of(value))


def as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        cells = list(map(cell_of, row))
        if any(cell != cell.strip() for cell in cells):  # the reader would trim them
            csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(cells)
        else:
            writer.writerow(cells)
    return text.getvalue().encode("utf-8", "replace")


class Table:
    """Gives a column only when the library asks for it."""

    def __init__(self, title: str, labels: Sequence[Any], column_at: Callable[[int], Any]) -> None:
        self.title, self.labels, self.column_at = title, list(labels), column_at
        self.width = len(self.labels)
        self.has_header = any(isinstance(label, str) for label in self.labels)
        self.text: bytes | None = None
        self.index: Any = None
        self.nodes: dict[int, Any] = {}
        self.undirected = False
        self.shape_options: dict[str, bool] = {}
        self.read: list[tuple[int, Column]] = []  # the ids that were asked for, in order

    def with_rows(self, rows: Iterable[Iterable[Any]]) -> Table:
        self.text = as_csv(itertools.chain([self.labels] if self.has_header else [], rows))
        return self

    def ids(self, index: int) -> Column:
        return IdReader(self.title, self.labels[index], self.index).read(self.column_at(index))

    def weights(self, index: int) -> Column:
        return Column(
            as_floats(self.column_at(index), f"{self.title}: the weights in column {self.labels[index]!r}")
        )

    def fetch(self, index: int, role: int) -> Column:
        if role == WEIGHTS:
            return self.weights(index)
        if role == NODES and index not in self.nodes:
            return Column(np.empty(0, dtype=np.int64))
        column = self.ids(index) if role == IDS else IdReader(self.title, "nodes").read(self.nodes[index])
        self.read.append((index, column))
        return column


class ArrowFiles(Table):
    """Reads only the columns that are used, a batch at a time."""

    def __init__(self, title: str, dataset: Any) -> None:
        index = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
        labels = [name for name in dataset.schema.names if not (name in index and name.startswith("__index"))]
        super().__init__(title, labels, self.batches)
        self.dataset = dataset
        self.has_header = labels != list(map(str, range(len(labels))))  # as pandas writes unnamed columns

    def batches(self, index: int) -> Iterable[Any]:
        return (batch.column(0) for batch in self.dataset.to_batches(columns=[self.labels[index]]))

    def ids(self, index: int) -> Column:
        return IdReader(self.title, self.labels[index]).read_batches(
            self.batches(index), self.dataset.count_rows()
        )

    def weights(self, index: int) -> Column:
        what = f"{self.title}: the weights in column {self.labels[index]!r}"
        values, first = np.empty(self.dataset.count_rows()), 0
        for batch in self.batches(index):
            values[first : first + len(batch)] = as_floats(batch.to_numpy(zero_copy_only=False), what)
            first += len(batch)
        return Column(values)


def natural_order(path: Path) -> list[Any]:
    """part-2 before part-10, as the command line has them."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def arrow_dataset(path: Path) -> Any:
    """None unless it is a Parquet or Feather file, or a folder of them."""
    found = path.rglob("*") if path.is_dir() else [path]
    files = [
        file
        for file in found
        if file.is_file() and not any(part[0] in "._" for part in file.relative_to(path).parts)
    ]
    if not files:
        return None
    files.sort(key=natural_order)
    with files[0].open("rb") as file:
        start = file.read(8)
    for magic, kind in FORMATS.items():
        if start.startswith(magic):
            try:
                datasets = importlib.import_module("pyarrow.dataset")
            except ImportError as error:
                raise ImportError(
                    f"{path}: Parquet and Feather files need pyarrow: pip install pyarrow"
                ) from error
            folder = {"partitioning": "hive", "partition_base_dir": str(path)} if path.is_dir() else {}
            return datasets.dataset(list(map(str, files)), format=kind, **folder)
    return None


def rows_of_arrow(table: Any) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def of_array(title: str, data: Any, transposed: bool, rows: int | None) -> Table:
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table(title, data.dtype.names, lambda index: data[data.dtype.names[index]]).with_rows(
            data[:rows].tolist()
        )
    if not isinstance(data, np.ndarray):
        listed = list(data)
        widths = {
            len(row) if isinstance(row, Sequence | np.ndarray) and not isinstance(row, str) else 0
            for row in listed
        }
        if len(widths) != 1 or 0 in widths:
            raise ValueError(
                f"{title}: "
                + ("expected rows of one length, such as (source, target)" if listed else "there is no row")
            )
        data = np.stack([object_array(column) for column in zip(*listed, strict=True)], axis=1)
    array = np.asarray(data) if isinstance(data, np.matrix) else data
    array = array.T if transposed else array
    if array.ndim != 2:
        raise ValueError(f"{title}: expected a row for each edge, but the array's shape is {array.shape}")
    return Table(title, range(array.shape[1]), lambda index: array[:, index]).with_rows(array[:rows].tolist())


def of_matrix(title: str, matrix: Any, bipartite: bool | None) -> Table:
    """Node i is row i, with or without an edge."""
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
            f"finite and not negative"
        )
    columns = [entries.row, entries.col] + ([weights] if (weights != 1).any() else [])
    table = Table(title, range(len(columns)), columns.__getitem__)
    table.nodes = {side: np.arange(count) for side, count in enumerate(matrix.shape)}
    table.undirected = symmetric
    table.shape_options = (
        {"bipartite": True} if bipartite or not square else {} if symmetric else {"directed": True}
    )
    return table


def of_networkx(title: str, graph: Any, bipartite: bool | None, relations: bool) -> Table:
    attribute = "relation" if relations else "weight"
    edges = list(graph.edges(data=attribute))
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


def of_rows(title: str, data: Any, rows: int | None = FIRST_ROWS, transposed: bool = False) -> Table:
    """The library sees so many of the rows as text; None for all."""
    if is_a(data, "pandas", "DataFrame"):
        table = Table(title, data.columns.tolist(), lambda index: data.iloc[:, index])
        table.index = data.index
        return table.with_rows(data.iloc[:rows].itertuples(index=False, name=None))
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "polars", "DataFrame"):
        table = Table(title, data.columns, data.to_series)
        table.has_header = data.columns != [f"column_{index}" for index in range(data.width)]
        return table.with_rows(data[:rows].iter_rows())
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return Table(title, data.schema.names, data.column).with_rows(rows_of_arrow(data[:rows]))
    if is_a(data, "pyarrow.dataset", "Dataset"):
        table = ArrowFiles(title, data)
        return table.with_rows(rows_of_arrow(data.head(rows or data.count_rows(), columns=table.labels)))
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise TypeError(
            f"{title}: expected a path, a frame, an array or a list of rows, a sparse matrix or a "
            f"NetworkX graph, got {type(data).__name__}"
        )
    return of_array(title, np.asanyarray(data) if hasattr(data, "__array__") else data, transposed, rows)


def of_edges(title: str, data: Any, reading: Mapping[str, Any]) -> Table:
    """`reading` has the options that decide what the data stands for."""
    if reading.get("matrix") and not is_sparse(data):
        data = importlib.import_module("scipy.sparse").csr_matrix(as_floats(data, f"{title}: the entries"))
    if is_sparse(data):
        if reading.get("relations"):
            raise ValueError(f"{title}: a matrix holds no relations")
        return of_matrix(title, data, reading.get("bipartite"))
    if is_a(data, "networkx", "Graph"):
        return of_networkx(title, data, reading.get("bipartite"), bool(reading.get("relations")))
    table = of_rows(title, data, transposed=bool(reading.get("transposed")))
    if table.width < 2:
        raise ValueError(f"{title}: an edge needs two columns, and there is {table.width}")
    if table.width > 3 and not table.has_header and not reading.get("columns"):
        raise ValueError(
            f"{title}: {table.width} columns without names, where an edge has two or three; choose them "
            f"with `columns`, "
            "or pass transposed=True for a row of sources and one of targets, or matrix=True for an "
            "adjacency matrix"
        )
    return table


def of_mapping(title: str, data: Any, labels: tuple[str, str]) -> Table:
    """Labels or display names. A node of a dictionary or a Series may have a list of them."""
    if not (isinstance(data, Mapping) or is_a(data, "pandas", "Series")):
        is_flat = (
            isinstance(data, np.ndarray | list)
            and np.asarray(data[:1], dtype=object).ndim == 1
            and not getattr(getattr(data, "dtype", None), "names", None)
        )
        if not is_flat:
            return of_rows(title, data, None)
    items = enumerate(data) if isinstance(data, np.ndarray | list) else data.items()
    pairs = (
        (node, value)
        for node, values in items
        for value in (values if isinstance(values, list | set | frozenset | np.ndarray) else [values])
    )
    return Table(title, labels, list(labels).__getitem__).with_rows(pairs)
