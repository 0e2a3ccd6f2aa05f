"""The wheel that `make test-wheel` has built, in a new environment that has nothing else but NumPy."""

import os
import subprocess
import sys
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
# What the manylinux policy lets a wheel take from the system.
SYSTEM = (
    "ld-linux",
    "libc.",
    "libm.",
    "libmvec.",
    "libdl.",
    "librt.",
    "libpthread.",
    "libgcc_s.",
    "libstdc++.",
    "libz.",
)

PROGRAM = """
import hashlib, tempfile  # with the libraries of Python's own modules
import numpy as np

def libraries():
    return {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}

before = libraries()
import gembed

model = gembed.train([(i, (i + step) % 30) for i in range(30) for step in (1, 2)])
assert model.nearest(5, k=2)["neighbour"].tolist() in ([4, 6], [6, 4])
model.save("model")
x = np.random.default_rng(0).random((50, 3))
assert np.allclose(gembed.cdmca([x, x @ x[:3]]).info["eigenvalues"], 1)
print(*(name for name in libraries() - before if "lib-dynload" not in name), sep="\\n")
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_brings_every_library_that_it_uses(tmp_path):
    (wheel,) = (SOURCE_DIR / "build/wheel/tested").glob("*manylinux*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        "env/bin/python",
        "install",
        "--quiet",
        "--no-compile",
        wheel,
        cwd=tmp_path,
    )
    loaded = run("env/bin/python", "-I", "-c", PROGRAM, cwd=tmp_path).split()
    outside = [
        name
        for name in loaded
        if not name.startswith(str(tmp_path)) and not os.path.basename(name).startswith(SYSTEM)
    ]
    assert not outside and any("lapacke" in name for name in loaded)
    assert "hyperbolic" in run("env/bin/gembed-gpu", "info", "model", cwd=tmp_path)


def test_a_build_names_the_libraries_that_it_lacks(tmp_path):
    hidden = "-DCMAKE_FIND_ROOT_PATH=/nowhere", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"
    done = subprocess.run(
        ["cmake", "-S", SOURCE_DIR, "-B", tmp_path, *hidden], capture_output=True, text=True, check=False
    )
    assert done.returncode != 0 and "apt-get install zlib1g-dev libdeflate-dev libjansson-dev" in done.stderr
