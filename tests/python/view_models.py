"""Models with encoders, written from the manual's description with NumPy alone."""

import csv
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file
from support import SOURCE_DIR

Array = NDArray[Any]
Tensors = dict[str, Array]
KINDS = {"uint8": "U8", "int64": "I64", "float32": "F32", "float64": "F64"}


def load(path: Path) -> tuple[Tensors, dict[str, str]]:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        metadata = {key: value for key, value in file.metadata().items() if key != "checksum"}
        return {name: file.get_tensor(name) for name in names}, metadata


def save(path: Path, tensors: Tensors, metadata: dict[str, str]) -> Path:
    summed = "".join(f"{key}\0{value}\0" for key, value in sorted(metadata.items())).encode()
    for name, tensor in sorted(tensors.items()):
        shape = ",".join(map(str, tensor.shape))
        summed += f"{name}\0{KINDS[tensor.dtype.name]}\0{shape}\0".encode() + tensor.tobytes()
    save_file(tensors, path, metadata | {"checksum": f"crc32:{zlib.crc32(summed):08x}"})
    return path


def write_model(
    path: Path, names: list[str], views: Sequence[int], vectors: Array, encoders: Tensors
) -> Path:
    """A Euclidean model."""
    _, metadata = load(SOURCE_DIR / "tests/golden/format-1.safetensors")
    metadata |= {
        "space": "euclidean",
        "coordinates": "cartesian",
        "radius": "inf",
        "dim": str(vectors.shape[1]),
    }
    metadata |= {"directed": "false", "closure": "false", "method": "pmvge"}
    metadata["views"] = str(sum(name.endswith("unit_rows") for name in encoders))
    tensors: Tensors = {
        "vectors": vectors.astype(np.float32),
        "names": np.frombuffer("".join(names).encode(), np.uint8),
        "name_offsets": np.cumsum([0] + [len(name.encode()) for name in names], dtype=np.int64),
        "node_views": np.array(views, np.uint8),
    }
    return save(path, tensors | encoders, metadata)


def layers(view: int, *weights: Array, unit_rows: bool = False) -> Tensors:
    """With zero biases."""
    tensors: Tensors = {f"view{view}.unit_rows": np.array([unit_rows], np.uint8)}
    for layer, matrix in enumerate(weights, 1):
        tensors[f"view{view}.layer{layer}.weights"] = matrix.astype(np.float32)
        tensors[f"view{view}.layer{layer}.biases"] = np.zeros(matrix.shape[1], np.float32)
    return tensors


def encode(tensors: Tensors, view: int, features: Array) -> Array:
    rows: Array = (features - tensors.get(f"view{view}.shift", 0)) * tensors.get(f"view{view}.scale", 1)
    if tensors[f"view{view}.unit_rows"][0]:
        rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    layer = 1
    while f"view{view}.layer{layer}.weights" in tensors:
        rows = rows if layer == 1 else np.maximum(rows, 0)
        rows = rows @ tensors[f"view{view}.layer{layer}.weights"] + tensors[f"view{view}.layer{layer}.biases"]
        layer += 1
    return rows


def write_dense(path: Path, names: Sequence[str], features: Array) -> Path:
    rows = zip(names, features.tolist(), strict=True)
    path.write_text("".join("\t".join([name, *map(repr, row)]) + "\n" for name, row in rows))
    return path


def parse_vectors(text: str) -> tuple[list[str], Array]:
    rows = list(csv.reader(text.splitlines(), delimiter="\t"))
    return [row[0] for row in rows], np.array([row[1:] for row in rows], float)
