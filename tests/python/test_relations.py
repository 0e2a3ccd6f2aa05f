"""Knowledge graphs, from their files to ranks, predictions and exports."""

import gzip
import json
import re
import shutil

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

CHESS = SOURCE_DIR / "data/chessboard.tsv"
GOLDEN = SOURCE_DIR / "tests/golden"
FACTS = [
    ("a", "likes", "b"),
    ("a", "knows", "b"),
    ("b", "likes", "c"),
    ("c", "knows", "c"),
    ("c", "likes", "a"),
]
SMALL = ["--dim", 4, "--negatives", 3, "--epochs", 2]


def rows_of(text):
    return [tuple(line.split("\t")) for line in text.splitlines()]


def written(pattern, header=""):
    return header + "".join(pattern.format(h=h, r=r, t=t) + "\n" for h, r, t in FACTS)


def triples_in(gembed, path, *options):
    """As `score` lists them for a model of the file, which must remember how it was read."""
    model = path.with_name("model")
    run(gembed, "train", path, "--relations", *options, *SMALL, "-o", model)
    again = [option for option in options if option == "--adjacency"]
    return [row[:3] for row in rows_of(run(gembed, "score", model, path, *again).stdout)]


@pytest.fixture(scope="module")
def chess(gembed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chess")
    run(gembed, "split", CHESS, "--relations", "--train", "train", "--test", "test", cwd=folder)
    for space in ("euclidean", "hyperbolic"):
        options = "--space", space, "--dim", 15, "--epochs", 40
        run(gembed, "train", "train", "--relations", *options, "-o", space, cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("x.tsv", written("{h}\t{r}\t{t}"), []),
        ("x.txt", written("{h} {r} {t}"), []),
        ("x.csv", written("{h},{t},{r}", "head,tail,relation\n"), []),
        ("x.csv", written("{h},{t},{r}", "drug,disease,relation\n"), []),
        ("x.csv", written("{h},{r},{t}", "s,p,o\n"), []),
        ("x.csv", written("7,{r},{t},{h},x", "id,Edge Type,Target,Source,note\n"), []),
        ("x.csv", written("{h},{t},{r}", ":START_ID,:END_ID,:TYPE\n"), []),
        ("x.csv", written('0,"{h}","{r}","{t}"', ",subject,predicate,object\n"), []),
        ("x.tsv", written("{h}\t{t}\t{r}"), ["--columns", "1,3,2"]),
        ("x.csv", written("{t};{r};{h};1", "y;kind;x;n\n"), ["--columns", "x,kind,y"]),
        ("x.txt", written("('{h}', '{r}', '{t}'),"), []),
        ("x.csv", written("0,{h},{r},{t}", ",0,1,2\n"), []),
        ("x.csv", written("{h},{r},{t}", "source,effect,gene\n"), []),
        ("x.csv", written("{h},{r},{t}", "target,action,drug\n"), []),
        ("x.csv", written("{h},{r},{t}", "parent,relation,child\n"), []),
        ("x.csv", written("N{h},{h},{r},{t},N{t}", "head_name,head_id,relation,tail_id,tail_name\n"), []),
        ("x.txt", written("{h} {t} {r}", "5\n"), ["--columns", "1,3,2"]),
        ("x.sif", written("{h} {r} {t}") + "alone\n", []),
        ("x.txt", written("{h}\t{r}\t{t}") + "alone\n", ["--adjacency"]),
        ("x.nt", written("<{h}> <{r}> <{t}> .", "# a comment\n") + '<a> <age> "7"^^<int> .\n', []),
        ("x.nq", written("<{h}>\t<{r}><{t}> <graph>. # a comment"), []),
    ],
)
def test_every_spelling_gives_the_same_triples(gembed, tmp_path, name, text, options):
    (tmp_path / name).write_text(text)
    assert triples_in(gembed, tmp_path / name, *options) == FACTS


def test_types_stay_apart_and_repeats_merge(gembed, tmp_path):
    (tmp_path / "x").write_text(written("{h}\t{r}\t{t}") * 2)
    info = result_of(gembed, "info", tmp_path / "x", "--relations")
    keys = "nodes", "edges", "relation_types", "duplicates_merged", "self_loops_dropped"
    assert [info[key] for key in keys] == [3, 5, 2, 5, 0]


def test_sif_lists_several_tails_and_tabs_allow_spaces(gembed, tmp_path):
    (tmp_path / "x.sif.gz").write_bytes(gzip.compress(b"p53, human\tpp\tMDM 2\tATM\nATM\tpd\tMDM 2\n"))
    expected = [("p53, human", "pp", "MDM 2"), ("p53, human", "pp", "ATM"), ("ATM", "pd", "MDM 2")]
    assert triples_in(gembed, tmp_path / "x.sif.gz") == expected


