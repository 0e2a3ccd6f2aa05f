"""One run of a library command, with Python's values as its inputs and options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arrow, _core, _graphs, _tables
from ._columns import is_a
from ._features import features_of, is_named_matrix, one_hot_of
from ._ids import SIDES, Ids, name_of
from ._listener import Listener, warn
from ._options import Option, arguments_of, encoded, find_option, is_sequence

if TYPE_CHECKING:
    from ._model import Model

EDGE_OPTIONS = {"known", "edges", "links"}
LAYOUTS = ("matrix", "transposed")


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def path_of(value: Any) -> str:
    """To the library, "-" would be a standard stream."""
    path = os.path.expanduser(os.fsdecode(value))
    return "./-" if path == "-" else path


def edge_sources(data: Any) -> list[Any]:
    """A list may hold rows, or else several sources."""
    if not isinstance(data, list | tuple) or not data:
        return [data]
    first = data[0]
    return (
        list(data)
        if is_path(first)
        or _arrow.is_arrow(first)
        or is_a(first, "polars", "LazyFrame")
        or len(getattr(first, "shape", ())) == 2
        or hasattr(first, "adj")
        else [data]
    )


class NoRows(ValueError):
    pass


class Call:
    def __init__(self, command: str, options: Mapping[str, Any], model: Model | None = None) -> None:
        """`model` is the one whose way of reading edges the command follows."""
        self.command = command
        self.listener = Listener(bool(options.get("progress", True)), command)
        self.options: dict[str, Any] = {}
        for keyword, value in options.items():
            name = keyword if keyword == "progress" else find_option(command, keyword).keyword
            if name in self.options:
                raise TypeError(f"{name} is given twice, once as {keyword}")
            if value is not None and name != "progress":
                self.options[name] = value
        self.model = model
        self.ids = Ids()
        self.relation_ids = Ids()
        self.operands: list[bytes] = []
        self.inputs: dict[str, _core.Model | _core.Features | _tables.Table] = {}
        self.reads_files = False

    def title(self, name: str) -> str:
        titles = (
            f"<{name}>" if number == 1 else f"<{name} {number}>" for number in range(1, len(self.inputs) + 2)
        )
        return next(title for title in titles if title not in self.inputs)

    def hold(self, title: str, value: _core.Model | _core.Features | _tables.Table) -> str:
        self.inputs[title] = value
        return title

    def reading(self) -> dict[str, Any]:
        inherited = (
            {key: self.model.info[key] for key in ("bipartite", "relations", "columns")} if self.model else {}
        )
        return inherited | self.options

    def source(self, name: str, data: Any) -> tuple[str, Any]:
        """A title, and the data unless the library reads it from that path."""
        return (
            (path_of(data), _arrow.arrow_dataset(Path(path_of(data))))
            if is_path(data)
            else (self.title(name), data)
        )

    def edges(self, name: str, data: Any, shapes: bool = False) -> list[str]:
        """With `shapes`, a directed or bipartite kind of data makes the graph so, unless an option says
        otherwise."""
        titles = []
        for each in edge_sources(data):
            title, held = self.source(name, each)
            titles.append(title)
            if held is None and is_path(each):
                self.reads_files = True
                continue
            reading = self.reading()
            if (
                self.model
                and self.model._transposed
                and getattr(held, "shape", [0])[0] == 2
                and not hasattr(held, "columns")
            ):
                reading = {"transposed": not _graphs.is_sparse(held)} | reading
            table = _graphs.of_edges(title, held, reading)
            if table.is_empty:
                raise NoRows(f"{title}: there is no row")
            self.hold(title, table)
            if shapes:
                self.follow_shape(table)
        return titles

    def follow_shape(self, table: _tables.Table) -> None:
        if table.text is None and "columns" in self.options:
            raise ValueError(
                f"{table.title}: a graph or a matrix has no columns to choose; to turn it round, use "
                f".reverse() or .T"
            )
        if table.undirected and (self.options.get("closure") or self.options.get("task") == "hierarchy"):
            raise ValueError(
                f"{table.title}: a hierarchy needs edges from child to parent, and these have no direction"
            )
        if not self.model:
            self.options = table.shape_options | self.options
        elif (
            table.shape_options.get("directed")
            and not self.model.info["directed"]
            and "directed" not in self.options
        ):
            warn(
                f"{table.title} is directed, but is read as the model was trained; pass `directed` to choose"
            )

    def features(self, data: Any) -> list[str]:
        is_rows = isinstance(data, list) and bool(data) and isinstance(data[0], list)
        views = (
            list(data)
            if isinstance(data, list | tuple) and not is_named_matrix(data) and not is_rows
            else [data]
        )
        titles = []
        for view in views:
            title, held = self.source("features", view)
            titles.append(
                title
                if held is None and is_path(view)
                else self.hold(title, features_of(title, held, self.ids, self.listener))
            )
        return titles

    def one_hot(self, data: Any) -> list[str]:
        """A list holds several views, unless its items are ids."""
        is_several = isinstance(data, list) and all(
            isinstance(view, os.PathLike) or (is_sequence(view) and not isinstance(view, tuple))
            for view in data
        )
        titles = []
        for view in data if is_several else [data]:
            title = path_of(view) if is_path(view) else self.title("one_hot")
            titles.append(
                title if is_path(view) else self.hold(title, one_hot_of(title, view, self.ids, self.listener))
            )
        return titles

    def mapping(self, name: str, data: Any) -> str:
        title, held = self.source(name, data)
        labels = ("node", "label") if name == "labels" else ("id", "name")
        if held is None:
            return title
        return self.hold(
            title,
            _arrow.of_arrow(title, held)
            if _arrow.is_arrow(held)
            else _tables.of_mapping(title, held, labels),
        )

    def value_of(self, option: Option, value: Any) -> Any:
        if option.keyword in EDGE_OPTIONS:
            return self.edges(option.keyword, value)
        if option.keyword == "features":
            return self.features(value)
        if option.keyword == "one_hot":
            return self.one_hot(value)
        if option.keyword in ("labels", "names"):
            return self.mapping(option.keyword, value)
        if option.keyword in ("init", "model"):
            return self.hold(self.title(option.keyword), value._handle)
        if option.keyword in ("plus", "minus") and self.model:
            return self.model._query_names(value)
        if option.keyword == "relation":
            return name_of(value)
        if option.keyword == "output":
            return path_of(value)
        return [value] if option.repeats and not is_sequence(value) else value

    def add_operands(self, texts: list[str]) -> Call:
        self.operands += map(encoded, texts)
        return self

    def add_edges(self, name: str, data: Any, shapes: bool = False) -> Call:
        return self.add_operands(self.edges(name, data, shapes))

    def run(self, *more: tuple[bytes, bytes | None]) -> _core.Result:
        try:
            arguments = list(more)
            options = [(find_option(self.command, keyword), value) for keyword, value in self.options.items()]
            values = [(option, self.value_of(option, value)) for option, value in options]
            for option, value in values:
                if option.flag not in LAYOUTS or self.reads_files:  # data in memory has been laid out already
                    arguments += arguments_of(self.command, option, value)
            return _core.run(self.command, self.operands, arguments, self.inputs, self.listener)
        finally:
            self.listener.close()

    def learn_ids(self, integers: bool, bipartite: bool) -> Ids:
        """After a run. `integers` is whether the library has recorded that all the ids are such."""
        for table in self.inputs.values():
            if not isinstance(table, _tables.Table):
                continue
            roles = list(dict.fromkeys(index for index, _ in table.read))  # source, target, relation
            for index, column in table.read:
                role = roles.index(index)
                ids, prefix = (
                    self.relation_ids if role == 2 else self.ids,
                    f"{SIDES[role]}:" if bipartite else "",
                )
                if column.ids is not None and column.texts is not None:
                    ids.learn(column.texts, column.ids, prefix)
                elif role == 2 or not integers:
                    numbers = np.unique(column.values).tolist()
                    ids.learn(map(str, numbers), numbers, prefix)
        return self.ids
