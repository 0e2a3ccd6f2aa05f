"""Everything but default training is free of races. `make test-threads` builds what these tests run.

Each input is just large enough for the loops that it is meant for to start threads."""

import os
import random
import subprocess
from pathlib import Path

import pytest

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = SOURCE_DIR / "build" / "threads"
RACE_STATUS = 66  # ThreadSanitizer's
CLANG_DIR = Path(subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip())
VARIABLES = {
    "PATH": f"{BUILD_DIR}:{os.environ['PATH']}",
    # The OpenMP runtime is not instrumented; its tool Archer tells ThreadSanitizer what it synchronises.
    "OMP_TOOL_LIBRARIES": str(CLANG_DIR.parents[1] / "libarcher.so"),
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 halt_on_error=1 atexit_sleep_ms=0",
    "OMP_NUM_THREADS": "3",
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_NUM_THREADS": "1",
}
ONE_STEP = "--epochs 1e-9 --device cpu"

COMMANDS = {
    "reading gzip and arcs": "info large.gz --directed",
    "generating": "generate sbm --nodes 1e3 --edges 3e5 -o out.tsv --labels out-labels.tsv",
    "reading, building and tables": f"train large.tsv --dim 2 --deterministic {ONE_STEP} -o out",
    "tables of walks": f"train large.tsv --dim 2 --preset deepwalk --q 2 --deterministic {ONE_STEP} -o out",
    "parts": "train large.tsv --directed --dim 32 --memory 8M --deterministic --epochs 0.01 "
    "--hard-negatives 4 --device cpu -o out",
    "a large model": f"train wide.tsv --dim 200 --deterministic {ONE_STEP} -o out && gembed-gpu info out",
    "exporting": "export model -o out.tsv",
    "ranking": "eval model small.tsv --device cpu",
    "search": "nearest model --all --known small.tsv --device cpu",
    "links": "train small.tsv --task links --dim 4 --epochs 1 --radius 2 --deterministic --device cpu -o out "
    "&& gembed-gpu predict out --known small.tsv --top 100 --device cpu",
    "triples": "train triples.tsv --relations --dim 8 --negatives 7 --deterministic --threads 4 "
    "--in-flight 256 "
    "--epochs 1 --device cpu -o out && gembed-gpu eval out triples.tsv --device cpu",
    "propagation": f"train large.tsv --dim 8 --propagate --deterministic {ONE_STEP} -o out",
    "risks": "bound small.tsv --model model --fresh-samples 2e4 --device cpu",
    "imbalance": "bound hub.tsv --sampler simple --space euclidean --radius 1 --device cpu",
    "classification": "eval model --labels labels.tsv --repeats 2 --regularization 1e3 --device cpu",
    "encoders": "train small.tsv --features features.tsv --hidden 256 --batch 512 --epochs 0.3 --device cpu "
    "-o out && gembed-gpu embed out --features features.tsv",
    "cdmca": "cdmca --features sparse.txt --links small.tsv --solver iterative --dim 16 --iterations 2 "
    "--tolerance 0.9 --device cpu -o out",
} | {
    f"deterministic {options}": f"train small.tsv {options} --deterministic --threads 4 --in-flight 256 "
    "--epochs 1 --checkpoint-every 0.001 --device cpu -o out"
    for options in ["--space hyperbolic", "--space wips", "--preset deepwalk --dim 16"]
}


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | VARIABLES, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("inputs")
    draw = random.Random(1).randrange
    tables = {
        "large.tsv": (f"{draw(21_000)}\t{draw(21_000)}\t{1 + draw(3)}" for _ in range(280_000)),
        "hub.tsv": (f"{i}\t{j}" for i in range(1100) for j in range(1100, 1225)),
        "wide.tsv": (f"{2 * i}\t{2 * i + 1}" for i in range(11_000)),
        "small.tsv": (f"{i % 600}\t{draw(600)}" for i in range(3000)),
        "triples.tsv": (f"{i % 600}\tr{draw(5)}\t{draw(600)}" for i in range(3000)),
        "labels.tsv": (f"{i}\tclass{i % 40}" for i in range(600)),
        "features.tsv": (f"{i}\t" + "\t".join(str(draw(9)) for _ in range(32)) for i in range(600)),
        "sparse.txt": (f"{i} " + " ".join(f"{4 * j + 1 + draw(4)}:1" for j in range(40)) for i in range(600)),
    }
    for name, rows in tables.items():
        (folder / name).write_text("\n".join(rows) + "\n")
    train = (
        "gembed-gpu train small.tsv --dim 32 --sampler simple --epochs 1 --threads 1 --device cpu -o model"
    )
    done = shell(f"gzip -1 < large.tsv > large.gz && {train}", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_no_race(name: str, folder: Path) -> None:
    done = shell(f"gembed-gpu {COMMANDS[name]}", folder)
    assert done.returncode == 0, done.stderr


def test_handles_can_be_read_from_several_threads(folder: Path) -> None:
    done = shell("shared_handles small.tsv out && gembed-gpu info out", folder)
    assert done.returncode == 0, done.stderr


def test_the_lock_free_updates_of_default_training_are_seen(folder: Path) -> None:
    done = shell("gembed-gpu train small.tsv --threads 2 --epochs 1000 --device cpu -o out", folder)
    assert done.returncode == RACE_STATUS
    assert "data race" in done.stderr
    assert "kernels/cpu/" in done.stderr
