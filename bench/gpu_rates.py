"""The steps of a GPU run that measure. Each fills in its rows, a command at a time."""

import json
import os
import re
import shutil
import sys

from gembed_cli import Result, climb, ladder
from gpu_results import FAILED, Row
from gpu_runner import Runner, unmeasured

INNER, HYPERBOLIC, RECIPE = HEADLINE = (
    "inner-128-k1-memory",
    "hyperbolic-128-k1-memory",
    "hyperbolic-10-memory",
)
SHARE_OF_COPY, SHARE_OF_INNER, NOUNS_MAP, NOUNS_SECONDS = 0.75, 0.9, 0.95, 0.3
LEAST_AUC = 0.65
QUICK_TORCH = "--eager --threads 1 --nodes 2000 --auc 0.8"
QUICK_BREAK_EVEN = "--nodes 64 --epochs 1"
WORKLOAD_SECONDS = 120  # so that one which hangs leaves time for the rest


def bench(runner: Runner, label: str, workload: str, size: str, device: str, **variables: str) -> Result:
    words = ["bench", "--device", device, "--size", size, "--workload", workload]
    return runner.gembed(f"{label}-{workload}", *words, limit=WORKLOAD_SECONDS, **variables)


def rate_of(runner: Runner, kernels: str, workload: str) -> Result:
    arguments = runner.arguments
    chosen = {"GEMBED_CUDA_KERNELS": kernels} if kernels == "general" else {}
    result = bench(runner, kernels, workload, arguments.size, arguments.device, **chosen)
    row: Result = result["workloads"][0] | {"copy": result["copy_bytes_per_second"]}
    return row


def described(row: Result) -> str:
    return f"{row['per_second'] / 1e6:.1f}M/s, {row['quality_name']} {row['quality']:.3f}"


def judge_quality(measured: Result, row: Row) -> None:
    """A rate means nothing if the run learned nothing."""
    if not measured["quality"] >= LEAST_AUC:
        row.require(row.measured, met=False)


def headline(runner: Runner, share: Row, rate: Row, curved: Row, recipe: Row) -> None:
    inner = None
    with runner.filling(share, rate):
        inner = rate_of(runner, "default", INNER)
        of_copy, nodes = inner["share_of_copy"], inner["parameters"]["nodes"]
        share.aim(
            f"{of_copy:.0%} of {inner['copy'] / 1e9:.0f} GB/s, {nodes:,} nodes", of_copy >= SHARE_OF_COPY
        )
        rate.note(described(inner))
        judge_quality(inner, rate)
    with runner.filling(curved):
        hyperbolic = rate_of(runner, "default", HYPERBOLIC)
        curved.measured = described(hyperbolic)
        if inner:
            relative = hyperbolic["per_second"] / inner["per_second"]
            curved.aim(f"{relative:.0%}: {curved.measured}", relative >= SHARE_OF_INNER)
        judge_quality(hyperbolic, curved)
    with runner.filling(recipe):
        default = rate_of(runner, "default", RECIPE)
        recipe.note(described(default))
        judge_quality(default, recipe)


def general(runner: Runner, *rows: Row) -> None:
    if runner.arguments.device == "cpu":
        raise unmeasured("needs a GPU")
    for workload, row in zip(HEADLINE, rows, strict=True):
        with runner.filling(row):
            saved = runner.results.folder / f"default-{workload}.json"
            earlier = json.loads(saved.read_text()) if saved.exists() else {}
            reusable = earlier.get("size") == runner.arguments.size
            usual = earlier["workloads"][0] if reusable else rate_of(runner, "default", workload)
            plain = rate_of(runner, "general", workload)
            row.note(f"{usual['per_second'] / plain['per_second']:.2f}; general: {described(plain)}")


def nouns(runner: Runner, row: Row) -> None:
    edges, model = runner.arguments.nouns, runner.scratch / "nouns.safetensors"
    if not edges:
        raise unmeasured("needs --nouns, or NOUNS for make")

    def measure(epochs: float) -> Result:
        options = ["--directed", "--dim", 10, "--epochs", epochs]
        result = runner.gembed(f"nouns-{epochs:g}", "train", edges, *options, *runner.device, "-o", model)
        result |= runner.gembed(f"nouns-{epochs:g}-eval", "eval", model, edges)  # on the CPU without cuBLAS
        row.measured = f"{result['train_seconds']:.2f} s, MAP {result['map']:.3f}, {epochs:g} epochs"
        return result

    last = climb(measure, ladder(20, 400), map=NOUNS_MAP)[-1]
    row.aim(row.measured, last["train_seconds"] <= NOUNS_SECONDS)
    if not last["map"] >= NOUNS_MAP:
        row.require(row.measured, met=False)


def compared_with_cpu(runner: Runner, name: str, size: str) -> Result:
    arguments = runner.arguments
    if not arguments.cpu_figures:
        bench(runner, "cpu", name, size, "cpu")
    bench(runner, "device", name, size, arguments.device)
    cpu, device = (runner.results.folder / f"{label}-{name}.json" for label in ("cpu", "device"))
    comparison = runner.gembed(f"compared-{name}", "bench", "--compare", arguments.cpu_figures or cpu, device)
    pair: Result = comparison["compared"][0]
    return pair


