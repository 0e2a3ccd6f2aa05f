"""Cosines, unseen targets, choosing an encoder's space, and the manual's three examples at a small size."""

import gzip
import re
import sys
from pathlib import Path

import gembed as ge
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize
from support import SOURCE_DIR, result_of, run

DATA = SOURCE_DIR / "data"
IMAGES = pd.read_csv(DATA / "digits/images.tsv", sep="\t", header=None, index_col=0)
LINKS = pd.read_csv(DATA / "digits/links-image-digit.tsv", sep="\t", names=["source", "target"])


@pytest.fixture(scope="module")
def linear():
    return ge.cdmca(IMAGES[:1500], LINKS[:1500])


@pytest.mark.parametrize("space", ["hyperbolic", "euclidean", "sphere", "inner"])
def test_nearest_by_cosine_matches_brute_force(space):
    model = ge.train(DATA / "lesmis.tsv", space=space, epochs=20)
    unit = normalize(model.coordinates("tangent" if space == "hyperbolic" else None).astype(float))
    cosines = unit @ unit.T - 3 * np.eye(len(model))
    found = model.nearest(k=3, cosine=True)["dissimilarity"].to_numpy().reshape(-1, 3)
    np.testing.assert_allclose(found, np.sort(-cosines)[:, :3], atol=1e-6)
    query = normalize([unit[0] + unit[1] - unit[2]])[0]
    moved = model.nearest(model.names[0], 1, plus=model.names[1], minus=model.names[2], cosine=True)
    assert moved["dissimilarity"][0] == pytest.approx(-(unit[3:] @ query).max(), abs=1e-6)


@pytest.mark.parametrize("cosine", [False, True])
def test_unseen_rows_rank_as_queries_and_as_targets(linear, cosine):
    new, truth = IMAGES[1500:], LINKS[1500:].set_index("source")["target"][IMAGES.index[1500:]].to_numpy()
    tags = np.unique(truth)
    rows, ends = linear.embed(new).to_numpy(float), np.array([linear[tag] for tag in tags], float)
    scores = normalize(rows) @ normalize(ends).T if cosine else -np.linalg.norm(rows[:, None] - ends, axis=2)
    finding = linear.evaluate(LINKS, features=new, new_targets=True, cosine=cosine)
    assert (finding["queries"], finding["pairs"]) == (10, len(new))
    assert finding["map"] == pytest.approx(average_precision_score(truth[:, None] == tags, scores), abs=1e-4)
    naming = linear.evaluate(LINKS, features=new, target_view=0, cosine=cosine)
    assert naming["hits_at_1"] == pytest.approx(np.mean(tags[scores.argmax(1)] == truth))
    assert linear.nearest(features=new, view=0, k=1, cosine=cosine)["neighbour"].tolist() == list(
        tags[scores.argmax(1)]
    )


def test_what_has_no_cosine_or_no_new_rows_is_refused(linear):
    with pytest.raises(ValueError, match="no meaning"):
        ge.train(DATA / "karate.tsv", space="wips", epochs=1).nearest(cosine=True)
    with pytest.warns(ge.GembedWarning, match="target_view=0"):
        linear.evaluate(LINKS, features=IMAGES[1500:])
    with pytest.raises(ValueError, match="needs those"):
        linear.evaluate(LINKS, new_targets=True)


def test_select_gives_the_encoder_with_the_best_validation(gembed, tmp_path):
    data = (
        DATA / "digits/links-image-digit.tsv",
        "--features",
        DATA / "digits/images.tsv",
        "--epochs",
        3,
        "--hidden",
        16,
    )
    chosen = result_of(
        gembed, "select", *data, "--space", "hyperbolic,wips", "--dim", "1,6", "-o", tmp_path / "best"
    )
    figures = [each["validation_auc"] for each in chosen["candidates"]]
    assert len(figures) == 4 and figures == sorted(figures, reverse=True) and chosen["dim"] == 6
    alone = result_of(
        gembed,
        "train",
        *data,
        "--validation",
        0.15,
        "--space",
        chosen["space"],
        "--dim",
        6,
        "-o",
        tmp_path / "alone",
    )
    assert alone["validation_auc"] == chosen["validation_auc"]
    assert np.array_equal(ge.load(tmp_path / "best").vectors, ge.load(tmp_path / "alone").vectors)


def example(build_dir, tmp_path, name, *arguments):
    picture = tmp_path / "picture.png"
    done = run(
        sys.executable,
        SOURCE_DIR / "examples" / name,
        *arguments,
        "--picture",
        picture,
        PYTHONPATH=build_dir / "site",
        MPLBACKEND="agg",
    )
    assert picture.read_bytes().startswith(b"\x89PNG")
    return done.stdout


def test_the_bilingual_example_breaks_a_cipher(build_dir, tmp_path):
    random = np.random.default_rng(0)
    lines = [" ".join(f"w{word}" for word in random.integers(200, size=8)) for _ in range(1500)]
    verses = "".join(f"{number}\t{line}\t{line.replace('w', 'p')}\n" for number, line in enumerate(lines))
    (tmp_path / "verses.tsv.gz").write_bytes(gzip.compress(verses.encode()))
    (tmp_path / "dictionary.tsv").write_text("".join(f"w{word}\tp{word}\n" for word in range(200)))
    output = example(build_dir, tmp_path, "bilingual.py", tmp_path, "--dim", 20, "--five-view-dim", 20)
    assert [float(figure) > 90 for figure in re.findall(r"P@1 +(\S+)", output)] == [True] * 4


@pytest.mark.skipif(not Path("/usr/share/datasets/fashion-mnist").exists(), reason="no dataset-fashion-mnist")
def test_the_image_example_names_and_finds_images(build_dir, tmp_path):
    output = example(build_dir, tmp_path, "images.py", "--images", 1800)
    assert [float(figure) > 60 for figure in re.findall(r"accuracy +(\S+)", output)] == [True] * 3
    before, after = map(float, re.findall(r"move, (\S+)%", output))
    assert after > before + 5


def test_the_ancestor_example_beats_its_baselines_in_every_space(build_dir, tmp_path):
    output = example(build_dir, tmp_path, "ancestors.py", DATA / "mammals.tsv", "--splits", 1, "--epochs", 6)
    figures = {name: float(auc) for name, auc in re.findall(r"^([a-z ]+?) +(0\.\d+) ", output, re.MULTILINE)}
    assert len(figures) == 7 and min(list(figures.values())[:5]) > max(figures["cosine"], 0.8)
