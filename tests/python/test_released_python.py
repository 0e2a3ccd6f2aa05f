"""Python programs that were written against each release in tests/released still work."""

import sys

import pytest
from released import python_api
from support import SOURCE_DIR, run

RELEASES = sorted(table.parent for table in SOURCE_DIR.glob("tests/released/*/python.tsv"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_its_names_and_parameters_are_still_there(release):
    today = python_api()
    for line in (release / "python.tsv").read_text().splitlines():
        name, *words = line.split()
        positional = words[: words.index("*")]
        assert today[name][: len(positional)] == positional and set(words) <= set(today[name]), name


def test_its_program_runs(release, build_dir, tmp_path):
    done = run(sys.executable, release / "program.py", cwd=tmp_path, PYTHONPATH=build_dir / "site")
    assert done.stdout == "done\n"
