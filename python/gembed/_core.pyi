from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._listener import Listener
from ._tables import Table

class Model:
    @staticmethod
    def load(path: bytes, listener: Listener, /) -> Model: ...
    def save(self, path: bytes, listener: Listener, /) -> None: ...
    def vectors(self, coords: int, context: bool, listener: Listener, /) -> NDArray[np.floating[Any]]: ...
    def views(self) -> NDArray[np.int64]: ...
    def integer_ids(self) -> bool: ...
    def names(self) -> list[str]: ...
    def display_names(self) -> list[str | None]: ...
    def relations(self) -> list[str]: ...

class Features:
    @staticmethod
    def of(
        title: str,
        rows: int,
        columns: int,
        values: NDArray[np.float64],
        offsets: NDArray[np.int64] | None,
        indices: NDArray[np.int64] | None,
        row_names: list[str],
        column_names: list[str] | None,
        listener: Listener,
        /,
    ) -> Features: ...

class Rows(TypedDict):
    nodes: NDArray[np.int64]
    relations: NDArray[np.int64]
    values: NDArray[np.float64]
    depths: NDArray[np.float64]
    others: list[str]

class Edges(TypedDict):
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    weights: NDArray[np.float64]
    relations: NDArray[np.int64]
    names: list[str]
    relation_names: list[str]
    integer_ids: bool
    bipartite: bool

class Result(TypedDict):
    json: str
    text: str
    rows: Rows
    parts: tuple[Edges, Edges]  # only from split
    model: Model  # only from a command that makes one

def run(
    command: str,
    operands: list[bytes],
    options: list[tuple[bytes, bytes | None]],
    inputs: dict[str, Model | Features | Table],
    listener: Listener,
    /,
) -> Result: ...
def options() -> dict[str, list[tuple[str, str | None, str, bool, bool, str, str, list[str]]]]: ...
def version() -> str: ...
def release_threads() -> None: ...
