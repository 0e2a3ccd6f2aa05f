"""A model keeps its features' column names, and a later file's columns are matched by them."""

from pathlib import Path

import numpy as np
import pytest
from support import SOURCE_DIR, result_of, run
from view_models import Array, encode, layers, load, parse_vectors, save, write_model

GOLDEN = SOURCE_DIR / "tests/golden/format-1-columns.safetensors"
PEOPLE = ["ann", "bob", "cy", "di"]
VALUES = np.array([[1.62, 55, 1200], [1.8, 81, 2500], [1.75, 70, 980], [1.55, 64, 1710]])
WEIGHTS = np.array([[1, 0.5], [0.25, -2], [-0.125, 0.0625]])


def write_table(path: Path, header: str | None, order: list[int], names: list[str] = PEOPLE) -> Path:
    rows = [",".join([name, *map(str, row[order])]) for name, row in zip(names, VALUES, strict=True)]
    path.write_text("".join(f"{row}\n" for row in ([header] if header else []) + rows))
    return path


def packed(names: str) -> Array:
    return np.frombuffer((names.replace(",", "\0") + "\0").encode(), np.uint8)


def model_with(folder: Path, *views: str | None) -> Path:
    """Every view has the same linear encoder, and these names for its columns."""
    tensors = {}
    for view, names in enumerate(views, 1):
        tensors |= layers(view, WEIGHTS) | ({f"view{view}.column_names": packed(names)} if names else {})
    return write_model(folder / "model", ["old"], [1], np.zeros((1, 2)), tensors)


@pytest.mark.parametrize(
    ("trained", "header", "order", "note"),
    [
        ("height,mass,income", "name,income,height,mass", [2, 0, 1], ""),
        ("height,mass,income", "income,height,mass", [2, 0, 1], ""),
        ("height,mass,income", '"","income","height","mass"', [2, 0, 1], ""),
        ("height,body mass,income", "name,INCOME,Height,body.mass", [2, 0, 1], ""),
        ("a,A,b", "name,A,b,a", [1, 2, 0], ""),
        ("a,a,b", "name,a,a,b", [0, 1, 2], ""),
        ("0,1,2", ",2,0,1", [2, 0, 1], ""),
        ("0,1,2", "name,1,2,3", [0, 1, 2], ""),
        ("0,1,2", "name,income,height,mass", [0, 1, 2], ""),
        (None, "name,income,height,mass", [0, 1, 2], ""),
        ("height,mass,income", "name,age,mass,income,height", [1, 1, 2, 0], "ignoring 1 of the columns"),
        ("height,mass,income", None, [0, 1, 2], 'taken as "height", "mass", "income"'),
        ("height,mass,income", ",0,1,2", [0, 1, 2], 'taken as "height", "mass", "income"'),
        ("height,mass,income", "name,height,kg,income", [0, 1, 2], 'warning: new: the column "kg" is taken'),
    ],
)
def test_columns_reach_their_own_weights(
    gembed: Path, tmp_path: Path, trained: str | None, header: str | None, order: list[int], note: str
) -> None:
    write_table(tmp_path / "new", header, order)
    done = run(gembed, "embed", model_with(tmp_path, trained), "--features", "new", cwd=tmp_path)
    names, vectors = parse_vectors(done.stdout)
    assert names == PEOPLE
    np.testing.assert_allclose(vectors, VALUES @ WEIGHTS, 1e-6)
    _, *notes = done.stderr.splitlines()
    assert [note in line for line in notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("trained", "header", "cause"),
    [
        ("height,mass,income", "name,height,mass", 'no column is named "income"'),
        ("height,mass,income", "name,income,height,kg", 'no column is named "mass"'),
        ("height,mass,income", "name,mass,height,mass,income", 'more than one column is named "mass"'),
        ("a,a,b", "name,b,a,a", 'more than one column is named "a"'),
        ("1,2,3", "name,0,1,2,3", "the rows have 4 features, and view 1 takes 3"),
    ],
)
def test_columns_that_cannot_be_told_are_refused(
    gembed: Path, tmp_path: Path, trained: str, header: str, cause: str
) -> None:
    new = write_table(tmp_path / "new", header, [0] * header.count(","))
    assert cause in run(gembed, "embed", model_with(tmp_path, trained), "--features", new, status=2).stderr


