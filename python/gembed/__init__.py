"""Graph embedding in hyperbolic, Euclidean, spherical and inner-product space, on a GPU or a tuned CPU
back end."""

import os
from typing import TYPE_CHECKING, Any

from . import _core
from ._commands import bound, cdmca, select, split, train
from ._listener import GembedWarning
from ._model import Model, load
from ._results import Picture, Report

if TYPE_CHECKING:
    from .sklearn import GraphEmbedder as GraphEmbedder

__all__ = [
    "GembedWarning",
    "Model",
    "Picture",
    "Report",
    "bound",
    "cdmca",
    "load",
    "select",
    "split",
    "train",
]
__version__ = _core.version()

# A forked child would wait for ever for OpenMP threads that only its parent has.
os.register_at_fork(before=_core.release_threads)


def __getattr__(name: str) -> Any:
    """Imports scikit-learn only for those who use it."""
    if name != "GraphEmbedder":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .sklearn import GraphEmbedder

    return GraphEmbedder
