"""Commands read a model where it lies, and `train` says where its time went."""

import errno
import os
import subprocess
import time
from pathlib import Path

import pytest
from support import SOURCE_DIR, result_of, run

MAMMALS = SOURCE_DIR / "data" / "mammals.tsv"


def open_once_it_is_read(pipe: Path, reader: subprocess.Popen[str]) -> int:
    while True:
        try:
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO or reader.poll() is not None:
                raise
            time.sleep(0.01)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [("replace", 0, ""), ("overwrite", 1, "changed while it was in use"), ("cut", 1, "was cut short")],
)
def test_a_model_that_changes_in_use_gives_its_own_answer_or_fails(gembed, tmp_path, change, status, message):
    model, other, pairs = tmp_path / "model", tmp_path / "other", tmp_path / "pairs"
    for seed, path in enumerate((model, other)):
        run(gembed, "train", MAMMALS, "--directed", "--epochs", 1, "--seed", seed, "-o", path)
    os.utime(model, (1, 1))
    pairs.write_text("dog.n.01\tcat.n.01\n")
    expected = run(gembed, "score", model, pairs).stdout
    pairs.unlink()
    os.mkfifo(pairs)
    with subprocess.Popen(
        [gembed, "score", model, pairs], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as scoring:
        pipe = open_once_it_is_read(pairs, scoring)
        if change == "replace":
            other.rename(model)
        else:
            model.write_bytes(other.read_bytes() if change == "overwrite" else b"")
        os.write(pipe, b"dog.n.01\tcat.n.01\n")
        os.close(pipe)
        scores, errors = scoring.communicate()
    assert scoring.returncode == status
    assert message in errors
    assert status != 0 or scores == expected


@pytest.mark.parametrize("command", ["export", "plot"])
def test_a_model_that_changes_in_use_replaces_no_output(gembed, tmp_path, command):
    model, labels, output = tmp_path / "model", tmp_path / "labels", tmp_path / "out" / "old"
    run(gembed, "train", MAMMALS, "--directed", "--epochs", 1, "-o", model)
    os.utime(model, (1, 1))
    os.mkfifo(labels)
    output.parent.mkdir()
    output.write_text("precious")
    kind = "svg" if command == "plot" else "projector"
    with subprocess.Popen(
        [gembed, command, model, "--labels", labels, "--format", kind, "-o", output],
        stderr=subprocess.PIPE,
        text=True,
    ) as writing:
        pipe = open_once_it_is_read(labels, writing)
        model.write_bytes(model.read_bytes())
        os.write(pipe, b"dog.n.01\tpet\ncat.n.01\tpet\n")
        os.close(pipe)
        assert "changed while it was in use" in writing.communicate()[1]
    assert writing.returncode == 1
    assert [path.read_text() for path in output.parent.iterdir()] == ["precious"]


def test_a_pipe_gets_the_bytes_that_a_file_does(gembed, tmp_path):
    command = [gembed, "train", MAMMALS, "--preset", "line", "--epochs", "1", "--deterministic", "-o"]
    run(*command, tmp_path / "model")
    piped = subprocess.run([*command, "-"], capture_output=True, check=True).stdout
    assert piped == (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("options", [[], ["--memory", "100KB"]])
def test_every_phase_is_timed_in_json_alone(gembed, tmp_path, options):
    command = [gembed, "train", MAMMALS, "--epochs", 1, *options, "-o", tmp_path / "model"]
    phases = result_of(*command)["phase_seconds"]
    assert " ".join(phases) == "reading planning starting tables staging training finishing saving trials"
    assert all(seconds > 0 for name, seconds in phases.items() if name not in ("staging", "trials"))
    assert "phase" not in run(*command).stdout