def test_rdf_has_escapes_blank_nodes_and_labels(gembed, tmp_path):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    (tmp_path / "x.nt").write_text(
        f'<x:caf\\u00E9> {label} "Kaffee"@de .\n<x:caf\\u00E9> {label} "a \\"cafe\\" ."@en-GB .\n'
        "<x:caf\\u00E9> <x:in#1> _:b0.\n_:b0 <x:in#1> <x:caf\u00e9> .\n",
        encoding="utf-8",
    )
    assert triples_in(gembed, tmp_path / "x.nt") == [
        ("x:café", "x:in#1", "_:b0"),
        ("_:b0", "x:in#1", "x:café"),
    ]
    assert (
        result_of(gembed, "score", tmp_path / "model", tmp_path / "x.nt")["triples"][0]["head_name"]
        == 'a "cafe" .'
    )


def test_an_ontology_keeps_its_relationships(gembed, tmp_path):
    path = tmp_path / "x.obo"
    path.write_text(
        "[Term]\nid: A\nis_a: B\nrelationship: part_of B\nrelationship: regulates C\n"
        "[Term]\nid: B\n[Term]\nid: C\n"
    )
    every = [("A", "is_a", "B"), ("A", "part_of", "B"), ("A", "regulates", "C")]
    assert triples_in(gembed, path) == every
    assert triples_in(gembed, path, "--relationships", "part_of") == every[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\nb\tc\n", "2 columns, and a triple has three"),
        ("a\tr\tb\t1\nb\tr\tc\t-1\n", "--columns HEAD,RELATION,TAIL"),
        ("a\tr\tb\nb\t\tc\n", ":2: the relation (column 2"),
        ("a r b\nb r New York\nc r d\n", ":2: 4 fields"),
        ("source,target,weight\na,b,2\n", "stands where a relation is expected"),
        ("<a> <r> <b> .\n<a> <r> <c> ;\n", ":2: expected a subject"),
        ("<a> <r> <b\\u000A> .\n", "a backslash in an IRI"),
        ('<a> <r> "b" .\n', "every object is a literal"),
        ("@prefix x: <y> .\nx:a x:r x:b .\n", "Turtle"),
        pytest.param("".join(f"a\t{i}\tb\n" for i in range(65537)), "limit of 65,536 relations", id="limit"),
    ],
)
def test_bad_triples_get_their_cause(gembed, tmp_path, text, message):
    (tmp_path / "x").write_text(text)
    assert message in run(gembed, "info", tmp_path / "x", "--relations", status=2).stderr


def test_doubtful_readings_are_pointed_out(gembed, tmp_path):
    triples = rows_of(CHESS.read_text())
    (tmp_path / "turned").write_text("".join(f"{h}\t{t}\t{r}\n" for h, r, t in triples))
    assert "--columns 1,3,2" in run(gembed, "info", tmp_path / "turned", "--relations").stderr
    assert "--relations --columns 1,3,2" in run(gembed, "info", tmp_path / "turned", status=2).stderr
    assert "--relations" in run(gembed, "info", CHESS, status=2).stderr
    assert "warning" not in run(gembed, "info", CHESS, "--relations").stderr
    (tmp_path / "typed.csv").write_text(written("{h},{t},{r}", "source,target,type\n"))
    assert "--relations" in run(gembed, "info", tmp_path / "typed.csv").stderr


@pytest.mark.parametrize("uniform", [[], ["--uniform"]])
def test_a_split_keeps_types_and_every_node_and_relation(gembed, tmp_path, uniform):
    random = np.random.default_rng(1)
    triples = {
        (f"n{a}", f"r{int(40 * c**3)}", f"n{b}")
        for a, b, c in zip(*random.integers(60, size=(2, 200)), random.random(200), strict=True)
    }
    triples |= {(t, "back", h) for h, _, t in sorted(triples)[::2]} | {("self", "r0", "self")}
    parts = []
    for order in (sorted(triples), sorted(triples, reverse=True)):
        (tmp_path / "all").write_text("".join("\t".join(triple) + "\n" for triple in order))
        run(
            gembed,
            "split",
            "all",
            "--relations",
            *uniform,
            "--fraction",
            0.6,
            "--train",
            "a",
            "--test",
            "b",
            cwd=tmp_path,
        )
        parts.append([set(rows_of((tmp_path / name).read_text())) for name in "ab"])
    train, test = parts[0]
    assert parts[1] == parts[0] and train | test == triples and not train & test
    assert len(test) >= 0.59 * len(triples)
    assert {name for triple in train for name in triple} == {name for triple in triples for name in triple}
    pairs = [{frozenset((h, t)) for h, _, t in side} for side in (train, test)]
    assert bool(pairs[0] & pairs[1]) == bool(uniform)


