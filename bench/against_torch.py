"""Time to equal quality, and raw rates, against the same models in PyTorch on the same device.

Each side trains afresh, for longer and longer, until it passes a goal; if PyTorch never does, its best score
becomes the goal. `gembed-gpu eval` scores both. Only training is timed: no loading, compiling or warming up.
"""

import ctypes
import os
import tempfile
import zlib
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import torch
from gembed_cli import (
    MAMMALS,
    Result,
    begin_report,
    climb,
    existing,
    ladder,
    parser_for,
    run,
    save_report,
    time_to_reach,
)
from graphs import Graph, read_pairs, write_communities
from safetensors import safe_open
from safetensors.numpy import save_file
from torch_models import Hyperbolic, Model, SkipGram

# The best of 0.1 to 0.45, and of 0.4 to 1.6.
SKIP_GRAM_RATE, HYPERBOLIC_RATE = 0.3, 1.6
WARM_UP_STEPS = 20
FINENESS = 1.25  # from one budget to the next, so a time can be that much too long


@dataclass
class Task:
    name: str
    model: Model
    edges: Path
    options: str  # the same model, for gembed-gpu train
    scoring: list[object]  # for gembed-gpu eval
    score: str
    goal: float
    epochs: list[float]


def hierarchy(arguments: Namespace, folder: Path) -> Task:
    edges = arguments.nouns or MAMMALS
    graph = Graph.from_edges(*read_pairs(edges), directed=True)
    batch = max(1024, len(graph.names) // (4 if arguments.device == "cuda" else 16))
    model = Hyperbolic(graph, arguments.device, batch, HYPERBOLIC_RATE)
    options = f"--directed --dim {model.DIM}"
    return Task(
        "hyperbolic",
        model,
        edges,
        options,
        [edges],
        "map",
        arguments.map,
        ladder(24 if arguments.nouns else 6, 400, FINENESS),
    )


def communities(arguments: Namespace, folder: Path) -> Task:
    on_gpu = arguments.device == "cuda"
    edges, train, test = (folder / name for name in ("edges.tsv", "train.tsv", "test.tsv"))
    write_communities(edges, arguments.nodes or (500_000 if on_gpu else 20_000), 5)
    run(arguments.binary, "split", edges, "--train", train, "--test", test)
    graph = Graph.from_edges(*read_pairs(train), directed=False)
    batch = min(len(graph.names) // 2, 1 << 17 if on_gpu else 1 << 12)
    model = SkipGram(graph, arguments.device, batch, SKIP_GRAM_RATE)
    options = f"--preset deepwalk --dim {model.DIM} --window {model.WINDOW} --lr {SKIP_GRAM_RATE}"
    options += f" --negative-weight {model.NEGATIVE_WEIGHT} --weight-decay {model.WEIGHT_DECAY}"
    scoring = [test, "--known", train, "--queries", 2000]
    return Task("skip-gram", model, train, options, scoring, "auc", arguments.auc, ladder(4, 100, FINENESS))


def replace_tables(path: Path, model: Model) -> None:
    """Puts PyTorch's rows in a model of the same graph, and renews the file's checksum."""
    with safe_open(path, framework="numpy") as file:
        metadata, tensors = (
            file.metadata(),
            {name: file.get_tensor(name) for name in ("names", "name_offsets")},
        )
    tensors |= {name: table.cpu().numpy() for name, table in model.tables.items()}
    del metadata["checksum"]
    checksum = zlib.crc32("".join(f"{key}\0{metadata[key]}\0" for key in sorted(metadata)).encode())
    for name, tensor in sorted(tensors.items()):
        kind, shape = f"{tensor.dtype.kind.upper()}{8 * tensor.itemsize}", ",".join(map(str, tensor.shape))
        checksum = zlib.crc32(tensor.data, zlib.crc32(f"{name}\0{kind}\0{shape}\0".encode(), checksum))
    save_file(tensors, path, metadata | {"checksum": f"crc32:{checksum:08x}"})


def keep_freed_memory() -> None:
    """Or glibc returns each step's temporaries to the system, and PyTorch pays for the page faults."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def warm_up(model: Model, may_compile: bool) -> str:
    """Leaves the model eager or compiled, whichever is faster, and says which."""

    def seconds() -> float:
        return min(model.train(WARM_UP_STEPS * model.batch)[1] for _ in range(2))

    eager = seconds()
    if not may_compile:
        return "eager"
    try:
        model.compile()
        if seconds() < eager:
            return "compiled"
        mode = "eager, which was faster than compiled"
    except RuntimeError as error:
        mode = f"eager, since torch.compile failed: {str(error).strip().splitlines()[0]}"
    model.advance = model.step
    return mode


def race(arguments: Namespace, task: Task, file: Path) -> Result:
    binary, model = arguments.binary, task.model
    device = ["--device", arguments.device, "--threads", arguments.threads]

    def train(epochs: float) -> Result:
        return run(
            binary, "train", task.edges, *task.options.split(), *device, "--epochs", epochs, "-o", file
        )

    def scored(side: str, epochs: float, samples: int, seconds: float) -> Result:
        score, rate = run(binary, "eval", file, *task.scoring, *device)[task.score], samples / seconds
        figures = f"{seconds:7.3f} s {rate / 1e6:8.2f}M samples/s  {task.score} {score:.4f}"
        print(f"  {side:10} {epochs:4g} epochs {figures}", flush=True)
        return {"epochs": epochs, "train_seconds": seconds, "samples_per_second": rate, task.score: score}

    def theirs(epochs: float) -> Result:
        samples, seconds = model.train(epochs * template["edges"])
        replace_tables(file, model)
        return scored("PyTorch", epochs, samples, seconds)

    def ours(epochs: float) -> Result:
        trained = train(epochs)
        return scored("gembed-gpu", epochs, trained["samples"], trained["train_seconds"])

    template = train(1)
    settings = f"batch {model.batch}, rate {model.rate}, {warm_up(model, arguments.compile)}"
    print(f"{task.name}, {template['nodes']:,} nodes: {task.options}; PyTorch: {settings}", flush=True)
    their_runs = climb(theirs, task.epochs, **{task.score: task.goal})
    best = max(their_runs, key=lambda each: each[task.score])
    reached = {task.score: min(task.goal, best[task.score])}
    our_runs = climb(ours, task.epochs, **reached)
    seconds = time_to_reach(our_runs, **reached)
    ratio = best["train_seconds"] / seconds if seconds else None
    rate_ratio = our_runs[-1]["samples_per_second"] / best["samples_per_second"]
    verdict = f"{ratio:.1f} times as soon" if ratio else "not reached"
    print(f"  {task.score} {reached[task.score]:.4f}: {verdict}; {rate_ratio:.1f} times the rate")
    result = {"name": task.name, "options": task.options, "torch_settings": settings, "quality": reached}
    return result | {"torch": their_runs, "ours": our_runs, "ratio": ratio, "rate_ratio": rate_ratio}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--nouns", type=existing, help="the closure of WordNet's nouns, in place of mammals")
    parser.add_argument("--nodes", type=int, help="of the skip-gram graph (default: 20,000; cuda 500,000)")
    parser.add_argument("--map", type=float, default=0.95, help="the hierarchy's goal")
    parser.add_argument("--auc", type=float, default=0.92, help="the goal on held-out links")
    parser.add_argument("--eager", dest="compile", action="store_false", help="do not try torch.compile")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        parser.error("this PyTorch sees no CUDA device")

    keep_freed_memory()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)  # as our kernels do; tiny softmax weights are slow otherwise
    report = begin_report(arguments.binary, "torch", "numpy")
    report |= {"device": arguments.device, "threads": arguments.threads, "tasks": []}
    print(f"on {arguments.device}, with {arguments.threads} threads")
    with tempfile.TemporaryDirectory() as name:
        for prepare in (hierarchy, communities):
            task = prepare(arguments, Path(name))
            report["tasks"].append(race(arguments, task, Path(name) / "model.safetensors"))
            save_report(arguments.json, report)


if __name__ == "__main__":
    main()
