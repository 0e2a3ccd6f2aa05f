"""A trained model, and the questions that it answers."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._call import Call, NoRows, path_of
from ._ids import SIDES, Ids, is_sided, name_of, object_array, sided_name_of
from ._listener import Listener
from ._options import FLAGS, encoded, is_sequence, takes_options_of
from ._results import Picture, Report, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

Nodes = Hashable | Iterable[Hashable]
FilePath = str | os.PathLike[str]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A change to it would not reach the model."""
    array.flags.writeable = False
    return array


def sides_of(names: list[str]) -> NDArray[Any]:
    return object_array([name.partition(":")[0] for name in names])


def no_rows() -> _core.Rows:
    none, empty = np.empty((0, 2), dtype=np.int64), np.empty((0, 2))
    return {"nodes": none, "relations": none[:, 0], "values": empty, "depths": empty, "others": []}


class Model:
    """Vectors for the nodes of a graph. `train`, `load`, `select` and `cdmca` make one."""

    def __init__(self, handle: _core.Model, ids: Ids, relation_ids: Ids, report: Report) -> None:
        self._handle, self._ids, self._relation_ids, self._report = handle, ids, relation_ids, report
        self._transposed = False  # whether it was trained on a row of sources and one of targets

    @classmethod
    def _made_by(cls, call: Call, result: _core.Result) -> Model:
        model = cls(result["model"], call.ids, call.relation_ids, Report._of(result))
        call.learn_ids(model._handle.integer_ids(), model.info["bipartite"])
        model._transposed = bool(call.options.get("transposed"))
        if call.model:
            earlier = call.model
            if earlier._handle.integer_ids() != model._handle.integer_ids():
                model._ids.objects |= zip(earlier._texts, earlier.names.tolist(), strict=True)
            model._ids.objects |= earlier._ids.objects
            model._relation_ids.objects |= earlier._relation_ids.objects
        return model

    def _call(self, command: str, options: Mapping[str, Any]) -> Call:
        call = Call(command, options, self)
        return call.add_operands([call.hold("<model>", self._handle)])

    @property
    def report(self) -> Report:
        """What the run that made it reported. It is empty after `load`."""
        return self._report

    @cached_property
    def info(self) -> Report:
        """Its size, the options that it was trained with, and any figures on held-out edges."""
        return Report._of(self._call("info", {}).run((b"kind", b"model")))

    @cached_property
    def _texts(self) -> list[str]:
        return self._handle.names()

    @cached_property
    def names(self) -> NDArray[Any]:
        """The id of each row of `vectors`: int64 if all are integers, and otherwise objects."""
        return read_only(self._ids.restore(self._texts, self._handle.integer_ids(), self.info["bipartite"]))

    @cached_property
    def vectors(self) -> NDArray[np.floating[Any]]:
        """A row for each node, as `export` writes it: float64 in hyperbolic space, and otherwise float32."""
        return read_only(self.coordinates())

    @cached_property
    def sides(self) -> NDArray[Any] | None:
        """In a bipartite model, "left" or "right" for each node; otherwise None."""
        return read_only(sides_of(self._texts)) if self.info["bipartite"] else None

    @cached_property
    def views(self) -> NDArray[np.int64]:
        """Each node's view of the features, from 1, or 0 for a node with a vector of its own."""
        return read_only(self._handle.views())

    @cached_property
    def display_names(self) -> NDArray[Any] | None:
        """Each node's display name or None; None if no node has one."""
        return read_only(object_array(self._handle.display_names())) if self.info["display_names"] else None

    @cached_property
    def relations(self) -> NDArray[Any]:
        """The relations of a knowledge graph."""
        return read_only(self._relation_ids.restore(self._handle.relations()))

    def coordinates(self, coords: str | None = None, *, context: bool = False) -> NDArray[np.floating[Any]]:
        """A new array of the vectors, or of the context table.

        A hyperbolic model has the `coords` "poincare", "lorentz", "tangent" and "half-space".
        """
        choices = FLAGS["export"]["coords"].choices
        if coords is not None and coords.replace("_", "-") not in choices:
            raise ValueError(f"coords: expected one of {', '.join(choices)}, got {coords!r}")
        return self._handle.vectors(
            -1 if coords is None else choices.index(coords.replace("_", "-")), context, Listener()
        )

    def to_frame(self, coords: str | None = None) -> DataFrame:
        """The vectors, indexed by id, or in a bipartite model by side and id. It needs pandas."""
        import pandas

        index = pandas.Index(self.names, name="node", tupleize_cols=False)
        if self.sides is not None:
            index = pandas.MultiIndex.from_arrays([self.sides, index], names=["side", "node"])
        return pandas.DataFrame(self.coordinates(coords), index=index, copy=False)

    def save(self, path: FilePath) -> None:
        """Writes the model's file, which the command line reads too. It appears whole or not at all."""
        self._handle.save(encoded(path_of(path)), Listener())

    @takes_options_of("export")
    def export(self, path: FilePath, **options: Any) -> Report:
        """Writes the vectors for another program."""
        return Report._of(self._call("export", options).run((b"output", encoded(path_of(path)))))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self._texts)}

    def _query_name(self, node: Any, sides: tuple[str, ...] = SIDES) -> str:
        """In a bipartite model, a bare id belongs to the first of `sides` that has it."""
        if not self.info["bipartite"]:
            return name_of(node)
        name = sided_name_of(node)
        return next((f"{side}:{name}" for side in sides if f"{side}:{name}" in self._numbers), name)

    def _query_names(self, nodes: Any, sides: tuple[str, ...] = SIDES) -> list[str]:
        if len(getattr(nodes, "shape", [0])) != 1 and not isinstance(nodes, np.generic):
            if nodes.shape[1:] not in ((), (1,)):
                raise ValueError(f"expected one column of ids, and the shape is {nodes.shape}")
            nodes = np.asarray(nodes).ravel()
        is_one = not is_sequence(nodes) or (
            isinstance(nodes, tuple | frozenset) and (nodes in self or is_sided(nodes))
        )
        return [self._query_name(node, sides) for node in ([nodes] if is_one else nodes)]

    def __contains__(self, node: Hashable) -> bool:
        return self._query_name(node, SIDES[:1]) in self._numbers

    def __getitem__(self, node: Hashable) -> NDArray[np.floating[Any]]:
        if node not in self:
            raise KeyError(node)
        return np.asarray(self.vectors[self._numbers[self._query_name(node, SIDES[:1])]])

    def __iter__(self) -> Iterator[Any]:
        yield from self.names.tolist()

    def _table(
        self, call: Call, rows: _core.Rows, ends: tuple[str, str], values: list[str], sides: bool = False
    ) -> DataFrame:
        """The rows' negative numbers count back through the names that the model lacks."""
        bipartite, nodes = self.info["bipartite"], rows["nodes"]
        others = rows["others"][::-1] if (nodes < 0).any() else []
        names = self.names
        if others:
            given = call.learn_ids(False, bipartite).restore(others, self._handle.integer_ids(), bipartite)
            names = np.concatenate([names, given])
        columns = {ends[0]: names[nodes[:, 0]], ends[1]: names[nodes[:, 1]]}
        if self.info["relations"] and values[0] == "tail_score":
            relations = self._relation_ids.restore(rows["others"][::-1])[rows["relations"]]
            columns = {"head": columns["head"], "relation": relations, "tail": columns["tail"]}
        columns |= {key: rows["values"][:, place] for place, key in enumerate(values)}
        extras = {"side": self.sides if sides else None, "name": self.display_names}
        for place, end in enumerate(ends):
            if len(rows["depths"]):
                columns[f"{end}_depth"] = rows["depths"][:, place]
        for key, extra in extras.items():
            if extra is not None:
                padded = np.concatenate([extra, object_array([None] * len(others))]) if others else extra
                columns |= {f"{end}_{key}": padded[nodes[:, place]] for place, end in enumerate(ends)}
        return table_of(columns)

    def _ask(self, call: Call, nodes: Any) -> _core.Rows:
        if nodes is None:
            chooses = any(key in call.options for key in ("top", "features", "plus"))
            return (call.run() if chooses else call.run((b"all", None)))["rows"]
        names = self._query_names(nodes, SIDES if call.command == "nearest" else SIDES[:1])
        return call.add_operands(names).run()["rows"] if names else no_rows()

    @takes_options_of("nearest")
    def nearest(self, nodes: Nodes | None = None, k: int | None = None, **options: Any) -> DataFrame:
        """The `k` nearest nodes of one node, of several, or of all: query, neighbour and dissimilarity."""
        call = self._call("nearest", {"k": k, **options})
        return self._table(
            call, self._ask(call, nodes), ("query", "neighbour"), ["dissimilarity"], sides=True
        )

    @takes_options_of("predict")
    def predict(self, nodes: Nodes | None = None, k: int | None = None, **options: Any) -> DataFrame:
        """The `k` likeliest new links of one node, of several, or of all: query, candidate and score.

        `known` has the edges that there are already. A knowledge graph takes a `relation`, and a model
        that places terms takes their `features`.
        """
        call = self._call("predict", {"k": k, **options})
        return self._table(call, self._ask(call, nodes), ("query", "candidate"), ["score"])

    @takes_options_of("score")
    def score(self, pairs: Any, **options: Any) -> DataFrame:
        """A row for each pair, in order: source, target and dissimilarity, which is NaN for an unknown node.

        Triples give head, relation, tail, tail_score and head_score.
        """
        call = self._call("score", options)
        try:
            rows = call.add_edges("pairs", pairs).run()["rows"]
        except NoRows:
            rows = no_rows()
        if self.info["relations"]:
            return self._table(call, rows, ("head", "tail"), ["tail_score", "head_score"])
        return self._table(call, rows, ("source", "target"), ["dissimilarity"])

    @takes_options_of("eval")
    def evaluate(self, edges: Any = None, **options: Any) -> Report:
        """Ranks `edges`, or classifies nodes by `labels`. For held-out edges, give the training edges as
        `known`."""
        if edges is None and options.get("labels") is None:
            raise TypeError("evaluate needs edges or labels")
        call = self._call("eval", options)
        return Report._of((call if edges is None else call.add_edges("edges", edges)).run())

    @overload
    def embed(self, features: Any, *, append: Literal[False] = False, **options: Any) -> DataFrame: ...
    @overload
    def embed(self, features: Any, *, append: Literal[True], **options: Any) -> Model: ...
    @takes_options_of("embed")
    def embed(self, features: Any, *, append: bool = False, **options: Any) -> DataFrame | Model:
        """Vectors for new nodes, as `to_frame` gives them. With `append`, a new model that has these nodes
        too."""
        embedded = self._embedded(features, append=append, **options)
        return embedded if append else embedded.to_frame()

    def _embedded(self, features: Any, **options: Any) -> Model:
        call = self._call("embed", {"features": features, **options})
        return Model._made_by(call, call.run())

    @takes_options_of("plot")
    def plot(self, path: FilePath | None = None, **options: Any) -> Picture:
        """Draws the model, and writes it to `path` if there is one. format="html" gives a page to explore."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "picture.svg" if path is None else Path(path_of(path))
            if path is None and options.get("format"):
                file = file.with_suffix("")
            report = Report._of(self._call("plot", options).run((b"output", encoded(str(file)))))
            return Picture(file.read_text(encoding="utf-8"), report)

    def __len__(self) -> int:
        return int(self.info["nodes"])

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<gembed.Model: {len(self):,} nodes, {self.info['space']}, dim={self.info['dim']}>"

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder) / "model")
            saved = (Path(folder) / "model").read_bytes()
        return _unpickled, (saved, self._ids.objects, self._relation_ids.objects, self._report)


def load(path: FilePath) -> Model:
    """Reads a model's file, from `save` or from the command line."""
    return Model(_core.Model.load(encoded(path_of(path)), Listener()), Ids(), Ids(), Report())


def _unpickled(
    saved: bytes, ids: dict[str, Hashable], relation_ids: dict[str, Hashable], report: Report
) -> Model:
    """Pickles name this function, so it keeps its place and its arguments."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "model").write_bytes(saved)
        return Model(load(Path(folder) / "model")._handle, Ids(ids), Ids(relation_ids), report)
