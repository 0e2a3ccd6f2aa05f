"""Arrays that NumPy wrote, read back through a model whose encoder changes nothing."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from support import run
from view_models import Array, layers, parse_vectors, write_model

NAMES = ["007", "New York", "#tag", "2:é", "NA"]


@pytest.fixture
def identity(tmp_path: Path) -> Path:
    (tmp_path / "x.names.txt").write_text("".join(name + "\n" for name in NAMES), encoding="utf-8")
    return write_model(tmp_path / "model", ["old"], [1], np.zeros((1, 3)), layers(1, np.eye(3)))


def test_every_type_order_and_version(gembed: Path, identity: Path, tmp_path: Path) -> None:
    random = np.random.default_rng(1)
    kinds = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]
    for case, kind in enumerate(order + kind for kind in kinds for order in "<>"):
        dtype = np.dtype(kind)
        if dtype.kind == "f":
            array = (random.normal(size=(5, 3)) * [1, 1e3, 1e-6]).astype(dtype)
        else:
            array = random.integers(
                0, 2 if dtype.kind == "b" else 256, (5, 3 * dtype.itemsize), np.uint8
            ).view(dtype)
        path = tmp_path / ("x.npy.gz" if case % 5 == 0 else "x.npy")
        with gzip.open(path, "wb") if case % 5 == 0 else path.open("wb") as file:
            stored = np.asfortranarray(array) if random.random() < 0.5 else array
            np.lib.format.write_array(file, stored, version=(1 + case % 3, 0))
        names, vectors = parse_vectors(run(gembed, "embed", identity, "--features", path).stdout)
        assert names == NAMES
        np.testing.assert_allclose(vectors, array.astype(float), rtol=1e-7, err_msg=kind)


@pytest.mark.parametrize("export", ["y.npy", "y.tsv", "y.vec"])
def test_an_export_reads_back(gembed: Path, identity: Path, tmp_path: Path, export: str) -> None:
    np.save(tmp_path / "x.npy", np.random.default_rng(2).normal(size=(5, 3)))
    first = run(gembed, "embed", identity, "--features", "x.npy", cwd=tmp_path).stdout
    run(gembed, "embed", identity, "--features", "x.npy", "-o", export, cwd=tmp_path)
    second = run(gembed, "embed", identity, "--features", export, "--comment", "", cwd=tmp_path).stdout
    assert second == (first.replace("New York", "New_York") if export == "y.vec" else first)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((4, 3)), "x.npy has 4 rows, and x.names.txt has 5 names"),
        (np.zeros((5, 3, 1)), "has 3 axes"),
        (np.zeros(5), "have 1 features, and view 1 takes 3"),
        (np.zeros((5, 0)), "5 rows of 0 numbers"),
        (np.zeros((5, 3), complex), "no plain floats"),
        (np.zeros((5, 3), object), "no plain floats"),
        (np.zeros(5, [("shape", float)]), "no plain floats"),
        (np.where(np.arange(15).reshape(5, 3) == 5, np.nan, 0), '[1, 2], in the row of "New York"'),
    ],
)
def test_a_refusal_names_its_cause(
    gembed: Path, identity: Path, tmp_path: Path, array: Array, cause: str
) -> None:
    np.save(tmp_path / "x.npy", array)
    assert cause in run(gembed, "embed", identity, "--features", "x.npy", cwd=tmp_path, status=2).stderr
