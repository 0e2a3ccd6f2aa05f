"""The commands that start from a graph or from features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._call import Call
from ._model import Model, load
from ._options import takes_options_of
from ._results import Report, table_of

if TYPE_CHECKING:
    from pandas import DataFrame


def with_model(command: str, keyword: str, options: dict[str, Any]) -> Call:
    """The option may hold a model, or name its file."""
    given = options.get(keyword)
    model = given if given is None or isinstance(given, Model) else load(given)
    return Call(command, options | {keyword: model}, model)


@takes_options_of("train")
def train(data: Any, **options: Any) -> Model:
    """Trains a model of the graph in `data`.

    That is a path, a pandas or Polars frame, an Arrow table, an array or a list of pairs, a SciPy sparse
    matrix or a NetworkX graph. With `output`, the model is also saved there, and the run keeps checkpoints
    for `resume`.
    """
    call = with_model("train", "init", options).add_edges("data", data, shapes=True)
    return Model._made_by(call, call.run())


def table_of_edges(call: Call, edges: _core.Edges) -> DataFrame:
    ids = call.learn_ids(edges["integer_ids"], edges["bipartite"])
    names = ids.restore(edges["names"], edges["integer_ids"], edges["bipartite"])
    sources, targets = names[edges["sources"]], names[edges["targets"]]
    if edges["relation_names"]:
        relations = call.relation_ids.restore(edges["relation_names"])[edges["relations"]]
        return table_of({"head": sources, "relation": relations, "tail": targets})
    return table_of(
        {"source": sources, "target": targets}
        | ({"weight": edges["weights"]} if len(edges["weights"]) else {})
    )


@takes_options_of("split")
def split(data: Any, **options: Any) -> tuple[DataFrame, DataFrame]:
    """Holds out part of a graph, and gives the training edges and the test edges.

    Their columns are source, target and any weight, or head, relation and tail.
    """
    call = Call("split", options).add_edges("data", data, shapes=True)
    kept, held_out = call.run()["parts"]
    return table_of_edges(call, kept), table_of_edges(call, held_out)


@takes_options_of("select")
def select(data: Any, **options: Any) -> Model:
    """Compares lists of spaces, dimensions and radii on held-out edges, and gives the winner, trained on
    all edges.

    Its `report["candidates"]` is the table of the comparison.
    """
    call = Call("select", options).add_edges("data", data, shapes=True)
    return Model._made_by(call, call.run())


@takes_options_of("bound")
def bound(data: Any, **options: Any) -> Report:
    """Bounds the loss on the graph in `data`. With `model`, it also says how far to trust that."""
    return Report._of(with_model("bound", "model", options).add_edges("data", data, shapes=True).run())


@takes_options_of("cdmca")
def cdmca(features: Any = None, links: Any = None, **options: Any) -> Model:
    """Maps a list of views linearly into one space. Without `links`, rows in the same position are linked."""
    call = Call("cdmca", {"features": features, "links": links, **options})
    return Model._made_by(call, call.run())
