"""Arrays, sparse matrices and frames as a view's features."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from . import _core
from ._columns import IdReader, as_floats, is_a
from ._ids import Ids, names_of
from ._listener import Listener
from ._tables import is_sparse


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


def split_frame(title: str, data: Any) -> tuple[Any, Any, list[Any] | None]:
    """The ids, the numbers and the columns' labels. Without an index, the first column has the ids, as in
    a file."""
    if is_a(data, "pyarrow.dataset", "Dataset"):
        data = data.to_table()
    if is_a(data, "pandas", "DataFrame"):
        if (
            is_a(data.index, "pandas", "RangeIndex")
            and data.shape[1]
            and data.dtypes.iloc[0].kind not in "biuf"
        ):
            data = data.set_index(data.columns[0])
        return data.index, data, data.columns.tolist()
    if is_a(data, "polars", "DataFrame"):
        labels, columns = data.columns, data.get_columns()
    elif is_a(data, "pyarrow", "Table"):
        labels, columns = data.schema.names, data.columns
    else:
        return None, data, None
    index = [
        name
        for name in (getattr(data.schema, "pandas_metadata", None) or {}).get("index_columns", [])
        if name in labels
    ]
    at = labels.index(index[0]) if index else 0
    numbers = [
        as_floats(column, f"{title}: the values in column {label!r}")
        for place, (label, column) in enumerate(zip(labels, columns, strict=True))
        if place != at
    ]
    return (
        columns[at],
        np.column_stack(numbers) if numbers else np.empty((len(columns[at]), 0)),
        labels[:at] + labels[at + 1 :],
    )


def features_of(title: str, data: Any, known: Ids, listener: Listener) -> _core.Features:
    ids, matrix, labels = (data[0], data[1], None) if is_named_matrix(data) else split_frame(title, data)
    if labels is None and is_a(matrix, "pandas", "DataFrame"):
        labels = matrix.columns.tolist()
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
    names = names_of(listed, title)
    known.learn(names, listed)
    header = list(map(str, labels)) if labels and any(isinstance(label, str) for label in labels) else None
    return _core.Features.of(title, rows, width, values.ravel(), offsets, indices, names, header, listener)
