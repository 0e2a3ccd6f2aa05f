"""Ordinary files whose first two columns are not simply the edges. Each is read or advised rightly."""

import csv
import gzip
import json
import random
import re
import shlex
import subprocess

import pytest
from support import SOURCE_DIR, result_of, run

MISREAD = SOURCE_DIR / "tests/cases/misread"
KARATE = [
    tuple(map(int, line.split()[:2]))
    for line in (SOURCE_DIR / "data/karate.tsv").read_text().splitlines()
    if line[0].isdigit()
]
NODES = sorted({node for edge in KARATE for node in edge})
ADVICE = re.compile(r"pass ((?:--[a-z-]+(?: pipe| \d[\d,]*\d| '[^']*')? ?)+)")


def neighbours(node):
    return [b if a == node else a for a, b in KARATE if node in (a, b)]


def follow_advice(gembed, *words):
    """Adds the options that refusals and warnings give, until none is left. Returns them and the result."""
    options = []
    for _ in range(3):
        done = subprocess.run(
            [gembed, "info", *words, *options, "--json"], capture_output=True, text=True, check=False
        )
        doubts = [line for line in done.stderr.splitlines() if done.returncode or "warning" in line]
        if not doubts:
            return " ".join(options), json.loads(done.stdout)
        advice = ADVICE.search(doubts[0])
        assert advice, doubts
        options += shlex.split(advice[1])
    pytest.fail(f"{options} still give {doubts}")


@pytest.mark.parametrize(
    ("case", "advice", "nodes", "edges"),
    [
        ("row-id-first.csv", "--columns 2,3", 3, 3),
        ("time-first.csv", "--columns 2,3", 3, 3),
        ("many-columns.csv", None, 34, 78),
        ("source-is-provenance.csv", "--columns 1,2", 5, 3),
        ("numeric-triples.tsv", "--columns 1,3", 34, 78),
        ("arrows.txt", "--columns 1,3", 34, 78),
        ("interactions.sif", "--columns 1,3", 34, 78),
        ("subject-object.tsv", None, 34, 78),
        ("triples.nt", "--columns 1,3", 34, 78),
        ("neighbours.adjlist", "--adjacency", 34, 78),
        ("many-scores.txt", "--columns 1,2,10", 34, 78),
        ("created-at.csv", "--unweighted", 3, 2),
        ("adjacency-matrix.txt", "--matrix", 34, 78),
        ("two-long-rows.txt", "--transposed", 34, 78),
        ("tuples.txt", "", 3, 3),
        ("null-parent.csv", "", 6, 4),
        ("float-parents.csv", "--integer-ids", 6, 5),
        ("scientific-ids.csv", "--integer-ids", 3, 3),
        ("r-table.txt", "", 34, 78),
        ("stray-quotes.tsv", "--no-quotes", 6, 5),
        ("ratings.csv", "--bipartite", 6, 5),
        ("pipes.csv", "", 34, 78),
        ("backslash-quotes.csv", "", 3, 2),
    ],
)
def test_a_known_misreading_is_put_right(gembed, case, advice, nodes, edges):
    followed, info = follow_advice(gembed, MISREAD / case)
    assert (info["nodes"], info["edges"]) == (nodes, edges)
    assert advice in (None, followed)


def names_of(gembed, folder, *words):
    run(gembed, "train", *words, "--epochs", 1, "-o", folder / "model")
    rows = run(gembed, "export", folder / "model").stdout.splitlines()
    return [row[0] for row in csv.reader(rows, delimiter="\t")]


def test_quotes_are_no_part_of_a_name(gembed, tmp_path):
    assert names_of(gembed, tmp_path, MISREAD / "backslash-quotes.csv") == ['Ann "A" Lee', "Bo", "Cy"]
    assert sorted(map(int, names_of(gembed, tmp_path, MISREAD / "r-table.txt"))) == list(range(1, 35))
    assert names_of(gembed, tmp_path, MISREAD / "tuples.txt") == ["1", "2", "3"]


def rows(pattern, header=""):
    """Karate's edges, with a and b for the ends and i for the row's number."""
    lines = [pattern(a, b, i) for i, (a, b) in enumerate(KARATE, 1)]
    return "\n".join([header] * bool(header) + lines) + "\n"


def matrix(separator, named):
    lines = [[f"n{a}"] * named + [str(int(b in neighbours(a))) for b in NODES] for a in NODES]
    top = [["", *(f"n{a}" for a in NODES)]] * named
    return "".join(separator.join(line) + "\n" for line in top + lines)


def lists(pattern):
    return "".join(pattern(node, [str(other) for other in neighbours(node)]) + "\n" for node in NODES)


