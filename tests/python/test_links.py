"""--task links, predict and eval's baselines, through the real binary and against brute force."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

DATA = SOURCE_DIR / "data"
GOLDEN = SOURCE_DIR / "tests/golden"
QUICK = "--task", "links", "--dim", 8, "--epochs", 10, "--radius", 2, "--deterministic", "--device", "cpu"
METRICS = "map", "hits_at_10", "recall_at_k", "precision_at_k", "ndcg_at_k"


def write_pairs(path, pairs):
    path.write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    return path


def clustered(nodes, edges, seed):
    """Nodes on a ring, most often joined to near ones."""
    random = np.random.default_rng(seed)
    sources = random.integers(nodes, size=edges)
    targets = (sources + np.rint(random.laplace(0, 5, edges)).astype(int)) % nodes
    return sorted({(a, b) for a, b in zip(sources.tolist(), targets.tolist(), strict=True) if a != b})


def lists_of(text):
    lists = defaultdict(dict)
    for query, node, score in (line.split("\t") for line in text.splitlines()):
        assert node not in lists[query]
        lists[query][node] = float(score)
    return lists


@dataclass
class Job:
    gembed: Path
    kind: str
    folder: Path

    def __call__(self, command, *arguments, **variables):
        return run(self.gembed, command, "m", *arguments, "--known", "train", cwd=self.folder, **variables)

    def targets(self, name):
        found = defaultdict(set)
        for a, b in (line.split("\t") for line in (self.folder / name).read_text().splitlines()):
            found[a].add(b)
            if self.kind == "undirected":
                found[b].add(a)
        return found

    def neighbours(self):
        found = defaultdict(set)
        for a, targets in self.targets("train").items():
            for b in targets:
                found[a].add(b)
                found[b].add(a)
        return found

    def candidates(self, query):
        side = "right:" if self.kind == "bipartite" else ""
        return (
            {node for node in self.neighbours() if node.startswith(side)}
            - {query}
            - self.targets("train")[query]
        )


@pytest.fixture(scope="module", params=["undirected", "directed", "bipartite"])
def job(request, gembed, tmp_path_factory):
    """With more nodes than a query has candidates, so that some targets follow them."""
    folder = tmp_path_factory.mktemp(request.param)
    flags = [] if request.param == "undirected" else [f"--{request.param}"]
    far = np.random.default_rng(2).integers(330, size=(60, 2)).tolist()
    write_pairs(folder / "all", clustered(330, 1500, 1) + far)
    run(gembed, "split", "all", *flags, "--train", "train", "--test", "test", cwd=folder)
    run(gembed, "train", "train", *flags, *QUICK, "-o", "m", cwd=folder)
    return Job(gembed, request.param, folder)


def brute_force(job, score, k):
    rows, hits = [], []
    for query, targets in job.targets("test").items():
        rivals = np.array([score(query, node) for node in job.candidates(query) - targets])
        own = -np.sort([-score(query, node) for node in targets])[:, None]
        closer = ((rivals > own).sum(axis=1) + (rivals >= own).sum(axis=1)) / 2
        order = np.arange(1, len(targets) + 1)
        listed = order + closer <= k
        gain = (listed / np.log2(1 + order + closer)).sum() / (1 / np.log2(1 + order[:k])).sum()
        rows.append([(order / (order + closer)).mean(), listed.mean(), listed.sum() / k, gain])
        hits.extend(closer <= 9)
    means = np.mean(rows, axis=0)
    return [means[0], np.mean(hits), *means[1:]]


def test_eval_scores_the_lists_that_predict_gives(job):
    found = json.loads(job("eval", "test", "-k", 7, "--json").stdout)
    assert found["scored_by"] == "ranker"
    for prefix, flags in ("", []), ("vectors_", ["--vectors-only"]):
        lists = lists_of(job("predict", "--all", "-k", 1000, *flags).stdout)
        places = {query: {node: -i for i, node in enumerate(each)} for query, each in lists.items()}
        expected = brute_force(job, lambda query, node, places=places: places[query][node], 7)
        assert [found[prefix + key] for key in METRICS] == pytest.approx(expected, abs=1e-6)
    assert max(max(each.values()) for each in lists_of(job("predict", "--top", 1).stdout).values()) < 0
    assert found["map"] > 3 * found["popularity_map"]


def test_the_baselines_equal_their_definitions(job):
    near, known = job.neighbours(), job.targets("train")
    popularity = {node: sum(node in targets for targets in known.values()) for node in near}

    def adamic_adar(query, node):
        return round(sum(1 / np.log(len(near[z])) for z in near[query] & near[node]), 9)

    def walk(query, node):
        paths = sum(1 / len(near[a]) / len(near[b]) for a in near[query] for b in near[a] & near[node])
        return round(paths * len(near[node]) ** -0.4, 9)

    found = json.loads(job("eval", "test", "-k", 7, "--json").stdout)
    name, score = ("three_step_walk", walk) if job.kind == "bipartite" else ("adamic_adar", adamic_adar)
    # Sums in single precision can part a tie.
    assert [found[f"{name}_{key}"] for key in METRICS] == pytest.approx(brute_force(job, score, 7), abs=0.005)
    expected = brute_force(job, lambda _, node: popularity[node], 7)
    assert [found[f"popularity_{key}"] for key in METRICS] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("flags", [[], ["--vectors-only"]])
def test_lists_hold_each_new_link_once_and_the_best_first(job, flags):
    whole = lists_of(job("predict", "--all", "-k", 1000, *flags).stdout)
    short = lists_of(job("predict", "--all", "-k", 3, "--threads", 1, *flags).stdout)
    assert set(whole) == {node for node in job.neighbours() if not node.startswith("right:")}
    for query in list(whole)[::10]:
        assert set(whole[query]) == job.candidates(query)
    for query, scores in whole.items():
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        assert list(short[query].items()) == list(scores.items())[:3]

    pair = frozenset if job.kind == "undirected" else tuple
    best = defaultdict(lambda: -np.inf)
    for query, scores in whole.items():
        for node, score in scores.items():
            best[pair((query, node))] = max(best[pair((query, node))], score)
    rows = [line.split("\t") for line in job("predict", "--top", 15000, *flags).stdout.splitlines()]
    assert [float(row[2]) for row in rows] == sorted(best.values(), reverse=True)[:15000]
    assert len({pair(row[:2]) for row in rows}) == 15000
    assert all(best[pair(row[:2])] == float(row[2]) for row in rows)


def test_a_bare_id_is_a_left_hand_node(job):
    listed = json.loads(job("predict", "5", "-k", 2, "--json").stdout)["queries"]
    assert [(each["node"], len(each["candidates"])) for each in listed] == [
        ("left:5" if job.kind == "bipartite" else "5", 2)
    ]


def test_the_guarantee_covers_hidden_links(gembed, tmp_path):
    write_pairs(tmp_path / "all", clustered(150, 1200, 3))
    covered, failures = [], 0
    for seed in range(12):
        files = "--train", "train", "--test", "test", "--seed", seed
        run(gembed, "split", "all", "--directed", "--uniform", *files, cwd=tmp_path)
        options = "--directed", *QUICK, "--guarantee", "--seed", seed
        said = result_of(gembed, "train", "train", *options, "-o", "m", cwd=tmp_path)["held_out"]
        job = Job(gembed, "directed", tmp_path)
        lists = lists_of(job("predict", "--all", "-k", 150).stdout)
        ranks = [1 + list(lists[a]).index(b) for a, targets in job.targets("test").items() for b in targets]
        covered.append([np.mean(np.array(ranks) <= said[f"list_length_{p}"]) for p in (50, 80, 90)])
        failures += json.loads(job("eval", "test", "--json").stdout)["hits_at_10"] < said["hits_at_10_bound"]
    assert np.mean(covered, axis=0) == pytest.approx([0.53, 0.81, 0.91], abs=0.06)
    assert failures <= 2
    assert said["guarantee"] and "uniformly at random" in said["assumption"]


def test_a_guarantee_neither_trains_on_its_edges_nor_lists_them(gembed, tmp_path):
    pairs = clustered(150, 1200, 4)
    write_pairs(tmp_path / "train", pairs)
    done = run(gembed, "train", "train", "--directed", *QUICK, "--guarantee", "-o", "m", cwd=tmp_path)
    assert "theorem, since the model withholds" in " ".join(done.stdout.split())
    lists = lists_of(Job(gembed, "directed", tmp_path)("predict", "--all", "-k", 150).stdout)
    assert not any(str(b) in lists[str(a)] for a, b in pairs)
    assert len(load_file(tmp_path / "m")["ranker.withheld"]) == -(-len(pairs) // 10)
    described = result_of(
        gembed, "train", "train", "--directed", *QUICK, "--guarantee", "-o", "m", cwd=tmp_path
    )
    assert described["samples"] == 10 * (len(pairs) * 9 // 10)


def test_nothing_can_be_predicted_on_a_random_graph(gembed, tmp_path):
    write_pairs(tmp_path / "train", np.random.default_rng(5).integers(400, size=(3000, 2)).tolist())
    assert "Nothing can be predicted" in run(gembed, "train", "train", *QUICK, "-o", "m", cwd=tmp_path).stdout
    assert (
        "held-out edges" in run(gembed, "bound", "train", "--model", "m", cwd=tmp_path).stdout.split("\n")[0]
    )
    assert not result_of(gembed, "info", tmp_path / "m")["held_out"]["beats_chance"]
    assert "could not be told from chance" in Job(gembed, "undirected", tmp_path)("predict", "1").stderr


@pytest.mark.parametrize("flags", [[], ["--guarantee"]])
def test_the_baselines_do_not_see_the_calibration_edges(gembed, tmp_path, flags):
    write_pairs(tmp_path / "train", np.random.default_rng(6).integers(400, size=(4000, 2)).tolist())
    said = result_of(gembed, "train", "train", "--bipartite", *QUICK, *flags, "-o", "m", cwd=tmp_path)[
        "held_out"
    ]
    assert max(said["three_step_walk_hits_at_10"], said["popularity_hits_at_10"]) < 2 * 10 / 400


@pytest.mark.parametrize("flags", [[], ["--vectors-only"]])
def test_an_item_is_not_given_its_own_users(gembed, tmp_path, flags):
    pairs = clustered(100, 600, 7)
    write_pairs(tmp_path / "train", pairs)
    run(gembed, "train", "train", "--bipartite", "--directed", *QUICK, "--guarantee", "-o", "m", cwd=tmp_path)
    listed = lists_of(Job(gembed, "bipartite", tmp_path)("predict", "right:5", "-k", 200, *flags).stdout)
    users = {f"left:{a}" for a, _ in pairs}
    assert set(listed["right:5"]) == users - {f"left:{a}" for a, b in pairs if b == 5}


def test_directions_that_would_spoil_the_figures_are_named(gembed, tmp_path):
    pairs = clustered(100, 600, 7)
    train = gembed, "train", tmp_path / "train", "--directed", *QUICK, "-o", tmp_path / "m"
    write_pairs(tmp_path / "train", pairs + [(b, a) for a, b in pairs])
    assert "given away by its reverse" in run(*train).stderr
    assert "drop --undirected" in Job(gembed, "", tmp_path)("predict", 1, "--undirected", status=2).stderr
    write_pairs(tmp_path / "train", [(f"left:{a}", f"right:{b}") for a, b in pairs] + [("right:1", "left:9")])
    assert "from right to left" in run(*train, status=2).stderr


def test_rows_of_weight_zero_get_a_warning(gembed, tmp_path):
    (tmp_path / "train").write_text((DATA / "lesmis.tsv").read_text() + "Valjean\tBahorel\t0\n")
    (tmp_path / "m").symlink_to(GOLDEN / "format-1-ranker-undirected.safetensors")
    predict = "predict", "Valjean", "-k", 77
    done = Job(gembed, "undirected", tmp_path)(*predict)
    assert "Bahorel" in done.stdout and "--unweighted leaves them out" in done.stderr
    assert "Bahorel" not in Job(gembed, "undirected", tmp_path)(*predict, "--unweighted").stdout


def test_the_golden_ranker_gives_the_same_lists(gembed):
    """It fails if a signal changes, which would spoil every saved ranker."""
    for kind in "undirected", "directed", "bipartite":
        model = GOLDEN / f"format-1-ranker-{kind}.safetensors"
        found = lists_of(run(gembed, "predict", model, "--known", DATA / "lesmis.tsv", "--top", 12).stdout)
        expected = lists_of(model.with_suffix(".tsv").read_text())
        assert found == {query: pytest.approx(scores, abs=1e-3) for query, scores in expected.items()}


@pytest.mark.parametrize(
    ("arguments", "flags", "task"),
    [
        ("lesmis.tsv", "", "links"),
        ("mammals.tsv", "--directed", "hierarchy"),
        ("karate.tsv", "--preset deepwalk", "classes"),
    ],
)
def test_without_a_task_one_line_names_one(gembed, tmp_path, arguments, flags, task):
    done = run(gembed, "train", DATA / arguments, *flags.split(), "--epochs", 1, "-o", tmp_path / "m")
    assert [f"--task {task}" in line for line in done.stderr.splitlines() if "--task" in line] == [True]


def test_hard_negatives_are_a_default_only_for_hierarchies(gembed, tmp_path):
    def hard_negatives(edges, *flags):
        return result_of(gembed, "train", edges, *flags, "--epochs", 1, "-o", tmp_path / "m")[
            "hard_negatives"
        ]

    ring = write_pairs(tmp_path / "ring", clustered(150, 1200, 4))
    assert not hard_negatives(ring, "--directed") and not hard_negatives(ring, "--bipartite")
    assert hard_negatives(DATA / "mammals.tsv", "--directed")
    assert hard_negatives(DATA / "mammals-tree.tsv", "--task", "hierarchy")


def test_select_trains_its_winner_for_the_task(gembed, tmp_path):
    options = "--task", "links", "--dim", 4, "--epochs", 5, "--deterministic"
    printed = run(gembed, "select", DATA / "lesmis.tsv", *options, "-o", "m", cwd=tmp_path).stdout
    assert "\nsips " in printed and "held-out edges, which it never saw" in printed
    selected = (tmp_path / "m").read_bytes()
    assert "On 23 test edges" in printed  # a tenth of those that do not calibrate
    command = next(line for line in printed.splitlines() if line.startswith("  gembed-gpu train"))
    run("bash", "-c", command.replace("gembed-gpu", str(gembed), 1), cwd=tmp_path)
    assert (tmp_path / "m").read_bytes() == selected
    for task, edges, key in (
        ("hierarchy", "mammals-tree.tsv", "closure"),
        ("classes", "lesmis.tsv", "propagate"),
    ):
        run(
            gembed, "select", DATA / edges, "--task", task, "--dim", 4, "--epochs", 1, "-o", "m", cwd=tmp_path
        )
        assert result_of(gembed, "info", tmp_path / "m")[key] is True


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train data/mammals-tree.tsv --closure --task links -o m", "does not work with --closure"),
        ("train tests/cases/triangle.txt --task links -o m", "needs 30 edges"),
        ("train data/lesmis.tsv --guarantee -o m", "--guarantee"),
        ("predict RANKER Valjean", "needs --known"),
        ("predict RANKER --known data/lesmis.tsv Valjean --all", "name none"),
        ("predict RANKER --known data/lesmis.tsv --top 3 -k 3", "give one of them"),
        ("predict RANKER --known data/karate.tsv --all", "none of the nodes"),
        ("predict RANKER --known data/lesmis.tsv --all --bipartite", "trained without --bipartite"),
    ],
)
def test_refusals_name_their_cause(gembed, tmp_path, command, message):
    for folder in "data", "tests":
        (tmp_path / folder).symlink_to(SOURCE_DIR / folder)
    (tmp_path / "RANKER").symlink_to(GOLDEN / "format-1-ranker-undirected.safetensors")
    assert message in run(gembed, *command.split(), cwd=tmp_path, status=2).stderr
