"""OBO files and lists of paths, as they are published."""

import gzip
from pathlib import Path

import pytest
from support import SOURCE_DIR, result_of, run

OBO = SOURCE_DIR / "tests/golden/format-1-names.obo"
QUICK = "--dim", 2, "--epochs", 2, "--threads", 1, "--device", "cpu"
PATHS = [
    "Food, Drink",
    "Food, Drink > Tea",
    "Food, Drink > Tea > Other",
    "Home > Pans > Other",
    "Home > AC/DC",
]
PATH_NODES = {*PATHS, "Home", "Home > Pans"}


def write(folder: Path, text: str, name: str = "in") -> Path:
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def nodes_of(gembed: Path, file: Path, *options: object) -> dict[str, str | None]:
    """Each node's display name. The model is left beside the file."""
    run(gembed, "train", file, *options, *QUICK, "-o", file.parent / "m")
    queries = result_of(gembed, "nearest", file.parent / "m", "--all", "-k", 1)["queries"]
    return {query["node"]: query.get("name") for query in queries}


@pytest.mark.parametrize("form", ["plain", "gzip", "crlf", "no header"])
def test_an_obo_file_gives_its_terms_in_use(gembed: Path, tmp_path: Path, form: str) -> None:
    text = OBO.read_bytes()
    forms = {"gzip": gzip.compress(text), "crlf": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")}
    forms["no header"] = text[text.index(b"[Term]") :]
    (tmp_path / "in").write_bytes(forms.get(form, text))
    assert nodes_of(gembed, tmp_path / "in") == {
        "K:1": "Thing",
        "K:2": "Pan",
        "K:3": "Crème brûlée torch",
        "K:4": "Lid",
        "K:5": "Lid",
        "K:6": None,
        "K:7": '=1+1, "wok"!',
    }
    info = result_of(gembed, "info", tmp_path / "m")
    assert (info["edges"], info["directed"], info["display_names"]) == (6, True, 6)


def test_the_notes_count_obsolete_terms_and_list_other_relationships(gembed: Path) -> None:
    notes = run(gembed, "info", OBO).stderr
    assert "1 obsolete term skipped" in notes
    assert "other links: part_of, adjacent_to" in notes


def test_a_model_remembers_its_relationships(gembed: Path, tmp_path: Path) -> None:
    model = tmp_path / "m"
    run(gembed, "train", OBO, "--relationships", "part_of", *QUICK, "-o", model)
    info = result_of(gembed, "info", model)
    assert (info["edges"], info["relationships"]) == (7, "part_of")
    assert "by is_a, part_of" in run(gembed, "eval", model, OBO).stderr
    assert "by is_a, part_of" not in run(gembed, "eval", model, OBO, "--relationships", "is_a").stderr
    assert (
        "there is part_of, adjacent_to" in run(gembed, "info", OBO, "--relationships", "x", status=2).stderr
    )


def test_odd_parents_are_reported(gembed: Path, tmp_path: Path) -> None:
    file = write(tmp_path, OBO.read_text() + "[Term]\nid: K:6\nname: 2-{x}\\\nol\nis_a: K:8\nis_a: Z:1\n")
    notes = run(gembed, "info", file).stderr
    assert '"K:6" has the obsolete parent "K:8"' in notes
    assert '"K:6" has the undeclared parent "Z:1"' in notes
    nodes = nodes_of(gembed, file)
    assert (nodes["K:6"], nodes["Z:1"], "K:8" in nodes) == ("2-{x}ol", None, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Term]\nname: a\n", ":1: this [Term] does not start with its id"),
        ("[Term]\nid: a\nis_a: ! b\n", ":3: expected one id"),
        ("[Term]\nid: a\nis_a: b c\n", ":3: expected one id"),
        ("[Term]\nid: a\nid: b\n", ":3: a second id"),
        ("[Term]\nid: a\nis_a b\n", ":3: expected a tag"),
        ("[Term]\nid: a\nis_obsolete: yes\n", ":3: is_obsolete"),
        ("format-version: 1.4\n", "no [Term]"),
        ("[Term]\nid: a\n", "there is no edge"),
        ('<?xml version="1.0"?>\n<rdf:RDF xmlns="x">\n', "OWL or RDF in XML; convert"),
        ('\ufeff<?xml version="1.0"?>\n<Ontology xmlns="x">\n', "robot convert --input"),
        ("@prefix : <x> .\n", "Turtle"),
        ('{\n  "graphs" : []\n}\n', "OBO Graphs JSON"),
    ],
)
def test_a_bad_ontology_is_refused(gembed: Path, tmp_path: Path, text: str, message: str) -> None:
    assert message in run(gembed, "info", write(tmp_path, text), status=2).stderr


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (PATHS, ()),
        (["# Version: 1", *(f"{7 * i} - {path}" for i, path in enumerate(PATHS))], ()),
        ([path.replace(" > ", ">", 1).replace(" > ", "  \xa0> ") + " " for path in PATHS], ()),
        (["Category", *(f'"{path}"' for path in PATHS)], ()),
        ([f"{path};;" for path in PATHS], ()),
        (["id,Where", *(f'{i},"{path}"' for i, path in enumerate(PATHS))], ("--columns", "where")),
        (["id\tWhere", *(f"{i}\t{path}" for i, path in enumerate(PATHS))], ("--columns", 2)),
    ],
)
def test_paths_are_read_and_remembered(
    gembed: Path, tmp_path: Path, lines: list[str], options: tuple[object, ...]
) -> None:
    file = write(tmp_path, "\n".join(lines))
    assert nodes_of(gembed, file, "--paths", " > ", *options) == {p: p.split(" > ")[-1] for p in PATH_NODES}
    assert (
        len(
            result_of(gembed, "score", tmp_path / "m", file, *(options and ("--paths", " > ", *options)))[
                "pairs"
            ]
        )
        == 5
    )
    assert "paths with ' > '" in run(gembed, "eval", tmp_path / "m", file).stderr


