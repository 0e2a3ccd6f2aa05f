"""Runs the commands of a GPU run against one deadline, each with a log."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gembed_cli import ROOT, Result
from gpu_results import FAILED, NOT_MEASURED, Results, Row


class Stopped(Exception):
    """Its text is the verdict of the rows that it leaves unfilled."""


def unmeasured(reason: str) -> Stopped:
    return Stopped(f"{NOT_MEASURED}: {reason}")


@dataclass
class Finished:
    status: int
    output: str
    log: Path

    def failure(self) -> Stopped:
        print(*self.log.read_text(errors="replace").splitlines()[-20:], sep="\n", flush=True)
        return Stopped(f"{FAILED} with status {self.status}; see {self.log.name}")


class Runner:
    def __init__(self, arguments: Namespace, results: Results, scratch: Path) -> None:
        self.arguments, self.results, self.scratch = arguments, results, scratch
        self.device = ["--device", arguments.device]
        self.deadline = time.monotonic() + arguments.seconds

    def run(self, name: str, *command: object, limit: float = math.inf, **variables: str) -> Finished:
        """Saves first, so that a command which hangs or gets the run killed costs only its own result."""
        left = min(limit, self.deadline - time.monotonic())
        if left <= 0:
            raise unmeasured("out of time")
        self.results.save()
        words, log = list(map(str, command)), self.results.folder / f"{name}.log"
        with log.open("wb", buffering=0) as errors:
            process = subprocess.Popen(
                words,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | variables,
                start_new_session=True,
            )
            try:
                process.communicate(timeout=left)
            except subprocess.TimeoutExpired:
                hung = Stopped(f"{FAILED}: no end after {limit:g} s; see {log.name}")
                raise hung if left == limit else unmeasured("out of time") from None
            finally:
                if process.returncode is None:  # a script's children would go on using the device
                    os.killpg(process.pid, signal.SIGKILL)
                output = process.communicate()[0]
                errors.write(output)
        return Finished(process.returncode, output.decode(errors="replace"), log)

    def call(self, name: str, *command: object, limit: float = math.inf, **variables: str) -> str:
        finished = self.run(name, *command, limit=limit, **variables)
        if finished.status:
            raise finished.failure()
        return finished.output

    def gembed(self, name: str, *words: object, limit: float = math.inf, **variables: str) -> Result:
        command = [self.arguments.binary, *words, "--json"]
        result: Result = json.loads(self.call(name, *command, limit=limit, **variables))
        self.results.keep(name, result)
        return result

    def script(self, name: str, *words: object) -> Result:
        file = self.results.folder / f"{name}.json"
        script = [sys.executable, ROOT / "bench" / f"{name}.py"]
        self.call(name, *script, "--binary", self.arguments.binary, "--json", file, *words)
        result: Result = json.loads(file.read_text())
        return result

    @contextmanager
    def filling(self, *rows: Row) -> Iterator[None]:
        """If the work stops, the rows that it has not filled say why, and the run goes on."""
        try:
            yield
        except Exception as reason:  # a faulty card can give any output at all
            for row in rows:
                if row.verdict.startswith(NOT_MEASURED):
                    row.verdict = str(reason) if isinstance(reason, Stopped) else f"{FAILED}: {reason!r}"
        finally:
            self.results.save()
