"""`generate rmat` and `generate sbm`, against the laws that they state."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray
from support import result_of, run


def rows_of(text: str) -> NDArray[np.int64]:
    return np.array(text.split(), dtype=np.int64).reshape(-1, 2)


def pair_counts(edges: NDArray[np.int64], nodes: int) -> NDArray[np.int64]:
    return np.bincount(edges[:, 0] * nodes + edges[:, 1], minlength=nodes**2).reshape(nodes, nodes)


def assert_follows(counts: NDArray[np.int64], chances: NDArray[np.float64]) -> None:
    """Pearson's statistic, within five standard deviations of its mean."""
    possible = chances > 0
    assert not counts[~possible].any()
    expected = chances[possible] * counts.sum()
    statistic = ((counts[possible] - expected) ** 2 / expected).sum()
    assert abs(statistic - expected.size) < 5 * np.sqrt(2 * expected.size)


def test_rmat_is_a_kronecker_power_with_shuffled_nodes(gembed: Path) -> None:
    options = ["--nodes", "16", "--edges", "2e5", "--a", "0.45", "--b", "0.25", "--c", "0.12"]
    counts = pair_counts(rows_of(run(gembed, "generate", "rmat", *options).stdout), 16)
    # The law is the same under a swap of bits, so any order of the four nodes with one bit set will do.
    by_degree = np.argsort(-counts.sum(axis=1))
    bits = np.array([0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4])
    place = np.zeros(16, dtype=np.int64)
    for count in range(1, 5):
        nodes = by_degree[bits == count]
        for bit, single in enumerate(by_degree[1:5]):
            share = counts[single, nodes] / counts[:, nodes].sum(axis=0)
            place[nodes[np.argsort(-share)[: len(nodes) * count // 4]]] += 1 << bit
    quadrants = np.array([[0.45, 0.25], [0.12, 0.18]])
    law = np.kron(np.kron(quadrants, quadrants), np.kron(quadrants, quadrants)).astype(np.float64)
    assert sorted(place) == list(range(16)) != list(place)
    assert_follows(counts, law[np.ix_(place, place)])


def test_rmat_reaches_every_node_of_any_count(gembed: Path) -> None:
    edges = rows_of(run(gembed, "generate", "rmat", "--nodes", 37, "--edges", 20000).stdout)
    assert set(edges.flat) == set(range(37))
    widest = rows_of(run(gembed, "generate", "rmat", "--nodes", 2**31 - 1, "--edges", 100).stdout)
    assert 2**30 < widest.max() < 2**31 - 1


@pytest.mark.parametrize(("blocks", "mixing"), [(5, 0.3), (1, 0), (11, 1)])
def test_sbm_follows_its_labels(gembed: Path, tmp_path: Path, blocks: int, mixing: float) -> None:
    options = f"--nodes 23 --edges 1e5 --blocks {blocks} --mixing {mixing}".split()
    edges = rows_of(run(gembed, "generate", "sbm", *options, "--labels", tmp_path / "labels").stdout)
    labels = rows_of((tmp_path / "labels").read_text())
    assert sorted(labels[:, 0]) == sorted(edges[:23, 0]) == list(range(23))
    block = labels[np.argsort(labels[:, 0]), 1]
    assert set(np.bincount(block)) <= {23 // blocks, 23 // blocks + 1}
    same = block[:, None] == block
    size = same.sum(axis=1, keepdims=True)
    law = np.where(same, (1 - mixing) / (size - 1), mixing / np.maximum(1, 23 - size)) / 23
    np.fill_diagonal(law, 0)
    assert_follows(pair_counts(edges, 23), law)


@pytest.mark.parametrize("kind", ["rmat", "sbm"])
def test_only_the_seed_changes_the_bytes(gembed: Path, tmp_path: Path, kind: str) -> None:
    command = ["generate", kind, "--nodes", "3000"]
    text = run(gembed, *command, "--threads", 1).stdout
    made = result_of(gembed, *command, "--threads", 3, "-o", tmp_path / "edges.gz")
    assert made == {"kind": kind, "nodes": 3000, "edges": text.count("\n")} and made["edges"] == 48000
    assert gzip.decompress((tmp_path / "edges.gz").read_bytes()).decode() == text
    assert run(gembed, *command, "--seed", 1).stdout != text


def test_mistakes_are_refused(gembed: Path, tmp_path: Path) -> None:
    for arguments, message in [
        ("tree --seed 1", "--seed does not apply to tree"),
        ("rmat --labels x", "--labels does not apply to rmat"),
        ("sbm --a 0.5", "--a does not apply to sbm"),
        ("rmat --a 0.7", "add up to 1 at most"),
        ("rmat --b 0 --c 0", "loop"),
        ("rmat --edges 18446744073709551615", "past the limit"),
        ("sbm --nodes 15", "--blocks must be from 1 to 7"),
        ("sbm --blocks 1 --mixing 0.5", "two --blocks"),
        ("sbm --labels -", "a file each"),
        (f"sbm -o {tmp_path}/same --labels {tmp_path}/./same", "a file each"),
    ]:
        assert message in run(gembed, "generate", *arguments.split(), status=2).stderr
    run(gembed, "generate", "sbm", "-o", tmp_path / "edges", "--labels", "/dev/full", status=1)
    assert not list(tmp_path.iterdir())
