"""Every kind of data that the Python package takes gives what the command line gives for the same graph."""

import sys

import gembed as ge
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from support import SOURCE_DIR, run

QUICK = {"deterministic": True, "epochs": 3, "dim": 4}
pytestmark = pytest.mark.filterwarnings("error::gembed.GembedWarning")


def by_command(gembed, folder, frame, *options):
    frame.to_csv(folder / "edges.csv", index=False)
    run(
        gembed,
        "train",
        "edges.csv",
        "--deterministic",
        "--epochs",
        3,
        "--dim",
        4,
        *options,
        "-o",
        "m",
        cwd=folder,
    )
    run(gembed, "export", "m", "-o", "v.npy", cwd=folder)
    return (folder / "v.names.txt").read_text().splitlines(), np.load(folder / "v.npy")


def assert_same(model, expected):
    names = (
        list(map(str, model.names))
        if model.sides is None
        else [f"{side}:{name}" for side, name in zip(model.sides, model.names, strict=True)]
    )
    assert names == expected[0]
    assert model.vectors.dtype == expected[1].dtype and np.array_equal(model.vectors, expected[1])


def random_edges(seed, ids, weighted=False, rows=400):
    random = np.random.default_rng(seed)
    pool = {
        "small": np.arange(60),
        "wide": random.integers(-(2**62), 2**62, 60),
        "text": np.array([f"né, {i}" for i in range(60)], dtype=object),
    }[ids]
    pairs = np.unique(np.sort(random.integers(60, size=(rows, 2))), axis=0)
    pairs = random.permutation(pairs[pairs[:, 0] != pairs[:, 1]])
    frame = pd.DataFrame({"source": pool[pairs[:, 0]], "target": pool[pairs[:, 1]]})
    return frame.assign(weight=random.integers(1, 9, len(frame)) / 4) if weighted else frame


def as_parts(frame, folder):
    (folder / "parts").mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), 12)):
        frame.iloc[rows].to_parquet(folder / f"parts/part-{number}.snappy.parquet", row_group_size=7)
    (folder / "parts/_SUCCESS").touch()
    return folder / "parts"


def as_feather(frame, folder):
    pyarrow.feather.write_feather(frame, folder / "edges.feather", chunksize=50)
    return str(folder / "edges.feather")


KINDS = {
    "path": lambda frame, folder: folder / "edges.csv",
    "pandas": lambda frame, folder: frame,
    "reordered": lambda frame, folder: (
        frame[frame.columns[::-1]].assign(note="x").set_axis(frame.index[::-1])
    ),
    "nullable": lambda frame, folder: frame.convert_dtypes(),
    "categories": lambda frame, folder: frame.astype({"source": "category", "target": "category"}),
    "polars": lambda frame, folder: pl.from_pandas(frame),
    "lazy": lambda frame, folder: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame, folder: pa.concat_tables([pa.table(frame[:99]), pa.table(frame[99:])]),
    "numpy": lambda frame, folder: frame.to_numpy(dtype=object if "weight" in frame else None),
    "records": lambda frame, folder: frame.to_records(index=False),
    "tuples": lambda frame, folder: frame.itertuples(index=False, name=None),
    "several": lambda frame, folder: [frame[:99], pl.from_pandas(frame[99:])],
    "networkx": lambda frame, folder: nx.from_pandas_edgelist(
        frame, edge_attr="weight" if "weight" in frame else None
    ),
    "parts": as_parts,
    "feather": as_feather,
}


@pytest.mark.parametrize(
    ("ids", "weighted"), [("small", False), ("wide", True), ("text", False), ("text", True)]
)
def test_each_kind_of_data_gives_the_commands_vectors(gembed, tmp_path, ids, weighted):
    frame = random_edges(1, ids, weighted)
    expected = by_command(gembed, tmp_path, frame)
    for kind, convert in KINDS.items():
        model = ge.train(convert(frame, tmp_path), **QUICK)
        assert_same(model, expected)
        assert model.names.dtype == (object if ids == "text" or kind == "path" else np.int64), kind


