"""The Python package's results, beside the command line's, and how it behaves in a process."""

import gc
import inspect
import logging
import multiprocessing
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import gembed as ge
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from support import SOURCE_DIR, result_of, run

DATA = SOURCE_DIR / "data"
LESMIS = DATA / "lesmis.tsv"
KARATE = np.array(nx.karate_club_graph().edges)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("package") / "lesmis.safetensors"


@pytest.fixture(scope="module")
def model(saved):
    return ge.train(LESMIS, task="links", space="hyperbolic", dim=5, epochs=20, output=saved)


def assert_rows(frame, done):
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    assert frame.iloc[:, :2].to_numpy().tolist() == [row[:2] for row in rows]
    assert np.allclose(
        frame.iloc[:, 2:], np.array([row[2:] for row in rows], float), rtol=1e-5, equal_nan=True
    )


def without_times(report):
    return {
        key: without_times(value) if isinstance(value, dict) else value
        for key, value in report.items()
        if "seconds" not in key
    }


def test_tables_are_the_commands_rows(gembed, model, saved, tmp_path):
    assert_rows(
        model.nearest(["Valjean", "Javert"], 3), run(gembed, "nearest", saved, "Valjean", "Javert", "-k", 3)
    )
    assert_rows(model.nearest(k=1), run(gembed, "nearest", saved, "--all", "-k", 1))
    assert_rows(
        model.nearest("Marius", plus="Valjean", minus=["Cosette"]),
        run(gembed, "nearest", saved, "Marius", "--plus", "Valjean", "--minus", "Cosette"),
    )
    assert_rows(
        model.predict("Valjean", known=LESMIS), run(gembed, "predict", saved, "Valjean", "--known", LESMIS)
    )
    assert_rows(
        model.predict(top=5, known=[LESMIS]), run(gembed, "predict", saved, "--top", 5, "--known", LESMIS)
    )
    pairs = pd.DataFrame(
        [("nobody", "Javert"), ("Valjean", "Javert"), ("Javert", "no one"), ("Valjean", "Javert")],
        columns=["source", "target"],
    )
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    with pytest.warns(ge.GembedWarning, match="2 of 4 pairs"):
        assert_rows(model.score(pairs), run(gembed, "score", saved, tmp_path / "pairs.csv"))
    assert list(model.nearest([]).columns[:3]) == ["query", "neighbour", "dissimilarity"]


def test_reports_are_the_commands_json(gembed, model, saved, tmp_path):
    assert model.info == result_of(gembed, "info", saved) and "held-out edges" in repr(model.report)
    kept, held = ge.split(LESMIS, fraction=0.2, seed=3)
    run(gembed, "split", LESMIS, "--fraction", 0.2, "--seed", 3, "--train", "a", "--test", "b", cwd=tmp_path)
    for frame, name in ((kept, "a"), (held, "b")):
        assert (
            frame.to_numpy().tolist()
            == pd.read_csv(tmp_path / name, sep="\t", header=None).to_numpy().tolist()
        )
    assert without_times(model.evaluate(held, known=kept)) == without_times(
        result_of(gembed, "eval", saved, "b", "--known", "a", cwd=tmp_path)
    )
    bounds = result_of(gembed, "bound", LESMIS, "--model", saved, "--fresh-samples", 1000)
    assert without_times(ge.bound(LESMIS, model=model, fresh_samples=1000)) == without_times(bounds)


def test_labels_and_display_names_come_in_several_forms():
    clubs = dict(nx.karate_club_graph().nodes(data="club"))
    model = ge.train(KARATE, names={0: "Mr. Hi, the teacher", 33: "=John"}, epochs=50)
    forms = (
        clubs,
        pd.Series(clubs),
        list(clubs.values()),
        list(clubs.items()),
        pd.Series(clubs, name="label").rename_axis("node").reset_index(),
    )
    assert len({model.evaluate(labels=labels)["micro_f1"] for labels in forms}) == 1
    assert model.nearest("Mr. Hi, the teacher", 1)["query"].tolist() == [0]
    assert model.nearest(33, 1)["query_name"].tolist() == ["=John"]


