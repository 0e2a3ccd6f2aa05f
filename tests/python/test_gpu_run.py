"""scripts/gpu-run.sh and bench/gpu_targets.py on the simulated GPU, with stand-ins for NVIDIA's tools."""

import json
import os
import signal
import sys
import tarfile

import pytest
from support import SOURCE_DIR, run

SCRIPT, TARGETS = SOURCE_DIR / "scripts/gpu-run.sh", SOURCE_DIR / "bench/gpu_targets.py"
QUICK = ("--simulator", "--size", "quick")
# Each notes its arguments, and runs what follows its own options.
SANITIZER = """echo "$*" >>"$0.calls"
while [[ $1 == --* ]]; do shift 2; done
[[ $* != *"${FAULTY_SUITE:-none}."* ]] && exec "$@"
"""
NCU = """echo "$*" >>"$0.calls"
echo '    DRAM Throughput     %     12.5'
"""


def write_program(path, text):
    path.write_text(f"#!/usr/bin/env bash\n{text}")
    path.chmod(0o755)


@pytest.fixture
def host(gembed, build_dir, simulator, tmp_path):
    """The variables of a host that has a pack."""
    if not (build_dir / "gembed/libgembed_cuda.so").exists():
        pytest.skip("this build is CPU-only")
    pack, tools = tmp_path / "pack", tmp_path / "tools"
    pack.mkdir()
    tools.mkdir()
    for name in ("gembed-gpu", "libgembed.so.0", "gembed", "tests", simulator().name):
        (pack / name).symlink_to(build_dir / name)
    figures = ["bench", "--size", "quick", "--device", "cpu", "--workload", "ranking-10,nu", "--json"]
    (pack / "bench-cpu.json").write_text(run(gembed, *figures).stdout)
    write_program(tools / "compute-sanitizer", SANITIZER)
    write_program(tools / "ncu", NCU)
    return {"GPU_PACK": pack, "GPU_PYTHON": sys.executable, "PATH": f"{tools}:{os.environ['PATH']}"}


def verdicts(file, step):
    return [row["verdict"] for row in json.loads(file.read_text())["targets"] if row["step"] == step]


def archived(results):
    with tarfile.open(results / "gpu-results.tar.gz") as archive:
        return {name.removeprefix("gpu-results/") for name in archive.getnames()}


def test_steps_add_up_in_one_archive(host, tmp_path):
    results = tmp_path / "results"
    summary = results / "targets.json"
    run(SCRIPT, results, *QUICK, "--only", "check,quality", **host)
    table = run(
        SCRIPT, results, *QUICK, "--only", "tests", "--only", "profile", "--suites", "Roofline,Cdmca", **host
    )
    assert table.stdout.endswith((results / "targets.txt").read_text())
    assert (
        "Simulated GPU" in table.stdout
        and "2 of 2 suites" in table.stdout
        and "12.5% of DRAM" in table.stdout
    )
    assert verdicts(summary, "check") == ["met"] * 5 and verdicts(summary, "quality") == ["met", ""]
    assert verdicts(summary, "tests") == ["met"] and verdicts(summary, "smoke") == ["not measured: not run"]
    assert {file.name for file in results.iterdir()} == {"gpu-results.tar.gz", "targets.json", "targets.txt"}
    assert {"check.json", "device-nu.json", "tests-Cdmca.log", "targets.txt"} <= archived(results)
    assert "cpu-nu.json" not in archived(results)
    assert "--clock-control none" in (tmp_path / "tools/ncu.calls").read_text()


def test_a_suite_that_fails_or_is_missing_is_not_clean_and_stops_no_other(host, tmp_path):
    command = [SCRIPT, tmp_path, *QUICK, "--only", "sanitizers", "--suites"]
    table = run(*command, "Cdmca,Roofline", status=1, FAULTY_SUITE="Cdmca", **host).stdout
    assert (
        verdicts(tmp_path / "targets.json", "sanitizers") == ["FAILED: Cdmca"] * 3
        and "1 of 2 suites" in table
    )
    run(*command, "Absent", status=3, **host)
    assert verdicts(tmp_path / "targets.json", "sanitizers") == ["not measured: Absent"] * 3


