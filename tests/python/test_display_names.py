"""Display names: where they come from, what keeps them, and how results and queries use them."""

from pathlib import Path

import pytest
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

GOLDEN = SOURCE_DIR / "tests/golden/format-1-names.safetensors"
OBO = GOLDEN.with_suffix(".obo")
QUICK = "--dim", 2, "--epochs", 2, "--threads", 1, "--device", "cpu"
NAMES = {f"n{i}": f"Node {i}" for i in range(25)}


def stored_names(model: Path) -> dict[str, str]:
    """Reads the file as its specification says."""
    tensors = load_file(model)
    text, ends = tensors["names"].tobytes(), tensors["name_offsets"]
    ids = [text[a:b].decode() for a, b in zip(ends[:-1], ends[1:], strict=True)]
    shown = tensors["display_names"].tobytes().decode().split("\0")[:-1]
    return {node: name for node, name in zip(ids, shown, strict=True) if name}


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """A graph of the first 24 nodes, and names and features for all 25."""
    (tmp_path / "edges").write_text(
        "".join(f"n{i}\tn{(i + step) % 24}\n" for i in range(24) for step in (1, 5))
    )
    (tmp_path / "names").write_text("".join(f"{node}\t{name}\n" for node, name in NAMES.items()))
    (tmp_path / "features").write_text("".join(f"n{i}\t{i % 5}\t{i % 7}\n" for i in range(25)))
    return tmp_path


def test_the_golden_model_has_its_names(gembed: Path) -> None:
    assert stored_names(GOLDEN)["K:3"] == "Crème brûlée torch"
    info = result_of(gembed, "info", GOLDEN)
    assert (info["format_version"], info["display_names"], info["relationships"]) == (1, 6, "part_of")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("n1\tA, b\nn2\tC\n", ()),
        ("n1 A, b\nn2 C\nn3\n", ()),
        ("A, b\tn1\nC\tn2\n", ()),
        ('Terms\n\nparent_name,Name,Term ID\nx,"A, b",n1\ny,C,n2\nz,,n3\n', ()),
        (',id,label\n0,n1,"A,\nb"\n1,n2,C\n2,n2,C\n', ()),
        ("x;de;en\nn1;D;A, b\nn2;E;C\n", ("--name-columns", "x,en")),
        ("[Term]\nid: n1\nname: A, b\n[Term]\nid: n2\nname: C\n", ()),
    ],
)
def test_names_are_read_as_people_save_them(
    gembed: Path, folder: Path, text: str, options: tuple[str]
) -> None:
    (folder / "names").write_text(text)
    done = run(gembed, "train", "edges", "--names", "names", *options, *QUICK, "-o", "m", cwd=folder)
    assert "2 of the 24 nodes got a name" in done.stderr
    assert stored_names(folder / "m") == {"n1": "A, b", "n2": "C"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x1\tA\n", 'no node gets a name, since its ids are like "x1"'),
        ("", "there is none"),
        ("n1\tA\nn1\tB\n", ':2: "n1" is called both'),
        ("n1,A\nn2,B,C\n", ":2: 3 fields"),
        ("id,name,label\nn1,A,B\n", "--name-columns"),
    ],
)
def test_doubtful_names_are_refused(gembed: Path, folder: Path, text: str, message: str) -> None:
    (folder / "names").write_text(text)
    assert message in run(gembed, "info", "edges", "--names", "names", cwd=folder, status=2).stderr


def test_a_header_tells_the_side_of_a_bipartite_graph(gembed: Path, tmp_path: Path) -> None:
    (tmp_path / "edges").write_text("userId,movieId\n1,1\n1,2\n2,2\n2,3\n3,1\n")
    (tmp_path / "names").write_text("movieId,title,genres\n1,Up,a\n2,Heat,b\n")
    command = gembed, "train", "edges", "--bipartite", "--names", "names", *QUICK, "-o", "m"
    run(*command, cwd=tmp_path)
    assert stored_names(tmp_path / "m") == {"right:1": "Up", "right:2": "Heat"}
    (tmp_path / "names").write_text("1,Up\n")
    assert "both sides" in run(*command, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        ("train", "--closure"),
        ("train", "--task", "links"),
        ("train", "--task", "links", "--guarantee"),
        ("train", "--task", "classes"),
        ("select", "--space", "euclidean", "--radius", 2),
    ],
)
def test_every_way_of_training_keeps_them(gembed: Path, folder: Path, command: tuple[object, ...]) -> None:
    run(gembed, *command, "edges", "--names", "names", *QUICK, "-o", "m", cwd=folder)
    assert stored_names(folder / "m") | {"n24": "Node 24"} == NAMES


