"""What a model records of its training, what later commands do with it, and the guards on their files."""

import numpy as np
import pytest
from safetensors import safe_open
from support import SOURCE_DIR, result_of, run

DATA = SOURCE_DIR / "data"
TREE, MAMMALS, LESMIS = DATA / "mammals-tree.tsv", DATA / "mammals.tsv", DATA / "lesmis.tsv"
OF_ONE_RUN = {"checksum", "run_checksum", "samples", "epochs", "fixed_samples"}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def recorded(path, but=OF_ONE_RUN):
    with safe_open(path, "numpy") as model:
        return {key: value for key, value in model.metadata().items() if key not in but}


def pairs_in(path):
    return [line.split("\t")[:2] for line in path.read_text().splitlines() if line[0] != "#"]


def write(path, pairs):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines("\t".join(pair) + "\n" for pair in pairs)


@pytest.mark.parametrize(
    "options",
    [
        "--closure --dim 3 --radius 6 --temperature 0.5 --seed 7 --lr 0.2 --negatives 9 --hard-negatives 2",
        "--directed --columns 2,1 --space sphere --deterministic",
        "--bipartite --space euclidean --loss hinge --power 1 --threshold 2 --sampler simple --positives 2",
        "--preset node2vec --p 2 --q 0.5 --window 3 --dim 8 --shared-negatives 2 --negative-weight 2",
        "--space inner --context --loss logistic --sampler skipgram --alpha 0.5 --weight-decay 0.01",
    ],
    ids=lambda options: options.split()[0],
)
@pytest.mark.parametrize("freeze", [False, True])
def test_every_option_survives_a_further_run(gembed, tmp_path, options, freeze):
    write("grown", [*pairs_in(TREE), ["new", "lion.n.01"]])
    run(gembed, "train", TREE, *options.split(), "--epochs", 0.2, "-o", "first")
    run(gembed, "train", "grown", "--init", "first", *["--freeze"] * freeze, "--epochs", 0.2, "-o", "second")
    run(gembed, "train", "grown", "--init", "second", "--epochs", 0.2, "-o", "third")
    run(gembed, "train", "grown", *options.split(), "--epochs", 0.2, "-o", "direct")
    but = OF_ONE_RUN | {"graph_checksum", "start"}
    assert recorded("second", but) == recorded("third", but) == recorded("direct", but)


def test_every_option_survives_embedding_new_nodes(gembed):
    links, features = DATA / "linnerud/links.tsv", DATA / "linnerud/exercise.tsv"
    run(
        gembed,
        "train",
        links,
        "--features",
        features,
        "--directed",
        "--columns",
        "2,1",
        "--epochs",
        2,
        "-o",
        "a",
    )
    header, first = [line for line in features.read_text().splitlines() if line[0] != "#"][:2]
    write("new", [[header], ["newcomer", *first.split("\t")[1:]]])
    run(gembed, "embed", "a", "--features", "new", "--append", "-o", "b")
    but = {"checksum", "run_checksum"}
    before, after = recorded("a", but), recorded("b", but)
    assert {key for key in before if before[key] != after.get(key)} <= {"views"}
    assert after["columns"] == "2,1"


def test_the_winner_of_select_records_how_its_edges_were_read(gembed):
    run(gembed, "select", LESMIS, "--bipartite", "--columns", "2,1", "--dim", 2, "--epochs", 2, "-o", "m")
    assert (recorded("m")["bipartite"], recorded("m")["columns"]) == ("true", "2,1")


def test_a_grown_hierarchy_is_scored_as_a_closure(gembed):
    write("grown", [*pairs_in(TREE), ["sabretooth", "big_cat.n.01"]])
    run(gembed, "train", TREE, "--closure", "--dim", 5, "-o", "first")
    run(gembed, "train", "grown", "--init", "first", "--freeze", "-o", "second")
    assert result_of(gembed, "eval", "second", "grown")["map"] > 0.97


def test_eval_takes_the_models_columns(gembed):
    write("reversed", [pair[::-1] for pair in pairs_in(MAMMALS)])
    run(gembed, "train", "reversed", "--columns", "2,1", "--directed", "--dim", 5, "-o", "m")
    assert result_of(gembed, "eval", "m", "reversed")["map"] > 0.97
    assert "from target to source" in run(gembed, "eval", "m", MAMMALS).stderr
    assert result_of(gembed, "eval", "m", MAMMALS, "--columns", "1,2")["map"] > 0.97


