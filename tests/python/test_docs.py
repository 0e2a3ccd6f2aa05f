"""The commands that the help and the manual show, run as a reader would type them, and the manual's links.

Every `sh` block is run. Commands that need a GPU, MPI hosts, root, outside data or minutes belong in a
`console` block, which is not.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from released import python_api
from support import SOURCE_DIR, code_blocks, command_names, run

PAGES = ["README.md", *sorted(str(page.relative_to(SOURCE_DIR)) for page in SOURCE_DIR.glob("docs/**/*.md"))]

# The first repeats the examples of the help. The second needs an installed library: see test_install.py.
RUN_BY_OTHER_TESTS = {"docs/commands.md", "docs/c-api.md"}
# These pages tell the reader to start from the model that the README trains.
CONTINUE_THE_README = {"docs/guides/exports.md"}


def run_as_typed(lines: list[str], gembed: Path, folder: Path) -> None:
    """In a folder that holds only data/, with the binary on the path. The trace shows which line failed."""
    assert lines
    (folder / "data").symlink_to(SOURCE_DIR / "data")
    path = f"{gembed.parent}:{os.environ['PATH']}"
    # A failure counts anywhere in a pipeline, except SIGPIPE (141) in a command that is piped into head.
    check = "trap 'for code in ${PIPESTATUS[@]}; do ((code == 0 || code == 141)) || exit 1; done' ERR"
    run("bash", "-ux", "-o", "pipefail", "-c", "\n".join([check, *lines, "true"]), cwd=folder, PATH=path)


def prose_of(page: Path) -> str:
    """The page without its code blocks."""
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor, which may be empty, of each relative link or image."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    relative = [target.partition("#") for target in targets if not re.match(r"[a-z]+:", target)]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in relative]


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings. It numbers the repeats of a heading from 1."""
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def test_the_examples_in_the_help_run_in_order(gembed: Path, tmp_path: Path) -> None:
    examples = [run(gembed, name, "--help").stdout.split("Examples:\n")[1] for name in command_names(gembed)]
    run_as_typed(examples, gembed, tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_blocks(page, "sh") and page not in RUN_BY_OTHER_TESTS]
)
def test_the_commands_of_a_page_run_in_order(gembed: Path, tmp_path: Path, page: str) -> None:
    before = code_blocks("README.md", "sh") if page in CONTINUE_THE_README else []
    run_as_typed(before + code_blocks(page, "sh"), gembed, tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/guides/python.md", "docs/reference/python.md"])
def test_the_python_of_a_page_runs_in_order(build_dir: Path, tmp_path: Path, page: str) -> None:
    (tmp_path / "data").symlink_to(SOURCE_DIR / "data")
    blocks = code_blocks(page, "python")
    assert blocks
    run(sys.executable, "-c", "\n".join(blocks), cwd=tmp_path, PYTHONPATH=build_dir / "site")


def test_the_python_reference_has_every_public_name() -> None:
    text = (SOURCE_DIR / "docs/reference/python.md").read_text(encoding="utf-8")
    assert [name for name in python_api() if not re.search(rf"`{name.split('.')[-1]}[`(]", text)] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_links_of_a_page_resolve(page: str) -> None:
    broken = [
        f"{os.path.relpath(file, SOURCE_DIR)}#{anchor}"
        for file, anchor in links_of(SOURCE_DIR / page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_index_lists_every_page() -> None:
    listed = {file for file, _ in links_of(SOURCE_DIR / "docs/README.md")}
    assert [page for page in PAGES if SOURCE_DIR / page not in listed] == ["README.md", "docs/README.md"]


def test_the_command_reference_is_current(build_dir: Path) -> None:
    generated = (build_dir / "reference/commands.md").read_text()
    assert (SOURCE_DIR / "docs/commands.md").read_text() == generated, "run: make reference"
