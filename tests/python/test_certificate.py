"""What bound --model says that it measures, its margin on other edges, and its negatives with views."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import SOURCE_DIR, result_of, run
from view_models import layers, load, save, write_model

LESMIS = SOURCE_DIR / "data/lesmis.tsv"


def relative_entropy(p: float, q: float) -> float:
    return (p * math.log(p / q) if p else 0) + (1 - p) * math.log((1 - p) / (1 - q))


def certificate(gembed: Path, edges: Path, model: Path, *options: object) -> dict[str, Any]:
    found: dict[str, Any] = result_of(gembed, "bound", edges, "--model", model, *options)["certificate"]
    return found


def test_the_training_edges_measure_fit_in_any_order(gembed: Path, tmp_path: Path) -> None:
    model, turned = tmp_path / "model", tmp_path / "turned"
    run(gembed, "train", LESMIS, "--epochs", 20, "-o", model)
    turned.write_text("\n".join(reversed(LESMIS.read_text().splitlines())))
    text = run(gembed, "bound", turned, "--model", model, "--fresh-samples", 100).stdout
    assert "\n\nThis measures how well the model fits the edges that it was trained on" in text
    found = certificate(gembed, turned, model, "--fresh-samples", 50_000)
    assert found["on_training_edges"] and found["effective_edges"] is None and not found["linked_views_only"]
    entropy = relative_entropy(found["error_rate_estimate"], found["error_rate_upper"])
    assert entropy == pytest.approx(math.log(20) / 50_000)


@pytest.mark.parametrize(("count", "weighted"), [(12, False), (120, False), (120, True), (254, False)])
def test_on_other_edges_the_margin_follows_their_number(
    gembed: Path, tmp_path: Path, count: int, weighted: bool
) -> None:
    model, other = tmp_path / "model", tmp_path / "other"
    run(gembed, "train", LESMIS, "--epochs", 20, "-o", model)
    rows = [line.split("\t") for line in LESMIS.read_text().splitlines()][-count:]
    other.write_text("".join("\t".join(row[: 2 + weighted]) + "\n" for row in rows))
    weights = np.array([float(row[2]) if weighted else 1 for row in rows])
    size = weights.sum() ** 2 / (weights**2).sum()
    found = certificate(gembed, other, model)
    assert not found["on_training_edges"] and found["effective_edges"] == pytest.approx(size)
    # The million fresh sequences add under 0.002 to the estimate.
    estimate, upper = found["error_rate_estimate"], found["error_rate_upper"]
    assert relative_entropy(estimate + 0.002, upper) < math.log(40) / size < relative_entropy(estimate, upper)


def test_rows_without_a_link_and_appended_ones_leave_the_training_edges_known(
    gembed: Path, tmp_path: Path
) -> None:
    (tmp_path / "rows").write_text("".join(f"n{i},{i % 3}.5,{i % 4}\n" for i in range(8)))
    (tmp_path / "new").write_text("new,1.5,2\n")
    (tmp_path / "links").write_text("n1,x\nn2,y\nn4,x\nn5,z\n")
    run(gembed, "train", "links", "--features", "rows", "--epochs", 1, "-o", "model", cwd=tmp_path)
    run(gembed, "embed", "model", "--features", "new", "--append", "-o", "more", cwd=tmp_path)
    for model in ("model", "more"):
        found = certificate(gembed, tmp_path / "links", tmp_path / model, "--fresh-samples", 100)
        assert found["on_training_edges"] and found["linked_views_only"]


@pytest.mark.parametrize(
    ("sampler", "directed", "noise"),
    [
        ("simple", False, 0),
        ("simple", True, 0),
        ("simple", False, 0.3),
        ("skipgram", False, 0),
        ("skipgram", True, 0),
    ],
)
def test_negatives_come_from_linked_views_only(
    gembed: Path, tmp_path: Path, sampler: str, directed: bool, noise: float
) -> None:
    generator = np.random.default_rng(2)
    views = np.array([1, 2, 0, 1, 1, 2, 1, 0, 1, 2, 1, 0])
    nodes = len(views)
    points = (generator.normal(size=(nodes, 2)) + 2 * views[:, None]).astype(np.float32)
    model = write_model(
        tmp_path / "model",
        [f"n{i}" for i in range(nodes)],
        list(views),
        points,
        layers(1, np.eye(2)) | layers(2, np.eye(2)),
    )
    tensors, metadata = load(model)
    save(model, tensors, metadata | {"directed": str(directed).lower()})
    edges = [(0, 1), (3, 1), (4, 5), (6, 9), (8, 9), (10, 5), (0, 9), (1, 2), (5, 7), (9, 11), (2, 7)]
    (tmp_path / "edges").write_text("".join(f"n{a} n{b}\n" for a, b in edges))
    arcs, linked = np.zeros((nodes, nodes)), np.zeros((3, 3))
    for a, b in itertools.chain(edges, [] if directed else [edge[::-1] for edge in edges]):
        arcs[a, b] = linked[views[a], views[b]] = 1
    allowed = linked[np.ix_(views, views)]
    nonarcs = allowed * (1 - arcs) * (1 - np.eye(nodes))
    positive, negative = arcs + noise * nonarcs, nonarcs + noise * arcs
    if sampler == "skipgram":
        targets = allowed * arcs.sum(axis=0)
        negative = arcs.sum(axis=1, keepdims=True) * targets / targets.sum(axis=1, keepdims=True)
    scaled = (((points[:, None] - points[None]) ** 2).sum(axis=2) - 6) / 4
    risk = np.average(1 / (1 + np.exp(-scaled)), weights=positive) + np.average(
        1 / (1 + np.exp(scaled)), weights=negative
    )

    options = f"--loss sigmoid --power 2 --threshold 6 --temperature 4 --negatives 1 --sampler {sampler}"
    options += " --alpha 1" if sampler == "skipgram" else f" --noise-pos {noise} --noise-neg {noise}"
    found = certificate(gembed, tmp_path / "edges", model, *options.split())
    assert found["risk_estimate"] == pytest.approx(risk, abs=0.003)
    assert found["linked_views_only"] and not found["expected_is_exact"]


def test_negatives_of_a_bipartite_graph_join_its_two_sides(gembed: Path, tmp_path: Path) -> None:
    """The model knows only each node's side, so it can do no better than to guess."""
    names = [f"left:{i}" for i in range(6)] + [f"right:{i}" for i in range(6)]
    (tmp_path / "edges").write_text("".join(f"left:{i} right:{i}\n" for i in range(6)))
    model = write_model(tmp_path / "model", names, [0] * 12, np.repeat(np.eye(2), 6, axis=0), {})
    tensors, metadata = load(model)
    del tensors["node_views"], metadata["views"], metadata["method"]
    save(model, tensors, metadata)
    options = ["--loss", "sigmoid", "--threshold", 1, "--negatives", 1]
    found = certificate(gembed, tmp_path / "edges", model, *options)
    assert found["linked_views_only"] and found["risk_estimate"] == pytest.approx(1)


def test_views_that_are_linked_throughout_leave_no_negative(gembed: Path, tmp_path: Path) -> None:
    model = write_model(tmp_path / "model", list("abx"), [1, 1, 0], np.eye(3, 2), layers(1, np.eye(2)))
    (tmp_path / "edges").write_text("a x\nb x\n")
    assert (
        "no negative to draw" in run(gembed, "bound", tmp_path / "edges", "--model", model, status=2).stderr
    )
