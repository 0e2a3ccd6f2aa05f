"""Frames, arrays and dictionaries, as the tables that the library reads."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._columns import Column, IdReader, as_floats, is_a, is_missing
from ._ids import name_of, object_array, sided_name_of

IDS, WEIGHTS, NODES = range(3)
FIRST_ROWS = 200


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
        self.undirected = self.is_empty = False
        self.shape_options: dict[str, bool] = {}
        self.read: list[tuple[int, Column]] = []  # the ids that were asked for, in order

    def with_rows(self, rows: Iterable[Iterable[Any]]) -> Table:
        listed = list(rows)
        self.is_empty = not listed
        self.text = as_csv(itertools.chain([self.labels] if self.has_header else [], listed))
        return self

    def ids(self, index: int) -> Column:
        return IdReader(self.title, self.labels[index], self.index).read(self.column_at(index))

    def weights(self, index: int) -> Column:
        return Column(
            as_floats(self.column_at(index), f"{self.title}: the weights in column {self.labels[index]!r}")
        )

    def fetch(self, index: int, role: int) -> Column:
        if role == WEIGHTS:
            return self.weights(index).aligned()
        if role == NODES and index not in self.nodes:
            return Column(np.empty(0, dtype=np.int64))
        column = self.ids(index) if role == IDS else IdReader(self.title, "nodes").read(self.nodes[index])
        self.read.append((index, column))
        return column.aligned()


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
        if not listed:
            return Table(title, range(2), listed.__getitem__).with_rows([])
        if len(widths) != 1 or 0 in widths:
            raise ValueError(f"{title}: expected tuples or lists of one length, such as (source, target)")
        data = np.stack([object_array(column) for column in zip(*listed, strict=True)], axis=1)
    array = np.asarray(data) if isinstance(data, np.matrix) else data
    array = array.T if transposed else array
    if array.ndim != 2:
        raise ValueError(f"{title}: expected a row for each edge, but the array's shape is {array.shape}")
    return Table(title, range(array.shape[1]), lambda index: array[:, index]).with_rows(array[:rows].tolist())


def of_rows(title: str, data: Any, rows: int | None = FIRST_ROWS, transposed: bool = False) -> Table:
    """The library sees so many of the rows as text; None for all."""
    if is_a(data, "pandas", "DataFrame"):
        if transposed and not any(isinstance(label, str) for label in data.columns):
            return of_array(title, data.to_numpy(), transposed, rows)
        table = Table(title, data.columns.tolist(), lambda index: data.iloc[:, index])
        table.index = data.index
        return table.with_rows(data.iloc[:rows].itertuples(index=False, name=None))
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "polars", "DataFrame"):
        table = Table(title, data.columns, data.to_series)
        table.has_header = data.columns != [f"column_{index}" for index in range(data.width)]
        return table.with_rows(data[:rows].iter_rows())
    if is_a(data, "networkx.classes.reportviews", "OutEdgeView"):
        data = list(data())
    if isinstance(data, Mapping) or not isinstance(data, Iterable) or isinstance(data, io.IOBase):
        raise TypeError(
            f"{title}: expected a path, a frame, an array or a list of rows, a sparse matrix or a "
            f"NetworkX graph, got {type(data).__name__}"
        )
    return of_array(title, np.asanyarray(data) if hasattr(data, "__array__") else data, transposed, rows)


def of_mapping(title: str, data: Any, labels: tuple[str, str]) -> Table:
    """Labels or display names. A node of a dictionary or a Series may have a list of them."""
    if is_a(data, "pandas", "DataFrame") and data.shape[1] == 1:
        data = data.iloc[:, 0]
    if is_a(data, "polars", "Series"):
        data = data.to_list()
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] > 2:
        raise ValueError(
            f"{title}: expected one for each node, or rows of two; for a table of 0 and 1, pass "
            f"numpy.argwhere of it"
        )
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
        (sided_name_of(node), value)
        for node, values in items
        for value in (values if isinstance(values, list | set | frozenset | np.ndarray) else [values])
    )
    return Table(title, labels, list(labels).__getitem__).with_rows(pairs)