def measure_until_the_last_headline(gembed, simulator, folder, then, *options, status):
    """Runs bench/gpu_targets.py on a binary that does `then` in place of that workload."""
    binary = folder / "binary"
    write_program(
        binary,
        f"""echo "${{GEMBED_CUDA_KERNELS:-default}} $*" >>"$0.calls"
[[ $* != *hyperbolic-10-memory* ]] || {{ {then}; }}
exec {gembed} "$@"
""",
    )
    command = [
        sys.executable,
        TARGETS,
        "--binary",
        binary,
        *QUICK,
        "--archive",
        folder,
        "--json",
        folder / "json",
    ]
    return run(*command, *options, status=status, GEMBED_CUDA_MODULE=simulator())


@pytest.mark.parametrize(("name", "status"), [("TERM", 3), ("KILL", -signal.SIGKILL)])
def test_a_signal_loses_nothing_that_was_measured(gembed, simulator, tmp_path, name, status):
    kill = f"kill -{name} $PPID; exit 1"
    measure_until_the_last_headline(gembed, simulator, tmp_path, kill, "--only", "headline", status=status)
    found = verdicts(tmp_path / "json", "headline")
    assert found[0] in ("met", "MISSED") and found[2] in ("met", "MISSED") and "not measured" in found[3]
    assert {"default-inner-128-k1-memory.json", "default-hyperbolic-128-k1-memory.json"} <= archived(tmp_path)


def test_the_general_kernel_is_measured_beside_the_default(gembed, simulator, tmp_path):
    measure_until_the_last_headline(gembed, simulator, tmp_path, "exit 1", "--only", "general", status=1)
    assert [each[:6] for each in verdicts(tmp_path / "json", "general")] == ["", "", "FAILED"]
    calls = [line.split() for line in (tmp_path / "binary.calls").read_text().splitlines()]
    assert [words[0] for words in calls if "inner-128-k1-memory" in words] == ["default", "general"]


@pytest.mark.parametrize("quality", [0.5, None])
def test_a_rate_without_quality_is_a_failure(gembed, simulator, tmp_path, quality):
    change = f"result['workloads'][0]['quality'] = {quality}"
    edit = f"import json, sys; result = json.load(sys.stdin); {change}; print(json.dumps(result))"
    then = f'{gembed} "$@" | {sys.executable} -c "{edit}"; exit'
    measure_until_the_last_headline(gembed, simulator, tmp_path, then, "--only", "headline", status=1)
    assert [each.startswith("FAILED") for each in verdicts(tmp_path / "json", "headline")] == [0, 0, 0, 1]


def test_results_at_another_size_are_not_overwritten(host, tmp_path):
    run(SCRIPT, tmp_path, *QUICK, "--only", "profile", **host)
    before = (tmp_path / "targets.txt").read_text()
    refusal = run(SCRIPT, tmp_path, *QUICK, "--size", "standard", "--only", "profile", status=1, **host)
    assert "name another folder" in refusal.stderr + refusal.stdout
    assert (tmp_path / "targets.txt").read_text() == before


def test_running_out_of_time_is_not_passing(host, tmp_path):
    write_program(tmp_path / "tools/ncu", "sleep 600")
    run(SCRIPT, tmp_path, *QUICK, "--only", "profile,parts", status=3, GPU_SECONDS=2, **host)
    for step in ("profile", "parts"):
        assert set(verdicts(tmp_path / "targets.json", step)) == {"not measured: out of time"}
    assert (
        "met"
        not in run(SCRIPT, tmp_path, *QUICK, "--no-tests", status=3, GPU_SECONDS=-5, **host).stdout.split()
    )
