"""The SVG picture, read back by an XML parser and checked against NumPy."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from plotting import AWKWARD_NAMES, Array, Studio, gaps

CENTRE, RADIUS = 400, 380


class Picture:
    def __init__(self, studio: Studio, *options: str | Path) -> None:
        self.root = ElementTree.fromstring(studio.run("plot", "model", "-o", "-", "--format=svg", *options))
        self.dots = {dot.findtext("{*}title", ""): dot.attrib for dot in self.parts("nodes", "circle")}
        self.caption = " ".join(self.texts("caption"))

    def parts(self, group: str, tag: str) -> list[ElementTree.Element]:
        return self.root.findall(f".//*[@id='{group}']//{{*}}{tag}")

    def texts(self, group: str) -> list[str]:
        return ["".join(text.itertext()).replace("\u200e", "") for text in self.parts(group, "text")]

    def points(self, names: list[str]) -> Array:
        """With the rim at 1, and y upward."""
        pixels = np.array([[self.dots[name]["cx"], self.dots[name]["cy"]] for name in names], dtype=float)
        return np.asarray((pixels - CENTRE) / [RADIUS, -RADIUS])

    def edges(self) -> list[list[float]]:
        paths = [path.attrib["d"] for path in self.parts("edges", "path")]
        return [[float(number) for number in re.findall(r"[-\d.]+", path)] for path in paths]

    def links(self) -> list[tuple[str, str]]:
        at = {(float(dot["cx"]), float(dot["cy"])): name for name, dot in self.dots.items()}
        return sorted((at[edge[0], edge[1]], at[edge[-2], edge[-1]]) for edge in self.edges())


@pytest.fixture
def studio(gembed: Path, tmp_path: Path) -> Studio:
    return Studio(gembed, tmp_path)


@pytest.fixture
def karate(source_dir: Path) -> Path:
    return source_dir / "data/karate.tsv"


@pytest.mark.parametrize("scale", [1, 0.3])
def test_a_plane_is_drawn_as_it_is_but_for_the_depth_scale(
    studio: Studio, karate: Path, scale: float
) -> None:
    studio.train(karate, "--dim 2 --epochs 200")
    picture, vectors = Picture(studio, f"--depth-scale={scale}"), studio.vectors()
    true = np.array(list(vectors.values()))
    norms = np.linalg.norm(true, axis=1, keepdims=True)
    expected = true / norms * np.tanh(scale * np.arctanh(norms))
    np.testing.assert_allclose(picture.points(list(vectors)), expected, atol=0.06 / RADIUS)
    assert ("multiplied by 0.3," in picture.caption) == (scale < 1)
    assert picture.texts("names")[0] == list(vectors)[norms.argmin()]


def test_edges_meet_the_rim_at_right_angles(studio: Studio, karate: Path) -> None:
    studio.train(karate, "--epochs 200")
    picture = Picture(studio, "--edges", karate)
    assert {frozenset(link) for link in picture.links()} == {
        frozenset(line.split()) for line in karate.read_text().splitlines()
    }
    assert picture.texts("names")[:2] == ["34", "1"]
    arcs = [edge for edge in picture.edges() if len(edge) == 9]
    assert len(arcs) > 70
    for x1, y1, radius, _, _, large, sweep, x2, y2 in arcs:
        start, chord = complex(x1 - CENTRE, y1 - CENTRE), complex(x2 - x1, y2 - y1)
        aside = 1j * chord / abs(chord) * np.sqrt(radius**2 - abs(chord) ** 2 / 4)
        centre = start + chord / 2 + (aside if sweep != large else -aside)
        assert (abs(centre) ** 2 - RADIUS**2 - radius**2) / (2 * RADIUS * radius) == pytest.approx(
            0, abs=0.01
        )


@pytest.mark.parametrize("projection", ["clusters", "principal"])
def test_projections_keep_depth(studio: Studio, karate: Path, projection: str) -> None:
    studio.train(karate, "--epochs 200")
    picture = Picture(studio, "--projection", projection, "--depth-scale=0.4")
    vectors = studio.vectors("--coords=lorentz")
    depths = np.arccosh([vector[0] for vector in vectors.values()])
    drawn = np.linalg.norm(picture.points(list(vectors)), axis=1)
    np.testing.assert_allclose(drawn, np.tanh(0.4 * depths / 2), atol=0.08 / RADIUS)
    assert f"{projection.rstrip('s').title()} projection" in picture.caption


def test_each_cluster_is_one_arc(studio: Studio) -> None:
    cliques = [(f"{group}{a}", f"{group}{b}") for a in range(8) for b in range(a) for group in "abcde"]
    studio.train(studio.table("cliques.csv", "source target", cliques), "--epochs 200")
    picture = Picture(studio)
    names = list(picture.dots)
    x, y = picture.points(names).T
    groups = np.array([name[0] for name in names])[np.argsort(np.arctan2(y, x))]
    assert (groups != np.roll(groups, 1)).sum() == 5


@pytest.mark.parametrize("space", ["euclidean", "inner", "sphere"])
@pytest.mark.parametrize("dim", [1, 2, 6])
def test_other_spaces_show_their_principal_plane(studio: Studio, karate: Path, space: str, dim: int) -> None:
    studio.train(karate, f"--space {space} --dim {dim} --epochs 200")
    picture, vectors = Picture(studio), studio.vectors()
    points = np.array(list(vectors.values()))
    mean = points.mean(axis=0)
    if space == "sphere" and dim > 1:
        mean /= np.linalg.norm(mean)
        angles = np.arccos(points @ mean)[:, None]
        points = (points - np.cos(angles) * mean) * angles / np.sin(angles)
        assert "azimuthal equidistant" in picture.caption
    else:
        points -= mean
    _, spreads, axes = np.linalg.svd(points)
    expected, drawn = gaps(points @ axes[:2].T), gaps(picture.points(list(vectors)))
    np.testing.assert_allclose(drawn / drawn.max(), expected / expected.max(), atol=0.01)
    share = (spreads[:2] ** 2).sum() / (spreads**2).sum()
    assert (f"({share:.0%} of the variance)" in picture.caption) == (dim > 2)


def test_a_closure_shows_its_direct_links(studio: Studio) -> None:
    tree = sorted((str(node), str(node // 3)) for node in range(1, 27))
    edges = studio.table("tree.csv", "child parent", tree)
    studio.train(edges, "--closure --epochs 200")
    direct = Picture(studio, "--edges", edges)
    assert direct.links() == tree
    assert "26 direct links" in direct.caption and "without the 42 that they imply" in direct.caption
    assert len(Picture(studio, "--edges", edges, "--implied-edges").edges()) == 2 * 1 + 6 * 2 + 18 * 3


def test_limits_keep_the_main_nodes_and_say_so(studio: Studio, karate: Path) -> None:
    studio.train(karate, "--epochs 200")
    picture = Picture(studio, "--edges", karate, "--max-nodes=10", "--max-edges=4", "--max-names=3")
    assert len(picture.dots) == 10 and {"34", "1", "33", "3", "2"} < set(picture.dots)
    assert [set(link) < {"34", "1", "33", "3", "2"} for link in picture.links()] == [True] * 4
    assert picture.texts("names") == ["34", "1", "33"]
    assert "Showing 10 of the nodes" in picture.caption and "Showing 4 of 78 edges" in picture.caption


def test_colours_fold_rare_labels_and_explain_the_rest(studio: Studio, karate: Path) -> None:
    studio.train(karate, "--epochs 1")
    rows = [(str(node), "common") for node in range(1, 11)]
    rows += [(str(node), f"pair {node // 2}") for node in range(10, 26)]
    rows += [("1", "rare"), ("26", "rare too"), ("stranger", "unused")]
    labels = studio.table("labels.csv", "node label", rows)
    picture = Picture(studio, "--labels", labels)
    pairs = [f"pair {pair} (2)" for pair in range(5, 13)]
    assert picture.texts("legend") == ["common (9)", *pairs, "other labels (1)", "no label (8)"]
    swatches = [swatch.attrib["fill"] for swatch in picture.parts("legend", "circle")]
    assert len(set(swatches)) == 11
    assert [swatches.index(picture.dots[node]["fill"]) for node in ("1", "10", "26", "27")] == [0, 1, 9, 10]
    assert "9 commonest of 11 labels" in picture.caption and "several labels (2 here)" in picture.caption
    assert json.loads(studio.run("plot", "model", "-o", "A.SVG", "--labels", labels, "--json")) == {
        "format": "svg",
        "projection": "clusters",
        "depth_scale": 1,
        "nodes": 34,
        "nodes_drawn": 34,
        "edges_drawn": 0,
        "unknown_nodes": 0,
        "unknown_labelled_nodes": 1,
    }


def test_names_stay_text(studio: Studio) -> None:
    picture = Picture(studio, *studio.train_awkward())
    assert set(picture.dots) == {re.sub("[\x07\x1b\u2028\u2029\uffff]", "\ufffd", n) for n in AWKWARD_NAMES}
    tags = {part.tag.split("}")[1] for part in picture.root.iter()}
    assert tags == {"svg", "rect", "g", "circle", "path", "text", "tspan", "title"}
    assert "W" * 9 + "…" + "W" * 20 in picture.texts("names")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing", "name the picture with -o"),
        ("missing -o -", "cannot tell the format of standard output"),
        ("missing -o a.png", "name a .svg or .html file"),
        ("missing -o a.svg --depth-scale 2", "--depth-scale: expected a number above 0 and up to 1"),
        ("- -o a.svg --labels -", "only one of MODEL, --edges and --labels"),
        ("model -o other.csv --format svg --labels other.csv", "the same file as the input (other.csv)"),
        ("model -o a.svg --depth-scale 1", "is for hyperbolic models, and this one's space is sphere"),
        ("model -o a.svg --projection clusters", "is for hyperbolic models"),
        ("model -o a.svg --edges other.csv --header", 'none of the nodes of the edge list, such as "x"'),
        ("model -o a.svg --labels other.csv --header", 'none of the nodes of the labels, such as "x"'),
    ],
)
def test_refusals(studio: Studio, karate: Path, arguments: str, message: str) -> None:
    studio.train(karate, "--space sphere --epochs 1")
    studio.table("other.csv", "first second", [("x", "y")])
    done = studio.attempt("plot", "--quiet", *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and message in done.stderr
    assert {file.name for file in studio.folder.iterdir()} == {"model", "other.csv"}
