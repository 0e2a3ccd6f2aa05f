"""Arrow tables, and Parquet and Feather files."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._columns import Column, IdReader, as_floats, is_a
from ._tables import FIRST_ROWS, Table

FORMATS = {b"PAR1\x15": "parquet", b"ARROW1\0\0": "ipc"}


class ArrowFiles(Table):
    """Reads only the columns that are used, a batch at a time."""

    def __init__(self, title: str, labels: list[str], dataset: Any) -> None:
        super().__init__(title, labels, self.batches)
        self.dataset = dataset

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
            parts = datasets.dataset(list(map(str, files)), format=kind, **folder)
            schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
            whole = importlib.import_module("pyarrow").unify_schemas(schemas, promote_options="permissive")
            return datasets.dataset(list(map(str, files)), whole, format=kind, **folder)
    return None


def is_arrow(data: object) -> bool:
    return is_a(data, "pyarrow", "Table", "RecordBatch", "RecordBatchReader") or is_a(
        data, "pyarrow.dataset", "Dataset"
    )


def index_columns(schema: Any) -> list[Any]:
    """As pandas recorded its index: a column's name, or the description of a range."""
    return list((schema.pandas_metadata or {}).get("index_columns", []))


def labels_of_edges(data: Any, reading: Mapping[str, Any]) -> list[str]:
    """A saved index or a key of the partitions would pass for a weight, so it counts only where it is
    named."""
    first = (
        next(iter(data.get_fragments()), None) if is_a(data, "pyarrow.dataset", "FileSystemDataset") else None
    )
    keys = (
        importlib.import_module("pyarrow.dataset").get_partition_keys(first.partition_expression)
        if first
        else {}
    )
    aside = index_columns(data.schema) + ([] if reading.get("relations") else list(keys))
    columns = reading.get("columns") or []
    named = columns.split(",") if isinstance(columns, str) else list(columns)
    labels = [name for name in data.schema.names if name not in aside or name in named]
    return labels if len(labels) >= 2 else list(data.schema.names)


def of_arrow(title: str, data: Any, reading: Mapping[str, Any] | None = None) -> Table:
    """Edges, or without `reading` labels or display names, which may have their ids in the index."""
    data = data.read_all() if hasattr(data, "read_all") else data
    if reading is None:
        index = [name for name in index_columns(data.schema) if name in data.schema.names]
        labels = [name for name in data.schema.names if name not in index]
        labels = index + labels if len(labels) == 1 else labels
    else:
        labels = labels_of_edges(data, reading)
    rows = FIRST_ROWS if reading is not None else None
    if is_a(data, "pyarrow.dataset", "Dataset"):
        table: Table = ArrowFiles(title, labels, data)
        first = data.head(rows or data.count_rows(), columns=labels)
    else:
        data = data.select(labels)
        table, first = Table(title, labels, data.column), data[:rows]
    table.has_header = labels != list(map(str, range(len(labels))))  # as pandas writes unnamed columns
    return table.with_rows(zip(*(column.to_pylist() for column in first.columns), strict=True))
