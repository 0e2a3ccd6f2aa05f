"""embed, and eval, nearest, export and plot by view, against NumPy on a model that NumPy wrote."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from support import SOURCE_DIR, result_of, run
from view_models import Array, Tensors, encode, layers, load, parse_vectors, save, write_dense, write_model


@dataclass
class Case:
    """View 1 is dense with a hidden layer, view 2 is sparse and linear, and both have a cat."""

    folder: Path
    encoders: Tensors
    names: list[str]
    views: Array
    vectors: Array
    new_names: list[str]
    new_vectors: Array


@pytest.fixture
def case(tmp_path: Path) -> Case:
    random = np.random.default_rng(3)
    encoders = layers(1, random.normal(size=(6, 9)), random.normal(size=(9, 4)) / 3)
    encoders |= layers(2, random.normal(size=(12, 4)), unit_rows=True)
    encoders |= {"view1.shift": random.normal(size=6), "view1.scale": random.random(6)}
    encoders["view1.layer1.biases"] = random.normal(size=9).astype(np.float32)
    views = np.concatenate([[1, 2], random.integers(0, 3, 88)])
    names = ["1:cat", "2:cat"] + [f"n{node}" for node in range(2, 90)]
    vectors = random.normal(size=(90, 4)).astype(np.float32)
    write_model(tmp_path / "model", names, views.tolist(), vectors, encoders)
    new_names, features = [f"new{row}" for row in range(70)], random.normal(size=(70, 6))
    write_dense(tmp_path / "new.tsv", new_names, features)
    return Case(tmp_path, encoders, names, views, vectors, new_names, encode(encoders, 1, features))


@pytest.fixture(params=["cpu", "cuda"])
def device(request: pytest.FixtureRequest, build_dir: Path, monkeypatch: pytest.MonkeyPatch) -> str:
    simulator = build_dir / "libgembed_cudasim.so"
    if request.param == "cuda" and not simulator.exists():
        pytest.skip("the CUDA simulator is not built")
    monkeypatch.setenv("GEMBED_CUDA_MODULE", str(simulator))
    return str(request.param)


def test_embed_applies_the_documented_encoder(gembed: Path, case: Case) -> None:
    names, vectors = parse_vectors(
        run(gembed, "embed", "model", "--features", "new.tsv", cwd=case.folder).stdout
    )
    assert names == case.new_names
    np.testing.assert_allclose(vectors, case.new_vectors, rtol=1e-6, atol=1e-7)

    (case.folder / "words").write_text("a\t12:2 1:-1 40:5\nb\t\nc\t13:1\n")
    done = run(gembed, "embed", "model", "--features", "words", cwd=case.folder)
    dense = np.zeros((3, 12))
    dense[0, [0, 11]] = -1, 2
    np.testing.assert_allclose(parse_vectors(done.stdout)[1], encode(case.encoders, 2, dense), rtol=1e-6)
    assert "taken as view 2" in done.stderr
    assert "2 of the 4 values are of features that training never saw" in done.stderr


def test_append_loses_nothing(gembed: Path, case: Case) -> None:
    free, other = (case.names[np.flatnonzero(case.views == view)[-1]] for view in (0, 2))
    features = np.random.default_rng(4).normal(size=(4, 6))
    write_dense(case.folder / "more", ["cat", free, other, "dog"], features)
    done = run(gembed, "embed", "model", "--features", "more", "--append", "-o", "model", cwd=case.folder)
    assert 'warning: 1 of the rows, such as "cat"' in done.stderr
    names, vectors = parse_vectors(run(gembed, "export", "model", cwd=case.folder).stdout)
    assert names == [*case.names, f"1:{free}", f"1:{other}", "dog"]
    np.testing.assert_array_equal(vectors[:90].astype(np.float32), case.vectors)
    np.testing.assert_allclose(vectors[90:], encode(case.encoders, 1, features[1:]), rtol=1e-6)
    tensors, _ = load(case.folder / "model")
    assert all(np.array_equal(tensors[name], tensor) for name, tensor in case.encoders.items())
    assert tensors["node_views"].tolist() == [*case.views, 1, 1, 1]
    again = result_of(
        gembed, "embed", "model", "--features", "more", "--append", "-o", "model", cwd=case.folder
    )
    assert (again["nodes"], again["new_nodes"]) == (93, 0)


@pytest.mark.parametrize("view", [0, 2])
def test_search_within_a_view_is_brute_force(gembed: Path, case: Case, device: str, view: int) -> None:
    random = np.random.default_rng(5)
    plus, minus = np.flatnonzero(case.views == view)[-1], np.flatnonzero(case.views == 1)[-1]
    for extra, names, queries in [
        ("--all", case.names, case.vectors),
        ("--features=new.tsv", case.new_names, case.new_vectors),
    ]:
        known = {(name, case.names[node]) for name in names for node in random.integers(0, 90, 9)}
        (case.folder / "known").write_text("".join(f"{a}\t{b}\n" for a, b in sorted(known)))
        options = ["--view", view, "-k", 5, "--known", "known", "--directed", "--device", device, extra]
        options += ["--plus", case.names[plus], "--minus", f"1:{case.names[minus]}"]
        found = result_of(gembed, "nearest", "model", *options, cwd=case.folder)["queries"]
        assert [query["node"] for query in found] == names
        for query, name, row in zip(found, names, queries, strict=True):
            gaps = np.linalg.norm(case.vectors - (row + case.vectors[plus] - case.vectors[minus]), axis=1)
            order = [n for n in np.argsort(gaps) if case.views[n] == view and n != plus]
            best = [n for n in order if case.names[n] != name and (name, case.names[n]) not in known][:5]
            assert [each["node"] for each in query["neighbours"]] == [case.names[n] for n in best]
            np.testing.assert_allclose(
                [each["dissimilarity"] for each in query["neighbours"]], gaps[best], rtol=1e-4
            )


@pytest.mark.parametrize("view", [None, 1, 2])
def test_the_links_of_new_nodes_rank_as_by_brute_force(
    gembed: Path, case: Case, device: str, view: int | None
) -> None:
    names, rows = case.names + case.new_names, np.vstack([case.vectors, case.new_vectors])
    gaps = np.linalg.norm(rows[:, None] - rows, axis=2)
    linked = np.triu(np.random.default_rng(6).random(gaps.shape) < 0.3 * np.exp(-gaps), 1)
    (case.folder / "edges").write_text("".join(f"{names[a]}\t{names[b]}\n" for a, b in np.argwhere(linked)))
    linked |= linked.T
    candidate = np.concatenate([case.views, np.ones(70)]) == view if view else np.ones(160, bool)
    ranks = [
        1 + np.sum(gaps[query, candidate & ~linked[query] & (np.arange(160) != query)] < gaps[query, target])
        for query in range(90, 160)
        for target in np.flatnonzero(linked[query] & candidate)
    ]
    options = [
        "--features",
        "new.tsv",
        "--view",
        1,
        "--device",
        device,
        *(["--target-view", view] if view else []),
    ]
    scores = result_of(gembed, "eval", "model", "edges", *options, cwd=case.folder)
    assert scores["pairs"] == len(ranks)
    assert scores["mean_rank"] == pytest.approx(np.mean(ranks))
    assert scores["hits_at_1"] == pytest.approx(np.mean(np.array(ranks) == 1))


def test_labels_are_learnt_from_the_old_nodes_and_tested_on_the_new(gembed: Path, tmp_path: Path) -> None:
    """The label is the sign, except in three of the ten new nodes."""
    points = np.resize([2.0, -2.0, 3.0, -3.0], (30, 1))
    names = [f"n{node}" for node in range(30)]
    labels = (points[:, 0] > 0) ^ (np.arange(30) >= 27)
    (tmp_path / "labels").write_text("".join(f"{a}\t{b}\n" for a, b in zip(names, labels, strict=True)))
    (tmp_path / "known").write_text("".join(f"n{node}\tn{node + 1}\n" for node in range(19)))
    write_model(tmp_path / "part", names[:20], [1] * 20, points[:20], layers(1, np.eye(1)))
    write_model(tmp_path / "whole", names, [1] * 30, points, layers(1, np.eye(1)))
    write_dense(tmp_path / "all", names, points)
    write_dense(tmp_path / "new", names[20:], points[20:])
    for model, features, *known in [
        ("part", "new"),
        ("part", "all"),
        ("whole", "new"),
        ("whole", "all", "--known=known"),
    ]:
        scores = result_of(
            gembed, "eval", model, "--labels", "labels", "--features", features, *known, cwd=tmp_path
        )
        assert (scores["train_nodes"], scores["test_nodes"], scores["repeats"]) == (20, 10, 1)
        assert scores["micro_f1"] == pytest.approx(0.7)
    done = run(gembed, "eval", "whole", "--labels", "labels", "--features", "all", cwd=tmp_path, status=2)
    assert "leaves none to learn from" in done.stderr


def test_info_export_and_plot_know_the_views(gembed: Path, case: Case) -> None:
    info = result_of(gembed, "info", "model", cwd=case.folder)
    counts = np.bincount(case.views).tolist()
    assert (info["method"], info["free_nodes"]) == ("pmvge", counts[0])
    described = [(view["nodes"], view["features"], view["hidden"]) for view in info["views"]]
    assert described == [(counts[1], 6, [9]), (counts[2], 12, [])]
    names, vectors = parse_vectors(run(gembed, "export", "model", "--view", 2, cwd=case.folder).stdout)
    assert names == [name for name, view in zip(case.names, case.views, strict=True) if view == 2]
    np.testing.assert_array_equal(vectors.astype(np.float32), case.vectors[case.views == 2])
    run(gembed, "plot", "model", "-o", "plot.svg", cwd=case.folder)
    assert all(entry in (case.folder / "plot.svg").read_text() for entry in ["view 1", "view 2", "no view"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nearest model cat", 'write "1:cat" or "2:cat"'),
        ("eval model cats", 'write "1:cat" or "2:cat"'),
        ("eval model --labels cats", 'write "1:cat" or "2:cat"'),
        ("nearest model n2 --view 3", "last view is 2"),
        ("nearest model n2 --feature-view 1", "--features FILE, which is missing"),
        ("eval model cats --view 1", "pass --target-view"),
        ("eval model --labels cats --features new.tsv --repeats 2", "leave out --train-fraction"),
        ("embed model", "--features FILE"),
        ("embed model --features narrow", "have 2 features, and the model's views take 6, 12"),
        ("embed model --features new.tsv --view 2", "have 6 features, and view 2 takes 12"),
        ("embed model --features new.tsv --view 3", "views are 1 to 2"),
        ("embed model --features new.tsv --features narrow", "once"),
        ("embed model --features new.tsv -o new.tsv", "same file as the input (new.tsv)"),
        ("embed model --features new.tsv -o model", "same file as the input (model)"),
        ("embed model --features new.tsv -o more.safetensors", "pass --append"),
        ("embed model --features new.tsv --append", "-o MODEL"),
        ("embed - --features -", "cannot both be standard input"),
        ("embed plain --features narrow", "no encoder"),
        ("train cats --init model -o out", "has encoders"),
    ],
)
def test_a_refusal_names_its_cause(gembed: Path, case: Case, line: str, cause: str) -> None:
    (case.folder / "cats").write_text("cat\tn2\nn3\tn4\n")
    (case.folder / "narrow").write_text("a\t4\t2\n")
    (case.folder / "plain").symlink_to(SOURCE_DIR / "tests/golden/format-1.safetensors")
    assert cause in run(gembed, *shlex.split(line), "--quiet", cwd=case.folder, status=2).stderr


def test_every_tensor_of_a_view_is_checked(gembed: Path, case: Case) -> None:
    tensors, metadata = load(case.folder / "model")
    for name in [*case.encoders, "node_views"]:
        tensor = tensors[name]
        wrong = [
            tensors | {name: np.concatenate([tensor, tensor], axis=-1)},
            tensors | {name: tensor.astype(np.int64)},
        ]
        if not name.endswith(("shift", "scale")):
            wrong.append({key: value for key, value in tensors.items() if key != name})
        if name != "view1.unit_rows" and name != "view2.unit_rows":
            wrong.append(tensors | {name: np.full_like(tensor, 3 if name == "node_views" else np.inf)})
        for damaged in wrong:
            assert (
                "view" in run(gembed, "info", save(case.folder / "bad", damaged, metadata), status=2).stderr
            )
    for change in [{"views": "3"}, {"views": "0"}, {"method": "free"}, {"method": "other"}]:
        run(gembed, "info", save(case.folder / "bad", tensors, metadata | change), status=2)