@pytest.mark.parametrize("threads", [1, 3])
def test_many_rows_are_numbered_in_their_order(gembed, tmp_path, threads):
    pairs = np.random.default_rng(2).integers(-1000, 500_000, size=(300_000, 2), dtype=np.int32)
    frame = pd.DataFrame(pairs, columns=["from", "to"])
    options = QUICK | {"epochs": 0.01, "threads": threads}
    assert_same(
        ge.train(pairs.T, transposed=True, **options), by_command(gembed, tmp_path, frame, "--epochs", 0.01)
    )


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"directed": True, "space": "euclidean"}, "--directed --space euclidean"),
        ({"closure": True, "unweighted": True}, "--closure --unweighted"),
        ({"bipartite": True, "preset": "line"}, "--bipartite --preset line"),
        ({"columns": ["target", "source"], "directed": True}, "--columns 2,1 --directed"),
        ({"columns": [1, 0, 2], "learning_rate": 0.1}, "--columns 2,1,3 --lr 0.1"),
        ({"task": "links"}, "--task links"),
    ],
)
def test_options_mean_what_their_flags_do(gembed, tmp_path, options, flags):
    frame = random_edges(3, "small", True)
    assert_same(ge.train(frame, **QUICK, **options), by_command(gembed, tmp_path, frame, *flags.split()))


