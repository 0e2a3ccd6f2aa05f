"""The `gembed-gpu` command of a wheel. It stands outside the package, so that it starts without NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "gembed", "bin", "gembed-gpu")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(program, [program, *sys.argv[1:]])