def scores_from_export(gembed, folder, space):
    """For each relation and end, a table of anchors by answers, from the guide's formula."""
    run(gembed, "export", space, "-o", "v.npy", cwd=folder)
    rows, names = np.load(folder / "v.npy").astype(float), (folder / "v.names.txt").read_text().split()
    biases = np.array([float(row[1]) for row in rows_of((folder / "v.biases.tsv").read_text())])
    temperature = result_of(gembed, "info", folder / space)["temperature"]
    swapped = np.pad(rows, ((0, 0), (0, 1)))[:, np.arange(15) ^ 1]
    tables = {}
    for relation, end, *numbers in rows_of((folder / "v.relations.tsv").read_text()):
        scales, crossings, shifts = np.array(numbers, float).reshape(3, -1)
        queries = scales * rows + crossings * swapped + shifts
        distances = np.linalg.norm(queries[:, None] - rows[None], axis=2)
        if space == "hyperbolic":
            distances = np.arccosh(1 + distances**2 / (2 * np.outer(queries[:, 0], rows[:, 0])))
        tables[relation, end] = biases - distances / temperature
    return {name: number for number, name in enumerate(names)}, tables


@pytest.mark.parametrize("space", ["euclidean", "hyperbolic"])
def test_eval_score_and_predict_agree_with_the_export(gembed, chess, space):
    number, tables = scores_from_export(gembed, chess, space)
    every, test = set(rows_of(CHESS.read_text())), rows_of((chess / "test").read_text())
    reciprocals = {}
    for (h, r, t), scored in zip(
        test, result_of(gembed, "score", space, "test", cwd=chess)["triples"], strict=True
    ):
        tails, heads = tables[r, "tails"][number[h]], tables[r, "heads"][number[t]]
        assert np.allclose(
            [scored["tail_score"], scored["head_score"]], [tails[number[t]], heads[number[h]]], atol=1e-3
        )
        above = sum(tails[i] > tails[number[t]] for n, i in number.items() if (h, r, n) not in every)
        before = sum(heads[i] > heads[number[h]] for n, i in number.items() if (n, r, t) not in every)
        reciprocals.setdefault(r, []).extend([1 / (1 + above), 1 / (1 + before)])
    ranking = result_of(gembed, "eval", space, "test", "--known", "train", cwd=chess)
    assert ranking["mrr"] == pytest.approx(np.concatenate(list(reciprocals.values())).mean(), abs=2e-3)
    assert ranking["by_relation"]["above"]["mrr"] > 0.7 and ranking["mrr"] > 0.3  # chance is 0.08
    for relation, own in reciprocals.items():
        assert ranking["by_relation"][relation]["mrr"] == pytest.approx(np.mean(own), abs=1e-2)
    known = set(rows_of((chess / "train").read_text()))
    listed = run(
        gembed,
        "predict",
        space,
        "e4",
        "--relation",
        "above",
        "--heads",
        "--known",
        "train",
        "-k",
        3,
        cwd=chess,
    )
    heads = {
        n: tables["above", "heads"][number["e4"], i]
        for n, i in number.items()
        if (n, "above", "e4") not in known and n != "e4"
    }
    assert [row[1] for row in rows_of(listed.stdout)] == sorted(heads, key=heads.get, reverse=True)[:3]


def test_eval_says_what_flatters_or_lowers_its_figures(gembed, chess, tmp_path):
    assert "without --known" in run(gembed, "eval", "euclidean", "test", cwd=chess).stderr
    assert (
        "these very triples" in run(gembed, "eval", "euclidean", "train", "--known", "test", cwd=chess).stderr
    )
    assert "known triples too" in run(gembed, "eval", "euclidean", "test", "--known", CHESS, cwd=chess).stderr
    (tmp_path / "new").write_text("a1\tabove\tz9\na1\tcastles\ta2\nb3\tabove\tb2\n")
    ranking = result_of(gembed, "eval", "euclidean", tmp_path / "new", cwd=chess)
    assert (ranking["triples"], ranking["unknown_triples"]) == (1, 2)
    assert ranking["mrr_all"] == pytest.approx(ranking["mrr"] / 3)
    assert 10 <= result_of(gembed, "eval", "euclidean", "test", "--queries", 10, cwd=chess)["ranks"] < 40


def test_a_frozen_model_gains_nodes_and_relations(gembed, chess, tmp_path):
    (tmp_path / "more").write_text("i1\tright_of\th1\ni1\tking_move\th2\na1\tmirror\th1\n")
    run(gembed, "train", tmp_path / "more", "--init", chess / "euclidean", "--freeze", "-o", tmp_path / "m")
    before, after = load_file(chess / "euclidean"), load_file(tmp_path / "m")
    for name, count in {"vectors": 65, "biases": 65, "relation_maps": 7}.items():
        assert len(after[name]) == count and np.array_equal(after[name][:-1], before[name])
    old = [
        result_of(gembed, "eval", model, "test", "--known", "train", cwd=chess)["mrr"]
        for model in ("euclidean", tmp_path / "m")
    ]
    assert old[1] > 0.95 * old[0]
    for node, relation, answer in (("a1", "mirror", "h1"), ("i1", "right_of", "h1")):
        listed = run(gembed, "predict", tmp_path / "m", node, "--relation", relation, "-k", 3).stdout
        assert answer in [row[1] for row in rows_of(listed)]


