"""In a bipartite graph only links that cross are possible, so only those are ranked and suggested."""

import itertools
import random

import pytest
from support import result_of, run


@pytest.fixture(autouse=True)
def ratings(tmp_path, monkeypatch):
    """Uniformly random, so that nothing can be predicted."""
    monkeypatch.chdir(tmp_path)
    draw = random.Random(1)
    pairs = sorted({(draw.randrange(400), draw.randrange(30)) for _ in range(2000)})
    draw.shuffle(pairs)
    (tmp_path / "all.csv").write_text("user,item\n" + "".join(f"{u},{i}\n" for u, i in pairs))
    (tmp_path / "swapped.csv").write_text("item,user\n" + "".join(f"{i},{u}\n" for u, i in pairs))
    return pairs


def test_telling_the_sides_apart_earns_nothing(gembed):
    run(gembed, "split", "all.csv", "--bipartite", "--train", "a", "--test", "b")
    run(gembed, "train", "a", "--epochs", 50, "-o", "m")
    assert result_of(gembed, "eval", "m", "b", "--known", "a")["auc"] == pytest.approx(0.5, abs=0.07)
    chosen = result_of(gembed, "select", "all.csv", "--bipartite", "--directed", "--dim", 2, "--epochs", 10)
    assert not chosen["beats_chance"]


def test_suggested_links_are_the_nearest_of_the_other_side(gembed, ratings):
    run(gembed, "train", "all.csv", "--bipartite", "--epochs", 20, "-o", "m")

    def neighbours(*options):
        lines = run(gembed, "nearest", "m", "--all", *options).stdout.splitlines()
        rows = [line.split("\t")[:2] for line in lines if line.startswith(("left:", "right:"))]
        return {query: [row[1] for row in own] for query, own in itertools.groupby(rows, lambda row: row[0])}

    known = {frozenset((f"left:{user}", f"right:{item}")) for user, item in ratings}
    expected = {
        query: [node for node in found if node[0] != query[0] and {query, node} not in known][:3]
        for query, found in neighbours("-k", 1000).items()
    }
    assert list(neighbours("-k", 3, "--known", "all.csv").items()) == list(expected.items())


def test_the_sides_follow_the_names_of_the_columns(gembed, ratings):
    assert result_of(gembed, "info", "all.csv", "swapped.csv", "--bipartite")["edges"] == len(ratings)
    run(gembed, "train", "all.csv", "--bipartite", "--epochs", 20, "-o", "m")
    same, swapped = (result_of(gembed, "eval", "m", edges)["map"] for edges in ("all.csv", "swapped.csv"))
    assert same == swapped


def test_a_model_of_a_graph_with_other_links_keeps_every_rival(gembed, ratings, tmp_path):
    crossing = "".join(f"left:{user}\tright:{item}\n" for user, item in ratings)
    (tmp_path / "crossing").write_text(crossing)
    (tmp_path / "mixed").write_text(crossing + "left:1\tleft:2\n")
    run(gembed, "train", "mixed", "--epochs", 20, "-o", "m")
    some, every = (result_of(gembed, "eval", "m", edges)["auc"] for edges in ("crossing", "mixed"))
    assert some == pytest.approx(every, abs=0.002)
