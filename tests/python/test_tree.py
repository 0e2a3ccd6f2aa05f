"""`tree` and `generate tree`, against reference values, brute force and exact arithmetic."""

import csv
import gzip
import itertools
import json
import math
import random
from decimal import Decimal, localcontext
from functools import cache
from pathlib import Path
from typing import Any

import pytest
from support import SOURCE_DIR, result_of, run

REFERENCE = json.loads((SOURCE_DIR / "tests/reference/theory-values.json").read_text())

Edges = list[tuple[str, str]]


def from_parents(parents: list[int]) -> Edges:
    return [(f"n{child}", f"n{parent}") for child, parent in enumerate(parents, start=1)]


def random_tree(seed: int, nodes: int, hubs: int) -> Edges:
    chance = random.Random(seed)
    edges = from_parents([chance.randrange(min(child, hubs)) for child in range(1, nodes)])
    chance.shuffle(edges)
    return [edge if chance.random() < 0.5 else (edge[1], edge[0]) for edge in edges]


def write(edges: Edges, folder: Path) -> Path:
    path = folder / "edges.tsv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(edges)
    return path


def read(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def assert_margin(edges: Edges, path: Path, report: dict[str, Any]) -> None:
    """On every pair, in integers: a coordinate is a multiple of 1/unit."""
    with localcontext() as context:
        context.prec = 2 * report["digits"]
        unit = 10 ** (report["digits"] + 5)
        points = {}
        for name, *fields in read(path):
            point = [Decimal(field) for field in fields]
            if report["coords"] == "poincare":
                scale = 2 / (1 - point[0] ** 2 - point[1] ** 2)
                point = [scale - 1, scale * point[0], scale * point[1]]
            if report["coords"] == "tangent":
                depth = (point[0] ** 2 + point[1] ** 2).sqrt()
                sinh = (depth.exp() - (-depth).exp()) / 2
                point = [depth.exp() - sinh, *(each * sinh / (depth or 1) for each in point)]
            assert abs(point[0] ** 2 - point[1] ** 2 - point[2] ** 2 - 1) < 1e-20
            assert 1 <= point[0] <= Decimal(report["radius"] + 1e-9).exp() / 2 + Decimal("0.5")
            points[name] = [int(each * unit) for each in point]
    assert set(points) == {name for edge in edges for name in edge}
    linked = {*edges, *((b, a) for a, b in edges)}
    products: dict[bool, list[int]] = {True: [], False: []}
    for (a, (a0, a1, a2)), (b, (b0, b1, b2)) in itertools.combinations(points.items(), 2):
        products[(a, b) in linked].append(a0 * b0 - a1 * b1 - a2 * b2)

    def distance(product: int) -> float:
        return 2 * math.asinh(math.sqrt((product - unit**2) / (2 * unit**2)))

    longest = distance(max(products[True]))
    assert longest**2 <= report["threshold"] - report["temperature"]
    assert report["longest_edge"] == pytest.approx(longest, rel=1e-12)
    if products[False]:
        shortest = distance(min(products[False]))
        assert shortest**2 >= report["threshold"] + report["temperature"]
        assert report["shortest_non_edge"] == pytest.approx(shortest, rel=1e-12)


def assert_matches(report: dict[str, Any], expected: dict[str, float]) -> None:
    assert {key: report[key] for key in expected} == pytest.approx(expected, rel=1e-9, abs=0)


def assert_construction(report: dict[str, Any], case: dict[str, float]) -> None:
    lengths = {key: case[key] for key in ("edge_length", "two_hop_distance", "radius")}
    assert_matches(report, lengths | {"threshold": case["theta"]})


@pytest.mark.parametrize("case", REFERENCE["sarkar"])
def test_the_construction_has_the_reference_values(
    gembed: Path, tmp_path: Path, case: dict[str, Any]
) -> None:
    legs, depth = case["max_degree"], case["depth_in_edges"]
    spider = from_parents([max(0, child - legs) for child in range(1, legs * depth + 1)])
    report = result_of(gembed, "tree", write(spider[::-1], tmp_path), "--temperature", case["t"])
    assert (report["centre"], report["depth"], report["verified"]) == ("n0", depth, None)
    assert_construction(report, case)


@pytest.mark.parametrize("case", REFERENCE["example4"]["readings"])
def test_the_papers_example_has_the_reference_values(
    gembed: Path, tmp_path: Path, case: dict[str, Any]
) -> None:
    edges = tmp_path / "tree.tsv.gz"
    assert (
        result_of(gembed, "generate", "tree", "--depth", case["depth_in_edges"], "-o", edges)["nodes"]
        == case["n"]
    )
    parents = {line.split()[1] for line in gzip.decompress(edges.read_bytes()).splitlines()}
    assert len(parents) == case["non_leaf_vertices"]
    noise = ["--noise-pos", case["noise"], "--noise-neg", case["noise"]]
    bound = result_of(gembed, "bound", edges, *noise, "--device", "cpu")
    assert_matches(bound, {key: case[key] for key in ("nu_pos", "nu_neg")})
    for name, radius in [("sarkar", []), ("paper", ["--radius", case["paper_radius"]])]:
        report = result_of(gembed, "tree", edges, *radius)
        assert_construction(report, case["sarkar"])
        assert_matches(report, {key: case[key] for key in ("mu", "least_risk", "risk_gap")})
        assert report["six_stars"] == case["edge_disjoint_6_stars"]
        sizes = {route: size["log10"] for route, size in report["samples_to_win"].items()}
        assert_matches(sizes, case[f"log10_samples_at_{name}_radius"])
    assert_matches(report["samples_to_win"]["published"], {"value": case["eq25_with_edge_disjoint_stars"]})


def most_six_stars(edges: Edges) -> int:
    @cache
    def best(left: frozenset[tuple[str, str]]) -> int:
        around = [
            [edge for edge in left if node in edge] for node in {name for edge in left for name in edge}
        ]
        stars = (star for spokes in around for star in itertools.combinations(spokes, 6))
        return max((1 + best(left.difference(star)) for star in stars), default=0)

    return best(frozenset(edges))


def test_the_six_stars_are_as_many_as_brute_force_finds(gembed: Path, tmp_path: Path) -> None:
    trees = [random_tree(seed, 9 + seed % 10, 2 + seed % 3) for seed in range(30)]
    # Two nodes of six edges that share one, and a chain of three that each need an edge of the next.
    trees += [from_parents([0] * 6 + [1] * 5), from_parents([0] * 6 + [1] * 6 + [7] * 6)]
    counts = [result_of(gembed, "tree", write(edges, tmp_path))["six_stars"] for edges in trees]
    assert counts == [most_six_stars(edges) for edges in trees]
    assert set(counts) == {0, 1, 2, 3}


def test_every_edge_of_the_mammals_is_closer_than_every_other_pair(gembed: Path, tmp_path: Path) -> None:
    edges, points = SOURCE_DIR / "data/mammals-tree.tsv", tmp_path / "points.tsv"
    report = result_of(gembed, "tree", edges, "-o", points)
    assert (report["verified"], report["max_degree"], report["depth"]) == ("all_pairs", 36, 8)
    assert_margin([(child, parent) for child, parent in read(edges)], points, report)


SHAPES = {
    "one edge": from_parents([0]),
    "star": from_parents([0] * 70),
    "path": from_parents(list(range(61))),
    "deep": random_tree(1, 90, 90),
    "bushy": random_tree(2, 90, 9),
    "awkward names": [("a b", "007"), ('"quoted"', "007"), (" padded", "007"), ("é", "a b")],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_written_points_keep_the_margin(gembed: Path, tmp_path: Path, shape: str) -> None:
    edges, points = write(SHAPES[shape], tmp_path), tmp_path / "points.tsv"
    for coords, temperature in [
        ("lorentz", 1),
        ("poincare", 1),
        ("tangent", 1),
        ("lorentz", 1e-6),
        ("poincare", 40),
    ]:
        report = result_of(
            gembed, "tree", edges, "-o", points, "--coords", coords, "--temperature", temperature
        )
        assert_margin(SHAPES[shape], points, report)


def test_a_large_tree_is_verified_by_its_edges_and_angles(gembed: Path, tmp_path: Path) -> None:
    report = result_of(gembed, "tree", write(from_parents([0] * 4000), tmp_path), "-o", tmp_path / "points")
    assert report["verified"] == "edges_and_angles"
    assert_matches(report, {"shortest_non_edge": report["two_hop_distance"]})


@pytest.mark.parametrize(
    ("leaves", "noise", "sentence"),
    [(5, 0, "No node has six edges"), (6, 1, "Lower --noise-pos or --noise-neg")],
)
def test_it_says_when_nothing_is_proved(
    gembed: Path, tmp_path: Path, leaves: int, noise: int, sentence: str
) -> None:
    command = [
        gembed,
        "tree",
        write(from_parents([0] * leaves), tmp_path),
        "--noise-pos",
        noise,
        "--noise-neg",
        noise,
    ]
    report = result_of(*command)
    assert report["risk_gap"] is None
    assert all(size == {"value": None, "log10": None} for size in report["samples_to_win"].values())
    assert sentence in " ".join(run(*command).stdout.split())


def test_weights_change_nothing_but_a_note(gembed: Path, tmp_path: Path) -> None:
    plain = write(from_parents([0] * 7), tmp_path)
    weighted = tmp_path / "weighted.tsv"
    weighted.write_text("".join(f"n{leaf}\tn0\t{leaf}\n" for leaf in range(1, 8)))
    assert result_of(gembed, "tree", weighted) == result_of(gembed, "tree", plain)
    assert "weights are ignored" in run(gembed, "tree", weighted).stderr


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "x a\na b\nb c\nc d\nd a\n",
            [],
            'edges: not a tree: it has a cycle of 4 nodes ("a", "d", "c", "b")',
        ),
        ("cat feline\nfeline animal\ncat animal\n", [], "give only the direct edges"),
        ("a b\nc d\n", [], '"c" is in a second component, with no path to "a"'),
        ("a b 1\nb c 0\n", [], "--unweighted keeps the edges of weight 0"),
        ("a b\nb c\n", ["--radius", 0.5], "--radius must be at least 0.816497"),
        ("a b\n", ["--delta", 1], "--delta must be above 0 and below 1"),
        pytest.param(
            "".join(f"{i} {i + 1}\n" for i in range(40_000)),
            [],
            "40001 nodes at a radius of 16330 need",
            id="long",
        ),
    ],
)
def test_a_refusal_names_the_cause_and_keeps_the_output(
    gembed: Path, tmp_path: Path, text: str, options: list[object], message: str
) -> None:
    (tmp_path / "edges").write_text(text)
    (tmp_path / "points").write_text("earlier")
    assert message in run(gembed, "tree", "edges", "-o", "points", *options, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "points").read_text() == "earlier"


def test_generate_lists_child_then_parent(gembed: Path) -> None:
    binary = run(gembed, "generate", "tree", "--arity", 2, "--depth", 2).stdout
    assert binary == "1\t0\n2\t0\n3\t1\n4\t1\n5\t2\n6\t2\n"
    assert run(gembed, "generate", "tree", "--arity", 1, "--depth", 2).stdout == "1\t0\n2\t1\n"
    assert len(run(gembed, "generate", "tree").stdout.splitlines()) == 155
    assert "KIND must be tree" in run(gembed, "generate", "forest", status=2).stderr
    for arity, depth in [(2, 31), (1, 2**31 - 1), (2**31 - 1, 1), (2**31 - 1, 2**31 - 1)]:
        refused = run(gembed, "generate", "tree", "--arity", arity, "--depth", depth, status=2)
        assert "limit of 2147483647 nodes" in refused.stderr
