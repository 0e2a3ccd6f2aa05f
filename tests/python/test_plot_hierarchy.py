"""Pictures of hierarchies and of exact trees, read from the page's data."""

import json
import math
import random
import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from plotting import Studio, disk_distances

Edges = list[tuple[str, str]]


class Scene:
    def __init__(self, studio: Studio, *arguments: str | Path) -> None:
        page = studio.run("plot", *arguments, "-o", "-", "--format=html")
        data: dict[str, Any] = json.loads(
            re.findall(r'type="application/json">(.*?)</script>', page, re.S)[0]
        )
        names = [node[7] or node[0] for node in data["nodes"]]
        nodes = dict(zip(names, data["nodes"], strict=True))
        self.points = {name: complex(node[1], node[2]) for name, node in nodes.items()}
        self.short = {name: " ".join(node[6]) or node[0] for name, node in nodes.items()}
        self.colours = {name: node[4] for name, node in nodes.items()}
        self.links = {(names[edge[0]], names[edge[1]]) for edge in data["edges"]}
        self.legend = [entry[0] for entry in data["legend"]]
        self.caption = data["settings"]["caption"]

    def whole_branches(self, tree: Edges) -> float:
        """Of the branches with five leaves or more, the share whose leaves fill one arc by themselves."""
        parents = dict(tree)
        leaves = sorted(set(parents) - set(parents.values()), key=lambda leaf: np.angle(self.points[leaf]))
        places: dict[str, set[int]] = {}
        for place, node in enumerate(leaves):
            while node in parents:
                node = parents[node]
                places.setdefault(node, set()).add(place)
        large = [own for own in places.values() if 5 <= len(own) < len(leaves)]
        return float(np.mean([sum((at + 1) % len(leaves) not in own for at in own) == 1 for own in large]))


@pytest.fixture
def studio(gembed: Path, tmp_path: Path) -> Studio:
    return Studio(gembed, tmp_path)


def edges_in(path: Path) -> Edges:
    return [(row[0], row[1]) for row in (line.split("\t") for line in path.read_text().splitlines())]


def test_a_branch_stays_together(studio: Studio, source_dir: Path) -> None:
    file = source_dir / "data/mammals-tree.tsv"
    tree = edges_in(file)
    studio.train(file, "--task hierarchy")
    given, guessed = Scene(studio, "model", "--edges", file), Scene(studio, "model")
    assert given.whole_branches(tree) == 1
    assert Scene(studio, "model", "--edges", file, "--projection=clusters").whole_branches(tree) < 0.9
    assert guessed.whole_branches(tree) >= 0.9
    assert len(guessed.links & set(tree)) >= 0.95 * len(tree) and "finds likeliest" in guessed.caption
    for name, vector in studio.vectors().items():
        assert abs(given.points[name]) == pytest.approx(np.linalg.norm(vector), abs=1e-9)
    assert given.legend[:3] == ["carnivore.n.01", "ungulate.n.01", "rodent.n.01"]
    assert [given.colours[name] for name in ("poodle.n.01", "zebra.n.01", "rat.n.01")] == [0, 1, 2]


@pytest.mark.parametrize("separator", [" > ", "/", "::"])
def test_a_path_shows_its_end_and_what_tells_it_apart(studio: Studio, separator: str) -> None:
    expected = {
        "Arts": "Arts",
        "Arts,Hobbies": "Hobbies",
        "Arts,Hobbies,Model Making": "Model Making",
        "Arts,Hobbies,Other": "Hobbies,Other",
        "Arts,Other": "Arts,Other",
        "Arts,Kits": "Arts,Kits",
        "Arts,Kits,Glue": "Arts,Kits,Glue",
        "Toys": "Toys",
        "Toys,Kits": "Toys,Kits",
        "Toys,Kits,Glue": "Toys,Kits,Glue",
        "Arts,Kits,Glue,Red": "Arts,…,Glue,Red",
        "Toys,Kits,Glue,Red": "Toys,…,Glue,Red",
    }
    expected = {
        path.replace(",", separator): short.replace(",", separator) for path, short in expected.items()
    }
    rows = [(path, path.rpartition(separator)[0]) for path in expected if separator in path]
    studio.train(studio.table("paths.csv", "child parent", rows), "--closure --epochs 1")
    assert Scene(studio, "model").short == expected