def test_a_bipartite_model_answers_in_bare_ids():
    model = ge.train(KARATE, bipartite=True, epochs=20)
    listed = model.predict(0, known=KARATE, k=3)
    assert listed["query"].tolist() == [0] * 3 and set(listed.candidate) <= set(KARATE[KARATE[:, 0] != 0, 1])
    assert model.nearest(("right", 1), 1).query_side.tolist() == ["right"]
    assert model.to_frame().loc["right"].index.tolist() == list(dict.fromkeys(KARATE[:, 1]))
    assert sorted(np.concatenate(ge.split(KARATE, bipartite=True)).tolist()) == sorted(KARATE.tolist())


def test_an_unknown_user_is_never_taken_for_an_item():
    ratings = pd.DataFrame({"user": [1, 1, 2, 2, 3, 3], "item": [1, 2, 2, 4, 4, 5]})
    embedder = ge.GraphEmbedder(bipartite=True, space="euclidean", dim=2).fit(ratings)
    model = embedder.model_
    with pytest.raises(ValueError, match="left:4"):
        model.predict(4, known=ratings)
    assert 4 not in model and np.array_equal(embedder.transform(ratings[["item"]][:1])[0], model["right", 1])
    assert np.array_equal(
        embedder.transform(ratings[["item", "user"]][1:2])[0], [*model[1], *model["right", 2]]
    )


@pytest.mark.filterwarnings("ignore::gembed.GembedWarning")
def test_score_has_a_row_for_each_pair():
    model = ge.train(KARATE.T, transposed=True, epochs=1)
    assert model.score(KARATE[:3].T).iloc[:, :2].to_numpy().tolist() == KARATE[:3].tolist()
    assert (
        len(model.score(pd.DataFrame({"child": [0, 1], "parent": [1, "NA"]}))) == 2
        and len(model.score([])) == 0
    )


def test_a_daemon_thread_does_not_abort_the_exit(build_dir):
    program = (
        "import gembed, threading, time\n"
        "def work():\n    while True: gembed.train([(0, 1), (1, 2)], epochs=1)\n"
        "threading.Thread(target=work, daemon=True).start(); time.sleep(0.3); print('done')"
    )
    assert run(sys.executable, "-c", program, PYTHONPATH=build_dir / "site").stdout == "done\n"


def test_select_cdmca_embed_and_init_give_models():
    best = ge.select(KARATE, space=["hyperbolic", "inner"], dim=[2, 3], radius=4, epochs=5)
    table = best.report["candidates"]
    assert len(table) == 4 and (table.space[0], table.dim[0]) == (best.info["space"], best.info["dim"])
    views = [
        pd.read_csv(DATA / f"linnerud/{name}.tsv", sep="\t", index_col=0, header=None).add_prefix("x")
        for name in ("exercise", "physiology")
    ]
    cca = ge.cdmca(views)
    assert cca.info["eigenvalues"] == pytest.approx([0.795608, 0.200556, 0.0725703], abs=1e-6)
    again = cca.embed(views[1][views[1].columns[::-1]], view=2)
    assert again.index.equals(views[1].index) and np.allclose(again, cca.vectors[cca.views == 2], atol=1e-5)
    assert len(cca.embed(views[1][:1].set_axis(["new"]), view=2, append=True)) == len(cca) + 1
    grown = ge.train([("new", 0)], init=best, freeze=True)
    assert grown.names.tolist() == [*best.names, "new"] and np.array_equal(grown.vectors[:-1], best.vectors)


def test_pictures_show_themselves(model, tmp_path):
    assert ElementTree.fromstring(model.plot(edges=LESMIS, title="<b>")._repr_svg_()).tag.endswith("svg")
    page = model.plot(tmp_path / "page.html")
    assert page._repr_svg_() is None and page.text == (tmp_path / "page.html").read_text()
    assert "<script" not in page._repr_html_() and model.plot(format="html").text == page.text


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"dimm": 3}, TypeError, "did you mean 'dim'"),
        ({"dim": 0}, ValueError, "^dim: expected an integer from 1"),
        ({"space": "flat"}, ValueError, "^space: expected hyperbolic, euclidean"),
        ({"directed": "no"}, TypeError, "True or False"),
        ({"lr": 1, "learning_rate": 1}, TypeError, "twice"),
        (
            {"task": "hierarchy", "directed": False},
            ValueError,
            '^directed=False contradicts task="hierarchy"',
        ),
        ({"init": "absent--dim"}, FileNotFoundError, "absent--dim"),
        ({"output": "/absent/model"}, OSError, "/absent/model"),
        ({"device": "cuda:999"}, RuntimeError, "cuda:999"),
    ],
)
def test_failures_are_ordinary_exceptions_in_pythons_spelling(options, kind, message):
    with pytest.raises(kind, match=message):
        ge.train(KARATE, **options)