def test_triples_keep_their_relations(gembed, tmp_path):
    frame = pd.read_csv(SOURCE_DIR / "data/chessboard.tsv", sep="\t", names=["head", "relation", "tail"])
    expected = by_command(gembed, tmp_path, frame, "--relations")
    for data in (frame[["tail", "head", "relation"]], frame.to_numpy()):
        assert_same(ge.train(data, relations=True, **QUICK), expected)
    numbered = frame.assign(relation=frame["relation"].factorize()[0] * 10)
    model = ge.train(
        nx.from_pandas_edgelist(numbered, "head", "tail", "relation", nx.MultiDiGraph),
        relations=True,
        **QUICK,
    )
    assert sorted(model.relations) == [0, 10, 20, 30, 40, 50] and model.info["edges"] == len(frame)
    assert (
        model.score(numbered[:9])[["head", "relation", "tail"]].to_numpy().tolist()
        == numbered[:9].to_numpy().tolist()
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_matrix_is_the_graph_of_its_rows(gembed, tmp_path, directed, weighted):
    frame = random_edges(4, "small", weighted)
    frame[["source", "target"]] = pd.factorize(frame[["source", "target"]].to_numpy().ravel())[0].reshape(
        -1, 2
    )
    matrix = scipy.sparse.coo_array(
        (frame.get("weight", np.ones(len(frame))), (frame.source, frame.target)), shape=(60, 60)
    )
    matrix = matrix if directed else matrix + matrix.T
    expected = by_command(gembed, tmp_path, frame, *["--directed"] * directed)
    assert_same(ge.train(matrix, **QUICK), expected)
    assert_same(ge.train(matrix.toarray(), matrix=True, **QUICK), expected)


@pytest.mark.filterwarnings("ignore::gembed.GembedWarning")
def test_isolated_nodes_stay_and_ids_keep_their_type(tmp_path):
    grid = nx.grid_2d_graph(4, 4)
    grid.add_nodes_from(["alone", 7, frozenset([1])])
    model = ge.train(grid, **QUICK)
    assert model.names.tolist() == list(grid) and model.to_frame().index.tolist() == list(grid)
    assert model.nearest((0, 0), k=2)["query"].tolist() == [(0, 0)] * 2
    assert ge.train(grid, directed=True, **QUICK).info["edges"] == 2 * grid.number_of_edges()
    ratings = ge.train(scipy.sparse.csr_matrix([[0, 1, 0, 0], [0, 0, 0, 0], [1, 1, 0, 0]]), **QUICK)
    ratings.save(tmp_path / "m")
    for same in (ratings, ge.load(tmp_path / "m")):
        assert (
            same.names.tolist() == [0, 1, 2, 0, 1, 2, 3]
            and same.sides.tolist() == ["left"] * 3 + ["right"] * 4
        )
    mixed = pd.DataFrame({"user": [1, 2, 2], "item": ["1", "007", "1"]})
    assert ge.train(mixed, bipartite=True, **QUICK).names.tolist() == [1, "1", 2, "007"]
    huge = np.array([[2**64 - 1, 1], [1, 2**63]], dtype=np.uint64)
    assert ge.train(huge, **QUICK).names.tolist() == [2**64 - 1, 1, 2**63]


@pytest.mark.parametrize(
    "kind", ["pandas", "nullable", "categories", "polars", "arrow", "numpy", "tuples", "parts"]
)
@pytest.mark.parametrize("ids", ["small", "text"])
def test_a_missing_id_is_an_error_that_names_its_row(tmp_path, kind, ids):
    frame = random_edges(5, ids)
    frame["target"] = frame["target"].where(frame.index != 301)
    with pytest.raises(ValueError, match=r"row 301\b.* is missing"):
        ge.train(KINDS[kind](frame, tmp_path))


@pytest.mark.filterwarnings("ignore::gembed.GembedWarning")
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([("a", "b"), ("b", "")], "row 1.*missing"),
        ([("a", "b"), ("b", "c\nd")], "row 1.*line break"),
        ([("a", "b"), ("b", "c\0d")], "NUL"),
        ([(1, "b"), ("1", "c")], "both written 1"),
        ([("a", "b"), ("b", ["c"])], "row 1.*list"),
        ([("a", "b"), ("b",)], "one length"),
        ([], "no row"),
        (pd.DataFrame({"source": [], "target": []}), "no row"),
        (pd.DataFrame({"source": [1, 2]}), "column"),
        (pd.DataFrame({"source": [1, 2], "target": [2, 3], "weight": [1, None]}), "row 1.*weight is missing"),
        (pd.DataFrame({"source": [1, 2], "target": [2, 3], "weight": [1, -1]}), "negative"),
        (pd.DataFrame({"source": [1, 2], "target": [2, 2.0**60]}), "row 1.*too large"),
        (np.arange(40).reshape(2, 20), "transposed=True"),
        (np.arange(4), "shape"),
        (scipy.sparse.csr_matrix([[0, -1], [1, 0]]), r"\(0, 1\)"),
        (nx.empty_graph(3), "no edge"),
    ],
)
def test_bad_data_gets_its_cause(data, message):
    with pytest.raises(ValueError, match=message):
        ge.train(data)


def test_an_index_or_a_partition_key_is_no_weight(tmp_path):
    frame = random_edges(10, "small")
    frame.assign(day=frame.index % 3).to_parquet(tmp_path / "days", partition_cols=["day"])
    frame[::-1].sample(frac=1, random_state=0).rename_axis("edge").to_parquet(tmp_path / "indexed")
    for data in (tmp_path / "days", tmp_path / "indexed", pq.read_table(tmp_path / "indexed")):
        kept, held = ge.split(data)
        assert list(kept.columns) == ["source", "target"] and len(kept) + len(held) == len(frame)


def test_a_labelled_matrix_keeps_its_labels():
    graph = nx.relabel_nodes(nx.path_graph(4), {0: 30, 1: 0, 2: 10, 3: 1})
    table = nx.to_pandas_adjacency(graph)
    assert_same(
        ge.train(table[[0, 1, 10, 30]], matrix=True, **QUICK),
        (list(map(str, graph)), ge.train(graph, **QUICK).vectors),
    )
    counts = pd.crosstab(pd.Series([1, 1, 2], name="user"), pd.Series([1, 2, 2], name="item"))
    assert ge.train(counts, matrix=True, **QUICK).to_frame().index.tolist() == [
        ("left", 1),
        ("left", 2),
        ("right", 1),
        ("right", 2),
    ]


