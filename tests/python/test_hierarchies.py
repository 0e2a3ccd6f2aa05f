"""--task hierarchy, the radial start, relatives, a hierarchy's splits, and placing terms."""

import json
from collections import defaultdict

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

MAMMALS = SOURCE_DIR / "data/mammals-tree.tsv"
STEADY = "--deterministic", "--device", "cpu"
PLACING = "--task", "hierarchy", "--dim", 8, "--epochs", 5, *STEADY


def write_rows(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def parents_in(path):
    parents = defaultdict(set)
    for child, parent in (line.split("\t") for line in path.read_text().splitlines()):
        parents[child].add(parent)
    return parents


def ancestors_of(parents, node):
    return set().union(*({parent} | ancestors_of(parents, parent) for parent in parents.get(node, ())))


def lists_of(text):
    lists = defaultdict(list)
    for query, node, *_ in (line.split("\t") for line in text.splitlines()):
        lists[query].append(node)
    return lists


def depths_of(gembed, model):
    rows = (line.split("\t") for line in run(gembed, "nearest", model, "--all", "-k", 1).stdout.splitlines())
    return {row[0]: float(row[3]) for row in rows}


def ontology(terms, second_parents, seed):
    """Direct edges, and features that mix those of a term's parents with noise."""
    random = np.random.default_rng(seed)
    parents, features = {}, {"t0": random.normal(size=48)}
    for i in range(1, terms):
        first, second = (f"t{each}" for each in random.integers(1 + i // 4, size=2))
        related = first in ancestors_of(parents, second) | {second} or second in ancestors_of(parents, first)
        parents[f"t{i}"] = {first} if related or random.random() > second_parents else {first, second}
        mixed = sum(features[each] for each in sorted(parents[f"t{i}"])) / len(parents[f"t{i}"]) ** 0.5
        features[f"t{i}"] = 0.75 * mixed + 0.66 * random.normal(size=48)
    return [(child, parent) for child, each in parents.items() for parent in sorted(each)], features


@pytest.fixture(scope="module")
def mammals(gembed, tmp_path_factory):
    model = tmp_path_factory.mktemp("mammals") / "m"
    run(gembed, "train", MAMMALS, "--task", "hierarchy", "--epochs", 600, *STEADY, "-o", model)
    return model


def test_the_first_answer_is_the_parent_and_eval_counts_it(gembed, mammals):
    parents = parents_in(MAMMALS)
    lists = lists_of(run(gembed, "nearest", mammals, "--all", "--parents").stdout)
    scores = result_of(gembed, "eval", mammals, MAMMALS)
    for k in 1, 10:
        hits = np.mean([bool(own & set(lists[term][:k])) for term, own in parents.items()])
        assert scores[f"parent_hits_at_{k}"] == pytest.approx(hits)
    assert scores["parent_hits_at_1"] > 0.95 and scores["map"] > 0.98
    longer = lists_of(run(gembed, "nearest", mammals, "--all", "--parents", "-k", 60).stdout)
    assert all(longer[term][:10] == answers for term, answers in lists.items())


def test_a_model_without_weights_finds_most_parents_too(gembed, tmp_path):
    closure = SOURCE_DIR / "data/mammals.tsv"
    run(gembed, "train", closure, "--directed", *STEADY, "-o", tmp_path / "m")
    assert result_of(gembed, "eval", tmp_path / "m", closure)["parent_hits_at_1"] > 0.6
    run(gembed, "train", SOURCE_DIR / "data/karate.tsv", "--directed", "--epochs", 1, "-o", tmp_path / "m")
    assert (
        result_of(gembed, "eval", tmp_path / "m", SOURCE_DIR / "data/karate.tsv")["parent_hits_at_1"] is None
    )


def test_children_and_similar_terms(gembed, mammals):
    parents = parents_in(MAMMALS)
    children = lists_of(run(gembed, "nearest", mammals, "--all", "--children", "-k", 100).stdout)
    right = sum(term in parents[child] for term, each in children.items() for child in each)
    assert right > 0.9 * sum(map(len, children.values())) and right > 0.95 * 1181
    similar = lists_of(run(gembed, "nearest", mammals, "--all", "--similar", "-k", 3).stdout)
    sizes = defaultdict(int)
    for own in parents.values():
        sizes[frozenset(own)] += 1
    with_siblings = [term for term, own in parents.items() if sizes[frozenset(own)] > 1]
    assert np.mean([parents[similar[term][0]] == parents[term] for term in with_siblings]) > 0.9
    for flag, whole in ("--children", children), ("--similar", similar):
        alone = run(gembed, "nearest", mammals, "big_cat.n.01", flag, "-k", 3).stdout
        assert lists_of(alone)["big_cat.n.01"] == whole["big_cat.n.01"][:3]


def test_children_are_sought_among_the_candidates(gembed, mammals):
    def children(*options):
        return run(gembed, "nearest", mammals, "dog.n.01", "--children", "-k", 1, *options).stdout.count("\n")

    assert (children(), children("--candidates", 1200)) == (1, 1)
    near = lists_of(run(gembed, "nearest", mammals, "--all", "-k", 4).stdout)
    few = lists_of(run(gembed, "nearest", mammals, "--all", "--children", "-k", 1, "--candidates", 4).stdout)
    assert few and all(set(own) <= set(near[term]) for term, own in few.items())


def test_held_out_ancestors_are_no_parents(gembed, tmp_path):
    run(gembed, "split", MAMMALS, "--closure", "--train", "kept", "--test", "out", cwd=tmp_path)
    run(gembed, "train", "kept", "--directed", "--epochs", 100, *STEADY, "-o", "m", cwd=tmp_path)
    parents, out = parents_in(MAMMALS), parents_in(tmp_path / "out")
    lists = lists_of(
        run(gembed, "nearest", "m", "--all", "--parents", "--known", "kept", cwd=tmp_path).stdout
    )
    hits = [bool(parents[term] & set(lists[term][:1])) for term in out if parents[term] & out[term]]
    assert result_of(gembed, "eval", "m", "out", "--known", "kept", cwd=tmp_path)[
        "parent_hits_at_1"
    ] == pytest.approx(np.mean(hits))


def test_a_held_out_edge_that_a_long_path_implies_is_no_parent(gembed, mammals, tmp_path):
    missing = "canine.n.02\tcarnivore.n.01\n"
    (tmp_path / "known").write_text(MAMMALS.read_text().replace(missing, ""))
    (tmp_path / "out").write_text(missing + "dog.n.01\tplacental.n.01\n")
    assert (
        result_of(gembed, "eval", mammals, "out", "--known", "known", cwd=tmp_path)["parent_hits_at_1"] == 1
    )


def test_a_cycle_keeps_its_way_up_and_is_not_split(gembed, tmp_path):
    edges, features = ontology(100, 0, 1)
    write_rows(tmp_path / "all", [*edges, ("a", "b"), ("b", "a"), ("a", "t7")])
    write_rows(tmp_path / "features", [(term, *row) for term, row in features.items()])
    run(gembed, "train", "all", "--features", "features", *PLACING, "-o", "m", cwd=tmp_path)
    names = [line.split("\t")[0] for line in run(gembed, "export", "m", cwd=tmp_path).stdout.splitlines()]
    assert ("a", "t7") in {(names[a], names[b]) for a, b in load_file(tmp_path / "m")["placer.edges"]}
    assert (
        "no cycle"
        in run(
            gembed, "split", "all", "--by", "leaf", "--train", "a", "--test", "b", cwd=tmp_path, status=2
        ).stderr
    )


def test_a_list_of_ancestors_goes_on_from_the_tasks_model(gembed, mammals, tmp_path):
    closure = SOURCE_DIR / "data/mammals.tsv"
    updated = result_of(
        gembed, "train", closure, "--init", mammals, "--directed", "--epochs", 1, "-o", tmp_path / "m"
    )
    assert updated["direct_weight"] == 60


def test_each_of_several_roots_has_no_parent(gembed, tmp_path):
    write_rows(tmp_path / "all", [(f"t{i}", f"t{i // 4 - 1}") for i in range(4, 200)])
    run(gembed, "train", "all", "--task", "hierarchy", "--epochs", 300, *STEADY, "-o", "m", cwd=tmp_path)
    roots = {"t0", "t1", "t2", "t3"}

    def relatives(flag):
        return lists_of(run(gembed, "nearest", "m", "--all", flag, "-k", 3, cwd=tmp_path).stdout)

    assert not roots & set(relatives("--parents")) and set(relatives("--similar")["t0"]) == roots - {"t0"}
    assert not roots & set().union(*relatives("--children").values())


def test_new_rows_that_stop_short_of_the_root_get_a_warning(gembed, mammals, tmp_path):
    update = (
        gembed,
        "train",
        tmp_path / "new",
        "--init",
        mammals,
        "--freeze",
        "--epochs",
        1,
        "-o",
        tmp_path / "m",
    )
    write_rows(tmp_path / "new", [("sabretooth", "big_cat.n.01")])
    assert 'the edges stop at "big_cat.n.01"' in run(*update).stderr
    write_rows(tmp_path / "new", [("yeti", "mammal.n.01")])
    assert "the edges stop" not in run(*update).stderr


def test_a_small_deep_tree_is_not_cut_quietly(gembed, tmp_path):
    write_rows(tmp_path / "all", [(i, max(0, i - 2)) for i in range(1, 25)])
    assert (
        result_of(gembed, "split", "all", "--directed", "--train", "a", "--test", "b", cwd=tmp_path)[
            "orphaned_nodes"
        ]
        > 0
    )


def test_paths_make_an_exact_tree_and_keep_their_given_names(gembed, tmp_path):
    (tmp_path / "paths").write_text("A > B\nA > B > C\nA > D\n")
    write_rows(tmp_path / "names", [("id", "name"), ("A > B > C", "Cee")])
    run(gembed, "tree", "paths", "--paths", " > ", "-o", "points.tsv", cwd=tmp_path)
    run(
        gembed,
        "plot",
        "points.tsv",
        "--edges",
        "paths",
        "--paths",
        " > ",
        "--names",
        "names",
        "-o",
        "p.svg",
        cwd=tmp_path,
    )
    assert "Cee" in (tmp_path / "p.svg").read_text()
    run(
        gembed,
        "train",
        "paths",
        "--paths",
        " > ",
        "--closure",
        "--names",
        "names",
        "--epochs",
        5,
        "-o",
        "m",
        cwd=tmp_path,
    )
    run(gembed, "train", "paths", "--init", "m", "--epochs", 5, "-o", "m", cwd=tmp_path)
    assert run(gembed, "nearest", "m", "Cee", "-k", 1, cwd=tmp_path).stdout.startswith("A > B > C\t")


def test_direct_edges_are_weighted_as_a_file_would_weigh_them(gembed, tmp_path):
    edges, _ = ontology(300, 0.3, 1)
    parents = parents_in(write_rows(tmp_path / "direct", edges))
    closure = [
        (a, b, 7 if b in parents[a] else 1) for a in list(parents) for b in sorted(ancestors_of(parents, a))
    ]
    write_rows(tmp_path / "weighted", closure)
    options = "--epochs", 3, "--hard-negatives", 4, *STEADY
    run(gembed, "train", "weighted", "--directed", *options, "-o", "a", cwd=tmp_path)
    run(gembed, "train", "weighted", "--closure", "--direct-weight", 7, *options, "-o", "b", cwd=tmp_path)
    np.testing.assert_array_equal(load_file(tmp_path / "a")["vectors"], load_file(tmp_path / "b")["vectors"])
    assert (
        "warning"
        not in run(gembed, "bound", "direct", "--model", "b", "--fresh-samples", 100, cwd=tmp_path).stderr
    )


def test_the_radial_start_untangles_the_plane_and_depth_shows_level(gembed, tmp_path):
    def train(*options):
        run(gembed, "train", MAMMALS, "--closure", "--dim", 2, *options, *STEADY, "-o", tmp_path / "m")
        return result_of(gembed, "eval", tmp_path / "m", MAMMALS)["map"]

    assert train("--start", "random") < 0.8
    assert train() > 0.93
    parents, depths = parents_in(MAMMALS), depths_of(gembed, tmp_path / "m")
    by_level = defaultdict(list)
    for term, depth in depths.items():
        by_level[len(ancestors_of(parents, term))].append(depth)
    medians = [np.median(by_level[level]) for level in range(8)]
    assert medians == sorted(medians) and max(depths.values()) <= 14


def test_the_radial_start_is_a_default_only_where_it_helps(gembed, tmp_path):
    def start(edges, *options):
        return result_of(gembed, "train", edges, *options, "--epochs", 1, "-o", tmp_path / "m")["start"]

    tangled = write_rows(tmp_path / "edges", ontology(300, 0.3, 1)[0] + [("a", "b"), ("b", "a")])
    assert start(tangled, "--closure", "--dim", 2) == start(MAMMALS, "--closure", "--dim", 5) == "radial"
    assert start(tangled, "--closure", "--dim", 3) is start(MAMMALS, "--closure") is None
    assert start(MAMMALS, "--closure", "--dim", 5, "--radius", 7) is None
    assert start(MAMMALS, "--closure", "--dim", 5, "--loss", "hinge") is None
    assert start(MAMMALS, "--closure", "--dim", 2, "--space", "euclidean") is None


def test_new_leaves_land_at_a_leafs_depth(gembed, tmp_path):
    run(gembed, "split", MAMMALS, "--by", "leaf", "--train", "kept", "--test", "new", cwd=tmp_path)
    run(gembed, "train", "kept", "--task", "hierarchy", "--epochs", 300, *STEADY, "-o", "old", cwd=tmp_path)
    run(gembed, "train", MAMMALS, "--init", "old", "--freeze", "-o", "m", cwd=tmp_path)
    depths, new = depths_of(gembed, tmp_path / "m"), set(parents_in(tmp_path / "new"))
    old = set(depths) - new - set().union(*parents_in(MAMMALS).values())
    medians = [np.median([depths[term] for term in terms]) for terms in (new, old)]
    assert medians[0] == pytest.approx(medians[1], abs=0.5)
    assert result_of(gembed, "eval", "m", "new", cwd=tmp_path)["parent_hits_at_1"] > 0.85


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("by", ["leaf", "extra-parent"])
def test_a_hierarchys_splits_keep_it_whole(gembed, tmp_path, by, seed):
    edges, _ = ontology(300, 0.3, seed)
    whole = parents_in(write_rows(tmp_path / "all", edges))
    implied = [(term, "t0") for term in list(whole)[-20:] if whole[term] != {"t0"}]

    def split(rows, *flags):
        write_rows(tmp_path / "all", rows)
        files = "--train", "kept", "--test", "out", "--seed", seed
        said = result_of(gembed, "split", "all", "--by", by, *flags, *files, cwd=tmp_path)
        assert said["orphaned_nodes"] == said["stranded_nodes"] == 0
        return parents_in(tmp_path / "kept"), parents_in(tmp_path / "out")

    kept, out = split(edges)
    assert (kept, out) == split((edges + implied)[::-1]) == split(edges, "--closure")
    assert {term: kept.get(term, set()) | out.get(term, set()) for term in whole} == whole
    assert all("t0" in ancestors_of(kept, term) for term in kept)
    leaves = set(whole) - set().union(*whole.values())
    qualified = leaves if by == "leaf" else {term for term in whole if len(whole[term]) > 1}
    assert set(out) <= qualified and len(out) == int(0.1 * len(qualified) + 0.5)
    assert all(term not in kept if by == "leaf" else len(own) == 1 for term, own in out.items())


def test_an_ontology_that_is_cut_or_read_without_its_closure_gets_a_warning(gembed, tmp_path):
    whole = parents_in(write_rows(tmp_path / "all", ontology(2000, 0.35, 1)[0]))
    assert "pass --closure" in run(gembed, "train", "all", "--epochs", 0.1, "-o", "m", cwd=tmp_path).stderr
    done = run(
        gembed, "split", "all", "--directed", "--train", "kept", "--test", "out", "--json", cwd=tmp_path
    )
    kept = parents_in(tmp_path / "kept")
    orphans = set(whole) & set().union(*kept.values()) - set(kept)
    assert json.loads(done.stdout)["orphaned_nodes"] == len(orphans) > 0
    assert "cuts the hierarchy apart" in done.stderr


@pytest.fixture(scope="module", params=["leaf", "extra-parent"])
def placing(request, gembed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("placing")
    edges, features = ontology(1200, 0.3, 2)
    write_rows(folder / "all", edges)
    write_rows(folder / "features", [(term, *row) for term, row in features.items()])
    run(
        gembed,
        "split",
        "all",
        "--by",
        request.param,
        "--fraction",
        0.2,
        "--train",
        "kept",
        "--test",
        "out",
        cwd=folder,
    )
    run(gembed, "train", "kept", "--features", "features", *PLACING, "-o", "m", cwd=folder)
    return folder, features


def test_placing_beats_cosine_and_eval_scores_what_predict_lists(gembed, placing):
    folder, features = placing
    kept, out = parents_in(folder / "kept"), parents_in(folder / "out")
    scores = result_of(gembed, "eval", "m", "out", "--features", "features", cwd=folder)
    lists = lists_of(run(gembed, "predict", "m", "--features", "features", cwd=folder).stdout)
    assert scores["queries"] == len(out)
    assert scores["parent_hits_at_1"] == pytest.approx(np.mean([lists[term][0] in out[term] for term in out]))
    assert scores["parent_hits_at_10"] == pytest.approx(
        np.mean([bool(out[term] & set(lists[term])) for term in out])
    )
    above = {term: ancestors_of(kept, term) for term in features}

    def could_be_parent(other, term):
        return other != term and other not in above[term] and term not in above[other]

    assert all(could_be_parent(other, term) for term, answers in lists.items() for other in answers)
    unit = {term: row / np.linalg.norm(row) for term, row in features.items()}
    by_cosine = [
        max(
            (other for other in ["t0", *kept] if could_be_parent(other, term)),
            key=lambda other: unit[other] @ unit[term],
        )
        in out[term]
        for term in out
    ]
    assert scores["cosine_parent_hits_at_1"] == pytest.approx(np.mean(by_cosine))
    assert 1 - scores["parent_hits_at_1"] < 0.8 * (1 - scores["cosine_parent_hits_at_1"])


def test_the_known_edges_and_a_terms_own_features_give_the_same_lists(gembed, placing):
    folder, _ = placing
    predict = gembed, "predict", "m", "t5", "t40", "-k", 700
    plain = run(*predict, cwd=folder).stdout
    assert plain == run(*predict, "--known", "kept", "--features", "features", cwd=folder).stdout
    scores = [float(line.split("\t")[2]) for line in plain.splitlines() if line.startswith("t40\t")]
    assert scores == sorted(scores, reverse=True) and np.exp(scores[:10]).sum() < 1
    assert (
        "score held-out ones" in run(gembed, "eval", "m", "kept", "--features", "features", cwd=folder).stderr
    )


def test_a_simulated_gpu_places_as_the_cpu_does(gembed, placing, simulator):
    predict = gembed, "predict", placing[0] / "m", "t5", "t40", "t300"
    assert run(*predict, "--device", "cuda", GEMBED_CUDA_MODULE=simulator()).stdout == run(*predict).stdout


def test_words_of_a_wide_sparse_view_place_terms_too(gembed, tmp_path):
    edges, _ = ontology(400, 0, 3)
    parents = parents_in(write_rows(tmp_path / "all", edges))
    words = {term: {term, *parents.get(term, ())} for term in ["t0", *parents]}
    rows = [
        (term, " ".join(f"{i}:1" for i in sorted(1 + 50 * int(w[1:]) for w in own)))
        for term, own in words.items()
    ]
    write_rows(tmp_path / "words", rows)
    run(gembed, "split", "all", "--by", "leaf", "--train", "kept", "--test", "out", cwd=tmp_path)
    run(gembed, "train", "kept", "--features", "words", *PLACING, "-o", "m", cwd=tmp_path)
    assert (
        result_of(gembed, "eval", "m", "out", "--features", "words", cwd=tmp_path)["parent_hits_at_1"] > 0.8
    )


def test_the_golden_placer_gives_the_same_lists(gembed):
    """It fails if a signal changes, which would spoil every saved placer."""
    model = SOURCE_DIR / "tests/golden/format-1-placer.safetensors"
    found = [line.split("\t") for line in run(gembed, "predict", model, "--all", "-k", 1).stdout.splitlines()]
    expected = [line.split("\t") for line in model.with_suffix(".tsv").read_text().splitlines()]
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert [float(row[2]) for row in found] == pytest.approx([float(row[2]) for row in expected], abs=1e-3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train data/lesmis.tsv --directed --direct-weight 5 -o m", "needs --closure"),
        ("train data/lesmis.tsv --start radial -o m", "pass --closure"),
        ("train data/mammals.tsv --closure --start radial --space sphere -o m", "needs hyperbolic"),
        (
            "train data/mammals.tsv --task hierarchy --features data/digits/digits.tsv -o m",
            "no term has features",
        ),
        (
            "train data/mammals.tsv --task hierarchy --features data/digits/digits.tsv --hidden 4 -o m",
            "trains none",
        ),
        ("split data/mammals.tsv --by leaf --uniform --train a --test b", "contradicts --by leaf"),
        ("split data/mammals-tree.tsv --by extra-parent --train a --test b", "has a second parent"),
        ("nearest PLACER t1 --parents --children", "give one of"),
        ("predict PLACER --top 3", "places terms"),
        ("predict PLACER --features data/digits/images.tsv", "64"),
        ("embed PLACER --features data/digits/images.tsv", "predict --features"),
        ("predict tests/golden/format-1.safetensors --features data/digits/images.tsv", "--task hierarchy"),
    ],
)
def test_refusals_name_their_cause(gembed, tmp_path, command, message):
    for folder in "data", "tests":
        (tmp_path / folder).symlink_to(SOURCE_DIR / folder)
    (tmp_path / "PLACER").symlink_to(SOURCE_DIR / "tests/golden/format-1-placer.safetensors")
    assert message in run(gembed, *command.split(), cwd=tmp_path, status=2).stderr
