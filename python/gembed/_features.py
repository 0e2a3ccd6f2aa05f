"""Arrays, sparse matrices and frames as a view's features."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrow import index_columns, is_arrow
from ._columns import IdReader, as_floats, is_a
from ._graphs import is_sparse
from ._ids import Ids, is_sided, names_of
from ._listener import Listener, warn

ID_LABEL = re.compile(r"(.*[_ ])?(?i:id|node|vertex|name)|.*[a-z]Id|(?i:user|item)")


def is_named_matrix(data: object) -> bool:
    """Whether it is a pair of ids and their rows, and not two views."""
    return (
        isinstance(data, tuple)
        and len(data) == 2
        and not isinstance(data[0], str)
        and not isinstance(data[0], os.PathLike)
        and len(getattr(data[0], "shape", [0])) == 1
        and len(getattr(data[1], "shape", ())) == 2
    )


def columns_of(data: Any) -> tuple[Any, list[Any], list[Any]]:
    """A frame's pandas index or None, its labels and its columns."""
    if is_a(data, "pandas", "DataFrame"):
        return data.index, data.columns.tolist(), [column for _, column in data.items()]
    if is_a(data, "polars", "DataFrame"):
        return None, data.columns, data.get_columns()
    data = data.to_table() if hasattr(data, "to_table") else data
    if index_columns(data.schema):
        return columns_of(data.to_pandas())
    return None, data.schema.names, data.columns


def numbers_of(title: str, label: object, column: Any) -> NDArray[np.float64]:
    """A cell may hold a whole vector."""
    values = column.to_numpy() if is_a(column, "polars", "Series") else column
    if len(values) and np.ndim(np.asarray(values[:1])[0]) == 1:
        values = list(np.asarray(values))
    return as_floats(values, f"{title}: the values in column {label!r}")


def split_frame(title: str, data: Any) -> tuple[Any, Any, list[Any] | None]:
    """The ids, the numbers and the columns' labels. As in a file, the first column has the ids, unless an
    index has."""
    index, labels, columns = columns_of(data)
    if not columns:
        raise ValueError(f"{title}: there is no column")
    if index is not None and index.name is None and index.dtype.kind in "iu":  # it may only number the rows
        first = columns[0]
        if ID_LABEL.fullmatch(str(labels[0])) or (
            first.dtype.kind not in "biuf" and np.ndim(first.iloc[0]) == 0
        ):
            index = None
        elif first.dtype.kind in "iu" and first.is_unique and isinstance(labels[0], str):
            warn(f"{title}: the column {labels[0]!r} is read as a feature; if it has the ids, use set_index")
    if index is None:
        index, labels, columns = columns[0], labels[1:], columns[1:]
    numbers = [numbers_of(title, label, column) for label, column in zip(labels, columns, strict=True)]
    matrix = np.column_stack(numbers) if numbers else np.empty((len(index), 0))
    return index, matrix, labels if len(labels) == matrix.shape[1] else None


def split_features(title: str, data: Any) -> tuple[Any, Any, list[Any] | None]:
    if is_named_matrix(data):
        return data[0], data[1], data[1].columns.tolist() if is_a(data[1], "pandas", "DataFrame") else None
    if isinstance(data, Mapping) or is_a(data, "pandas", "Series"):
        return list(data.keys()), [row for _, row in data.items()], None
    is_frame = is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame") or is_arrow(data)
    return split_frame(title, data) if is_frame else (None, data, None)


def features_of(title: str, data: Any, known: Ids, listener: Listener) -> _core.Features:
    ids, matrix, labels = split_features(title, data)
    offsets = indices = None
    if is_sparse(matrix):
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        offsets, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        values = as_floats(matrix.data, f"{title}: the values")
    else:
        values = matrix = as_floats(matrix, f"{title}: the values")
    if len(matrix.shape) != 2:
        raise ValueError(f"{title}: expected a row for each node, but the shape is {matrix.shape}")
    rows, width = matrix.shape
    column = IdReader(title, "ids").read(np.arange(rows) if ids is None else ids)
    listed = (
        column.values.tolist()
        if column.ids is None
        else list(map(column.ids.__getitem__, column.values.tolist()))
    )
    if len(listed) != rows:
        raise ValueError(f"{title}: {len(listed)} ids for {rows} rows")
    names = names_of(listed, title, sided=True)
    known.learn(names, [node[1] if is_sided(node) else node for node in listed])
    header = list(map(str, labels)) if labels and any(isinstance(label, str) for label in labels) else None
    return _core.Features.of(title, rows, width, values.ravel(), offsets, indices, names, header, listener)


def one_hot_of(title: str, ids: Any, known: Ids, listener: Listener) -> _core.Features:
    column = IdReader(title, "ids").read(ids if hasattr(ids, "dtype") or hasattr(ids, "type") else list(ids))
    listed = list(dict.fromkeys(column.values.tolist())) if column.ids is None else column.ids
    names, count = names_of(listed, title, sided=True), len(listed)
    known.learn(names, listed)
    steps = np.arange(count + 1, dtype=np.int64)
    return _core.Features.of(title, count, count, np.ones(count), steps, steps[:-1], names, None, listener)