def test_features_find_their_ids_wherever_they_are_kept(tmp_path):
    edges, values = random_edges(11, "small"), np.random.default_rng(11).random((60, 2))
    frame = pd.DataFrame({"node": range(60), "age": np.arange(60)[::-1] + 20, "x": values[:, 0]})
    frame.set_index("node").to_parquet(tmp_path / "x")
    rows = frame[["age", "x"]].to_numpy()
    expected = ge.train(edges, features=rows, **QUICK).vectors
    for features in (
        frame,
        tmp_path / "x",
        dict(enumerate(rows)),
        pl.DataFrame({"id": range(60), "v": rows}),
    ):
        assert np.array_equal(ge.train(edges, features=features, **QUICK).vectors, expected)
    with pytest.warns(ge.GembedWarning, match="set_index"):
        ge.train(edges, features=frame.rename(columns={"node": "number"}), **QUICK)


def test_packed_records_and_long_columns_of_text_are_read(monkeypatch):
    frame = random_edges(12, "small", True)
    assert np.array_equal(
        ge.train(frame.astype({"weight": "f4"}).to_records(index=False), **QUICK).vectors,
        ge.train(frame, **QUICK).vectors,
    )
    text = random_edges(12, "text")
    expected = ge.train(text, **QUICK).vectors
    monkeypatch.setattr("gembed._columns.BATCH_ROWS", 50)
    for data in (text, pl.from_pandas(text), pa.table(text), text.to_numpy()):
        assert np.array_equal(ge.train(data, **QUICK).vectors, expected)


def test_doubts_about_columns_become_warnings_with_the_keyword():
    frame = random_edges(6, "small").set_axis(["user_id", "item_id"], axis=1)
    with pytest.warns(ge.GembedWarning, match="pass bipartite=True") as caught:
        ge.train(frame, **QUICK)
    assert caught[0].filename == __file__


def test_a_model_reads_later_frames_by_its_columns():
    frame = random_edges(7, "small").set_axis(["b", "a"], axis=1).assign(c=1)[["c", "a", "b"]]
    model = ge.train(frame, columns=["b", "a"], directed=True, **QUICK)
    assert model.evaluate(frame)["map"] == model.evaluate(frame[["b", "a"]].to_numpy())["map"]


def test_each_kind_of_features_gives_the_commands_vectors(gembed, tmp_path):
    edges, values = random_edges(8, "small"), np.random.default_rng(8).random((60, 5)).round(3)
    frame = pd.DataFrame(values, columns=list("abcde")).rename_axis("id")
    frame.to_csv(tmp_path / "x.csv")
    frame.reset_index().to_parquet(tmp_path / "x.parquet")
    expected = by_command(gembed, tmp_path, edges, "--features", "x.csv")
    for features in (
        tmp_path / "x.csv",
        tmp_path / "x.parquet",
        values,
        frame,
        (range(60), values),
        pl.from_pandas(frame.reset_index()),
        pa.table(frame.reset_index()),
    ):
        assert_same(ge.train(edges, features=features, **QUICK), expected)
    (tmp_path / "x.txt").write_text("".join(f"{i} {1 + i % 7}:1 9:0.5\n" for i in range(60)))
    sparse = scipy.sparse.csc_array(np.eye(9)[np.arange(60) % 7] + np.eye(9)[8] / 2)
    assert_same(
        ge.train(edges, features=sparse, **QUICK), by_command(gembed, tmp_path, edges, "--features", "x.txt")
    )


@pytest.mark.parametrize("write", [pq.write_table, pyarrow.feather.write_feather])
def test_the_commands_refusal_gives_a_line_that_converts_the_file(gembed, tmp_path, write):
    frame = random_edges(9, "text")
    write(pa.table(frame), tmp_path / "FILE")
    line = run(gembed, "info", "FILE", cwd=tmp_path, status=2).stderr.partition("python3 ")[2]
    run("sh", "-c", f"{sys.executable} {line}", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "FILE.csv").equals(frame)
