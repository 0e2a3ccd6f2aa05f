"""The model file and every export, as other tools' readers see them."""

import csv
import json
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from gensim.models import KeyedVectors
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file
from support import code_blocks, result_of, run

Table = NDArray[Any]

MODEL = "mammals.safetensors"  # as the documented lines call it
NAMES = [
    "007",
    "7",
    "NA",
    "New York",
    "Lee, Ann",
    '"q" r',
    "Zoë",
    "犬",
    "a\tb",
    "two\nlines",
    "\u00a0",
    "\u2028x",
]
FORMATS = ["tsv", "word2vec", "word2vec-bin", "npy", "projector"]


def rewrite(model: Path, **changed: Table) -> None:
    """Saves the model with other tensors, and with the checksum that the manual specifies."""
    kinds = {"name_offsets": "I64", "names": "U8", "vectors": "F32"}
    if "context" in changed:
        kinds = {"context": "F32"} | kinds
    with safe_open(model, framework="numpy") as file:
        metadata = {key: value for key, value in file.metadata().items() if key != "checksum"}
        tensors = {name: file.get_tensor(name) for name in kinds if name not in changed} | changed
    summed = "".join(f"{key}\0{value}\0" for key, value in sorted(metadata.items())).encode()
    for name, kind in kinds.items():
        shape = ",".join(map(str, tensors[name].shape))
        summed += f"{name}\0{kind}\0{shape}\0".encode() + tensors[name].tobytes()
    save_file(tensors, model, metadata | {"checksum": f"crc32:{zlib.crc32(summed):08x}"})


def train(gembed: Path, folder: Path, names: list[str], *options: object) -> None:
    """A model of a path. Its names are put in afterwards, since it can hold some that an edge list cannot."""
    (folder / "path.csv").write_text("".join(f"{node - 1},{node}\n" for node in range(1, len(names))))
    run(gembed, "train", "path.csv", "--epochs", 20, "-o", MODEL, *options, cwd=folder)
    offsets = np.cumsum([0] + [len(name.encode()) for name in names])
    rewrite(folder / MODEL, names=np.frombuffer("".join(names).encode(), np.uint8), name_offsets=offsets)


def documented(marker: str) -> dict[str, Any]:
    """The variables that a Python block of the manual leaves, run in the current folder."""
    blocks = code_blocks("docs/reference/model-file.md", "python")
    blocks += code_blocks("docs/guides/exports.md", "python")
    (block,) = [block for block in blocks if marker in block]
    variables: dict[str, Any] = {}
    exec(block, variables)
    return variables


def lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def read_export(path: Path, form: str, datatype: type = np.float64) -> tuple[list[str], Table]:
    if form == "tsv":
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file, delimiter="\t"))
        return [row[0] for row in rows], np.array([row[1:] for row in rows], dtype=np.float64)
    if form == "npy":
        return lines_of(path.with_suffix(".names.txt")), np.load(path)
    if form == "projector":
        return lines_of(path.with_suffix(".metadata.tsv")), np.loadtxt(path, delimiter="\t")
    keyed = KeyedVectors.load_word2vec_format(str(path), binary=form == "word2vec-bin", datatype=datatype)
    return keyed.index_to_key, keyed.vectors


def spelled(name: str, form: str) -> str:
    if form == "projector":
        return re.sub("[\t\n]", "_", name) if name.strip() else "_"
    return {"tsv": name, "npy": name.replace("\n", "_")}.get(form, re.sub("[ \t\n]", "_", name))


@pytest.mark.parametrize("space", ["hyperbolic", "lorentz", "euclidean", "sphere", "inner"])
def test_every_reader_gets_the_same_vectors(
    gembed: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, space: str
) -> None:
    monkeypatch.chdir(tmp_path)
    train(gembed, tmp_path, NAMES, "--dim", 3, "--space", "hyperbolic" if space == "lorentz" else space)
    stored = documented("safe_open")
    assert stored["names"] == NAMES
    curved = space in ("hyperbolic", "lorentz")
    expected = stored["ball" if curved else "rows"]
    if space == "lorentz":
        norm2 = stored["norm2"]
        expected = np.hstack([norm2 + 1, norm2 - 1, 2 * stored["rows"][:, 1:]]) / (2 * stored["h"])
    coords = ["--coords", "lorentz"] if space == "lorentz" else []
    for form in FORMATS:
        result = result_of(gembed, "export", MODEL, "--format", form, "-o", form, *coords)
        assert (result["format"], result["nodes"], result["vector_size"]) == (form, *expected.shape)
        names, vectors = read_export(Path(result["vectors_file"]), form)
        assert names == [spelled(name, form) for name in NAMES], form
        if form == "npy":
            assert vectors.dtype == (np.float64 if curved else np.float32)
        if curved:
            np.testing.assert_allclose(vectors, expected, 2**-23 if form == "word2vec-bin" else 1e-14, 1e-15)
        else:
            np.testing.assert_array_equal(vectors.astype(np.float32), expected)


