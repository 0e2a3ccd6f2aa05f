"""What a release promises to programs. `released.py GEMBED-GPU tests/released/VERSION` freezes today's."""

import importlib
import inspect
import json
import pickle
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from support import SOURCE_DIR, command_names, run

# Run in order, with --json. Together they give every kind of result.
LINES = [
    "info",
    "info data/karate.tsv",
    "train data/karate.tsv --epochs 5 -o karate",
    "train data/karate.tsv --epochs 5 --space euclidean --radius 1 --loss ramp --samples 500 -o fixed",
    "train data/karate.tsv --epochs 5 --deterministic --resume -o resumed",
    "train data/karate.tsv --epochs 5 --deterministic --resume -o resumed --quiet",
    "train data/karate.tsv --epochs 5 --preset node2vec --dim 8 -o walked",
    "train data/karate.tsv --epochs 5 --init karate -o updated",
    "train data/mammals.tsv --directed --epochs 1 --memory 200K -o parts",
    "train data/linnerud/links.tsv --features data/linnerud/exercise.tsv --epochs 2 -o encoded",
    "cdmca --features data/linnerud/exercise.tsv --features data/linnerud/physiology.tsv -o cca",
    "info karate",
    "info cca",
    "split data/karate.tsv --train kept --test held",
    "eval karate held --known kept",
    "eval karate --labels data/karate-labels.tsv",
    "bound data/karate.tsv --model fixed --target 0.1",
    "select data/karate.tsv --space hyperbolic --dim 2 --radius 2,4 --epochs 5",
    "nearest karate --all -k 1",
    "score karate held",
    "embed cca --features data/linnerud/exercise.tsv --view 1 -o embedded.tsv",
    "export karate -o vectors.npy",
    "plot karate -o karate.svg",
    "generate tree --arity 2 --depth 3 -o tree.tsv",
    "tree tree.tsv",
    "bench --list",
    "bench --size quick --device cpu --workload ranking-10",
]


def flags_of(gembed: Path, command: str) -> list[str]:
    rows = re.findall(r"^ +((?:-[\w-]+(?:, )?)+)", run(gembed, command, "--help").stdout, re.MULTILINE)
    return sorted({flag for row in rows for flag in re.findall(r"[\w-]+", row)})


def keys_of(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield path + key
            yield from keys_of(inner, f"{path}{key}.")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, path)


def result_keys(gembed: Path, lines: list[str]) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(SOURCE_DIR / "data")
        outputs = {line: run(gembed, *line.split(), "--json", cwd=folder).stdout for line in lines}
    return {line: sorted(set(keys_of(json.loads(output)))) for line, output in outputs.items()}


def joined_header(name: str, seen: set[str]) -> str:
    """A public header with those that it includes, and no comments."""
    if name in seen:
        return ""
    seen.add(name)
    text = re.sub(r" */\*.*?\*/", "", (SOURCE_DIR / "include" / name).read_text(), flags=re.DOTALL)
    text = re.sub(r"#ifndef \w+_H\n#define \w+_H\n(.*)#endif\n$", r"\1", text, flags=re.DOTALL)
    text = re.sub(r'#include "(.*)"', lambda include: joined_header(include[1], seen), text)
    return re.sub(r"\n\n+", "\n", text)


def python_api() -> dict[str, list[str]]:
    """Each public name's positional parameters, a star, and its keywords."""
    package = importlib.import_module("gembed")
    things = {name: getattr(package, name) for name in [*package.__all__, "GraphEmbedder"]}
    for name, thing in list(things.items()):
        members = vars(thing) if isinstance(thing, type) else {}
        things |= {
            f"{name}.{member}": value for member, value in members.items() if not member.startswith("_")
        }
    api = {}
    for name, thing in things.items():
        takes = inspect.isfunction(thing) or name == "GraphEmbedder"
        parameters = list(inspect.signature(thing).parameters.values()) if takes else []
        api[name] = [item.name for item in parameters if item.kind == item.POSITIONAL_OR_KEYWORD]
        api[name] += ["*", *(item.name for item in parameters if item.kind == item.KEYWORD_ONLY)]
    return api


def write_table(path: Path, table: dict[str, list[str]]) -> None:
    path.write_text("".join(f"{key}\t{' '.join(words)}\n" for key, words in table.items()))


def freeze_python(folder: Path) -> None:
    write_table(folder / "python.tsv", python_api())
    square = [((0, 0), (0, 1)), ((0, 1), (1, 1)), ((1, 1), (1, 0))]
    model = importlib.import_module("gembed").train(square, dim=2, epochs=5)
    (folder / "model.pickle").write_bytes(pickle.dumps(model))


def freeze(gembed: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "gembed.h").write_text(joined_header("gembed/gembed.h", set()))
    run("clang-format", "-i", folder / "gembed.h")
    flags = {command: flags_of(gembed, command) for command in command_names(gembed)}
    write_table(folder / "flags.tsv", flags)
    write_table(folder / "keys.tsv", result_keys(gembed, LINES))
    freeze_python(folder)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