SPELLINGS = {
    "row number": rows(lambda a, b, i: f"{i},{a + 100},{b + 100}"),
    "row number from 0, named": rows(lambda a, b, i: f"{i - 1};u{a};u{b}", "Nr;Absender;Empfänger"),
    "edge id": rows(lambda a, b, i: f"e{i},p{a},p{b}", "edge_id,person_a,person_b"),
    "uuid": rows(lambda a, b, i: f"{random.Random(i).getrandbits(64):016x},p{a},p{b}", "uuid,caller,callee"),
    "date first": rows(lambda a, b, i: f"2021-03-{i % 28 + 1:02},p{a},p{b}", "day,payer,payee"),
    "time first, no header": rows(lambda a, b, i: f"{1_600_000_000 + 7 * i} {a} {b}"),
    "milliseconds last": rows(lambda a, b, i: f"{a}\t{b}\t{1_600_000_000_000 + 977 * i}"),
    "relation between": rows(lambda a, b, i: f"p{a},{['knows', 'likes'][i % 2]},p{b}"),
    "numbered relation between": rows(lambda a, b, i: f"{a + 50} {i % 3} {b + 50}"),
    "relation first": rows(lambda a, b, i: f"{['knows', 'likes'][i % 2]}\tp{a}\tp{b}"),
    "relation last": rows(lambda a, b, i: f"p{a}\tp{b}\t{['knows', 'likes'][i % 2]}"),
    "dashes": rows(lambda a, b, i: f"p{a} -- p{b}"),
    "DIMACS edges": rows(lambda a, b, i: f"e {a + 1} {b + 1}"),
    "ids and names": rows(lambda a, b, i: f"{a},n{a},{b},n{b}", "a_id,a_name,b_id,b_name"),
    "lists in brackets": rows(lambda a, b, i: f"['p{a}', 'p{b}'],"),
    "NumPy's print": "[" + rows(lambda a, b, i: f" [{a:2} {b:2}]").strip() + "]\n",
    "R, with names": rows(lambda a, b, i: f'"{i}" "p {a}" "p {b}"', '"V1" "V2"'),
    "Markdown": rows(lambda a, b, i: f"| p{a} | p{b} |", "| source | target |\n|---|---|"),
    "psql": rows(lambda a, b, i: f" {a:6} | {b:6}", " source | target\n--------+--------"),
    "floats in one column": rows(lambda a, b, i: f"{a},{b}.0"),
    "lists after a colon": lists(lambda node, others: f"{node}: {' '.join(others)}"),
    "lists in a field": lists(lambda node, others: f'{node},"{",".join(others)}"'),
    "lists after a tab": lists(lambda node, others: f"{node}\t{','.join(others)}"),
    "lists of names": lists(lambda node, others: ",".join(f"p{each}" for each in [node, *others])),
    "matrix with commas": matrix(",", named=False),
    "matrix with names": matrix(",", named=True),
    "edge_index": "".join(",".join(str(edge[end]) for edge in KARATE) + "\n" for end in (0, 1)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_leads_to_the_same_graph(gembed, tmp_path, spelling):
    (tmp_path / "edges").write_text(SPELLINGS[spelling])
    _, info = follow_advice(gembed, tmp_path / "edges")
    assert (info["nodes"], info["edges"], info["max_degree"]) == (34, 78, 17)
    assert not info["weighted"]


ORDINARY = {
    "small whole weights": rows(lambda a, b, i: f"{a} {b} {i % 7 + 1}"),
    "counts": rows(lambda a, b, i: f"p{a},p{b},{i * i % 311 + 1}"),
    "a weight and a time": rows(lambda a, b, i: f"{a} {b} 1 {1_600_000_000 + i}"),
    "more columns": rows(lambda a, b, i: f"{a},{b},0.{i},x{i % 3},2020", "source,target,weight,kind,year"),
    "pipes in names": rows(lambda a, b, i: f"sp|{a}|x\tsp|{b}|x"),
    "a star": "".join(f"{leaf} 0 {leaf % 5 + 1}\n" for leaf in range(1, 300)),
    "a tree by number": "".join(f"{node},{node // 3},{node % 4 + 1}\n" for node in range(1, 300)),
    "a path": "".join(f"{node} {node + 1} 2\n" for node in range(300)),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_file_raises_no_doubt(gembed, tmp_path, kind):
    (tmp_path / "edges").write_text(ORDINARY[kind])
    assert follow_advice(gembed, tmp_path / "edges")[0] == ""


@pytest.mark.parametrize("seed", range(30))
def test_a_random_weighted_graph_raises_no_doubt(gembed, tmp_path, seed):
    rng = random.Random(seed)
    nodes, most = rng.choice([8, 40, 1000]), rng.choice([1, 5, 100, 10_000])
    edges = [rng.sample(range(nodes), 2) for _ in range(rng.choice([12, 60, 500]))]
    if seed % 2:
        edges.sort()
    (tmp_path / "edges").write_text("".join(f"{a} {b} {rng.randint(1, most)}\n" for a, b in edges))
    assert follow_advice(gembed, tmp_path / "edges")[0] == ""


def test_a_doubt_shows_the_first_row_and_chosen_columns_are_trusted(gembed):
    case = MISREAD / "row-id-first.csv"
    assert '1: id "1", 2: follower_id "50", 3: followee_id "60"' in run(gembed, "info", case).stderr
    assert "warning" not in run(gembed, "info", case, "--columns", "1,2").stderr


@pytest.mark.parametrize("missing", ["NULL", "NA", "\\N", "nan", "None"])
def test_a_missing_value_is_a_root_under_a_parent_and_a_doubt_elsewhere(gembed, tmp_path, missing):
    path = tmp_path / "edges"
    body = f"a,{missing}\nb,{missing}\nc,a\nd,b\n"
    for header, expected in (("id,parent", ""), ("source,target", f"--missing {missing}")):
        path.write_text(f"{header}\n{body}")
        followed, info = follow_advice(gembed, path)
        assert (followed, info["nodes"], info["edges"]) == (expected, 4, 2)


def test_a_child_called_na_is_a_node(gembed, tmp_path):
    (tmp_path / "edges").write_text("id,parent\nworld,\nNA,world\nUS,NA\n")
    info = result_of(gembed, "info", tmp_path / "edges")
    assert (info["nodes"], info["edges"]) == (3, 2)


def test_ids_in_two_spellings_are_counted(gembed):
    assert "3 ids are spelled in two ways" in run(gembed, "info", MISREAD / "float-parents.csv").stderr


@pytest.mark.parametrize("headers", [0, 1, 3])
def test_the_parts_of_a_table_make_one_graph(gembed, tmp_path, headers):
    folder = tmp_path / "table"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    (folder / ".part-00000.crc").write_bytes(b"\0\1")
    for part in range(3):
        text = "src,dst\n" * (part < headers) + "".join(f"{a},{b}\n" for a, b in KARATE[part::3])
        (folder / f"part-0000{part}.csv.gz").write_bytes(gzip.compress(text.encode()))
    (folder / "part-00003.csv").touch()
    for operands in ([folder], sorted(folder.glob("part-*"))):
        followed, info = follow_advice(gembed, *operands)
        assert (followed, info["nodes"], info["edges"]) == ("", 34, 78)


def test_a_matrix_keeps_its_weights_and_direction(gembed, tmp_path):
    (tmp_path / "matrix").write_text(",a,b,c\na,0,2.5,0\nb,0,0,4\nc,1,0,0\n")
    run(gembed, "train", tmp_path / "matrix", "--matrix", "--directed", "--epochs", 1, "-o", tmp_path / "m")
    (tmp_path / "listed").write_text("a b 2.5\nb c 4\nc a 1\n")
    run(gembed, "train", tmp_path / "listed", "--directed", "--epochs", 1, "-o", tmp_path / "l")
    assert (tmp_path / "m").read_bytes() == (tmp_path / "l").read_bytes()


def matrix_row(node, separator=","):
    return separator.join(str(int(other in neighbours(node))) for other in NODES)


def listed(node):
    return ", ".join(map(str, neighbours(node)))


SOURCES, TARGETS = (",".join(str(edge[end]) for edge in KARATE) for end in (0, 1))
NUMBERED = ",".join(map(str, range(len(KARATE))))
LINES_OF = {
    "colon and commas": [f"{node}: {listed(node)}" for node in NODES],
    "arrow and commas": [f"{node} -> {listed(node)}" for node in NODES],
    "space and commas": [f"{node} {listed(node).replace(' ', '')}" for node in NODES],
    "printed lists": [f"{node}: [{listed(node)}]" for node in NODES],
    "labelled rows": [f"source,{SOURCES}", f"target,{TARGETS}"],
    "rows of a frame": [f",{NUMBERED}", f"0,{SOURCES}", f"1,{TARGETS}"],
    "matrix without index": [",".join(map(str, range(len(NODES)))), *map(matrix_row, NODES)],
    "matrix of R": [
        " ".join(f'"V{node}"' for node in NODES),
        *(f'"{node}" {matrix_row(node, " ")}' for node in NODES),
    ],
    "score first": ["score,protein_x,protein_y", *(f"0.{a}{b}7,n{a},n{b}" for a, b in KARATE)],
    "duration first": ["duration,start_station,end_station", *(f"{900 + a * b},{a},{b}" for a, b in KARATE)],
    "keys with gaps": [f"{1000 + 3 * row + row % 2},{a},{b}" for row, (a, b) in enumerate(KARATE)],
    "p-values": ["gene1,gene2,pvalue", *(f"n{a},n{b},0.00{a + b}" for a, b in KARATE)],
    "ruled line": ["source,target", "------,-------", *(f"{a},{b}" for a, b in KARATE)],
    "pipes among spaces": [f"Ann {a}|Ann {b}|2" for a, b in KARATE],
}


@pytest.mark.parametrize("spelling", LINES_OF)
def test_the_advice_leads_to_the_karate_club(gembed, tmp_path, spelling):
    (tmp_path / "edges").write_text("\n".join(LINES_OF[spelling]) + "\n")
    _, found = follow_advice(gembed, tmp_path / "edges")
    assert (found["nodes"], found["edges"]) == (34, 78)


def test_a_pivot_table_names_its_rows_in_its_first_column(gembed, tmp_path):
    (tmp_path / "pivot.csv").write_text("user,101,102,103\n7,0,1,0\n8,1,1,0\n9,0,0,1\n")
    found = result_of(gembed, "info", tmp_path / "pivot.csv", "--matrix", "--bipartite")
    assert (found["nodes"], found["edges"]) == (6, 4)


@pytest.mark.parametrize("text", ["[(1, 2), (2, 3), (3, 4)]\n", "0 1:2 2:3\n1 2:1 3:4\n"])
def test_rows_that_are_no_edges_are_not_told_to_drop_their_weights(gembed, tmp_path, text):
    (tmp_path / "edges").write_text(text)
    assert "--unweighted" not in run(gembed, "info", tmp_path / "edges", status=2).stderr


@pytest.mark.parametrize("options", [["--header"], ["--columns", "foo,bar"]])
def test_only_the_first_part_needs_the_header(gembed, tmp_path, options):
    (tmp_path / "part-0").write_text("foo,bar\na,b\nb,c\n")
    (tmp_path / "part-1").write_text("c,d\nd,e\n")
    found = result_of(gembed, "info", tmp_path, *options)
    assert (found["nodes"], found["edges"]) == (5, 4)


def test_two_kinds_of_id_are_noticed_across_parts(gembed, tmp_path):
    (tmp_path / "part-0").write_text("userId,movieId\n1,7\n2,8\n")
    (tmp_path / "part-1").write_text("7,9\n")
    assert "--bipartite" in run(gembed, "info", tmp_path).stderr


def test_a_doubled_quote_after_a_backslash_is_a_quote(gembed, tmp_path):
    (tmp_path / "edges.csv").write_text('"x\\"",y",b\nb,c\n')
    assert result_of(gembed, "info", tmp_path / "edges.csv")["nodes"] == 3


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("Mary Ann,Bob,Ann\nJohn Paul,Paul,Bob\nMary Sue,Ann\n", 6),
        ("Star Wars: A New Hope,Ford,Hamill\nMission: Impossible,Cruise,Reno\n", 6),
        ("ann: bo, cy\nbo: cy, di\ncy: ann\n", 4),
    ],
)
def test_a_name_is_split_only_where_a_neighbour_follows(gembed, tmp_path, text, nodes):
    (tmp_path / "lists").write_text(text)
    found = result_of(
        gembed, "info", tmp_path / "lists", "--adjacency", "--no-header", "--separator", "comma"
    )
    assert (found["nodes"], found["edges"]) == (nodes, 5 if "Ann" in text else 4)


def test_a_matrix_may_end_each_row_with_a_separator(gembed, tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,c,\na,0,1,2,\nb,1,0,0,\nc,2,0,0,\n")
    found = result_of(gembed, "info", tmp_path / "m.csv", "--matrix")
    assert (found["nodes"], found["edges"], found["total_weight"]) == (3, 2, 6)


def test_a_column_of_fractions_names_no_rows(gembed, tmp_path):
    (tmp_path / "m.csv").write_text("apple,pear,plum\n" + "".join(f"{row}.5,0,1\n" for row in range(6)))
    assert result_of(gembed, "info", tmp_path / "m.csv", "--matrix", "--bipartite")["nodes"] == 9


def test_another_header_in_a_later_part_gets_a_warning(gembed, tmp_path):
    (tmp_path / "part-0").write_text("u,v\na,b\nb,c\n")
    (tmp_path / "part-1").write_text("p,q\nc,d\nd,e\n")
    assert "not the first file's header" in run(gembed, "info", tmp_path, "--header").stderr