def test_a_mark_that_words_hold_needs_a_space_beside_it(gembed: Path, tmp_path: Path) -> None:
    file = write(tmp_path, "\n".join(PATHS).replace(">", "/"))
    assert nodes_of(gembed, file, "--paths", " / ")["Home / AC/DC"] == "AC/DC"
    assert ":5: a '/' with no space" in run(gembed, "info", file, "--paths", " / ").stderr
    assert nodes_of(gembed, file, "--paths", "/")["Home/AC/DC"] == "DC"


def test_a_number_that_paths_share_is_part_of_a_name(gembed: Path, tmp_path: Path) -> None:
    file = write(tmp_path, "1 - A\n1 - A > x\n1 - A > y\n")
    assert set(nodes_of(gembed, file, "--paths", " > ")) == {"1 - A", "1 - A > x", "1 - A > y"}


@pytest.mark.parametrize("options", [(), ("--columns", 1)])
def test_the_files_of_a_split_go_with_a_model_of_paths(
    gembed: Path, tmp_path: Path, options: tuple[object, ...]
) -> None:
    file = write(tmp_path, "".join(f"r > b{i % 4} > c {i}\n" for i in range(24)))
    nodes = nodes_of(gembed, file, "--paths", " > ", "--closure", *options)
    parts = "--train", "kept", "--test", "held"
    run(gembed, "split", file, "--paths", " > ", *options, "--closure", *parts, cwd=tmp_path)
    held = result_of(gembed, "score", "m", "held", cwd=tmp_path)
    assert held["unknown_pairs"] == 0
    assert all(pair["source"].startswith(pair["target"]) for pair in held["pairs"])
    assert result_of(gembed, "eval", "m", "held", "--known", "kept", cwd=tmp_path)["map"] > 0
    assert "--paths" not in run(gembed, "info", tmp_path / "kept").stderr
    assert nodes_of(gembed, tmp_path / "kept", "--paths", " > ") == nodes


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n".join(PATHS), (), "pass --paths ' > '"),
        ("1 - A\n2 - A > B\n3 - A > B > C\n", (), "pass --paths ' > '"),
        ("a\na/b\na/b/c\n", (), "pass --paths '/'"),
        ("id,path\n1,A > B\n2,A > C\n", ("--paths", " > "), "pass --columns 2"),
        ("id,path\n1,A > B, C\n", ("--paths", " > ", "--columns", "path"), ":2: 3 fields"),
        ("A > B\nA >  > C\n", ("--paths", " > "), ":2: the path"),
        ("1 - A\n2 - A > B\nA > C\n", ("--paths", " > "), ':3: "A > C" has no id'),
        ("A / B\n", ("--paths", " > "), "no path has ' > '"),
        ("A > B\n", ("--paths", " "), "--paths: expected"),
        ("A > " + "x" * 4093, ("--paths", " > "), "limit of 4,096"),
    ],
)
def test_doubtful_paths_are_refused(
    gembed: Path, tmp_path: Path, text: str, options: tuple[str, ...], message: str
) -> None:
    assert message in run(gembed, "info", write(tmp_path, text), *options, status=2).stderr