def test_the_files_of_split_are_not_reversed_twice(gembed):
    write("reversed", [pair[::-1] for pair in pairs_in(MAMMALS)])
    run(gembed, "split", "reversed", "--columns", "2,1", "--directed", "--train", "a", "--test", "b")
    run(gembed, "train", "a", "--directed", "--dim", 5, "-o", "m")
    assert result_of(gembed, "eval", "m", "b", "--known", "a")["map"] > 0.7
    run(gembed, "train", "reversed", "--columns", "2,1", "--directed", "--dim", 5, "-o", "whole")
    assert result_of(gembed, "eval", "whole", "b", "--known", "a")["map"] > 0.9


def test_a_model_keeps_how_weights_and_ids_were_read(gembed):
    write("floats", [(f"{node}.0", f"{(node * 7 + 1) % 30}.0", str(node + 1)) for node in range(30)])
    run(gembed, "train", "floats", "--integer-ids", "--unweighted", "--epochs", 2, "-o", "m")
    assert result_of(gembed, "train", "floats", "--init", "m", "--epochs", 2, "-o", "next")["nodes"] == 30
    assert recorded("next") == recorded("m")
    assert "differ" not in run(gembed, "bound", "floats", "--model", "m").stderr


def test_a_given_option_overrules_inherited_ones_that_contradict_it(gembed):
    run(gembed, "train", LESMIS, "--sampler", "simple", "--epochs", 2, "-o", "m")
    update = result_of(gembed, "train", LESMIS, "--init", "m", "--window", 3, "--epochs", 2, "-o", "next")
    assert (update["sampler"], update["window"]) == ("auto", 3)


def test_an_update_that_the_first_release_began_is_resumed(gembed, tmp_path):
    """That release did not take the seed and the rate from the earlier model."""
    golden = SOURCE_DIR / "tests/golden"
    (tmp_path / "m.checkpoint").write_bytes((golden / "format-1-init.checkpoint").read_bytes())
    options = "--init", golden / "format-1-earlier.safetensors", "--epochs", 20000, "--resume"
    resumed = result_of(gembed, "train", DATA / "karate.tsv", *options, "-o", "m")
    assert resumed["resumed_samples"] > 0
    assert resumed["seed"] == 0
    finished = (tmp_path / "m").read_bytes()
    assert "nothing to resume" in run(gembed, "train", DATA / "karate.tsv", *options, "-o", "m").stderr
    assert (tmp_path / "m").read_bytes() == finished
    (tmp_path / "m.checkpoint").write_bytes((golden / "format-1-init.checkpoint").read_bytes())
    other = run(gembed, "train", DATA / "karate.tsv", *options, "--lr", 0.01, "-o", "m", status=2)
    assert "from another run" in other.stderr


def test_runs_of_the_first_release_go_on_with_its_defaults(gembed, tmp_path):
    def resume(name, command, *options):
        golden = SOURCE_DIR / f"tests/golden/format-1-{name}.checkpoint"
        (tmp_path / "m.checkpoint").write_bytes(golden.read_bytes())
        return result_of(
            gembed, command, DATA / "karate.tsv", *options, "--deterministic", "--resume", "-o", "m"
        )

    trained = resume("directed", "train", "--directed", "--dim", 2, "--epochs", 20000)
    assert trained["resumed_samples"] > 0 and trained["hard_negatives"] == 4
    finished = (tmp_path / "m").read_bytes()
    again = "train", DATA / "karate.tsv", "--directed", "--dim", 2, "--deterministic", "--resume", "-o", "m"
    assert "nothing to resume" in run(gembed, *again, "--epochs", 20000).stderr
    assert (tmp_path / "m").read_bytes() == finished
    assert result_of(gembed, *again, "--epochs", 5)["hard_negatives"] == 0
    resume("select-directed", "select", "--directed", "--dim", 2, "--epochs", 3000, "--queries", 2)
    assert result_of(gembed, "info", "m")["hard_negatives"] == 4
    assert len(resume("select-defaults", "select", "--epochs", 3000, "--queries", 2)["candidates"]) == 30


def test_eval_warns_when_an_earlier_model_saw_the_held_out_edges(gembed):
    run(gembed, "split", LESMIS, "--train", "train", "--test", "test")
    run(gembed, "train", LESMIS, "--epochs", 2, "-o", "whole")
    run(gembed, "train", "train", "--init", "whole", "--epochs", 2, "-o", "m")
    assert "flatter" in run(gembed, "eval", "m", "test", "--known", "train").stderr