@pytest.mark.parametrize(("header", "view"), [("name,c,a,b", 1), ("name,z,x,y", 2), ("name,z,x,y,w", 2)])
def test_the_columns_tell_the_view(gembed: Path, tmp_path: Path, header: str, view: int) -> None:
    new = write_table(tmp_path / "new", header, [0] * header.count(","))
    model = model_with(tmp_path, "a,b,c", "x,y,z")
    assert result_of(gembed, "embed", model, "--features", new, "-o", tmp_path / "out")["view"] == view


@pytest.mark.parametrize(
    "fit", ["train links --epochs 3 --hidden 4 --validation 0", "cdmca --links links --gamma 0.1"]
)
def test_every_command_gives_a_reordered_file_the_same_answer(gembed: Path, tmp_path: Path, fit: str) -> None:
    (tmp_path / "links").write_text("ann,x\nbob,y\ncy,x\ndi,z\nann,z\n")
    (tmp_path / "unseen").write_text("e,x\nf,y\ng,x\nh,z\n")
    write_table(tmp_path / "train", "name,height,mass,income", [0, 1, 2])
    run(gembed, *fit.split(), "--features", "train", "--dim", 2, "-o", "model", cwd=tmp_path)
    write_table(tmp_path / "same", "name,height,mass,income", [0, 1, 2], list("efgh"))
    write_table(tmp_path / "other", "name,income,height,mass", [2, 0, 1], list("efgh"))
    run(gembed, "embed", "model", "--features", "other", "--append", "-o", "more", cwd=tmp_path)
    for model in ("model", "more"):
        assert load(tmp_path / model)[0]["view1.column_names"].tobytes() == b"height\0mass\0income\0"
    np.testing.assert_array_equal(*np.split(load(tmp_path / "more")[0]["vectors"], [4, 7])[::2])
    for command in ("embed more", "nearest model -k 7"):
        same, other = (
            run(gembed, *command.split(), "--features", file, cwd=tmp_path).stdout
            for file in ("same", "other")
        )
        assert same == other
    ranks = [
        result_of(gembed, "eval", "model", "unseen", "--features", file, cwd=tmp_path)
        for file in ("same", "other")
    ]
    assert ranks[0]["map"] == ranks[1]["map"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a b\nx 1.5 2\ny 3 4.5\n", b"a\0b\0"),
        (",name,a,b\n0,x,1.5,2\n1,y,3,4.5\n", b"a\0b\0"),
        ("name,a,b\n1,x,1.5,2\n2,y,3,4.5\n", b"a\0b\0"),
        ("a,name,b\n1.5,x,2\n3,y,4.5\n", b"a\0b\0"),
        ("2 2\nx 1.5 2\ny 3 4.5\n", None),
        ("9 2\nx 1.5 2\ny 3 4.5\n", None),
        ("x,1.5,2\ny,3,4.5\n", None),
    ],
)
def test_each_kind_of_header_is_kept(gembed: Path, tmp_path: Path, text: str, names: bytes | None) -> None:
    (tmp_path / "table").write_text(text)
    (tmp_path / "links").write_text("x,p\ny,q\n")
    run(gembed, "train", "links", "--features", "table", "--epochs", 1, "-o", "model", cwd=tmp_path)
    kept = load(tmp_path / "model")[0].get("view1.column_names")
    assert (None if kept is None else kept.tobytes()) == names


@pytest.mark.parametrize("text", [b"", b"a\0b\0", b"a\0b\0c\0d\0", b"a\0b\0c\0d", b"a\0\xff\0c\0"])
def test_names_that_do_not_fit_the_encoder_are_refused(gembed: Path, tmp_path: Path, text: bytes) -> None:
    tensors, metadata = load(GOLDEN)
    model = save(
        tmp_path / "model", tensors | {"view1.column_names": np.frombuffer(text, np.uint8)}, metadata
    )
    assert '"view1.column_names" does not fit' in run(gembed, "info", model, status=2).stderr


def test_the_golden_model_still_matches_columns_by_name(gembed: Path, tmp_path: Path) -> None:
    new = write_table(tmp_path / "new", "name,c,a,b", [2, 0, 1])
    _, vectors = parse_vectors(run(gembed, "embed", GOLDEN, "--features", new).stdout)
    tensors, _ = load(GOLDEN)
    np.testing.assert_allclose(vectors, encode(tensors, 1, VALUES), 1e-5, 1e-6)
    np.testing.assert_allclose(vectors, tensors["vectors"][:4], 1e-5, 1e-6)
