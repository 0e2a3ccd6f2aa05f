"""Node classification against CPU time, beside ProNE in SciPy: d=128, 20% labelled.

ProNE is written from the paper (Zhang, Dong, Wang, Tang and Ding, IJCAI 2019), in single precision and on
one thread. Its time leaves out starting Python, reading the edges and saving. Ours is the whole command's.
`gembed-gpu eval` scores both sides.
"""

import gzip
import json
import resource
import statistics
import tempfile
import time
import zlib
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gembed_cli import Result, begin_report, existing, one_blas_thread, parser_for, run, save_report
from graphs import Graph, read_pairs
from numpy.typing import NDArray
from scipy import linalg, sparse, special

Matrix = NDArray[np.float32]

DIM, TRAIN_FRACTION = 128, 0.2
MU, THETA, OVERSAMPLING = 0.2, 0.5, 10
# The power iterations of the randomised SVD, and the terms of the Chebyshev series.
PRONE_LADDER = {"ProNE": (5, 10), "ProNE, cut short": (2, 4)}
LADDER = ["--task classes", "--task classes --epochs 10"]
GRAPHS = ["blogcatalog", "ppi", "lastfm-asia", "cora"]


def row_normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1)) @ matrix)


def singular_rows(vectors: Matrix) -> Matrix:
    """The first left singular vectors times the roots of their values, in rows of length 1."""
    squares, right = linalg.eigh((vectors.T @ vectors).astype(np.float64))
    squares, right = squares[-DIM:], right[:, -DIM:]
    rows: Matrix = vectors @ (right / np.maximum(squares, 1e-12 * squares[-1]) ** 0.25).astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return rows


def factorise(adjacency: sparse.csr_array, iterations: int, seed: int) -> Matrix:
    """A randomised SVD of ln(transition probability / the target's probability as a negative)."""
    matrix = row_normalised(adjacency)
    negatives = matrix.sum(axis=0) ** 0.75
    matrix.data = np.log(matrix.data * negatives.sum() / negatives[matrix.indices])
    shape = (matrix.shape[0], DIM + OVERSAMPLING)
    basis = np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
    for _ in range(iterations):
        basis = linalg.lu(matrix.T @ (matrix @ basis), permute_l=True, check_finite=False)[0]
    basis = linalg.qr(matrix @ basis, mode="economic", check_finite=False)[0]
    projected = matrix.T @ basis
    squares, left = linalg.eigh(projected.T @ projected)
    return singular_rows(basis @ (left * np.sqrt(np.maximum(squares, 0))))


def propagate(adjacency: sparse.csr_array, vectors: Matrix, terms: int) -> Matrix:
    identity = sparse.eye_array(len(vectors), dtype=np.float32, format="csr")
    looped = adjacency + identity
    shifted = (1 - MU) * identity - row_normalised(looped)
    weights = [2 * (-1) ** i * float(special.iv(i, THETA)) for i in range(terms)]
    before, term = vectors, shifted @ (shifted @ vectors) / 2 - vectors
    series = weights[0] / 2 * before + weights[1] * term
    for weight in weights[2:]:
        before, term = term, shifted @ (shifted @ term) - 2 * term - before
        series += weight * term
    return singular_rows(looped @ (vectors - series))


def join_edges(source: Path, joined: Path) -> Path:
    """A folder holds a graph whole, or as training and test edges."""
    files = [path for name in ("edges", "train", "test") for path in source.glob(f"{name}.tsv*")]
    if not files:
        raise SystemExit(f"{source} has no edges.tsv, train.tsv or test.tsv")
    parts = [gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files]
    joined.write_bytes(b"".join(parts))
    return joined


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replace_vectors(model: Path, vectors: Matrix) -> None:
    """In a model of the same nodes and size, with the checksum of docs/reference/model-file.md."""
    content = model.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors, data = json.loads(content[8:start]), bytearray(content[start:])
    metadata = tensors.pop("__metadata__")
    assert tensors["vectors"]["shape"] == list(vectors.shape)
    data[slice(*tensors["vectors"]["data_offsets"])] = vectors.astype("<f4").tobytes()
    del metadata["checksum"]
    summed = "".join(f"{key}\0{value}\0" for key, value in sorted(metadata.items())).encode()
    for name, tensor in sorted(tensors.items()):
        summed += f"{name}\0{tensor['dtype']}\0{','.join(map(str, tensor['shape']))}\0".encode()
        summed += data[slice(*tensor["data_offsets"])]
    metadata["checksum"] = f"crc32:{zlib.crc32(summed):08x}"
    header = json.dumps(tensors | {"__metadata__": metadata}).encode()
    model.write_bytes(len(header).to_bytes(8, "little") + header + data)


