"""A scikit-learn estimator."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._commands import train
from ._ids import SIDES, is_sided, object_array
from ._listener import warn
from ._options import find_option


class GraphEmbedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns node ids into vectors. Its other parameters are the options of `train`.

    With `graph`, `fit` trains on that, and X holds node ids: one to a row, or several, whose vectors are
    joined. Without it, `fit` takes the edges as X, and `score` ranks held-out ones. `coords` are those of the
    vectors; in hyperbolic space they are tangent ones by default. With handle_unknown="zeros", a node that
    the graph lacks gets zeros in place of an error. The fitted model is `model_`.
    """

    def __init__(
        self, graph: Any = None, *, coords: str | None = None, handle_unknown: str = "error", **options: Any
    ) -> None:
        self.graph, self.coords, self.handle_unknown = graph, coords, handle_unknown
        self._keywords: list[str] = []
        self.set_params(**options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Its own parameters, and the options that have been set."""
        return {name: getattr(self, name) for name in ["graph", "coords", "handle_unknown", *self._keywords]}

    def set_params(self, **params: Any) -> GraphEmbedder:
        """Takes any option of `train`."""
        for name, value in params.items():
            if name not in self.get_params():
                if name != "progress":
                    find_option("train", name)
                self._keywords = [*self._keywords, name]
            setattr(self, name, value)
        return self

    def fit(self, X: Any = None, y: Any = None) -> GraphEmbedder:
        """Trains the model, which never sees `y`."""
        if self.handle_unknown not in ("error", "zeros"):
            raise ValueError(f"handle_unknown: expected 'error' or 'zeros', got {self.handle_unknown!r}")
        self._edges = X if self.graph is None else self.graph
        self.model_ = train(
            self._edges, **{"progress": False} | {name: getattr(self, name) for name in self._keywords}
        )
        flat = "tangent" if self.model_.info["space"] == "hyperbolic" else None
        self._vectors = self.model_.coordinates(self.coords or flat)
        self._columns = 2 if self.graph is None else 1 if X is None else self._ids(X).shape[1]
        return self

    def _ids(self, X: Any) -> NDArray[Any]:
        """In a bipartite model, each id comes with its side."""
        model = self.model_
        is_flat = (
            isinstance(X, list)
            and bool(X)
            and (
                not isinstance(X[0], list | tuple | np.ndarray) or (isinstance(X[0], tuple) and X[0] in model)
            )
        )
        ids = object_array(X) if is_flat else np.asarray(X, dtype=object)
        ids = ids.reshape(len(ids), -1)
        sides = ["left"]
        if ids.shape[1] > 1 and (self.graph is None or model.info["bipartite"]):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".* have no score")
                pairs = model.score(X, progress=False)  # which finds the ends' columns as training did
            ends = ("head", "tail") if model.info["relations"] else ("source", "target")
            ids, sides = np.stack([np.asarray(pairs[end], dtype=object) for end in ends], axis=1), list(SIDES)
        elif model.info["bipartite"]:
            label = X.columns[0] if hasattr(X, "columns") else getattr(X, "name", None)
            sides = ["right" if [str(label)] == (model.info["columns"] or "").split(",")[1:2] else "left"]
        if not model.info["bipartite"]:
            return ids
        sided = [
            node if is_sided(node) else (side, node)
            for row in ids
            for side, node in zip(sides, row, strict=True)
        ]
        return object_array(sided).reshape(ids.shape)

    def transform(self, X: Any) -> NDArray[np.floating[Any]]:
        """A row of vectors for each row of ids."""
        check_is_fitted(self, "model_")
        ids, model = self._ids(X), self.model_
        numbers = np.array(
            [model._numbers.get(model._query_name(node), -1) for node in ids.flat], dtype=np.int64
        )
        if (numbers < 0).any():
            first = int(numbers.argmin())
            fault = f"row {first // ids.shape[1]} of X: the graph has no node {ids.flat[first]!r}"
            if self.handle_unknown == "error":
                raise ValueError(f"{fault}; pass handle_unknown='zeros' to allow that")
            if (numbers < 0).all():
                warn(f"{fault}, nor any other of X")
        vectors = self._vectors[numbers]
        vectors[numbers < 0] = 0
        return vectors.reshape(len(ids), -1)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean average precision of the held-out edges X, or the MRR of triples."""
        check_is_fitted(self, "model_")
        report = self.model_.evaluate(X, known=self._edges, no_baselines=True, progress=False)
        return float(report["mrr" if self.model_.info["relations"] else "map"])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """A name for each column that `transform` gives."""
        check_is_fitted(self, "model_")
        return object_array(
            [f"graphembedder{place}" for place in range(self._columns * self._vectors.shape[1])]
        )
