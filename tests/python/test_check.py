"""`check` at its quick size, on the simulated GPU when it is sound and when it is not. No timing."""

import json

import pytest
from support import SOURCE_DIR, result_of, run

QUICK = ("check", "--size", "quick", "--quiet")


def outcomes(result):
    return {row["check"]: row["outcome"] for row in result["checks"]}


def test_the_simulated_gpu_passes_every_check(gembed, simulator):
    result = result_of(gembed, *QUICK, GEMBED_CUDA_MODULE=simulator(), CUDASIM_AUDIT=1)
    names = run(gembed, "check", "--list").stdout.split()
    assert outcomes(result) == dict.fromkeys(names, "passed")
    assert result["passed"] and result["gpu_checked"] and result["device"] == "cuda:0"
    assert all(result[key][0].isdigit() for key in ("driver_cuda", "cuda_runtime", "cublas", "cusolver"))
    (inner,) = (row for row in result["checks"] if row["check"] == "inner-128-k1")
    assert inner["share_of_copy"] == pytest.approx(
        inner["bytes_per_second"] / result["copy_bytes_per_second"]
    )
    manual = (SOURCE_DIR / "docs/guides/gpu.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("how", ["scaled", "nan"])
def test_wrong_numbers_fail_and_hide_no_other_check(gembed, simulator, how):
    command = [gembed, *QUICK, "--only", "skipgram,rooflines,products", "--json"]
    done = run(*command, status=1, GEMBED_CUDA_MODULE=simulator("wrong"), WRONG_NUMBERS=how)
    result = json.loads(done.stdout)
    assert outcomes(result) == {"skipgram": "failed", "rooflines": "passed", "products": "failed"}
    assert result["passed"] is False
    assert (result["checks"][0]["value"] is None) == (how == "nan")
    assert "2 of 3 checks did not pass on cuda:0; skipgram: " in done.stderr


def test_a_fault_is_an_error_in_the_table(gembed, simulator):
    command = [gembed, *QUICK, "--only", "recipe,hierarchy,inner-128-k1"]
    table = run(*command, status=1, GEMBED_CUDA_MODULE=simulator(), CUDASIM_LAUNCH_ERROR=700).stdout
    assert table.count(" ERROR ") == 3 and "the GPU failed while training" in table
    assert "The GPU DID NOT PASS" in table and "passed" not in table


def test_the_run_goes_on_after_an_error(gembed, simulator):
    command = [gembed, *QUICK, "--only", "rooflines,products", "--json"]
    done = run(*command, status=1, GEMBED_CUDA_MODULE=simulator(), CUDASIM_MEMORY_BYTES=100_000)
    assert outcomes(json.loads(done.stdout)) == {"rooflines": "error", "products": "passed"}


def test_an_unusable_gpu_is_not_replaced_by_the_cpu(gembed, simulator):
    done = run(gembed, *QUICK, status=1, GEMBED_CUDA_MODULE=simulator(), CUDASIM_DRIVER_VERSION=11080)
    assert "too old" in done.stderr and not done.stdout


def test_the_cpu_is_compared_only_where_its_code_differs_from_the_baseline(gembed):
    result = result_of(gembed, *QUICK, "--device", "cpu")
    found = outcomes(result)
    assert result["passed"] and not result["gpu_checked"] and result["cublas"] is None
    assert (found["hierarchy"], found["risks"]) == ("passed", "skipped")
    assert found["recipe"] == ("skipped" if result["device_description"] == "baseline" else "passed")

    plain = [gembed, *QUICK, "--device", "cpu", "--only"]
    table = run(*plain, "recipe,hierarchy", GEMBED_CPU_KERNELS="baseline").stdout
    assert "skipped  the baseline kernels are the ones in use" in table and "No GPU was checked" in table
    assert "none of these checks applies" in run(*plain, "risks", status=1).stderr


def test_a_wrong_request_is_refused(gembed):
    assert 'no check "recipes"' in run(gembed, "check", "--only", "draws,recipes", status=2).stderr
    assert "--size" in run(gembed, "check", "--size", "large", status=2).stderr
    assert "does not go with --list" in run(gembed, "check", "--list", "--device", "cpu", status=2).stderr