def test_long_names_stay_different(studio: Studio) -> None:
    sides = ["left", "right"]
    long = "Abnormality of the proximal epiphysis of the {} phalanx of the second finger of the hand"
    chance = random.Random(1)
    names = [long.format(side) for side in sides] + ["é" * 200 + "\u0301" * 900]
    names += ["".join("é" * 40 + chance.choice("ab") for _ in range(30)) for _ in range(300)]
    studio.train(studio.table("long.csv", "source target", [(name, "hub") for name in names]), "--epochs 1")
    short = Scene(studio, "model").short
    assert len(set(short.values())) == len(short) == len(names) + 1
    assert max(len(short[name]) for name in names[3:]) < 70
    for side in sides:
        assert re.fullmatch(f"Abnormality of .*… {side} phalanx.*…", short[long.format(side)])


def test_only_a_hierarchy_has_branches(studio: Studio) -> None:
    ring = studio.table("ring.csv", "source target", [(str(node), str((node + 1) % 9)) for node in range(9)])
    studio.train(ring, "--directed --epochs 1")
    assert "Cluster projection" in Scene(studio, "model", "--edges", ring).caption
    for projection, message in [("branches", "have no cycle"), ("none", "this model has 10")]:
        done = studio.attempt("plot", "model", "-o", "a.svg", "--edges", ring, "--projection", projection)
        assert done.returncode == 2 and message in done.stderr


def test_a_small_tree_is_drawn_exactly(studio: Studio) -> None:
    studio.run("generate", "tree", "-o", "tree.tsv")
    report = json.loads(studio.run("tree", "tree.tsv", "--coords=poincare", "-o", "points.tsv", "--json"))
    scene = Scene(studio, "points.tsv")
    for line in (studio.folder / "points.tsv").read_text().splitlines():
        name, x, y = line.split("\t")
        assert scene.points[name] == pytest.approx(complex(float(x), float(y)), abs=1e-11)
    assert len(scene.links) == 155
    for link in scene.links:
        ends = np.array([[scene.points[name].real, scene.points[name].imag] for name in link])
        assert disk_distances(ends)[0, 1] == pytest.approx(report["edge_length"], abs=1e-6)


def random_tree(seed: int, nodes: int, reach: int) -> Edges:
    chance = random.Random(seed)
    return [(f"n{node}", f"n{chance.randrange(max(0, node - reach), node)}") for node in range(1, nodes)]


TREES = {
    "one edge": [("a", "b")],
    "star": [(f"n{node}", "hub") for node in range(70)],
    "path": random_tree(0, 300, 1),
    "beyond doubles": random_tree(1, 900, 3),
    "bushy": random_tree(2, 500, 500),
    "awkward names": [("a, b", "007"), ('"quoted"', "007"), ("# <b>", "007"), ("é", "a, b")],
}


@pytest.mark.parametrize("coords", ["lorentz", "poincare", "tangent"])
@pytest.mark.parametrize("shape", TREES)
def test_the_points_of_a_tree_give_back_its_edges(studio: Studio, shape: str, coords: str) -> None:
    studio.run("tree", studio.table("t.csv", "source target", TREES[shape]), "--coords", coords, "-o", "p.gz")
    scene = Scene(studio, "p.gz")
    assert set(map(frozenset, scene.links)) == set(map(frozenset, TREES[shape]))
    assert max(map(abs, scene.points.values())) < math.tanh(8.001)
    if shape in ("beyond doubles", "bushy"):
        assert scene.whole_branches(sorted(scene.links)) == 1
    for projection in ("none", "branches"):
        picture = studio.run(
            "plot", "p.gz", "-o-", "--format=svg", "--edges=t.csv", "--projection", projection
        )
        assert picture.count("<path") == len(TREES[shape]) and not re.search("nan|inf", picture)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a model file, nor the points that tree writes"),
        ("a\tb\nb\tc\n", "if it is an edge list, train on it first"),
        ("a\t1\t0\t0\nb\t1.25\t0.75\n", "points:2: expected a name and 3 coordinates"),
        ("a\t1\t0\t0\na\t1.25\t0.75\t0\n", '"a" comes twice'),
        ("a\t1\t0\t0\nb\t1.3\t0.75\t0\n", '"b" is off the hyperbolic plane'),
        ("a\t0\t0\nb\t0.5\t0\nc\t0\t0.6\n", '"c" is not one edge away from the rest'),
    ],
)
def test_other_files_are_not_taken_for_a_tree(studio: Studio, text: str, message: str) -> None:
    (studio.folder / "points").write_text(text)
    done = studio.attempt("plot", "points", "-o", "a.svg")
    assert done.returncode == 2 and message in done.stderr
