"""The folders of host/ form layers, as docs/architecture.md lists them, and none uses one above it."""

import re
from pathlib import Path

from support import SOURCE_DIR, run

HOST = SOURCE_DIR / "host"


def layers():
    """The first cell of each row of that page's table, from the bottom up."""
    text = (SOURCE_DIR / "docs/architecture.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `host/([\w/]+)` \|", text, re.MULTILINE)


LAYERS = layers()


def layer_of(path):
    folders = [folder.as_posix() for folder in Path(path).parents]
    return LAYERS.index(next(folder for folder in folders if folder in LAYERS))


def host_files():
    return [path.relative_to(HOST) for path in HOST.rglob("*.[ch]")]


def includes(path):
    found = re.findall(r'^#include "([^"]+)"', path.read_text(encoding="utf-8"), re.MULTILINE)
    return [name for name in found if (HOST / name).exists()]


def test_no_file_includes_a_header_of_a_higher_layer():
    upward = [(a, b) for a in host_files() for b in includes(HOST / a) if layer_of(b) > layer_of(a)]
    assert not upward


def test_the_kernels_include_nothing_of_the_host():
    files = [path for path in (SOURCE_DIR / "kernels").rglob("*") if path.is_file()]
    assert files
    assert not [(path, includes(path)) for path in files if includes(path)]


def test_the_command_line_includes_only_the_public_api_and_the_base():
    used = {Path(name).parts[0] for path in (HOST / "cli").iterdir() for name in includes(path)}
    assert used == {"base", "cli"}


def test_no_object_calls_a_higher_layer(build_dir):
    """A call through the public headers shows in no include."""
    objects = build_dir / "CMakeFiles/gembed_objects.dir/host"
    built = [f"{path}.o" for path in host_files() if (objects / f"{path}.o").exists()]
    rows = [line.split()[:3] for line in run("nm", "-AgP", *built, cwd=objects).stdout.splitlines()]
    owners = {symbol: path for path, symbol, kind in rows if kind != "U"}
    assert "gembed_train" in owners
    calls = [(path, symbol) for path, symbol, kind in rows if kind == "U" and symbol in owners]
    assert not [(path, symbol) for path, symbol in calls if layer_of(owners[symbol]) > layer_of(path)]


def test_few_files_name_a_particular_space():
    naming = [path for path in host_files() if "GEMBED_SPACE_" in (HOST / path).read_text(encoding="utf-8")]
    naming = [path for path in naming if not str(path).startswith("tasks/")]  # a task's job is to choose one
    assert 0 < len(naming) <= 14, naming
