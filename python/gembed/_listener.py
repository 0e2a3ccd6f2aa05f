"""What the library says while it works, as log records, warnings, a progress bar and exceptions."""

from __future__ import annotations

import errno
import importlib
import importlib.util
import logging
import math
import os
import sys
import time
import warnings
from typing import Any, NoReturn

from ._options import in_python

logger = logging.getLogger("gembed")

QUIET_SECONDS = 0.5
IO_ERROR = 3
EXCEPTIONS = {1: ValueError, 2: ValueError, IO_ERROR: OSError, 4: MemoryError, 6: FloatingPointError}


class GembedWarning(UserWarning):
    """Something about the data or a result is doubtful."""


def warn(message: str) -> None:
    """Points at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GembedWarning, stacklevel=level)


class Listener:
    def __init__(self, show_progress: bool = False, command: str = "") -> None:
        self.show_progress, self.command = show_progress, command
        self.bar: Any = None
        self.started = time.monotonic()

    def note(self, line: str) -> None:
        if line.startswith("warning: "):
            warn(in_python(line.removeprefix("warning: ")))
        else:
            logger.info("%s", in_python(line))

    def progress(self, stage: str, unit: str, done: int, total: int, loss: float) -> None:
        if not self.show_progress or importlib.util.find_spec("tqdm") is None:
            return
        if self.bar is None or stage != self.bar.desc or done < self.bar.n:
            self.close()
            delay = max(0, self.started + QUIET_SECONDS - time.monotonic())
            self.bar = importlib.import_module("tqdm.auto").tqdm(
                desc=stage,
                unit=f" {unit}",
                initial=done,
                total=total or None,
                unit_scale=total >= 1000,
                leave=False,
                delay=delay,
                miniters=0,
            )
        self.bar.set_postfix_str("" if math.isnan(loss) else f"loss {loss:.4g}", refresh=False)
        self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def fail(self, status: int, message: str) -> NoReturn:
        codes = [
            code
            for code in errno.errorcode
            if status == IO_ERROR and message.endswith(f": {os.strerror(code)}")
        ]
        if codes:
            raise OSError(codes[0], message)  # which picks the subclass, such as FileNotFoundError
        raise EXCEPTIONS.get(status, RuntimeError)(in_python(message, self.command))
