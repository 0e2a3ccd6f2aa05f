"""Images and tags in one space: naming an image, finding a tag's images, and arithmetic.

    python examples/images.py [--picture images.png]

It reads Fashion-MNIST (Xiao, Rasul and Vollgraf 2017) as Debian's dataset-fashion-mnist installs it.
"""

import argparse
import gzip
import time
from pathlib import Path

import gembed
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from sklearn.neural_network import MLPClassifier

CLASSES = np.array(
    ["t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]
)
SHADES = np.array(["dim", "medium", "bright"])

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--folder", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
parser.add_argument("--images", type=int, default=60_000, help="how many to train on")
parser.add_argument("--picture")
arguments = parser.parse_args()


def read(part: str, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    pixels, labels = (
        gzip.decompress((arguments.folder / f"{part}-{kind}-ubyte.gz").read_bytes())
        for kind in ("images-idx3", "labels-idx1")
    )
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784)[:count]
    return pd.DataFrame(images, [f"{part}{row}" for row in range(len(images))]), CLASSES[
        list(labels[8:][:count])
    ]


def tagged(images: pd.DataFrame, tags: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"source": images.index, "target": tags})


def report(method: str, seconds: float, accuracy: float, precision: float) -> None:
    print(
        f"{method:16} accuracy {100 * accuracy:4.1f}  tag-to-image mAP {100 * precision:4.1f}  "
        f"{seconds:5.1f} s"
    )


def report_model(method: str, seconds: float, model: gembed.Model, cosine: bool = False) -> None:
    options = {"edges": tagged(test, test_classes), "features": test, "view": 1, "cosine": cosine}
    naming, finding = model.evaluate(target_view=2, **options), model.evaluate(new_targets=True, **options)
    report(method, seconds, naming["hits_at_1"], finding["map"])


(train, train_classes), (test, test_classes) = (
    read("train", arguments.images),
    read("t10k", arguments.images // 6),
)
brightness = [images.where(images > 0).mean(axis=1) for images in (train, test)]
train_shades, test_shades = (
    SHADES[np.searchsorted(brightness[0].quantile([1 / 3, 2 / 3]), each)] for each in brightness
)

started = time.perf_counter()
encoder = gembed.train(tagged(train, train_classes), features=train, one_hot=CLASSES)
report_model("encoder", time.perf_counter() - started, encoder)

started = time.perf_counter()
linear = gembed.cdmca(
    train, [tagged(train, train_classes), tagged(train, train_shades)], one_hot=[CLASSES, SHADES], dim=11
)
report_model("CDMCA, by cosine", time.perf_counter() - started, linear, cosine=True)

# The baseline: a plain network of the encoder's size.
started = time.perf_counter()
network = MLPClassifier((256,), random_state=0, batch_size=128)
pixels = train.to_numpy(np.float32) / 255
for _ in range(10):
    network.partial_fit(pixels, train_classes, classes=CLASSES)
seconds, chances = time.perf_counter() - started, network.predict_proba(test.to_numpy(np.float32) / 255)
truth = test_classes[:, None] == network.classes_
report(
    "plain network",
    seconds,
    truth[range(len(test)), chances.argmax(1)].mean(),
    average_precision_score(truth, chances),
)

# Arithmetic: from a dim test image, take "dim" away and add "bright", and look among the other test images.
vectors = linear.embed(test, view=1).to_numpy()
dim = np.flatnonzero(test_shades == "dim")
for name, queries in (("before", vectors[dim]), ("after", vectors[dim] - linear["dim"] + linear["bright"])):
    distances = (vectors**2).sum(1) - 2 * queries @ vectors.T
    distances[range(len(dim)), dim] = np.inf
    nearest = distances.argsort(1)[:, :10]
    right = (test_classes[nearest] == test_classes[dim, None]) & (test_shades[nearest] == "bright")
    print(f"{name} the move, {100 * right.mean():.1f}% of the ten nearest are bright and of the same class")

if arguments.picture:
    rows = np.column_stack([dim, nearest[:, :7]])[:5]
    plt.figure(figsize=(7, 4.8)).suptitle(
        "A dim image (left), minus dim, plus bright: the nearest test images"
    )
    plt.imshow(
        np.block([[test.iloc[image].to_numpy().reshape(28, 28) for image in row] for row in rows]), "gray"
    )
    plt.axvline(27.5, color="C1")
    plt.axis("off")
    plt.savefig(arguments.picture, dpi=80, bbox_inches="tight")
