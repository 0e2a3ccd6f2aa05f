"""`bench` at its quick size: that its figures follow from each other, and that results compare. No timing."""

import copy
import gzip
import json
from pathlib import Path
from typing import Any

import pytest
from support import result_of, run

Result = dict[str, Any]
QUICK = ("bench", "--size", "quick", "--threads", "1")


@pytest.fixture(scope="module")
def measured(gembed: Path) -> Result:
    return result_of(gembed, *QUICK, "--device", "cpu")


def save(folder: Path, a: Result, b: Result) -> tuple[Path, Path]:
    (folder / "a.json").write_text(json.dumps(a), encoding="utf-8-sig")
    (folder / "b.json.gz").write_bytes(gzip.compress(json.dumps(b, indent=1, sort_keys=True).encode()))
    return folder / "a.json", folder / "b.json.gz"


def test_every_workload_learns_and_accounts_for_its_bytes(gembed: Path, measured: Result) -> None:
    listed = [each["workload"] for each in result_of(gembed, "bench", "--list")["available"]]
    assert [row["workload"] for row in measured["workloads"]] == listed
    for row in measured["workloads"]:
        asked = row["parameters"]
        assert row["per_second"] == pytest.approx(row["count"] / row["seconds"])
        if row["unit"] != "samples":
            assert row["bytes_per_second"] is None and 0.1 < row["quality"] < 0.9
            continue
        assert row["quality"] > 0.7, row["workload"]
        assert row["count"] == round(asked["epochs"] * asked["edges"])
        assert row["rows_read"] == row["count"] * (2 + asked["negatives"])
        assert row["count"] <= row["rows_written"] <= row["rows_read"]
        moved = (row["rows_read"] + row["rows_written"]) * row["row_bytes"] / row["seconds"]
        assert row["share_of_copy"] == pytest.approx(moved / measured["copy_bytes_per_second"])
        assert row["share_of_row_loop"] == pytest.approx(moved / row["row_loop_bytes_per_second"])


def test_the_simulated_gpu_agrees(gembed: Path, build_dir: Path, measured: Result, tmp_path: Path) -> None:
    module = build_dir / "libgembed_cudasim.so"
    if not module.exists():
        pytest.skip("no CUDA toolkit")
    chosen = ("--workload", "nu, ranking-10,hyperbolic-10-cache", "--device", "cuda")
    gpu = result_of(gembed, *QUICK, *chosen, GEMBED_CUDA_MODULE=module, CUDASIM_AUDIT=1)
    result = result_of(gembed, "bench", "--compare", *save(tmp_path, measured, gpu))
    assert [row["workload"] for row in result["compared"]] == ["hyperbolic-10-cache", "ranking-10", "nu"]
    assert result["b"]["device"] == "cuda:0" and not result["quality_differs"]


def test_only_like_workloads_are_compared(gembed: Path, measured: Result, tmp_path: Path) -> None:
    other: Result = copy.deepcopy(measured) | {"processor": "007 \x1b[2J%s é"}
    rows = other["workloads"]
    rows[0]["per_second"] *= 8
    rows[0]["quality"] -= 0.01
    rows[1]["quality"] = 0.5
    rows[2]["quality"] = None
    rows[3]["parameters"]["nodes"] += 1
    rows[4]["workload"] = "NA"
    files = save(tmp_path, measured, other)
    result = result_of(gembed, "bench", "--compare", *files)
    assert [row["ratio"] for row in result["compared"]] == pytest.approx([8] + [1] * (len(rows) - 3))
    assert [row["quality_differs"] for row in result["compared"][:4]] == [False, True, True, False]
    assert [(row["workload"], row["reason"]) for row in result["left_out"]] == [
        (rows[3]["workload"], "its parameters differ"),
        (measured["workloads"][4]["workload"], "only the first file has it"),
        ("NA", "only the second file has it"),
    ]
    table = run(gembed, "bench", "--compare", *files).stdout
    assert "007 ?[2J%s é" in table and table.count("  DIFFERS\n") == 2 and "Left out" in table
    assert result_of(gembed, "bench", "--compare", files[0], files[0])["left_out"] == []


def test_mistakes_are_refused(gembed: Path, measured: Result, tmp_path: Path) -> None:
    def with_rows(*rows: Result) -> bytes:
        return json.dumps(measured | {"workloads": rows}).encode()

    good, bad, row = tmp_path / "good", tmp_path / "bad", measured["workloads"][0]
    good.write_text(json.dumps(measured))
    for content, message in [
        (b"\na\tb\n", "bad:2: not the output of bench --json"),
        (b'{"nodes": 3}', 'no valid "workloads"'),
        (b" " * 2**21, "larger than 1 MiB"),
        ("{}".encode("utf-16"), "UTF-16"),
        (with_rows(row | {"per_second": "fast"}), 'workload 1 has no valid "per_second"'),
        (with_rows(row, row), "listed twice"),
        (with_rows(row | {"parameters": {}}), "the same --size"),
    ]:
        bad.write_bytes(content)
        assert message in run(gembed, "bench", "--compare", good, bad, status=2).stderr
    for arguments, message in [
        ("--workload nu,ranking", 'there is no "ranking"'),
        ("--workload nu,", 'there is no ""'),
        ("a b", "bench --compare A.json B.json"),
        ("--compare - -", "both be standard input"),
        ("--compare a b --size quick", "--size does not go with --compare"),
    ]:
        assert message in run(gembed, "bench", *arguments.split(), status=2).stderr