def test_select_keeps_an_input_named_as_its_trials_checkpoint(gembed, tmp_path):
    (tmp_path / "m.trial.checkpoint").write_bytes(LESMIS.read_bytes())
    run(gembed, "select", "m.trial.checkpoint", "--dim", 2, "--epochs", 2, "-o", "m", status=2)
    assert (tmp_path / "m.trial.checkpoint").exists()


def test_eval_warns_when_the_model_saw_the_held_out_edges(gembed):
    run(gembed, "split", LESMIS, "--train", "train", "--test", "test")
    run(gembed, "split", LESMIS, "--train", "other", "--test", "unused", "--seed", 1)
    for edges, leaks in ((LESMIS, True), ("other", True), ("test", True), ("train", False)):
        run(gembed, "train", edges, "--epochs", 2, "-o", "m")
        notes = run(gembed, "eval", "m", "test", "--known", "train").stderr
        assert ("flatter" in notes) == leaks, edges


def test_the_order_of_the_known_edges_raises_no_warning(gembed):
    run(gembed, "split", DATA / "karate.tsv", "--train", "train", "--test", "test")
    run(gembed, "train", "train", "--epochs", 2, "-o", "m")
    with open("train", encoding="utf-8") as file:
        write("shuffled", sorted(line.split() for line in file)[::-1])
    assert "warning" not in run(gembed, "eval", "m", "test", "--known", "shuffled").stderr


def test_known_edges_may_come_in_several_files(gembed, tmp_path):
    run(gembed, "split", DATA / "karate.tsv", "--train", "train", "--test", "test")
    run(gembed, "train", "train", "-o", "m")
    pairs = pairs_in(tmp_path / "train")
    write("a", pairs[::2])
    write("b", pairs[1::2])
    whole = result_of(gembed, "eval", "m", "test", "--known", "train")
    parts = result_of(gembed, "eval", "m", "test", "--known", "a", "--known", "b")
    assert (parts["map"], parts["mean_rank"]) == (whole["map"], whole["mean_rank"])
    nearest = [gembed, "nearest", "m", "--all"]
    assert run(*nearest, "--known", "a", "--known", "b").stdout == run(*nearest, "--known", "train").stdout


@pytest.mark.parametrize(
    "line",
    [
        "eval m --labels a --labels b",
        "train e -o a -o b",
        "train e --init a --init b -o m",
        "bound e --model a --model b",
    ],
)
def test_a_second_file_is_refused_where_only_one_can_count(gembed, line):
    assert "takes one file" in run(gembed, *line.split(), status=2).stderr


def test_a_bipartite_model_is_used_with_the_ids_as_they_are_in_the_file(gembed):
    ratings = SOURCE_DIR / "tests/cases/misread/ratings.csv"
    assert result_of(gembed, "train", ratings, "--bipartite", "-o", "m")["bipartite"]
    assert result_of(gembed, "info", "m")["bipartite"]
    assert result_of(gembed, "eval", "m", ratings)["unknown_nodes"] == 0
    assert run(gembed, "score", "m", ratings).stdout.count("left:1\tright:") == 2
    assert "left:1" in run(gembed, "nearest", "m", "1", status=2).stderr


def test_the_names_of_an_array_are_not_overwritten(gembed, tmp_path):
    np.save("x.npy", np.eye(3, dtype=np.float32))
    write("x.names.txt", ["a", "b", "c"])
    write("edges", ["ab", "bc"])
    run(gembed, "train", "edges", "--features", "x.npy", "-o", "x.names.txt", status=2)
    assert (tmp_path / "x.names.txt").read_text() == "a\nb\nc\n"


def test_an_input_is_not_taken_for_the_runs_checkpoint(gembed, tmp_path):
    run(gembed, "train", LESMIS, "--epochs", 1, "-o", "m.checkpoint")
    before = (tmp_path / "m.checkpoint").read_bytes()
    run(gembed, "train", LESMIS, "--init", "m.checkpoint", "-o", "m", status=2)
    assert (tmp_path / "m.checkpoint").read_bytes() == before


def test_a_part_of_a_folder_is_not_overwritten(gembed, tmp_path):
    (tmp_path / "table").mkdir()
    write("table/part-0", ["ab", "bc"])
    run(gembed, "train", "table", "-o", "table/part-0", status=2)
    assert (tmp_path / "table/part-0").read_text() == "a\tb\nb\tc\n"


def test_train_counts_the_nodes_that_have_no_edge(gembed):
    isolated = SOURCE_DIR / "tests/cases/isolated.mtx"
    assert "4 of the 6 nodes have no edge" in run(gembed, "train", isolated, "-o", "m").stderr
    assert result_of(gembed, "train", isolated, "-o", "m")["isolated_nodes"] == 4
