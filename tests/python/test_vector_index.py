"""The manual's recipes for a vector index, in faiss and against `nearest`."""

from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pytest
from support import SOURCE_DIR, code_blocks, result_of, run

MODEL = "mammals.safetensors"  # as the documented lines call it
PAGE = "docs/guides/exports.md"
K = 10


@pytest.fixture(autouse=True)
def in_scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    faiss.omp_set_num_threads(1)


def train(gembed: Path, edges: str, options: str) -> None:
    run(
        gembed,
        "train",
        SOURCE_DIR / "data" / edges,
        "-o",
        MODEL,
        "--device=cpu",
        "--threads=1",
        *options.split(),
    )


def recall(gembed: Path, stem: str, found: Any) -> float:
    """The share of every node's K nearest others that are among the first K others of its row."""
    names = Path(f"{stem}.names.txt").read_text().splitlines()
    rows = run(gembed, "nearest", MODEL, "--all", "-k", K, "--device=cpu").stdout.splitlines()
    true = {tuple(row.split("\t")[:2]) for row in rows}
    assert len(true) == K * len(names)
    others = [[other for other in row if other != node][:K] for node, row in enumerate(found)]
    return len(
        true & {(names[node], names[other]) for node, row in enumerate(others) for other in row}
    ) / len(true)


@pytest.mark.parametrize("options", ["--directed", "--task hierarchy --epochs 150", "--closure --dim 2"])
def test_the_recipe_for_a_hyperbolic_model(gembed: Path, options: str) -> None:
    train(gembed, "mammals.tsv", options)
    (command,) = [block for block in code_blocks(PAGE, "sh") if "lorentz.npy" in block]
    run(gembed, *command.split()[1:])
    (block,) = [block for block in code_blocks(PAGE, "python") if "faiss" in block]
    recipe: dict[str, Any] = {}
    exec(block, recipe)
    assert recall(gembed, "lorentz", recipe["nearest"]) >= 0.999
    assert recall(gembed, "lorentz", recipe["found"]) >= (0.9 if "--dim 2" in options else 0.999)

    run(gembed, "export", MODEL, "-o", "ball.npy")
    ball = np.load("ball.npy").astype(np.float32)
    assert recall(gembed, "ball", faiss.knn(ball, ball, K + 1)[1]) < 0.5


@pytest.mark.parametrize("space", ["euclidean", "sphere", "inner", "sips", "ipds", "wips"])
def test_the_recipes_for_the_other_spaces(gembed: Path, space: str) -> None:
    train(gembed, "lesmis.tsv", f"--space {space} --dim 8 --epochs 100")
    run(gembed, "export", MODEL, "-o", "rows.npy")
    section = (SOURCE_DIR / PAGE).read_text().split("## Vector indexes")[1]
    row = next(line for line in section.splitlines() if line.startswith("|") and f"`{space}`" in line)
    kind, query = [cell.split("`")[1] for cell in row.split("|")[2:4]]
    rows, info = np.load("rows.npy"), result_of(gembed, "info", MODEL)
    known = {"np": np, "info": info, "p": info["dim"] - (info["negative_dims"] or 0)}
    index = getattr(faiss, kind)(rows.shape[1])
    index.add(rows)
    found = index.search(np.array([eval(query, known | {"x": x}) for x in rows], np.float32), K + 1)[1]
    assert recall(gembed, "rows", found) >= 0.99


@pytest.mark.parametrize("table", [[], ["--context"]])
def test_tangent_vectors_are_the_logarithmic_map(gembed: Path, table: list[str]) -> None:
    train(gembed, "lesmis.tsv", "--dim 4 --epochs 200 --context")
    for coords, name in [("lorentz", "points.npy"), ("tangent", "flat.npy"), ("tangent", "flat.bin")]:
        assert "warning" not in run(gembed, "export", MODEL, "--coords", coords, "-o", name, *table).stderr
    points, flat = np.load("points.npy"), np.load("flat.npy")
    depths = np.arccosh(points[:, :1])
    np.testing.assert_allclose(flat, points[:, 1:] * depths / np.sinh(depths), atol=1e-9)
    assert flat[0].astype("<f4").tobytes() in Path("flat.bin").read_bytes()
