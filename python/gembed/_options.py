"""The library's options and messages, spelled as Python spells them."""

from __future__ import annotations

import difflib
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _core

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    flag: str
    member: str | None
    letter: str
    takes_value: bool
    repeats: bool
    help: str
    usual: str
    choices: list[str]

    @property
    def keyword(self) -> str:
        return "k" if self.letter == "k" else self.flag.replace("-", "_")


FLAGS = {command: {row[0]: Option(*row) for row in rows} for command, rows in _core.options().items()}
EVERY_FLAG = {flag: option for flags in FLAGS.values() for flag, option in flags.items()}
EVERY_CHOICE = {
    choice for flags in FLAGS.values() for option in flags.values() for choice in option.choices
} - {"none", "auto"}
# These are about a terminal, a cluster or files, and a call has arguments and results in their place.
LEFT_OUT = {"json", "quiet", "help", "mpi", "train", "test", "all", "kind"}
LEFT_OUT_OF = {"embed": {"output", "format", "coords"}, "plot": {"output"}, "export": {"output"}}


def opposite_of(flag: str) -> str:
    return "undirected" if flag == "directed" else f"no-{flag}"


OPPOSITES = {opposite_of(flag): flag for flag in EVERY_FLAG if opposite_of(flag) in EVERY_FLAG}


def listed_options(command: str) -> list[Option]:
    """Without --no-X where X=False says the same."""
    flags, left_out = FLAGS[command], LEFT_OUT | LEFT_OUT_OF.get(command, set())
    return [
        option for flag, option in flags.items() if flag not in left_out and OPPOSITES.get(flag) not in flags
    ]


def find_option(command: str, keyword: str) -> Option:
    options = listed_options(command)
    for option in options:
        if keyword == option.keyword:
            return option
    for option in options:
        if keyword in (option.member, option.flag.replace("-", "_")):
            return option
    known = [name for option in options for name in (option.keyword, option.member) if name]
    close = difflib.get_close_matches(keyword, known, 1) or [
        name for name in known if keyword.startswith(name[:3]) and name in keyword
    ]
    raise TypeError(
        f"{command} has no option {keyword!r}" + (f"; did you mean {close[0]!r}?" if close else "")
    )


def is_sequence(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return text.encode("utf-8", "surrogateescape")


def text_of_value(option: Option, value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if not is_sequence(value):
        dashed = str(value).replace("_", "-")
        return dashed if dashed in option.choices else str(value)
    items = list(value)
    if option.flag.endswith("columns"):  # the command line counts from 1
        items = [item + 1 if isinstance(item, int | np.integer) else item for item in items]
    return ",".join(map(str, items)) or ("none" if option.flag == "hidden" else "")


def arguments_of(command: str, option: Option, value: Any) -> Iterator[tuple[bytes, bytes | None]]:
    if option.takes_value:
        for item in value if option.repeats else [value]:
            yield option.flag.encode(), encoded(text_of_value(option, item))
    elif not isinstance(value, bool | np.bool_):
        raise TypeError(f"{option.keyword}: expected True or False, got {value!r}")
    elif value:
        yield option.flag.encode(), None
    elif opposite_of(option.flag) in FLAGS[command]:
        yield opposite_of(option.flag).encode(), None


QUOTED_OR_FLAG = re.compile(
    r"""(?<!\w)"[^"]*"|(?<![\w/.-])(?:--([a-z][a-z-]*)|-([ko]))(?![\w-])(?: ('[^']*'|"[^"]*"|[\w.,+-]*\w))?"""
)


def spelled_value(option: Option, word: str) -> str | None:
    """None if the word is no value, but the next of the sentence."""
    if word[0] in "'\"":
        return word
    if option.flag.endswith("columns") and "," in word:
        names = [
            str(int(name) - 1) if name.isdigit() else name if name.isupper() else repr(name)
            for name in word.split(",")
        ]
        return f"[{', '.join(names)}]"
    if re.fullmatch(r"[\d.]+(e-?\d+)?|[A-Z][A-Z,]*", word):
        return word
    return (
        f'"{word}"'
        if word in option.choices or word in EVERY_CHOICE or word in ("cuda", "cpu", "cv", "inf")
        else None
    )


def in_python(message: str, command: str = "") -> str:
    """Turns `--hard-negatives 4` into `hard_negatives=4`, and leaves what is quoted alone."""

    def respell(found: re.Match[str]) -> str:
        flag, word = found[1] or {"k": "neighbours", "o": "output"}.get(found[2], ""), found[3]
        if flag not in EVERY_FLAG:
            return found[0]
        option, rest = FLAGS.get(command, {}).get(flag, EVERY_FLAG[flag]), f" {word}" if word else ""
        if not option.takes_value:
            return f"{OPPOSITES.get(flag, flag).replace('-', '_')}={flag not in OPPOSITES}{rest}"
        keyword, value = (
            option.keyword if command or found[2] == "k" else flag.replace("-", "_"),
            spelled_value(option, word) if word else None,
        )
        return (
            f"{keyword}={value}"
            if value
            else f"{keyword}{rest}"
            if message.startswith(":", found.end())
            else f"`{keyword}`{rest}"
        )

    return QUOTED_OR_FLAG.sub(respell, message)


OWN_HELP = {
    "columns": "a list of names, or of positions from 0: source, target and any weight, or those of a triple",
    "one-hot": "the ids of a view that has no other features, or a list of several such",
    "output": "also write the model to this path, with checkpoints beside it",
    "features": "an array, a sparse matrix, a frame, (ids, array) or a path; a list for several views",
}


def help_of(option: Option) -> str:
    if option.flag in OWN_HELP:
        return OWN_HELP[option.flag]
    choices = f": {', '.join(option.choices)}" if option.choices else ""
    return in_python(option.help + choices + (f" (default: {option.usual})" if option.usual else ""))


def takes_options_of(command: str) -> Callable[[Function], Function]:
    """Lists a command's options in a function's docstring and signature, for help() and completion."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [item for item in signature.parameters.values() if item.kind != item.VAR_KEYWORD]
        options = [option for option in listed_options(command) if option.keyword not in signature.parameters]
        more = [
            inspect.Parameter(option.keyword, inspect.Parameter.KEYWORD_ONLY, default=None)
            for option in options
        ]
        rest = [item for item in signature.parameters.values() if item.kind == item.VAR_KEYWORD]
        function.__dict__["__signature__"] = signature.replace(parameters=own + more + rest)
        lines = [
            textwrap.fill(
                f"{option.keyword}: {help_of(option)}",
                100,
                initial_indent="    ",
                subsequent_indent="        ",
            )
            for option in options
        ]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Options:", *lines])
        return function

    return describe