def test_init_keeps_old_names_and_takes_new_ones(gembed: Path, folder: Path) -> None:
    run(gembed, "train", "edges", "--names", "names", *QUICK, "-o", "m", cwd=folder)
    (folder / "edges").write_text("n24\tn1\n")
    (folder / "names").write_text("n24\tNew\nn7\tRenamed\n")
    run(gembed, "train", "edges", "--names", "names", "--init", "m", *QUICK, "-o", "m", cwd=folder)
    assert stored_names(folder / "m") == NAMES | {"n24": "New", "n7": "Renamed"}


def test_resume_does_not_keep_outdated_names(gembed: Path, folder: Path) -> None:
    command = gembed, "train", "edges", "--names", "names", *QUICK, "--resume", "-o", "m"
    run(*command, cwd=folder)
    (folder / "names").write_text("n7\tRenamed\n")
    run(*command, cwd=folder)
    assert stored_names(folder / "m") == {"n7": "Renamed"}


def test_models_of_features_keep_them(gembed: Path, folder: Path) -> None:
    run(gembed, "train", "edges", "--names", "names", "--features", "features", *QUICK, "-o", "m", cwd=folder)
    (folder / "new").write_text("new\t1\t2\n")
    run(gembed, "embed", "m", "--features", "new", "--append", "-o", "more", cwd=folder)
    assert stored_names(folder / "m") == stored_names(folder / "more") == NAMES
    run(gembed, "export", "more", "--view", 1, "--format", "projector", "-o", "p.tsv", cwd=folder)
    (metadata,) = (path for path in folder.glob("p.*") if path.name != "p.tsv")
    rows = [line.split("\t") for line in metadata.read_text().splitlines()]
    assert dict(rows) == {"name": "display_name", "new": "new"} | NAMES


def test_results_end_with_the_names(gembed: Path, tmp_path: Path) -> None:
    (tmp_path / "pairs").write_text("K:6\tK:7\nthing\tPan\n")
    rows = [line.split("\t") for line in run(gembed, "score", GOLDEN, tmp_path / "pairs").stdout.splitlines()]
    assert [row[:2] + row[5:] for row in rows] == [
        ["K:6", "K:7", "", '\'=1+1, "wok"!'],
        ["K:1", "K:2", "Thing", "Pan"],
    ]
    pair = result_of(gembed, "score", GOLDEN, tmp_path / "pairs")["pairs"][0]
    assert (pair["source_name"], pair["target_name"]) == (None, '=1+1, "wok"!')
    names = stored_names(GOLDEN)
    for command, key in (
        (("nearest", GOLDEN), "neighbours"),
        (("predict", GOLDEN, "--known", OBO), "candidates"),
    ):
        (query,) = result_of(gembed, *command, "Pan")["queries"]
        assert (query["node"], query["name"]) == ("K:2", "Pan")
        assert query[key]
        assert all(item["name"] == names.get(item["node"]) for item in query[key])
        assert run(gembed, *command, "Pan", "-k", 1).stdout.split("\t")[-2] == "Pan"
    top = result_of(gembed, "predict", GOLDEN, "--known", OBO, "--top", 1)["pairs"][0]
    assert (top["source_name"], top["target_name"]) == (names.get(top["source"]), names.get(top["target"]))


def test_a_model_without_them_keeps_its_shape(gembed: Path) -> None:
    model = GOLDEN.with_name("format-1.safetensors")
    assert '"name"' not in run(gembed, "nearest", model, "--all", "--json").stdout
    assert {line.count("\t") for line in run(gembed, "nearest", model, "--all").stdout.splitlines()} == {4}


def test_queries_take_names(gembed: Path, folder: Path) -> None:
    assert result_of(gembed, "nearest", GOLDEN, "CRÈME BRÛLÉE TORCH")["queries"][0]["node"] == "K:3"
    assert 'give the id of one: "K:4", "K:5"' in run(gembed, "nearest", GOLDEN, "lid", status=2).stderr
    assert 'spellings are "Thing"' in run(gembed, "nearest", GOLDEN, "Thign", status=2).stderr
    (folder / "names").write_text("n1\tn2\nn3\tCAT\nn4\tCat\n")
    run(gembed, "train", "edges", "--names", "names", *QUICK, "-o", "m", cwd=folder)
    queries = result_of(gembed, "nearest", folder / "m", "n2", "CAT", "Cat")["queries"]
    assert [query["node"] for query in queries] == ["n2", "n3", "n4"]
    assert '"n3", "n4"' in run(gembed, "nearest", folder / "m", "cat", status=2).stderr
