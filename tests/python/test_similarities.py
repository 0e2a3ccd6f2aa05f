"""sips, ipds, wips and the Poisson loss through the binary, against NumPy."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from support import SOURCE_DIR, result_of, run

Matrix = NDArray[np.float64]
KARATE = SOURCE_DIR / "data/karate.tsv"
SPACES = ["sips", "ipds", "wips"]


def train(gembed: Path, edges: Path, model: Path, options: str) -> dict[str, Any]:
    return result_of(gembed, "train", edges, "-o", model, "--threads", 1, *options.split())


def exported_similarities(gembed: Path, model: Path) -> tuple[list[str], Matrix]:
    """Of every pair, from `export` and `info` alone, by the formulas of docs/guides/exports.md."""
    info = result_of(gembed, "info", model)
    lines = [line.split("\t") for line in run(gembed, "export", model).stdout.splitlines()]
    names, y = [line[0] for line in lines], np.array([line[1:] for line in lines], dtype=float)
    if info["space"] == "sips":
        return names, y[:, :-1] @ y[:, :-1].T + y[:, -1:] + y[:, -1]
    q = info["negative_dims"] or 0
    return names, y * (info["lambda"] or [1] * (info["dim"] - q) + [-1] * q) @ y.T


def write_weights(path: Path, weights: Matrix) -> Path:
    pairs = itertools.combinations(range(len(weights)), 2)
    path.write_text("".join(f"{i}\t{j}\t{weights[i, j]}\n" for i, j in pairs))
    return path


def poisson_misfit(gembed: Path, folder: Path, truth: Matrix, options: str) -> float:
    """The spread of the fitted log mean weights about the true ones, which a constant does not change."""
    edges, model = write_weights(folder / "weights.tsv", np.exp(truth)), folder / "model"
    exact = "--loss poisson --sampler simple --noise-neg 1 --negatives 1 --temperature 1 --threshold 0"
    train(gembed, edges, model, f"{exact} --radius inf --lr 0.02 --epochs 1000 {options}")
    names, fitted = exported_similarities(gembed, model)
    order = np.array(names, dtype=int)
    return float(np.std((fitted - truth[np.ix_(order, order)])[np.triu_indices(len(truth), 1)]))


@pytest.mark.parametrize("options", ["sips", "ipds", "ipds --negative-dims 1", "wips"])
def test_an_export_reproduces_the_scores(gembed: Path, tmp_path: Path, options: str) -> None:
    model = tmp_path / "model"
    train(gembed, KARATE, model, f"--space {options} --dim 5 --epochs 200")
    names, similarities = exported_similarities(gembed, model)
    for pair in result_of(gembed, "score", model, KARATE)["pairs"]:
        expected = -similarities[names.index(pair["source"]), names.index(pair["target"])]
        assert pair["dissimilarity"] == pytest.approx(expected, abs=1e-7)
    assert result_of(gembed, "eval", model, KARATE)["auc"] > 0.9
    run(gembed, "plot", model, "-o", tmp_path / "plot.svg")
    assert "inner-product space" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(("space", "score"), [("ipds", -2.2484633883011), ("wips", -1.1847075075230)])
def test_the_golden_models_score_the_same(gembed: Path, tmp_path: Path, space: str, score: float) -> None:
    (tmp_path / "pair.tsv").write_text("a\tb\n")
    model = SOURCE_DIR / f"tests/golden/format-1-{space}.safetensors"
    pairs = result_of(gembed, "score", model, tmp_path / "pair.tsv")["pairs"]
    assert pairs[0]["dissimilarity"] == pytest.approx(score, abs=1e-12)


def test_sips_fits_minus_a_distance_and_inner_products_do_not(gembed: Path, tmp_path: Path) -> None:
    x = np.random.default_rng(1).uniform(-1, 1, (20, 2))
    truth = -((x[:, None] - x) ** 2).sum(axis=2) / 2 - 2 * (x[:, :1] ** 2 + x[:, 0] ** 2)
    assert poisson_misfit(gembed, tmp_path, truth, "--space sips --dim 3") < 0.1
    assert poisson_misfit(gembed, tmp_path, truth, "--space inner --dim 3") > 0.3


def test_ipds_and_wips_fit_an_indefinite_similarity_and_sips_does_not(gembed: Path, tmp_path: Path) -> None:
    x = np.random.default_rng(2).uniform(-1.2, 1.2, (20, 2))
    truth = x * [1, -1] @ x.T
    assert poisson_misfit(gembed, tmp_path, truth, "--space ipds --dim 4") < 0.1
    assert poisson_misfit(gembed, tmp_path, truth, "--space wips --dim 4") < 0.1
    assert poisson_misfit(gembed, tmp_path, truth, "--space sips --dim 4") > 0.3


def test_wips_learns_the_signs_that_the_data_has(gembed: Path, tmp_path: Path) -> None:
    x = np.random.default_rng(3).uniform(-1, 1, (20, 3))
    assert poisson_misfit(gembed, tmp_path, -x @ x.T, "--space wips --dim 4 --radius 2 --epochs 3000") < 0.08
    assert sum(weight < 0 for weight in result_of(gembed, "info", tmp_path / "model")["lambda"]) >= 3


def test_lambda_repeats_on_one_thread(gembed: Path, tmp_path: Path) -> None:
    first, second = (train(gembed, KARATE, tmp_path / name, "--space wips --epochs 500") for name in "ab")
    assert first["lambda"] == second["lambda"]
    assert len(set(np.abs(first["lambda"]))) > 2


@pytest.mark.parametrize(("space", "most"), [("sips", 5), ("ipds", 4), ("wips", 4)])
def test_only_the_counting_bound_applies(gembed: Path, space: str, most: float) -> None:
    options = f"--space {space} --radius 2 --loss hinge --threshold 0 --temperature 10"
    result = result_of(gembed, "bound", KARATE, *options.split())
    assert result["loss_range"] == pytest.approx(2 * 2 * most / 10)
    assert result["best"]["name"] == "counting"
    for name in ["published", "corrected", "metric"]:
        assert result["bounds"][name]["value"] is None
        assert "Theorem 1" in result["bounds"][name]["not_covered"]


def test_a_poisson_model_is_certified_by_its_errors(gembed: Path, tmp_path: Path) -> None:
    train(gembed, KARATE, tmp_path / "model", "--space wips --loss poisson --sampler simple --epochs 200")
    result = result_of(gembed, "bound", KARATE, "--model", tmp_path / "model", "--fresh-samples", 5000)
    assert result["loss_function"] == "zero_one"
    assert result["certificate"]["error_rate_estimate"] < result["certificate"]["error_rate_upper"] < 0.2


def test_select_takes_them(gembed: Path) -> None:
    result = result_of(gembed, "select", KARATE, "--space", ",".join(SPACES), "--dim", 4, "--epochs", 50)
    assert {each["space"] for each in result["candidates"]} == set(SPACES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--space sips --dim 1", "needs --dim 2"),
        ("--space wips --negative-dims 1", "needs --space ipds"),
        ("--space ipds --dim 3 --negative-dims 4", "from 0 to 3"),
        (f"--init {SOURCE_DIR}/tests/golden/format-1-ipds.safetensors --negative-dims 1", "cannot change"),
    ],
)
def test_bad_options_are_refused(gembed: Path, tmp_path: Path, options: str, message: str) -> None:
    assert message in run(gembed, "train", KARATE, "-o", tmp_path / "m", *options.split(), status=2).stderr
