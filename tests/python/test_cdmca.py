"""`cdmca` against published values and dense NumPy, on the CPU and the simulated GPU."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

Matrix = NDArray[Any]
DIGITS = SOURCE_DIR / "data/digits"
LINNERUD = [SOURCE_DIR / "data/linnerud" / name for name in ("exercise.tsv", "physiology.tsv")]
DIGIT_VIEWS = [DIGITS / name for name in ("images.tsv", "digits.tsv", "properties.tsv")]
DIGIT_LINKS = [DIGITS / name for name in ("links-image-digit.tsv", "links-image-property.tsv")]
SOLVERS = pytest.mark.parametrize("solver", ["dense", "iterative"])
DEVICES = pytest.mark.parametrize("device", ["cpu", "cuda"])


@dataclass
class Workshop:
    gembed: Path
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.safetensors"

    def view(self, prefix: str, rows: Matrix, sparse: bool = False) -> Path:
        lines = []
        for number, row in enumerate(rows.tolist()):
            pairs = [f"{at + 1}:{value!r}" for at, value in enumerate(row) if value]
            lines.append(" ".join([f"{prefix}{number}", *(pairs if sparse else map(repr, row))]))
        return self.text(prefix, lines)

    def links(self, names: Sequence[str], weights: Matrix) -> Path:
        ends = zip(*np.nonzero(np.triu(weights)), strict=True)
        return self.text("links", [f"{names[i]} {names[j]} {float(weights[i, j])!r}" for i, j in ends])

    def text(self, name: str, lines: Sequence[str]) -> Path:
        path = self.folder / f"{name}.txt"
        path.write_text("\n".join(lines) + "\n")
        return path

    def command(self, views: Sequence[Path], links: Sequence[Path], *options: object) -> list[object]:
        files = [f"--features={path}" for path in views] + [f"--links={path}" for path in links]
        return [self.gembed, "cdmca", *files, "-o", self.model, "--threads=1", *options]

    def fit(self, views: Sequence[Path], links: Sequence[Path], *options: object) -> dict[str, Any]:
        """The result, with the model's vectors as `points`."""
        simulator = self.gembed.parent / "libgembed_cudasim.so"
        if "--device=cuda" in options and not simulator.exists():
            pytest.skip("the simulator was not built")
        command = self.command(views, links, *options)
        result = result_of(*command, GEMBED_CUDA_MODULE=simulator, CUDASIM_AUDIT=1, OPENBLAS_NUM_THREADS=1)
        return result | {"points": load_file(self.model)["vectors"].astype(float)}


@pytest.fixture
def shop(gembed: Path, tmp_path: Path) -> Workshop:
    return Workshop(gembed, tmp_path)


def brute_force(views: Sequence[Matrix], weights: Matrix, gamma: float, dim: int) -> tuple[Matrix, Matrix]:
    """The eigenvalues and the points, from X and W in full."""
    masses = weights.sum(axis=1)
    x = np.zeros((len(masses), sum(view.shape[1] for view in views)))
    ridge = np.zeros(x.shape[1])
    row = column = 0
    for view in views:
        rows, columns = slice(row, row + len(view)), slice(column, column + view.shape[1])
        x[rows, columns] = view - np.average(view, axis=0, weights=masses[rows])
        ridge[columns] = (masses @ x[:, columns] ** 2).mean()
        row, column = rows.stop, columns.stop
    _, singular, basis = np.linalg.svd(x * np.sqrt(masses)[:, None], full_matrices=False)
    basis = basis[singular > 1e-9 * singular[0]].T
    x = x @ basis
    whiten = np.linalg.inv(np.linalg.cholesky(x.T * masses @ x + gamma * basis.T * ridge @ basis))
    values, vectors = np.linalg.eigh(whiten @ x.T @ weights @ x @ whiten.T)
    points = (x @ whiten.T @ vectors)[:, ::-1][:, :dim]
    return values[::-1][:dim], points / np.sqrt(masses @ points**2)


def by_row(views: int, rows: int) -> Matrix:
    return np.kron(1 - np.eye(views), np.eye(rows))