@pytest.mark.parametrize("form", FORMATS)
def test_the_context_table_is_exported_as_the_vectors_would_be(
    gembed: Path, tmp_path: Path, form: str
) -> None:
    def exported(*options: str) -> bytes:
        run(gembed, "export", MODEL, "--format", form, "-o", "out", *options, cwd=tmp_path)
        return (tmp_path / "out").read_bytes()

    train(gembed, tmp_path, ["a", "b", "c"], "--dim", 2)
    other = np.array([[1, 0], [0.5, 2], [3, -1]], np.float32)
    with safe_open(tmp_path / MODEL, framework="numpy") as file:
        trained = file.get_tensor("vectors")
    expected = exported()
    rewrite(tmp_path / MODEL, vectors=other, context=trained)
    assert exported("--context") == expected != exported()


def test_the_golden_model_with_a_context_table_reads_the_same(gembed: Path, source_dir: Path) -> None:
    model = source_dir / "tests/golden/format-1-context.safetensors"
    assert (
        result_of(gembed, "info", model).items() >= json.loads(model.with_suffix(".json").read_text()).items()
    )
    with safe_open(model, framework="numpy") as file:
        vectors, context = (file.get_tensor(name).astype(np.float64) for name in ("vectors", "context"))
    graph = source_dir / "data/karate.tsv"
    rows = [line.split("\t") for line in run(gembed, "export", model, "--context").stdout.splitlines()]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], np.float64), context, 1e-8)
    place = {row[0]: node for node, row in enumerate(rows)}
    for pair in result_of(gembed, "score", model, graph)["pairs"]:
        assert pair["dissimilarity"] == pytest.approx(
            -vectors[place[pair["source"]]] @ context[place[pair["target"]]]
        )
    bound = [gembed, "bound", graph, "--model", model, "--fresh-samples", 1000]
    assert "The model has a context table" in run(*bound).stdout
    certificate = result_of(*bound)["certificate"]
    assert certificate["outside_theory"] and certificate["gap"] is None


