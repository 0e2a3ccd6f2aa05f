"""The rows of the table of GPU targets, and the files that keep them whenever the run ends."""

import json
import sys
import tarfile
from dataclasses import asdict, dataclass
from pathlib import Path

from gembed_cli import Result

NOT_MEASURED, FAILED = "not measured", "FAILED"


@dataclass
class Row:
    what: str
    target: str
    measured: str = "-"
    verdict: str = f"{NOT_MEASURED}: not run"
    step: str = ""

    def note(self, measured: str, verdict: str = "") -> None:
        self.measured, self.verdict = measured, verdict

    def aim(self, measured: str, met: bool) -> None:
        """A target of speed, which a slower card may miss."""
        self.note(measured, "met" if met else "MISSED")

    def require(self, measured: str, met: bool) -> None:
        """What every card must do."""
        self.note(measured, "met" if met else FAILED)


def table(rows: list[Row]) -> str:
    heading = Row("", "target", "measured", "", "step")
    cells = [[row.step, row.what, row.target, row.measured, row.verdict] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in cells)


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text)
    partial.replace(path)


class Results:
    """`folder` gets every file. With `delivery`, that folder gets the table and one archive of them all."""

    def __init__(self, folder: Path, delivery: Path | None, json_copy: Path | None, heading: Result) -> None:
        self.folder, self.delivery, self.json_copy, self.heading = folder, delivery, json_copy, heading
        self.rows: list[Row] = []

    def resume(self, redone: list[str]) -> None:
        """Keeps an earlier run's other steps, which must be of this size and this kind of device."""
        if self.delivery and (archive := self.delivery / "gpu-results.tar.gz").exists():
            with tarfile.open(archive) as packed:
                for member in packed:
                    if content := packed.extractfile(member):
                        (self.folder / Path(member.name).name).write_bytes(content.read())
        if not (saved := self.folder / "targets.json").exists():
            return
        earlier = json.loads(saved.read_text())
        for key in ("device_description", "size"):
            if earlier.get(key) != self.heading[key]:
                sys.exit(
                    f"the earlier results there are for {earlier.get(key)}, not {self.heading[key]}; "
                    "name another folder"
                )
        kept = {(row["step"], row["what"]): Row(**row) for row in earlier["targets"]}
        self.rows = [row if row.step in redone else kept.get((row.step, row.what), row) for row in self.rows]

    def text(self) -> str:
        device, size = self.heading["device_description"], self.heading["size"]
        return f"Targets for an H100, measured on {device} at size {size}\n{table(self.rows)}"

    def keep(self, name: str, result: Result) -> Path:
        write_whole(self.folder / f"{name}.json", json.dumps(result, indent=1) + "\n")
        return self.folder / f"{name}.json"

    def save(self) -> None:
        summary = self.keep("targets", self.heading | {"targets": list(map(asdict, self.rows))})
        write_whole(self.folder / "targets.txt", self.text())
        if self.json_copy:
            self.json_copy.write_text(summary.read_text())
        if not self.delivery:
            return
        write_whole(self.delivery / "targets.txt", self.text())
        partial = self.delivery / "gpu-results.partial"
        with tarfile.open(partial, "w:gz") as archive:
            for file in sorted(self.folder.iterdir()):
                archive.add(file, f"gpu-results/{file.name}")
        partial.replace(self.delivery / "gpu-results.tar.gz")
