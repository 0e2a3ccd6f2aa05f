"""Where the tests find the build. They never compile the project: `make test` has done so."""

import os
from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def source_dir() -> Path:
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build_dir(source_dir: Path) -> Path:
    return Path(os.environ.get("GEMBED_BUILD_DIR", source_dir / "build")).resolve()


@pytest.fixture(scope="session")
def gembed(build_dir: Path) -> Path:
    """The path of the binary."""
    binary = build_dir / "gembed-gpu"
    if not binary.exists():
        pytest.exit(f"{binary} does not exist; run make, or set GEMBED_BUILD_DIR", returncode=1)
    return binary


@pytest.fixture(scope="session")
def simulator(build_dir: Path) -> Callable[..., Path]:
    """Gives the path of the simulated GPU's module, or of one of its altered copies."""
    if not (build_dir / "libgembed_cudasim.so").exists():
        pytest.skip("no CUDA toolkit")
    return lambda altered="": build_dir / f"libgembed_cudasim{'_' if altered else ''}{altered}.so"
