"""BLAS keeps to --threads, and under a cap on memory a command finishes or says how much it needs."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from support import SOURCE_DIR

DATA = SOURCE_DIR / "data"
DIGITS = DATA / "digits"
VIEWS = f"--features {DATA}/linnerud/exercise.tsv --features {DATA}/linnerud/physiology.tsv"
COMMANDS = {
    "tree": "tree tree",
    "cdmca": f"cdmca {VIEWS} -o model",
    "deterministic cdmca": f"cdmca {VIEWS} --deterministic -o model",
    "bound": f"bound {DATA}/lesmis.tsv --space euclidean --radius 1",
    "select": f"select {DATA}/karate.tsv --dim 2 --radius 1 --epochs 1",
    "train": f"train {DIGITS}/links-image-digit.tsv --features {DIGITS}/images.tsv --epochs 1 -o model",
    "bench": "bench --size quick --workload nu",
}


def write_tree(folder: Path) -> None:
    (folder / "tree").write_text("".join(f"n{node} n{(node - 1) // 7}\n" for node in range(1, 200)))


@pytest.mark.parametrize(
    "cap", ["-v 150000", "-v 250000", "-v 400000", "-v 600000", "-v 3000000", "-d 200000"]
)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_under_a_cap_ends(gembed: Path, tmp_path: Path, command: str, cap: str) -> None:
    write_tree(tmp_path)
    # A hang spins, so a cap on processor time ends it on a machine of any speed.
    script = f"ulimit -t 60; ulimit {cap}; exec {gembed} {COMMANDS[command]}"
    variables = os.environ | {"OMP_NUM_THREADS": "8", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
    )
    refused = done.returncode == 1 and re.search(r"needs \d+ bytes", done.stdout + done.stderr)
    assert done.returncode == 0 or (refused and int(cap.split()[1]) < 400000), done.stderr


def is_waiting_with_blas(process: Path) -> bool:
    asleep = (process / "stat").read_text().rpartition(") ")[2].startswith("S")
    return asleep and "liblapacke" in (process / "maps").read_text()


@pytest.mark.parametrize("command", ["tree", "cdmca", "bound", "select", "train"])
def test_one_thread_means_one(gembed: Path, tmp_path: Path, command: str) -> None:
    """BLAS keeps its threads to the end, so they are counted while the command waits to print its result."""
    write_tree(tmp_path)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writing, b"x")
    os.set_blocking(writing, True)
    words = [str(gembed), *COMMANDS[command].split(), "--threads", "1", "--quiet"]
    words += [] if command == "tree" else ["--device", "cpu"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=writing) as process:
        try:
            folder = Path(f"/proc/{process.pid}")
            while process.poll() is None and not is_waiting_with_blas(folder):
                time.sleep(0.01)
            assert process.poll() is None and len(list((folder / "task").iterdir())) == 1
        finally:
            process.kill()
            os.close(reading)
            os.close(writing)