def assert_same_but_for_signs(points: Matrix, expected: Matrix) -> None:
    signs = np.sign((points * expected).sum(axis=0))
    np.testing.assert_allclose(points, expected * signs, atol=1e-4 * np.abs(expected).max())


def related(rng: np.random.Generator, rows: int, *widths: int, noise: float = 1) -> list[Matrix]:
    hidden = rng.normal(size=(rows, 3))
    return [hidden @ rng.normal(size=(3, width)) + noise * rng.normal(size=(rows, width)) for width in widths]


@DEVICES
@SOLVERS
def test_linnerud_has_its_canonical_correlations(shop: Workshop, device: str, solver: str) -> None:
    result = shop.fit(LINNERUD, [], f"--device={device}", f"--solver={solver}")
    assert result["eigenvalues"] == pytest.approx([0.79560815, 0.20055604, 0.07257029], abs=1e-7)
    assert (result["gamma"], result["solver"], result["device"].split(":")[0]) == (0, solver, device)
    first, second = np.split(result["points"], 2)
    assert np.diag(np.corrcoef(first.T, second.T)[:3, 3:]) == pytest.approx(result["eigenvalues"], abs=1e-6)
    golden = SOURCE_DIR / "tests/golden/format-1-linnerud.safetensors"
    np.testing.assert_allclose(result["points"], load_file(golden)["vectors"], atol=1e-6)  # signs too
    assert result_of(shop.gembed, "info", golden)["eigenvalues"] == pytest.approx(result["eigenvalues"])


@DEVICES
def test_the_digits_have_nine_positive_eigenvalues(shop: Workshop, device: str) -> None:
    result = shop.fit(DIGIT_VIEWS, DIGIT_LINKS, f"--device={device}")
    expected = [0.7904, 0.5915, 0.5675, 0.5441, 0.5128, 0.4587, 0.4158, 0.4040, 0.3629]
    assert result["eigenvalues"] == pytest.approx(expected, abs=1e-4)
    assert (result["gamma"], result["rank"], result["features"]) == (0.1, 61 + 9 + 2, 64 + 10 + 3)
    described = result_of(shop.gembed, "info", shop.model)
    assert (described["method"], described["space"], described["radius"]) == ("cdmca", "euclidean", None)
    assert (described["eigenvalues"], described["gamma"]) == (result["eigenvalues"], 0.1)


def test_held_out_images_lie_nearest_their_digit(shop: Workshop) -> None:
    labels = np.loadtxt(DIGITS / "labels.tsv", usecols=1)
    links = "".join(path.read_text() for path in DIGIT_LINKS).splitlines()
    shares = []
    for seed in range(10):
        held = np.random.default_rng(seed).permutation(len(labels)) < len(labels) / 5
        kept = shop.text("kept", [line for line in links if not held[int(line[3:7])]])
        points = shop.fit(DIGIT_VIEWS, [kept], "--dim=9")["points"]  # a row without links has no say
        images, digits = points[: len(labels)][held], points[len(labels) :][:10]
        shares.append(
            np.mean(np.linalg.norm(images[:, None] - digits, axis=2).argmin(axis=1) == labels[held])
        )
    print(f"the nearest digit is right for {np.mean(shares):.2%}")
    assert np.mean(shares) >= 0.92


def test_a_view_for_each_variable_gives_pca(shop: Workshop) -> None:
    (data,) = related(np.random.default_rng(1), 40, 6)
    result = shop.fit([shop.view(f"v{i}_", data[:, [i]]) for i in range(6)], [], "--dim=6")
    scores, singular, _ = np.linalg.svd((data - data.mean(axis=0)) / data.std(axis=0), full_matrices=False)
    assert 1 + 5 * np.array(result["eigenvalues"]) == pytest.approx(singular**2 / 40, abs=1e-10)
    summed = result["points"].reshape(6, 40, 6).sum(axis=0)
    assert_same_but_for_signs(summed / np.linalg.norm(summed, axis=0), scores)


