"""Graphs and random walks as NumPy arrays, which is how the peers get theirs."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Nodes = NDArray[np.int64]


@dataclass
class Graph:
    """Compressed rows, sorted by source and then by target."""

    names: list[str]
    offsets: Nodes
    sources: Nodes
    targets: Nodes

    @staticmethod
    def from_edges(names: list[str], edges: Nodes, directed: bool) -> "Graph":
        pairs = edges if directed else np.vstack([edges, edges[:, ::-1]])
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        keys = np.sort(pairs[:, 0] * len(names) + pairs[:, 1])
        sources, targets = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(names))
        return Graph(names, np.searchsorted(sources, np.arange(len(names) + 1)), sources, targets)

    def walks(self, count: int, length: int, seed: int = 0) -> Nodes:
        """Every node starts a walk, in random order, before any starts its next. None may be a dead end."""
        chance = np.random.default_rng(seed)
        nodes, degrees = len(self.names), np.diff(self.offsets)
        steps = np.empty((length, count), dtype=np.int64)
        steps[0] = np.concatenate([chance.permutation(nodes) for _ in range(0, count, nodes)])[:count]
        for step in range(1, length):
            here = steps[step - 1]
            steps[step] = self.targets[self.offsets[here] + chance.integers(degrees[here])]
        return steps.T

    def sentences(self, walks: Nodes) -> list[list[str]]:
        words: list[list[str]] = np.array(self.names, dtype=object)[walks].tolist()
        return words


def read_pairs(path: Path) -> tuple[list[str], Nodes]:
    """Two columns of names without spaces, numbered by first appearance as in a model."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    numbers: dict[str, int] = {}
    ends = [numbers.setdefault(name, len(numbers)) for name in data.decode().split()]
    return list(numbers), np.array(ends, dtype=np.int64).reshape(-1, 2)


def write_communities(path: Path, nodes: int, edges_per_node: int) -> Nodes:
    """Nine edges in ten stay within a community of a hundred nodes, whose numbers are scattered."""
    chance = np.random.default_rng(0)
    sources = np.repeat(np.arange(nodes), edges_per_node)
    inside = (sources // 100 * 100 + (sources + chance.integers(1, 100, len(sources))) % 100) % nodes
    outside = (sources + chance.integers(1, nodes, len(sources))) % nodes
    targets = np.where(chance.random(len(sources)) < 0.9, inside, outside)
    edges: Nodes = chance.permutation(nodes)[np.column_stack([sources, targets])]
    edges = edges[chance.permutation(len(edges))]
    path.write_text("".join(map("{}\t{}\n".format, *edges.T.tolist())))
    return edges


def write_sentences(path: Path, sentences: list[list[str]]) -> Path:
    path.write_text("".join(" ".join(words) + "\n" for words in sentences))
    return path
