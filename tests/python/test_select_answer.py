"""What select says: no winner where there is none, and a command that is safe to paste."""

import itertools
import os
import random
import subprocess
from pathlib import Path

import pytest
from support import SOURCE_DIR, result_of, run

QUICK = ["--space", "euclidean", "--dim", "5", "--radius", "4", "--deterministic"]


def test_nothing_beats_chance_on_a_random_graph(gembed: Path, tmp_path: Path) -> None:
    pairs = random.Random(1).sample(list(itertools.combinations(range(300), 2)), 1500)
    (tmp_path / "random").write_text("".join(f"n{a} n{b}\n" for a, b in pairs))
    command = [gembed, "select", tmp_path / "random", *QUICK, "--epochs", 20]
    done, result = run(*command), result_of(*command)
    assert done.stdout.startswith("Nothing beats chance.") and "best" not in done.stdout.lower()
    assert "warning: nothing beats chance" in done.stderr
    assert result["beats_chance"] is False and result["best"]["bound_vacuous"]
    evidence = min(result["test_edges"], result["test"]["queries"])
    assert result["test"]["chance_auc_error"] == pytest.approx((12 * evidence) ** -0.5)


def test_a_real_graph_has_a_best_space_and_no_bounds_in_the_text(gembed: Path) -> None:
    command = [gembed, "select", SOURCE_DIR / "data/lesmis.tsv", *QUICK, "--epochs", 100]
    done = run(*command)
    assert done.stdout.startswith("Best: euclidean") and "bound" not in done.stdout
    assert "chance" not in done.stderr and result_of(*command)["beats_chance"] is True


@pytest.mark.parametrize(
    "name",
    [
        b'it\'s "a" $HOME `x` *;',
        b"-x",
        b"--x",
        b"a!b\\",
        b"=ls",
        b"~",
        b"a\nb\t'\n",
        b"\x1b[2J\r",
        b"caf\xe9",
    ],
)
def test_the_printed_command_gives_a_shell_the_same_words(gembed: Path, tmp_path: Path, name: bytes) -> None:
    (tmp_path / os.fsdecode(name)).write_bytes((SOURCE_DIR / "data/karate.tsv").read_bytes())
    output = tmp_path / os.fsdecode(name + b".model")
    words = [os.fsencode(word) for word in [str(gembed), "select", *QUICK, "--epochs", "1", "--comment=--!"]]
    words += [b"--output=" + name + b".model", b"--", name]
    answer = subprocess.run(words, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    (line,) = [line for line in answer.split("\n") if line.startswith("  gembed-gpu train")]
    assert line.isprintable()
    written = output.read_bytes()
    output.unlink()
    path = f"{gembed.parent}:{os.environ['PATH']}"
    run("bash", "-c", f"set -o history -H\n{line}", cwd=tmp_path, PATH=path)
    assert output.read_bytes() == written and len(list(tmp_path.iterdir())) == 2


def test_the_printed_command_spares_an_earlier_model(gembed: Path, tmp_path: Path) -> None:
    (tmp_path / "model.safetensors").touch()
    done = run(gembed, "select", SOURCE_DIR / "data/karate.tsv", *QUICK, "--epochs", 1, cwd=tmp_path)
    assert " --output model-2.safetensors\n" in done.stdout