@SOLVERS
def test_one_hot_features_give_the_spectral_embedding(shop: Workshop, solver: str) -> None:
    rng = np.random.default_rng(2)
    weights = np.triu(rng.random((60, 60)) * (rng.random((60, 60)) < 0.2), 1)
    weights += weights.T
    links = shop.links([f"n{i}" for i in range(60)], weights)
    view = shop.view("n", np.eye(60), sparse=True)
    result = shop.fit([view], [links], "--gamma=0", "--dim=4", f"--solver={solver}")
    roots = np.sqrt(weights.sum(axis=1))[:, None]
    values, vectors = np.linalg.eigh(np.eye(60) - weights / roots / roots.T)
    assert 1 - np.array(result["eigenvalues"]) == pytest.approx(values[1:5], abs=1e-9)
    assert_same_but_for_signs(result["points"], vectors[:, 1:5] / roots)


@SOLVERS
@pytest.mark.parametrize("gamma", [0, 0.5])
def test_multiset_cca_matches_brute_force(shop: Workshop, solver: str, gamma: float) -> None:
    views = related(np.random.default_rng(3), 50, 14, 9, 22)
    files = [shop.view(prefix, view) for prefix, view in zip("abc", views, strict=True)]
    result = shop.fit(files, [], "--dim=4", f"--gamma={gamma}", f"--solver={solver}")
    values, points = brute_force(views, by_row(3, 50), gamma, 4)
    assert result["eigenvalues"] == pytest.approx(values, abs=1e-9)
    assert_same_but_for_signs(result["points"], points)


@DEVICES
@SOLVERS
def test_weighted_links_among_dense_sparse_and_free_nodes(shop: Workshop, device: str, solver: str) -> None:
    rng = np.random.default_rng(4)
    dense, sparse = rng.normal(3, size=(30, 8)), rng.random((40, 25)) * (rng.random((40, 25)) < 0.3)
    sparse[:, -1] = rng.normal(5, size=40)
    weights = np.triu(rng.random((75, 75)) * (rng.random((75, 75)) < 0.15), 1)
    weights[3] = weights[:, 3] = 0
    weights += weights.T
    names = [f"{prefix}{i}" for prefix, count in (("a", 30), ("b", 40), ("tag", 5)) for i in range(count)]
    views, links = [shop.view("a", dense), shop.view("b", sparse, sparse=True)], shop.links(names, weights)
    lines = links.read_text().splitlines()
    halves = [shop.text("even", lines[::2]), shop.text("odd", lines[1::2])]
    result = shop.fit(views, halves, "--dim=3", f"--device={device}", f"--solver={solver}")
    values, points = brute_force([dense, sparse, np.eye(5)], weights, 0.1, 3)
    assert result["eigenvalues"] == pytest.approx(values, abs=1e-9)
    exported = [line.split("\t")[0] for line in run(shop.gembed, "export", shop.model).stdout.splitlines()]
    assert_same_but_for_signs(result["points"], points[[names.index(name) for name in exported]])
    assert (result["free_nodes"], [view["centred"] for view in result["views"]]) == (5, [True, False])


@DEVICES
@pytest.mark.parametrize("gamma", [0, 0.01, 2])
def test_the_diagonal_solver_is_exact_for_one_hot_views(shop: Workshop, device: str, gamma: float) -> None:
    """Two lists of names and the free nodes, with a factor for each file and a power."""
    rng = np.random.default_rng(6)
    counts = np.triu(rng.integers(1, 9, (70, 70)) * (rng.random((70, 70)) < 0.2), 1)
    counts[3] = counts[:, 3] = 0
    in_second = rng.random((70, 70)) < 0.5
    names = [f"{prefix}{i}" for prefix, count in (("a", 30), ("b", 32), ("tag", 8)) for i in range(count)]
    files = [
        shop.links(names, counts * part).rename(shop.folder / str(i))
        for i, part in enumerate((~in_second, in_second))
    ]
    lists = [
        f"--one-hot={shop.text(name, own)}"
        for name, own in (("a", names[:30] + names[:1]), ("b", names[30:62]))
    ]
    options = (
        "--solver=diagonal",
        "--dim=4",
        f"--gamma={gamma}",
        "--link-weights=1,0.25",
        "--weight-power=0.5",
    )
    result = shop.fit([], files, *lists, *options, f"--device={device}")
    weights = np.sqrt(counts) * np.where(in_second, 0.25, 1)
    values, points = brute_force([np.eye(30), np.eye(32), np.eye(8)], weights + weights.T, gamma, 4)
    assert (result["solver"], result["exact"], result["converged"]) == ("diagonal", True, True)
    assert result["eigenvalues"] == pytest.approx(values, abs=1e-8)
    exported = [line.split("\t")[0] for line in run(shop.gembed, "export", shop.model).stdout.splitlines()]
    linked = np.array(exported) != "a3"  # with no ridge, nothing decides that one's place
    assert_same_but_for_signs(
        result["points"][linked], points[[names.index(name) for name in exported]][linked]
    )


