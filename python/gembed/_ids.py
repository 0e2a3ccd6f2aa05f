"""Ids as the library's names, and those names as ids again."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

SIDES = ("left", "right")
INTEGER = re.compile(r"0|-?[1-9][0-9]*")


def name_of(value: object) -> str:
    """Ids that Python takes for equal, such as 7 and 7.0, get one name."""
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, tuple):
        return str(tuple(item.item() if isinstance(item, np.generic) else item for item in value))
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        return str(int(value))
    return str(value)


def is_sided(node: object) -> TypeGuard[tuple[str, Any]]:
    return isinstance(node, tuple) and len(node) == 2 and isinstance(node[0], str) and node[0] in SIDES


def sided_name_of(node: object) -> str:
    """("right", 7) is that side's node 7."""
    return f"{node[0]}:{name_of(node[1])}" if is_sided(node) else name_of(node)


def names_of(ids: Sequence[Hashable], title: str, sided: bool = False) -> list[str]:
    """Of different ids."""
    if set(map(type, ids)) <= {str}:
        return list(map(str, ids))
    names = list(map(sided_name_of if sided else name_of, ids))
    if len(set(names)) < len(set(ids)):
        name = Counter(map(name_of, set(ids))).most_common(1)[0][0]
        first, second, *_ = (value for value in dict.fromkeys(ids) if name_of(value) == name)
        raise ValueError(
            f"{title}: the ids {first!r} and {second!r} are both written {name}; convert them to one type"
        )
    return names


def object_array(items: Sequence[Any]) -> NDArray[Any]:
    """One that keeps tuples whole."""
    return np.fromiter(items, dtype=object, count=len(items))


@dataclass
class Ids:
    """The ids that are not text, by their names. A saved model records only that all of them are integers."""

    objects: dict[str, Hashable] = field(default_factory=dict)

    def learn(self, names: Iterable[str], ids: Iterable[Hashable], prefix: str = "") -> None:
        self.objects.update(
            (prefix + name, value)
            for name, value in zip(names, ids, strict=True)
            if not isinstance(value, str)
        )

    def restore(self, names: Sequence[str], integers: bool = False, bipartite: bool = False) -> NDArray[Any]:
        bare = (
            [name.partition(":")[2] if name.startswith(("left:", "right:")) else name for name in names]
            if bipartite
            else names
        )
        ids: list[Any] = (
            [int(name) if INTEGER.fullmatch(name) else name for name in bare] if integers else list(bare)
        )
        if self.objects:
            ids = list(map(self.objects.get, names, ids))
        fits = set(map(type, ids)) == {int} and min(ids) >= -(2**63) and max(ids) < 2**63
        return np.array(ids, dtype=np.int64) if fits else object_array(ids)
