"""The HTML page, and the text of the SVG picture, in the system's Chromium."""

import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import Browser, Page, sync_playwright
from plotting import AWKWARD_NAMES, Array, Studio, disk_distances

SETTLE = "async () => { do await new Promise(requestAnimationFrame); while (frame || flight); }"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not installed; run scripts/install-packages.sh browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Fails the test on a script's error, a refused resource, or a request for any other file."""
    opened = browser.new_page(viewport={"width": 1110, "height": 800})
    faults: list[str] = []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("console", lambda line: faults.append(line.text) if line.type == "error" else None)
    opened.on("request", lambda asked: None if asked.is_navigation_request() else faults.append(asked.url))
    yield opened
    opened.close()
    assert faults == []


@pytest.fixture(scope="module")
def mammals(gembed: Path, source_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Studio:
    studio = Studio(gembed, tmp_path_factory.mktemp("mammals"))
    edges, labels = source_dir / "data/mammals.tsv", source_dir / "data/mammals-labels.tsv"
    studio.train(edges, "--directed --dim 2 --epochs 100")
    for name in ("plot.html", "plot.svg"):
        studio.run("plot", "model", "-o", name, "--edges", edges, "--labels", labels)
    return studio


def visit(page: Page, studio: Studio) -> None:
    page.goto((studio.folder / "plot.html").as_uri())
    page.evaluate(SETTLE)


def pixels(page: Page, *names: str) -> Array:
    page.evaluate(SETTLE)
    where = "names => names.map(name => scene.names.indexOf(name)).map(i => [placed.x[i], placed.y[i]])"
    return np.array(page.evaluate(where, list(names)))


def drag(page: Page, start: Array, end: Array) -> None:
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def search(page: Page, query: str) -> list[str]:
    page.fill("#search", query)
    return page.locator("#results button").all_text_contents()


def listed(page: Page, heading: str) -> list[str]:
    return sorted(page.get_by_role("group", name=heading).locator("button").all_text_contents())


def distances_on_screen(page: Page, names: list[str]) -> Array:
    """The hyperbolic distances that a reader would measure, given the rim and the stated depth scale."""
    drawn = (pixels(page, *names) - 400) / 384
    norms = np.linalg.norm(drawn, axis=1, keepdims=True)
    true_norms = np.tanh(np.arctanh(norms) / float(page.input_value("#depth-scale")))
    return disk_distances(drawn * true_norms / np.maximum(norms, 1e-300))


def test_hover_names_the_dot_that_is_painted_there(page: Page, mammals: Studio) -> None:
    visit(page, mammals)
    [(x, y)] = pixels(page, "rodent.n.01")
    painted = page.evaluate("([x, y]) => [...pen.getImageData(x, y, 1, 1).data]", [x, y])
    swatch = page.locator("#legend li", has_text="rodents").locator(".swatch")
    assert swatch.evaluate("swatch => swatch.style.background") == f"rgb{tuple(painted[:3])}"
    page.mouse.move(x, y)
    depth = 2 * np.arctanh(np.linalg.norm(mammals.vectors()["rodent.n.01"]))
    expected = ["rodent.n.01", "rodents", f"depth {depth:.2f}, degree 140"]
    assert page.inner_text("#tooltip").splitlines() == expected
    page.mouse.move(5, 5)
    assert page.is_hidden("#tooltip")


def test_search_goes_to_a_node_and_lists_its_links(page: Page, mammals: Studio) -> None:
    visit(page, mammals)
    assert search(page, "no such beast") == [] and "No name matches" in page.inner_text("#results")
    assert search(page, "Hunting Dog") == ["hunting_dog.n.01", "african_hunting_dog.n.01"]
    assert search(page, "elephant.n")[0] == "elephant.n.01"
    page.press("#search", "Enter")
    np.testing.assert_allclose(pixels(page, "elephant.n.01"), [[400, 400]])
    assert listed(page, "Parents") == ["pachyderm.n.01", "proboscidean.n.01"]
    assert "indian_elephant.n.01" in listed(page, "Children")
    page.locator("#outgoing").get_by_text("pachyderm.n.01").click()
    np.testing.assert_allclose(pixels(page, "pachyderm.n.01"), [[400, 400]])


@pytest.mark.parametrize("options", [[], ["--implied-edges"]])
def test_only_direct_parents_and_children_are_listed(
    page: Page, gembed: Path, tmp_path: Path, options: list[str]
) -> None:
    studio = Studio(gembed, tmp_path)
    rows = [("b", "a"), ("c", "a"), ("d", "b"), ("d", "c"), ("e", "d"), ("f", "e")]
    edges = studio.table("edges.csv", "child parent", rows)
    studio.train(edges, "--closure --epochs 20")
    studio.run("plot", "model", "-o", "plot.html", "--edges", edges, *options)
    visit(page, studio)
    search(page, "d")
    page.press("#search", "Enter")
    assert (listed(page, "Parents"), listed(page, "Children")) == (["b", "c"], ["e"])


def test_search_finds_display_names_and_ids(page: Page, gembed: Path, tmp_path: Path) -> None:
    studio = Studio(gembed, tmp_path)
    terms = {"X:1": "Organ", "X:2": AWKWARD_NAMES[1], "X:3": "Heart", "X:4": "Heart"}
    stanzas = [
        f"[Term]\nid: {key}\nname: {name}\n" + "is_a: X:1\n" * (key != "X:1") for key, name in terms.items()
    ]
    (tmp_path / "terms.obo").write_text("\n".join(["format-version: 1.2\n", *stanzas]))
    studio.train(tmp_path / "terms.obo", "--closure --epochs 20")
    studio.run("plot", "model", "-o", "plot.html", "--edges", "terms.obo")
    visit(page, studio)
    assert sorted(search(page, "heart")) == ["Heart (X:3)", "Heart (X:4)"]
    assert search(page, "x:2") == [AWKWARD_NAMES[1]]
    page.press("#search", "Enter")
    assert page.locator("#details :is(.name, .id)").all_text_contents() == [AWKWARD_NAMES[1], "X:2"]
    assert listed(page, "Parents") == ["Organ"]
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_dragging_is_an_isometry_that_carries_the_node(page: Page, mammals: Studio) -> None:
    visit(page, mammals)
    vectors = mammals.vectors()
    names = list(vectors)[::10]
    true = disk_distances(np.array([vectors[name] for name in names]))
    home = pixels(page, *names)
    for name, goal in [("rodent.n.01", [400, 400]), ("placental.n.01", [550, 300]), ("bat.n.01", [300, 500])]:
        drag(page, pixels(page, name)[0], np.array(goal, dtype=float))
        np.testing.assert_allclose(pixels(page, name), [goal], atol=0.01)
        np.testing.assert_allclose(distances_on_screen(page, names), true, atol=1e-3)
    page.click("#reset")
    np.testing.assert_array_equal(pixels(page, *names), home)


def test_the_deepest_nodes_separate_at_the_centre(page: Page, mammals: Studio) -> None:
    visit(page, mammals)
    deep = {name: at for name, at in mammals.vectors().items() if np.linalg.norm(at) > np.tanh(13 / 2)}
    true = disk_distances(np.array(list(deep.values())))
    np.fill_diagonal(true, np.inf)
    near = divmod(int(true.argmin()), len(deep))
    pair = [list(deep)[index] for index in near]
    page.locator("#depth-scale").fill("1")
    assert np.ptp(pixels(page, *pair), axis=0).max() < 0.1
    search(page, pair[0])
    page.press("#search", "Enter")
    assert np.ptp(pixels(page, *pair), axis=0).max() > 10
    assert distances_on_screen(page, pair)[0, 1] == pytest.approx(true[near], abs=1e-4)


def test_a_flat_picture_pans_and_zooms(page: Page, gembed: Path, source_dir: Path, tmp_path: Path) -> None:
    studio = Studio(gembed, tmp_path)
    studio.train(source_dir / "data/karate.tsv", "--space euclidean --epochs 100")
    studio.run("plot", "model", "-o", "plot.html")
    visit(page, studio)
    before = pixels(page, "1", "2", "34")
    drag(page, np.array([300.0, 300.0]), np.array([340.0, 280.0]))
    panned = pixels(page, "1", "2", "34")
    np.testing.assert_allclose(panned, before + [40, -20])
    page.mouse.wheel(0, -400)
    page.evaluate("async () => { while (view.zoom === 1) await new Promise(requestAnimationFrame); }")
    np.testing.assert_allclose(pixels(page, "1", "2", "34") - [340, 280], np.e * (panned - [340, 280]))


def test_names_stay_text(page: Page, gembed: Path, tmp_path: Path) -> None:
    studio = Studio(gembed, tmp_path)
    studio.run("plot", "model", "-o", "plot.html", *studio.train_awkward())
    visit(page, studio)
    assert page.title() == page.text_content("h1") == AWKWARD_NAMES[0]
    assert page.locator("#legend bdi").all_text_contents()[:9] == AWKWARD_NAMES[:9]
    for name, pixel in zip(AWKWARD_NAMES, pixels(page, *AWKWARD_NAMES), strict=True):
        page.mouse.move(*pixel)
        assert page.locator("#tooltip :is(.name, .label)").all_text_contents() == [name, name]
    assert search(page, "elephant") == ["Éléphant"]
    for name in AWKWARD_NAMES[:2] + ["__proto__"]:
        assert search(page, name) == [name]
        page.press("#search", "Enter")
        assert page.text_content("#details .name") == name
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_no_text_of_a_picture_overlaps_or_is_cut_off(page: Page, mammals: Studio, tmp_path: Path) -> None:
    awkward = Studio(mammals.binary, tmp_path)
    awkward.run("plot", "model", "-o", "plot.svg", *awkward.train_awkward())
    for studio, at_least in [(mammals, 50), (awkward, 25)]:
        page.goto((studio.folder / "plot.svg").as_uri())
        texts = page.locator("#title, #names text, #legend text, #caption text")
        boxes = texts.evaluate_all("texts => texts.map(text => text.getBoundingClientRect().toJSON())")
        assert len(boxes) >= at_least
        assert all(box["left"] >= 0 and box["right"] <= 800 and box["top"] >= 0 for box in boxes)
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 1