def against_cpu(runner: Runner, quality: Row, speed: Row) -> None:
    """The CPU's figures take minutes, so they are best brought along."""
    arguments = runner.arguments
    if arguments.cpu_figures:
        saved = json.loads(arguments.cpu_figures.read_text())
        size, names = saved["size"], [each["workload"] for each in saved["workloads"]]
    else:
        size = "quick" if arguments.size == "quick" else "standard"
        names = [each["workload"] for each in runner.gembed("workloads", "bench", "--list")["available"]]
    ratios, differing, stopped = [], [], []
    for name in names:
        workload = Row(name, "")
        with runner.filling(workload):
            pair = compared_with_cpu(runner, name, size)
            workload.verdict = ""
            ratios.append(pair["ratio"])
            differing += [name] if pair["quality_differs"] else []
            quality.measured = f"{len(differing)} of {len(ratios)}"
            speed.measured = f"{min(ratios):.1f} to {max(ratios):.1f}"
        differing += [name] if workload.verdict.startswith(FAILED) else []
        stopped += [workload.verdict] if workload.verdict else []
        if differing:
            quality.verdict = f"{FAILED}: {', '.join(differing)}"
    speed.verdict = stopped[0] if stopped else ""
    if not differing:
        quality.verdict = speed.verdict or "met"


def profile(runner: Runner, *rows: Row) -> None:
    """It leaves the clocks alone: a shared host may forbid setting them."""
    if runner.arguments.device == "cpu" or not shutil.which("ncu"):
        raise unmeasured("needs a GPU and ncu")
    # A run's launches start short and grow, so one of the later ones is taken.
    size, skipped = ("quick", 0) if runner.arguments.size == "quick" else ("standard", 4)
    ncu = ["ncu", "--clock-control", "none", "--set", "full", "--kernel-name", "regex:[Tt]rain"]
    ncu += ["--launch-skip", str(skipped), "--launch-count", "1"]
    for workload, row in zip(HEADLINE, rows, strict=True):
        with runner.filling(row):
            command = [
                runner.arguments.binary,
                "bench",
                *runner.device,
                "--size",
                size,
                "--workload",
                workload,
            ]
            finished = runner.run(f"ncu-{workload}", *ncu, *command, limit=WORKLOAD_SECONDS)
            if "ERR_NVGPUCTRPERM" in finished.log.read_text(errors="replace"):
                raise unmeasured("this user may not read the GPU's counters")
            if finished.status:
                raise finished.failure()
            dram = re.search(r"DRAM Throughput +% +([\d.]+)", finished.output)
            if not dram:
                raise unmeasured(f"no kernel was profiled; see {finished.log.name}")
            row.note(f"{dram[1]}% of DRAM's peak")


def in_parts(runner: Runner, row: Row) -> None:
    nodes = {"quick": 2000, "standard": 500_000, "large": 4_000_000}[runner.arguments.size]
    edges = runner.scratch / "parts.tsv"
    shape = ["--nodes", nodes, "--edges", 10 * nodes, "--blocks", nodes // 100]
    runner.gembed("parts-graph", "generate", "sbm", *shape, "-o", edges)
    job = ["train", edges, "--dim", 128, *runner.device, "-o", os.devnull]
    job += ["--epochs", 0.1] if runner.arguments.size == "quick" else []
    whole = runner.gembed("parts-whole", *job)
    capped = runner.gembed("parts-capped", *job, "--memory", nodes * (4 * 128 + 8 * 10) // 4)
    share = capped["samples_per_second"] / whole["samples_per_second"]
    row.aim(f"{share:.0%}, in {capped['parts']} parts", share >= 0.7)


def pytorch(runner: Runner, *rows: Row) -> None:
    arguments = runner.arguments
    sees_device = "torch.cuda.is_available()" if arguments.device == "cuda" else "True"
    probe = [sys.executable, "-c", f"import numpy, safetensors, torch; assert {sees_device}"]
    if runner.run("torch-probe", *probe).status:
        raise unmeasured(f"needs torch for {arguments.device}, NumPy and safetensors")
    words = ["--nouns", arguments.nouns] if arguments.nouns else []
    words += QUICK_TORCH.split() if arguments.size == "quick" else []
    for row, task in zip(rows, runner.script("against_torch", *runner.device, *words)["tasks"], strict=True):
        ((score, value),) = task["quality"].items()
        ratio = f"{task['ratio']:.1f}" if task["ratio"] else "not reached"
        row.aim(f"{ratio}, at {score} {value:.3f}", (task["ratio"] or 0) >= 10)


def break_even(runner: Runner, row: Row) -> None:
    if runner.arguments.device == "cpu":
        raise unmeasured("needs a GPU")
    words = QUICK_BREAK_EVEN.split() if runner.arguments.size == "quick" else []
    found = runner.script("break_even", "--repeats", 1, *words)["thresholds"]
    measured = f"{found['in_flight']:.0f} in flight, {found['work']:.1e} work" if found else "never"
    row.note(measured, "compare with gains_from_gpu() in host/methods/sgd/placement.c")
