"""What calls give back: tables, reports and pictures."""

from __future__ import annotations

import html
import importlib.util
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._ids import object_array
from ._options import in_python

if TYPE_CHECKING:
    from pandas import DataFrame


def table_of(columns: Mapping[str, NDArray[Any]]) -> DataFrame:
    if importlib.util.find_spec("pandas") is None:
        records: Any = np.rec.fromarrays(
            list(columns.values()), dtype=[(key, values.dtype) for key, values in columns.items()]
        )
        return records
    import pandas

    return pandas.DataFrame(columns)


def table_of_records(records: list[dict[str, Any]]) -> DataFrame:
    columns = {key: [record[key] for record in records] for key in records[0]}
    numbers = {
        key for key, values in columns.items() if set(map(type, values)) <= {int, float, bool, type(None)}
    }
    return table_of(
        {
            key: np.array([np.nan if value is None else value for value in values])
            if key in numbers
            else object_array(values)
            for key, values in columns.items()
        }
    )


class Report(dict[str, Any]):
    """A result, with the keys of the command's JSON. It prints as the command's text."""

    text = ""

    @classmethod
    def _of(cls, result: _core.Result) -> Report:
        report = cls(json.loads(result["json"]))
        report.text = in_python(result["text"])
        if report.get("by_relation"):
            report["by_relation"] = [{"relation": name} | own for name, own in report["by_relation"].items()]
        for key, value in report.items():
            if isinstance(value, list) and value and isinstance(value[0], dict) and key != "views":
                report[key] = table_of_records(value)
        return report

    def __repr__(self) -> str:
        return self.text.rstrip() or super().__repr__()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


class Picture:
    """An SVG picture or an HTML page, which shows itself in Jupyter. `text` is its source."""

    def __init__(self, text: str, report: Report) -> None:
        self.text, self.report = text, report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file."""
        if Path(path).suffix.lower() not in ("", f".{self.report['format']}"):
            raise ValueError(
                f"{path}: this picture is {self.report['format'].upper()}; see `format` of plot()"
            )
        Path(path).expanduser().write_text(self.text, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<gembed.Picture: {self.report['format']} of {self.report['nodes_drawn']} nodes>"

    def _repr_svg_(self) -> str | None:
        return self.text if self.report["format"] == "svg" else None

    def _repr_html_(self) -> str | None:
        """In a frame, so that the page's styles and the notebook's stay apart."""
        if self.report["format"] != "html":
            return None
        return (
            f'<iframe sandbox="allow-scripts" width="100%" height="720" style="border: 0" '
            f'srcdoc="{html.escape(self.text)}"></iframe>'
        )
