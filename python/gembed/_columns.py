"""One column of NumPy, pandas, Polars or Arrow, as the integers or the weights that the library reads."""

from __future__ import annotations

import re
import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count, filterfalse
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._ids import names_of

BATCH_ROWS = 1 << 19
EXACT_FLOATS = {2: 2**11, 4: 2**24}


def is_a(value: object, module: str, *types: str) -> bool:
    """Without importing the module, which a value of its own would have done."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in types)


@dataclass
class Column:
    """The values are ids or weights, or else indices of `ids`, whose names are `texts`."""

    values: NDArray[Any]
    ids: list[Hashable] | None = None
    texts: list[str] | None = None

    def aligned(self) -> Column:
        """A field of packed records is no whole number of items from the next."""
        fits = self.values.flags.aligned and self.values.strides[0] % self.values.itemsize == 0
        return self if fits else Column(self.values.copy(), self.ids, self.texts)


def is_missing(value: Any) -> bool:
    if (
        value is None
        or is_a(value, "pandas.api.typing", "NAType")
        or value is getattr(sys.modules.get("pandas"), "NA", None)
    ):
        return True
    return value == "" if isinstance(value, str) else bool(value != value)


class IdReader:
    """Takes a column whole or in batches."""

    def __init__(self, title: str, label: object, index: Any = None) -> None:
        self.title, self.label, self.index = title, label, index
        self.rows = 0
        self.places: dict[Hashable, int] = {}

    def refuse(self, row: int, fault: str) -> NoReturn:
        row += self.rows
        own = self.index[row : row + 1].tolist()[0] if self.index is not None else row
        where = f"row {row}, counting from 0" + (f" (index {own!r})" if own != row else "")
        raise ValueError(f"{self.title}: {where}: the id in column {self.label!r} {fault}")

    def check_present(self, missing: Any) -> None:
        missing = np.asarray(missing)
        if missing.any():
            self.refuse(int(missing.argmax()), "is missing; fill it in, or drop the row")

    def coded(self, codes: NDArray[Any], ids: list[Any]) -> NDArray[Any]:
        if not set(map(type, ids)) <= {str} or "" in ids:
            self.check_present(np.array(list(map(is_missing, ids)), dtype=bool)[codes])
        self.places.update(
            zip(filterfalse(self.places.__contains__, ids), count(len(self.places)), strict=False)
        )
        places = np.fromiter(map(self.places.__getitem__, ids), np.int32, len(ids))
        return np.asarray(places[codes])

    def of_objects(self, values: list[Any]) -> NDArray[Any]:
        try:
            ids = list(dict.fromkeys(values))
        except TypeError:
            row = next(row for row, value in enumerate(values) if not isinstance(value, Hashable))
            self.refuse(row, f"is a {type(values[row]).__name__}, which cannot be an id")
        place = dict(zip(ids, range(len(ids)), strict=True))
        return self.coded(np.fromiter(map(place.__getitem__, values), np.int32, len(values)), ids)

    def of_floats(self, values: NDArray[Any]) -> NDArray[Any]:
        """NumPy and pandas make floats of integers beside a weight or a gap."""
        self.check_present(np.isnan(values))
        fractions = values != np.trunc(values)
        if fractions.any():
            self.refuse(
                int(fractions.argmax()),
                f"is {values[fractions.argmax()]}, which is no integer; see `columns`",
            )
        rounded = np.abs(values) >= EXACT_FLOATS.get(values.itemsize, 2**53)
        if rounded.any():
            self.refuse(
                int(rounded.argmax()),
                f"is too large for {values.dtype} to hold exactly; keep ids as integers",
            )
        return values.astype(np.int64)

    def of_array(self, values: NDArray[Any]) -> NDArray[Any]:
        if isinstance(values, np.ma.MaskedArray):
            self.check_present(np.ma.getmaskarray(values))
            values = values.data
        if values.dtype in (np.int32, np.int64):
            return values
        if values.dtype.kind == "f":
            return self.of_floats(values)
        if values.dtype.kind == "i" or (
            values.dtype.kind == "u" and values.max(initial=0) < 2**63 and not self.places
        ):
            return values.astype(np.int64)
        return self.of_objects(list(values) if values.dtype.kind in "mM" else values.tolist())

    def of_pandas(self, series: Any) -> NDArray[Any]:
        if series.dtype.kind in "iuf":
            self.check_present(series.isna())
            return self.of_array(
                np.asarray(series.to_numpy(dtype=getattr(series.dtype, "numpy_dtype", None)))
            )
        try:
            codes, ids = series.factorize()
        except TypeError:
            return self.of_objects(series.tolist())
        self.check_present(codes < 0)
        return self.coded(codes, ids.tolist())

    def of_polars(self, series: Any) -> NDArray[Any]:
        polars = sys.modules["polars"]
        if series.null_count():
            self.check_present(series.is_null().to_numpy())
        if series.dtype.is_integer() or series.dtype.is_float():
            return self.of_array(series.to_numpy())
        if series.dtype not in (polars.String, polars.Categorical, polars.Enum):
            return self.of_objects(series.to_list())
        ids = series.cast(polars.String).unique()
        codes = series.cast(polars.String).cast(polars.Enum(ids)).to_physical().cast(polars.Int32)
        return self.coded(codes.to_numpy(), ids.to_list())

    def of_arrow(self, array: Any) -> NDArray[Any]:
        types = sys.modules["pyarrow"].types
        if array.null_count:
            self.check_present(array.is_null())
        if types.is_integer(array.type) or types.is_floating(array.type):
            return self.of_array(np.asarray(array))
        if types.is_nested(array.type):
            return self.of_objects(array.to_pylist())
        coded = array.dictionary_encode()
        coded = coded.combine_chunks() if hasattr(coded, "combine_chunks") else coded
        return self.coded(
            np.asarray(coded.indices).astype(np.int32, copy=False), coded.dictionary.to_pylist()
        )

    def take(self, values: Any) -> NDArray[Any]:
        if is_a(values, "pandas", "Series", "Index"):
            taken = self.of_pandas(values)
        elif is_a(values, "polars", "Series"):
            taken = self.of_polars(values)
        elif is_a(values, "pyarrow", "Array", "ChunkedArray"):
            taken = self.of_arrow(values)
        else:
            taken = self.of_array(values) if isinstance(values, np.ndarray) else self.of_objects(list(values))
        self.rows += len(taken)
        return taken

    def finish(self, values: NDArray[Any]) -> Column:
        ids: list[Any] = list(self.places)
        if not ids:
            return Column(values)
        if all(
            isinstance(value, int | np.integer) and not isinstance(value, bool) and -(2**63) <= value < 2**63
            for value in ids
        ):
            return Column(np.array(ids, dtype=np.int64)[values])
        return Column(values, ids, names_of(ids, self.title))

    def read(self, values: Any) -> Column:
        """Text goes in batches, between which an interrupt is answered."""
        kind = getattr(values, "dtype", getattr(values, "type", ""))
        if len(values) <= BATCH_ROWS or re.search("int|float|double", str(kind).lower()):
            return self.finish(self.take(values))
        rows = getattr(values, "iloc", values)
        return self.read_batches(
            (rows[first : first + BATCH_ROWS] for first in range(0, len(values), BATCH_ROWS)), len(values)
        )

    def read_batches(self, batches: Iterable[Any], rows: int) -> Column:
        values = np.empty(rows, dtype=np.int64)
        for batch in batches:
            first, had_ids = self.rows, bool(self.places)
            taken = self.take(batch)
            if first and self.places and not had_ids:  # an unsigned id has passed 2**63
                values[:first] = self.of_objects(values[:first].tolist())
            values[first : self.rows] = taken
        return self.finish(values)


def as_floats(values: Any, what: str) -> NDArray[np.float64]:
    """What is missing becomes NaN, whose row the library names."""
    try:
        if is_a(values, "pandas", "Series", "DataFrame"):
            kinds = {dtype.kind for dtype in np.atleast_1d(values.dtypes)}
            values = (
                values.to_numpy()
                if kinds & set("mMc")
                else values.to_numpy(dtype=np.float64, na_value=np.nan)
            )
        values = np.asanyarray(values)
        if values.dtype.kind in "mMc":
            raise TypeError(f"they are of type {values.dtype}")
        return np.asarray(np.ma.filled(values.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be numbers: {error}") from None