def test_false_rows_directions_and_contradicted_headers_get_a_warning(gembed, tmp_path):
    for header, row, options, warning in (
        ("head,relation,tail,label", "{h},{r},{t},0", [], "every row counts as true"),
        ("Source,Target,Type", "{h},{t},Directed", [], "Gephi"),
        ("head,relation,tail", "{h},{r},{t}", ["--columns", "1,3,2"], "names as the relation"),
    ):
        (tmp_path / "x").write_text(written(row, header + "\n"))
        assert warning in run(gembed, "info", tmp_path / "x", "--relations", *options).stderr


def test_a_hyperbolic_model_is_drawn_round_the_centre(gembed, tmp_path):
    run(
        gembed,
        "train",
        CHESS,
        "--relations",
        "--space",
        "hyperbolic",
        "--dim",
        2,
        "--epochs",
        20,
        "-o",
        "m",
        cwd=tmp_path,
    )
    run(gembed, "plot", "m", "-o", "m.svg", cwd=tmp_path)
    places = [float(x) for x in re.findall(r'<circle cx="([\d.]+)"', (tmp_path / "m.svg").read_text())]
    assert min(places) < 400 < max(places)


def test_deterministic_runs_ignore_the_threads(gembed, tmp_path):
    for threads in (1, 3):
        options = "--deterministic", "--in-flight", 256, "--threads", threads, "--dim", 16, "--epochs", 3
        run(gembed, "train", CHESS, "--relations", *options, "-o", tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        *[
            (f"train train --relations -o out {option}", option.split()[0])
            for option in [
                "--task links", "--preset line", "--space sphere", "--loss hinge", "--sampler simple",
                "--hard-negatives 2", "--context", "--closure", "--bipartite", "--propagate",
                "--window 2", "--features test",
                "--samples 9", "--precision bf16", "--undirected", "--matrix",
            ]
        ],
        ("train train --init euclidean --task links -o out", "--task"),
        ("split train --relations --by node --train a --test b", "--by node"),
        ("select train --relations", "select"),
        ("bound train --model euclidean", "bound"),
        ("tree train --relations", "tree"),
        ("nearest euclidean a1 --known train", "--known"),
        ("nearest hyperbolic a1 --parents", "--parents"),
        ("predict euclidean --relation above --top 3", "--top"),
        ("predict euclidean a1", "--relation"),
        ("eval euclidean test -k 3", "-k"),
    ],
)  # fmt: skip
def test_what_has_no_meaning_is_refused_by_name(gembed, chess, line, named):
    message = run(gembed, *line.split(), "--quiet", cwd=chess, status=2).stderr
    assert named in message and "relation" in message


def test_only_a_model_with_relations_has_the_second_format(gembed, chess, tmp_path):
    run(gembed, "train", CHESS, "--columns", "1,3", *SMALL, "-o", tmp_path / "plain")
    for path, version in ((chess / "euclidean", "2"), (tmp_path / "plain", "1")):
        with safe_open(path, "np") as model:
            assert model.metadata()["format_version"] == version
    assert (
        "model of plain edges"
        in run(
            gembed,
            "train",
            CHESS,
            "--relations",
            "--init",
            tmp_path / "plain",
            "-o",
            tmp_path / "m",
            status=2,
        ).stderr
    )


def test_the_golden_model_gives_its_scores(gembed):
    expected = json.loads((GOLDEN / "format-2.json").read_text())["triples"]
    scored = result_of(gembed, "score", GOLDEN / "format-2.safetensors", GOLDEN / "format-2.tsv")["triples"]
    assert scored == [pytest.approx(triple, abs=1e-9) for triple in expected]


def test_the_golden_checkpoint_resumes(gembed, tmp_path):
    shutil.copy(GOLDEN / "format-2.checkpoint", tmp_path / "m.checkpoint")
    options = "--dim", 4, "--negatives", 3, "--epochs", 100000, "--resume"
    report = result_of(
        gembed, "train", GOLDEN / "format-2.tsv", "--relations", *options, "-o", tmp_path / "m"
    )
    assert 0 < report["resumed_samples"] < report["samples"]
    assert result_of(gembed, "eval", tmp_path / "m", GOLDEN / "format-2.tsv")["mrr"] > 0.8