def test_the_documented_lines_load_the_exports(
    gembed: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    train(gembed, tmp_path, ["a", "Zoë", "\u2028x"])
    commands = code_blocks("docs/guides/exports.md", "sh")[0]
    run("bash", "-ec", commands.replace("gembed-gpu ", '"$0" '), gembed)
    loaded = documented("KeyedVectors")
    assert loaded["names"] == loaded["keyed"].index_to_key == ["a", "Zoë", "\u2028x"]
    np.testing.assert_array_equal(loaded["vectors"], loaded["keyed"].vectors)


def points_at(radius: float, dim: int, count: int) -> Table:
    """Half-space rows in random directions."""
    direction = np.random.default_rng(dim).normal(size=(count, dim))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    height = 1 / (np.cosh(radius) - np.sinh(radius) * direction[:, :1])
    return np.hstack([height, height * np.sinh(radius) * direction[:, 1:]]).astype(np.float32)


def distances(points: Table, scales: Table) -> Table:
    """For the half-space with the heights as scales, and for the ball with (1 - |x|^2) / 2."""
    gaps = ((points[:, None] - points[None]) ** 2).sum(axis=2)
    return np.asarray(2 * np.arcsinh(np.sqrt(gaps / (4 * np.outer(scales, scales)))))


def warned_error(notes: str) -> float:
    found = re.search(r"warning: .*32-bit.* up to (\S+);", notes)
    return float(found[1]) if found else 0.0


@pytest.mark.parametrize(("radius", "dim"), [(16, 2), (16, 10), (16, 100), (8, 10)])
def test_far_points_survive_every_format(gembed: Path, tmp_path: Path, radius: int, dim: int) -> None:
    rows = points_at(radius, dim, count=100)
    train(gembed, tmp_path, [f"n{i}" for i in range(len(rows))], "--dim", dim, "--radius", 16)
    rewrite(tmp_path / MODEL, vectors=rows)
    exact = distances(rows.astype(np.longdouble), rows[:, 0].astype(np.longdouble))
    rooms = {}
    for form in FORMATS:
        notes = run(gembed, "export", MODEL, "--format", form, "-o", form, cwd=tmp_path).stderr
        ball = read_export(tmp_path / form, form, datatype=np.float32)[1]  # gensim's default
        assert np.linalg.norm(ball.astype(np.float32), axis=1).max() < 1, form
        rooms[form] = 1 - (ball.astype(np.longdouble) ** 2).sum(axis=1)
        error = np.abs(distances(ball.astype(np.longdouble), rooms[form] / 2) - exact).max()
        if radius == 16 and form.startswith("word2vec"):
            assert warned_error(notes) / 5 < error < 1.05 * warned_error(notes) < 1, form
        else:
            assert not notes and error < (0.01 if form.startswith("word2vec") else 1e-7), form
    assert (rooms["word2vec-bin"] > rooms["npy"] - 1e-15).all()


def test_lorentz_floats_stay_inside_the_light_cone(gembed: Path, tmp_path: Path) -> None:
    train(gembed, tmp_path, [f"n{i}" for i in range(100)], "--dim", 5, "--radius", 16)
    rewrite(tmp_path / MODEL, vectors=points_at(16, dim=5, count=100))
    notes = run(gembed, "export", MODEL, "--coords", "lorentz", "-o", "v.bin", cwd=tmp_path).stderr
    points = read_export(tmp_path / "v.bin", "word2vec-bin")[1]
    self_products = points[:, 0] ** 2 - (points[:, 1:] ** 2).sum(axis=1)
    assert self_products.min() >= 1
    assert np.arccosh(self_products.max()) == pytest.approx(warned_error(notes), rel=0.05)


@pytest.mark.parametrize(
    ("output", "form", "names_file"),
    [
        ("v.npy", "npy", "v.names.txt"),
        ("V.NPY", "npy", "V.names.txt"),
        ("v.vec", "word2vec", None),
        ("v.bin", "word2vec-bin", None),
        ("v.npy.txt", "tsv", None),
        ("v.bin --format tsv", "tsv", None),
        ("run.1 --format npy", "npy", "run.1.names.txt"),
        ("v.tsv --format projector", "projector", "v.metadata.tsv"),
    ],
)
def test_the_result_names_the_format_and_the_files(
    gembed: Path, tmp_path: Path, output: str, form: str, names_file: str | None
) -> None:
    train(gembed, tmp_path, ["a", "b"])
    result = result_of(gembed, "export", MODEL, "-o", *output.split(), cwd=tmp_path)
    assert (result["format"], result["names_file"]) == (form, names_file)
    made = {path.name for path in tmp_path.iterdir()} - {MODEL, "path.csv"}
    assert made == {result["vectors_file"], names_file} - {None}


def test_labels_are_a_second_column_under_a_header(gembed: Path, tmp_path: Path) -> None:
    train(gembed, tmp_path, ["a", "b", "c"])
    (tmp_path / "labels.csv").write_text("node,label\nc,red\na,red\nc,dark blue\nstranger,red\n")
    export = [gembed, "export", MODEL, "--format", "projector", "--labels", "labels.csv", "-o", "v.tsv"]
    assert "without a label: 1; labelled nodes that the model lacks: 1" in run(*export, cwd=tmp_path).stderr
    assert lines_of(tmp_path / "v.metadata.tsv") == ["name\tlabel", "a\tred", "b\t", "c\tred, dark blue"]


@pytest.mark.parametrize(
    ("names", "arguments", "status", "cause"),
    [
        (["New York", "New_York"], "-o v.vec", 2, '"New_York" would name two nodes'),
        (["a b", "a\tb"], "-o v.bin", 2, '"a_b" would name two nodes'),
        (["a\nb", "a_b"], "-o v.npy", 2, '"a_b" would name two nodes'),
        (["a", "b"], "--format npy", 2, "writes two files"),
        (["a", "b"], "--format projector -o /dev/stdout", 2, "writes two files"),
        (["a", "b"], "-o v.npy --context", 2, "no context table"),
        (["a", "b"], "-o v.vec.gz", 2, "gzip"),
        (["a", "b"], "-o blocked.npy", 1, "blocked.names.txt: Is a directory"),
        (["a", "b"], "-o v.npy --labels v.metadata.tsv", 2, "--format projector"),
        (["a", "b"], "-o v.tsv --format projector --labels v.metadata.tsv", 2, "same file as the input"),
        (["a", "b"], "-o w.tsv --format projector --coords lorentz --labels v.metadata.tsv", 2, "none of"),
        (["a", "b"], "-o v.tsv --format projector", 2, "--dim 2"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(
    gembed: Path, tmp_path: Path, names: list[str], arguments: str, status: int, cause: str
) -> None:
    train(gembed, tmp_path, names, "--dim", 1)
    (tmp_path / "blocked.names.txt").mkdir()
    (tmp_path / "v.metadata.tsv").write_text("stranger\tred\n")
    before = sorted(tmp_path.iterdir())
    done = run(gembed, "export", MODEL, "--quiet", *arguments.split(), cwd=tmp_path, status=status)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
    assert sorted(tmp_path.iterdir()) == before


def test_a_failure_in_the_second_file_keeps_both_earlier_files(gembed: Path, tmp_path: Path) -> None:
    train(gembed, tmp_path, ["a" * 1000, "b" * 1000])
    for name in ("v.npy", "v.names.txt"):
        (tmp_path / name).write_text("earlier")
    before = sorted(tmp_path.iterdir())
    limited = f'trap "" XFSZ; ulimit -f 1; exec "$0" export {MODEL} -o v.npy'
    assert "v.names.txt: File too large" in run("bash", "-c", limited, gembed, cwd=tmp_path, status=1).stderr
    assert (tmp_path / "v.npy").read_text() == (tmp_path / "v.names.txt").read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == before