@DEVICES
def test_the_diagonal_solver_takes_the_svd_of_scaled_columns(shop: Workshop, device: str) -> None:
    views = [np.maximum(view - 1, 0) for view in related(np.random.default_rng(7), 200, 40, 30)]
    files = [shop.view("a", views[0], sparse=True), shop.view("b", views[1])]
    result = shop.fit(files, [], "--solver=diagonal", "--dim=3", f"--device={device}")
    x, y = ((view - view.mean(0)) / np.sqrt(view.var(0) + view.var(0).mean()) for view in views)
    assert result["eigenvalues"] == pytest.approx(np.linalg.svd(x.T @ y / 200)[1][:3], abs=1e-8)
    assert (result["exact"], result["gamma"]) == (False, 1)


def test_many_one_hot_nodes_choose_the_diagonal_solver_and_resume(shop: Workshop) -> None:
    run(
        shop.gembed,
        "generate",
        "sbm",
        "--nodes=3000",
        "--edges=30000",
        "--blocks=5",
        "-o",
        shop.folder / "edges",
    )
    names = shop.text("names", list(map(str, range(3000))))
    command = shop.command([], [shop.folder / "edges"], f"--one-hot={names}", "--dim=4")
    rough, exact = (
        result_of(*command, *more) for more in ([], ["--solver=iterative", "--gamma=1", "--tolerance=1e-7"])
    )
    assert rough["solver"] == "diagonal" and rough["eigenvalues"] == pytest.approx(
        exact["eigenvalues"], rel=0.01
    )
    slow = [*map(str, command), "--dim=40", "--tolerance=1e-9", "--resume", "--checkpoint-every=1e-6"]
    run(*slow)
    whole, checkpoint = shop.model.read_bytes(), Path(f"{shop.model}.checkpoint")
    shop.model.unlink()
    with subprocess.Popen(slow, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.002)
        process.terminate()
    assert checkpoint.exists() and "resuming" in run(*slow).stderr
    assert shop.model.read_bytes() == whole


