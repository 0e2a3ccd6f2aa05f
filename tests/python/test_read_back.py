"""Exports read back whole as features, and a spreadsheet leaves the names of a CSV export as text."""

import csv
from pathlib import Path

import numpy as np
import pytest
from support import run
from view_models import Array, layers, load, write_model

AWKWARD = [
    "#cats",
    "%x",
    '"q" r',
    'a"b',
    " lead",
    "trail ",
    "Lee, Ann",
    "a;b",
    "a|b",
    "\ufeffx",
    "Zoë",
    "'Tis",
]
ACTIVE = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "-5",
    "007",
    "1.10",
    "1e5",
    "3/4",
    "9:30 pm",
    "2020-01-02T03:04",
    "MARCH1",
]
ACTIVE += ["Sept 2", "TRUE", "#N/A", "123456789012", "'=1+1", "'007", " =1"]
INERT = ["7", "e5", "b12", "may", "a=b", "1:cat"]


def model_of(folder: Path, names: list[str], vectors: Array) -> Path:
    """Its encoder gives the features back."""
    return write_model(
        folder / "model", names, [1] * len(names), vectors, layers(1, np.eye(vectors.shape[1]))
    )


def read_back(gembed: Path, folder: Path, file: str, width: int) -> tuple[list[str], Array]:
    """The names and the values that the reader of features finds, with no warning."""
    identity = model_of(folder, ["(old)"], np.zeros((1, width)))
    done = run(gembed, "embed", identity, "--features", file, "--append", "-o", "read", cwd=folder)
    assert "warning" not in done.stderr
    tensors, _ = load(folder / "read")
    text, ends = tensors["names"].tobytes(), tensors["name_offsets"]
    return [text[a:b].decode() for a, b in zip(ends[1:-1], ends[2:], strict=True)], tensors["vectors"][1:]


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("form", ["tsv", "csv", "word2vec", "npy"])
def test_every_name_reads_back(gembed: Path, tmp_path: Path, form: str, width: int) -> None:
    names = AWKWARD + ACTIVE + INERT
    if form == "word2vec":
        names.remove("\ufeffx")  # only quotes can keep a byte-order mark at the start of a line
    vectors = np.random.default_rng(1).normal(size=(len(names), width)).astype(np.float32)
    run(gembed, "export", model_of(tmp_path, names, vectors), "--format", form, "-o", "out", cwd=tmp_path)
    found, values = read_back(gembed, tmp_path, "out", width)
    assert found == [name.replace(" ", "_") if form == "word2vec" else name for name in names]
    np.testing.assert_array_equal(values, vectors)


@pytest.mark.parametrize("form", ["tsv", "csv", "word2vec"])
@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("name", [0, 1, 2]),
        ("id", [1, 0, 0]),
        ("paper", [0, 1, 2]),
        ("x", [-1e-7, -2e-9, 0.5]),
        ("node", [-1e-7, 0.25, 0.5]),
        ("gembed_name", [0.5, 1, 2]),
        ("<graphml", [0.5, 1, 2]),
        ('{"a"}', [0.5, 1, 2]),
    ],
)
def test_the_first_row_is_not_taken_for_a_header(
    gembed: Path, tmp_path: Path, form: str, name: str, row: list[float]
) -> None:
    names = [name, "a", "b", "c", "d"]
    vectors = np.vstack([row, np.arange(12).reshape(4, 3) + 0.5]).astype(np.float32)
    run(gembed, "export", model_of(tmp_path, names, vectors), "--format", form, "-o", "out", cwd=tmp_path)
    found, values = read_back(gembed, tmp_path, "out", 3)
    assert found == names
    np.testing.assert_array_equal(values, vectors)


def test_the_output_of_embed_and_of_tree_reads_back(gembed: Path, tmp_path: Path) -> None:
    (tmp_path / "tree").write_text("id,#cats\nid,%x\nid,=1+1\n")
    done = run(gembed, "tree", "tree", "--no-header", "-o", "points.csv", cwd=tmp_path)
    assert 'formulas, such as "=1+1"' in done.stderr and "points.csv holds tabs" in done.stderr
    names, points = read_back(gembed, tmp_path, "points.csv", 3)
    assert names == ["id", "#cats", "%x", "=1+1"] and points[0].tolist() == [1, 0, 0]
    for form in ("tsv", "csv"):
        run(gembed, "embed", "model", "--features", "points.csv", "--format", form, "-o", "out", cwd=tmp_path)
        assert read_back(gembed, tmp_path, "out", 3)[0] == names


def test_csv_marks_the_names_that_a_spreadsheet_would_change(gembed: Path, tmp_path: Path) -> None:
    names = ACTIVE + INERT + AWKWARD
    model = model_of(tmp_path, names, np.tile([-0.5, 2], (len(names), 1)))
    assert not run(gembed, "export", model, "--format", "csv", "-o", "out.csv", cwd=tmp_path).stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["gembed_name", "x1", "x2"]
    assert rows == [[f"'{name}" if name in ACTIVE else name, "-0.5", "2"] for name in names]


def test_other_files_keep_their_apostrophes(gembed: Path, tmp_path: Path) -> None:
    (tmp_path / "table").write_text("name,x1\n'007,1.5\n")
    assert read_back(gembed, tmp_path, "table", 1)[0] == ["'007"]


@pytest.mark.parametrize("form", ["tsv", "word2vec", "word2vec-bin", "npy", "projector"])
def test_other_formats_warn_of_formulas(gembed: Path, tmp_path: Path, form: str) -> None:
    def notes(*names: str) -> str:
        model = model_of(tmp_path, list(names), np.ones((len(names), 2)))
        return run(gembed, "export", model, "--format", form, "-o", "out", cwd=tmp_path).stderr

    assert 'take 2 of the names for formulas, such as "=1+1"; --format csv' in notes("a", "=1+1", "@b")
    assert not notes("007", "-5", "a=b")


def test_a_csv_file_without_the_format_has_tabs_and_a_warning(gembed: Path, tmp_path: Path) -> None:
    model = model_of(tmp_path, ["a"], np.array([[0.5, 2]]))
    assert "warning: x.CSV holds tabs" in run(gembed, "export", model, "-o", "x.CSV", cwd=tmp_path).stderr
    assert (tmp_path / "x.CSV").read_text() == "a\t0.5\t2\n"