def train_ours(binary: Path, edges: Path, options: str, seed: int, model: Path) -> float:
    started = children_cpu_seconds()
    run(binary, "train", edges, *options.split(), "--seed", seed, "-o", model)
    return children_cpu_seconds() - started


def train_prone(graph: Graph, iterations: int, terms: int, seed: int, model: Path) -> float:
    arrays = np.ones(len(graph.targets), np.float32), graph.targets.astype(np.int32)
    adjacency = sparse.csr_array((*arrays, graph.offsets.astype(np.int32)))
    started = time.process_time()
    vectors = propagate(adjacency, factorise(adjacency, iterations, seed), terms)
    seconds = time.process_time() - started
    replace_vectors(model, vectors)
    return seconds


def measure(arguments: Namespace, labels: Path, model: Path, train: Callable[[int, Path], float]) -> Result:
    """The mean scores and the median time of a run for each seed."""
    runs = []
    for seed in range(arguments.seeds):
        seconds = train(seed, model)
        options = "--labels", labels, "--train-fraction", TRAIN_FRACTION, "--seed", arguments.label_seed
        runs.append(run(arguments.binary, "eval", model, *options) | {"cpu_seconds": seconds})
    scores = {key: 100 * statistics.mean(each[key] for each in runs) for key in ("micro_f1", "macro_f1")}
    seconds = statistics.median(each["cpu_seconds"] for each in runs)
    return scores | {"cpu_seconds": seconds, "runs": runs}


def compare_on(arguments: Namespace, source: Path, folder: Path) -> Result:
    edges, model = join_edges(source, folder / "edges.tsv"), folder / "model.safetensors"
    graph = Graph.from_edges(*read_pairs(edges), directed=False)
    run(arguments.binary, "train", edges, "--task", "classes", "--dim", DIM, "--epochs", 1, "-o", model)
    sides = {name: partial(train_prone, graph, *rung) for name, rung in PRONE_LADDER.items()}
    sides |= {rung: partial(train_ours, arguments.binary, edges, rung) for rung in arguments.ladder}
    points: Result = {}
    for name, train in sides.items():
        point = points[name] = measure(arguments, source / "labels.tsv", model, train)
        lowest = min(100 * each["micro_f1"] for each in point["runs"])
        scores = f"micro-F1 {point['micro_f1']:5.2f} (least {lowest:5.2f})  macro-F1 {point['macro_f1']:5.2f}"
        ratio = point["cpu_seconds"] / points["ProNE"]["cpu_seconds"]
        print(f"  {name:40} {scores}  {point['cpu_seconds']:5.2f} s, {ratio:4.2f} of ProNE's", flush=True)
    return points


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=existing, help="has a folder for each graph, with edges and labels.tsv")
    parser.add_argument("--graphs", nargs="+", default=GRAPHS)
    parser.add_argument("--ladder", nargs="+", default=LADDER, help="each rung's options for train")
    parser.add_argument("--seeds", type=int, default=3, help="how many times each side is trained")
    parser.add_argument("--label-seed", type=int, default=0, help="for the divisions of the labelled nodes")
    arguments = parser.parse_args()

    one_blas_thread()
    report = begin_report(arguments.binary, "numpy", "scipy")
    report["graphs"] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.graphs:
            print(name, flush=True)
            report["graphs"][name] = compare_on(arguments, arguments.data / name, Path(folder))
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