def test_help_comes_from_the_library():
    assert "hard_negatives" in inspect.signature(ge.train).parameters
    assert "hard_negatives: " in ge.train.__doc__ and "--" not in ge.train.__doc__


def test_notes_go_to_logging(caplog, capfd):
    with caplog.at_level(logging.INFO, "gembed"):
        ge.train(np.vstack([KARATE, KARATE[:2]]), epochs=1)
    assert "2 duplicates merged" in caplog.text and capfd.readouterr() == ("", "")


def test_vectors_outlive_their_model_and_a_pickle_keeps_the_ids():
    model = ge.train(nx.grid_2d_graph(3, 3), epochs=5)
    vectors, copy, twin = model.vectors, model.vectors.copy(), pickle.loads(pickle.dumps(model))
    del model
    gc.collect()
    ge.train(KARATE, epochs=1)
    assert np.array_equal(vectors, copy) and np.array_equal(twin.vectors, copy) and twin.names[0] == (0, 0)


def test_an_interrupt_from_another_thread_stops_a_run_and_leaves_a_checkpoint(tmp_path):
    """That thread can run only if the GIL is released, and the run would otherwise take days."""
    started = threading.Event()
    logging.getLogger("gembed").addFilter(note := lambda record: started.set())
    logging.getLogger("gembed").setLevel(logging.INFO)

    def interrupt():
        started.wait()
        threading.Event().wait(1)
        signal.raise_signal(signal.SIGINT)

    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            ge.train(KARATE, epochs=1e10, output=tmp_path / "m")
    finally:
        logging.getLogger("gembed").removeFilter(note)
        logging.getLogger("gembed").setLevel(logging.NOTSET)
    assert 0 <= ge.load(tmp_path / "m.checkpoint").info["checkpoint_done"] < 1


def test_progress_is_a_tqdm_bar(monkeypatch):
    updates = []

    def update(bar, steps):
        updates.append((bar.desc, bar.total))
        raise StopIteration

    monkeypatch.setattr("tqdm.auto.tqdm.update", update)
    with pytest.raises(StopIteration):
        ge.train(KARATE, epochs=1e10)
    assert len(updates) == 1


def vectors_of(seed):
    return ge.train(
        np.random.default_rng(0).integers(9000, size=(50_000, 2)),
        epochs=1,
        threads=2,
        deterministic=True,
        seed=seed,
    ).vectors


def test_threads_and_forked_children_train_side_by_side():
    expected = list(map(vectors_of, range(3)))
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(vectors_of, range(3))), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(vectors_of, [0]).get(300), expected[0])


def test_the_estimator_works_in_a_pipeline_a_grid_search_and_a_pickle():
    graph = nx.karate_club_graph()
    nodes, clubs = np.array(graph), [club for _, club in graph.nodes(data="club")]
    pipeline = make_pipeline(ge.GraphEmbedder(graph, epochs=100, deterministic=True), LogisticRegression())
    grid = {"graphembedder__dim": [2, 4], "graphembedder__space": ["hyperbolic", "euclidean"]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(nodes, clubs)
    assert (
        search.best_score_ > 0.8
        and search.best_estimator_[0].model_.info["dim"] == search.best_params_["graphembedder__dim"]
    )
    assert np.array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(nodes), search.predict_proba(nodes)
    )
    embedder = clone(search.best_estimator_[0]).set_output(transform="pandas").fit(nodes)
    assert embedder.transform(pd.DataFrame({"id": [3, 5]})).shape == (2, embedder.dim)
    with pytest.raises(ValueError, match="row 1 of X.*99"):
        embedder.transform([0, 99])
    assert not embedder.set_params(handle_unknown="zeros").transform([0, 99]).iloc[1].any()


@pytest.mark.filterwarnings("ignore::gembed.GembedWarning")
def test_a_grid_search_over_edges_scores_held_out_links():
    edges = pd.read_csv(LESMIS, sep="\t", names=["source", "target", "weight"], comment="#")
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(ge.GraphEmbedder(), {"epochs": [0.1, 100]}, cv=folds, error_score="raise").fit(
        edges
    )
    assert search.best_params_ == {"epochs": 100}