def test_a_crowded_or_a_steep_spectrum_still_gives_its_leading_subspace(shop: Workshop) -> None:
    """The first modes of a grid are cosines. Two heavy links must not hide the blocks behind them."""
    names = [f"--one-hot={shop.text('names', list(map(str, range(2400))))}"]
    grid = [f"{i} {j}" for i in range(2400) for j in (i + 1, i + 60) if j < 2400 and (j % 60 or j > i + 1)]
    points = shop.fit([], [shop.text("grid", grid)], *names, "--gamma=0", "--dim=2")["points"]
    for mode in (
        np.cos(np.pi * (np.arange(2400) % 60 + 0.5) / 60),
        np.cos(np.pi * (np.arange(2400) // 60 + 0.5) / 40),
    ):
        assert np.linalg.lstsq(points, mode)[1][0] < 0.1 * mode @ mode
    pairs = np.random.default_rng(8).integers(600, size=(30000, 2)) * 4 + np.arange(30000)[:, None] % 4
    heavy = [shop.text("heavy", [f"{i} {j} 1" for i, j in pairs] + ["0 4 1e6", "1 5 1e6"])]
    rough, exact = (
        shop.fit([], heavy, *names, "--dim=5", "--gamma=1", f"--solver={solver}")
        for solver in ("auto", "iterative")
    )
    assert rough["eigenvalues"] == pytest.approx(exact["eigenvalues"], rel=0.05)


@pytest.mark.parametrize("weights", ["1", "1,2,3", "1,x", "1,0", "1,nan"])
def test_each_file_of_links_needs_one_positive_factor(shop: Workshop, weights: str) -> None:
    assert (
        "--link-weights"
        in run(*shop.command(DIGIT_VIEWS, DIGIT_LINKS, f"--link-weights={weights}"), status=2).stderr
    )


def test_the_solvers_agree_on_sparse_views_signs_and_all(shop: Workshop) -> None:
    views = [np.maximum(view - 2.5, 0) for view in related(np.random.default_rng(5), 600, 300, 120)]
    files = [shop.view(prefix, view, sparse=True) for prefix, view in zip("ab", views, strict=True)]
    dense = shop.fit(files, [], "--dim=5", "--gamma=0.1")
    iterated = shop.fit(files, [], "--dim=5", "--gamma=0.1", "--solver=iterative", "--threads=2")
    assert (dense["solver"], iterated["converged"]) == ("dense", True)
    assert 3 < iterated["iterations"] < 150
    assert iterated["eigenvalues"] == pytest.approx(dense["eigenvalues"], abs=1e-9)
    np.testing.assert_allclose(iterated["points"], dense["points"], atol=1e-4)
    stopped = run(*shop.command(files, [], "--solver=iterative", "--iterations=2", "--json"))
    assert "warning: the solver stopped after 2 iterations" in stopped.stderr
    assert '"converged": false' in stopped.stdout


@SOLVERS
def test_constant_dependent_and_badly_scaled_columns_change_nothing(shop: Workshop, solver: str) -> None:
    first, second = related(np.random.default_rng(6), 50, 4, 5)
    scaled = first * [1e-12, 1, 1e12, 1] + [0, 1e6, 0, 0]
    awkward = np.column_stack([np.full(50, 0.1), scaled, first[:, 0] - 2 * first[:, 3]])
    result = shop.fit([shop.view("a", awkward), shop.view("b", second)], [], f"--solver={solver}")
    values, points = brute_force([first, second], by_row(2, 50), 0, 4)
    assert result["eigenvalues"] == pytest.approx(values, abs=1e-8)
    assert_same_but_for_signs(result["points"], points)
    assert result["rank"] == (9 if solver == "dense" else None)


@SOLVERS
def test_fewer_rows_than_columns_correlate_perfectly(shop: Workshop, solver: str) -> None:
    views = related(np.random.default_rng(7), 8, 20, 30)
    files = [shop.view("a", views[0]), shop.view("b", views[1])]
    result = shop.fit(files, [], f"--solver={solver}")
    assert result["eigenvalues"] == pytest.approx([1] * 7)
    np.testing.assert_allclose(result["points"][:8], result["points"][8:], atol=1e-5)
    assert (result["points"] ** 2).sum(axis=0) == pytest.approx([1] * 7, abs=1e-5)


def test_a_dim_past_the_rank_gives_the_rank_and_says_so(shop: Workshop) -> None:
    views = related(np.random.default_rng(7), 8, 20, 30)
    files = [shop.view("a", views[0]), shop.view("b", views[1])]
    notes = run(*shop.command(files, [], "--dim=16", "--gamma=0.1")).stderr
    assert all(
        part in notes for part in ("20 features have rank 7", "only 14 components", "only 7 of the 14")
    )
    assert_same_but_for_signs(load_file(shop.model)["vectors"], brute_force(views, by_row(2, 8), 0.1, 14)[1])


@SOLVERS
def test_cross_validation_finds_a_gamma_that_suits_new_rows(shop: Workshop, solver: str) -> None:
    """Nearly as many features as links, and noise that is strongest in a few of them."""
    rng = np.random.default_rng(8)
    views = related(rng, 400, 40, 40, noise=2)
    for view in views:
        view[:, :4] += 12 * rng.normal(size=(400, 4))
    files = [shop.view("a", views[0]), shop.view("b", views[1])]
    links = shop.text("links", [f"a{i} b{i}" for i in range(100)])

    def unseen_correlation(*options: str) -> float:
        points = shop.fit(files, [links], "--dim=3", f"--solver={solver}", *options)["points"]
        return float(np.diag(np.corrcoef(points[100:400].T, points[500:].T)[:3, 3:]).mean())

    chosen = unseen_correlation("--gamma=cv", "--cv-repeats=5")
    fixed = [unseen_correlation(f"--gamma={gamma}") for gamma in (0, 0.3, 1, 3, 100)]
    print(chosen, fixed)
    assert chosen > max(fixed) - 0.03
    assert chosen > max(fixed[0], fixed[-1]) + 0.1


def test_shared_names_pair_the_rows(shop: Workshop) -> None:
    first, second = related(np.random.default_rng(9), 30, 3, 3)
    lines = shop.view("n", second).read_text().splitlines()
    files = [shop.view("n", first), shop.text("turned", lines[::-1])]
    assert "pairing their rows by name" in run(*shop.command(files, [])).stderr
    expected = brute_force([first, second], by_row(2, 30), 0, 3)[0]
    assert shop.fit(files, [])["eigenvalues"] == pytest.approx(expected)
    files[1] = shop.text("turned", [*lines[:0:-1], "stranger 1 2 3"])
    assert "paired by position" in run(*shop.command(files, [])).stderr


def test_refusals(shop: Workshop) -> None:
    flat, wide = shop.view("f", np.ones((20, 2))), shop.text("wide", ["a 1:1", "b 30000:1"])
    cases: list[tuple[list[Path], list[Path], list[str], str]] = [
        ([], [], [], "needs --features"),
        (LINNERUD[:1], [], [], "needs --links"),
        ([LINNERUD[0], DIGIT_VIEWS[1]], [], [], "exercise.tsv has 20 rows and"),
        (LINNERUD, DIGIT_LINKS, [], "no link names any of its rows"),
        (LINNERUD, [], ["--gamma=much"], "expected cv or a number"),
        (LINNERUD, [], ["--gamma=-1"], "--gamma must be"),
        (LINNERUD, [], ["--cv-repeats=3"], "needs --gamma cv"),
        ([flat, flat], [], [], "every feature is the same"),
        ([flat, LINNERUD[0]], [], [], "no component has a positive eigenvalue"),
        ([wide, wide], [], ["--solver=dense"], "at most 20000 features"),
        ([shop.view("h", 1e200 * np.eye(20)), flat], [], [], "too large or too small"),
    ]
    for views, links, options, message in cases:
        assert message in run(*shop.command(views, links, *options), status=2).stderr
        assert not shop.model.exists()


def test_other_commands_use_the_model_or_say_why_not(shop: Workshop) -> None:
    shop.fit(DIGIT_VIEWS[:1], DIGIT_LINKS[:1])
    assert result_of(shop.gembed, "eval", shop.model, DIGIT_LINKS[0])["auc"] > 0.8
    assert result_of(shop.gembed, "eval", shop.model, "--labels", DIGITS / "labels.tsv")["micro_f1"] > 0.9
    bound = run(shop.gembed, "bound", DIGIT_LINKS[0], "--model", shop.model, status=2)
    assert "comes from cdmca" in bound.stderr
    train = run(shop.gembed, "train", DIGIT_LINKS[0], "--init", shop.model, "-o", shop.folder / "m", status=2)
    assert "has encoders" in train.stderr


def test_embedding_a_view_again_gives_its_stored_rows(shop: Workshop) -> None:
    dense, sparse = related(np.random.default_rng(10), 30, 4, 9)
    files = [shop.view("a", dense + 100), shop.view("b", np.maximum(sparse, 0), sparse=True)]
    shop.fit(files, [])
    again = [run(shop.gembed, "embed", shop.model, "--features", files[i], "--view", i + 1) for i in (0, 1)]
    assert again[0].stdout + again[1].stdout == run(shop.gembed, "export", shop.model).stdout
