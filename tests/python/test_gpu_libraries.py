"""Commands on a simulated GPU whose cuBLAS or cuSOLVER does not load."""

import json

import pytest
from support import SOURCE_DIR, result_of, run

KARATE = SOURCE_DIR / "data/karate.tsv"


@pytest.fixture(scope="module")
def lacking(simulator, tmp_path_factory):
    """The variables for such a GPU. Files that are no libraries stand before the toolkit's."""
    folder = tmp_path_factory.mktemp("libraries")
    for major in range(11, 20):
        (folder / f"libcublas.so.{major}").touch()
        (folder / f"libcusolver.so.{major}").touch()
    return lambda library: {"GEMBED_CUDA_MODULE": simulator(f"no_{library}"), "LD_LIBRARY_PATH": folder}


def test_training_needs_neither_and_ranking_only_cublas(gembed, lacking, tmp_path):
    model, gpu = tmp_path / "model", ("--device", "cuda")
    assert result_of(gembed, "train", KARATE, "--epochs", 1, *gpu, "-o", model, **lacking("blas"))["samples"]
    assert result_of(gembed, "eval", model, KARATE, *gpu, **lacking("solver"))["device"] == "cuda:0"
    for command in (("eval", model, KARATE), ("select", KARATE)):
        error = run(gembed, *command, *gpu, "--quiet", status=1, **lacking("blas")).stderr
        assert "cannot load cuBLAS" in error and "install cuBLAS for CUDA 1" in error
    bound = [gembed, "bound", KARATE, "--space", "euclidean", "--radius", 1, *gpu]
    assert "cannot load cuSOLVER" in run(*bound, status=1, **lacking("solver")).stderr


@pytest.mark.parametrize(
    ("library", "workload", "device"),
    [("blas", "ranking-10", "cpu"), ("solver", "nu", "cpu"), ("solver", "ranking-10", "cuda:0")],
)
def test_auto_takes_the_cpu_only_for_what_needs_the_library(gembed, lacking, library, workload, device):
    done = run(gembed, "bench", "--size", "quick", "--workload", workload, "--json", **lacking(library))
    assert json.loads(done.stdout)["device"] == device
    assert ("LD_LIBRARY_PATH; using the CPU" in done.stderr) == (device == "cpu")


def test_check_does_not_pass_what_could_not_run(gembed, lacking):
    command = [gembed, "check", "--size", "quick", "--only", "products,eigenvalues", "--json"]
    result = json.loads(run(*command, status=1, **lacking("solver")).stdout)
    assert [row["outcome"] for row in result["checks"]] == ["passed", "error"]
    assert result["cublas"] and not result["cusolver"] and not result["passed"]
