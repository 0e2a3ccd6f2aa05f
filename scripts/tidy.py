"""Runs clang-tidy once on every source file of a build, in parallel."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def commands_of(build: Path) -> list[dict[str, str]]:
    """One command for each file. clang-tidy reads .cu files through the simulator's wrappers, not nvcc's."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if "/site-packages/" not in entry["file"]]  # nanobind's own
    for entry in entries:
        entry["command"] = entry["command"].replace(" -mtls-dialect=gnu2", "")  # which only GCC knows
    return list(
        {entry["file"]: entry for entry in reversed(entries) if not entry["file"].endswith(".cu")}.values()
    )


def findings(database: Path, file: str) -> str:
    command = ["clang-tidy", "--quiet", "-p", str(database), file]
    if file.endswith(".c"):
        # The analyzer's own limit, nine times this, takes most of CI's time.
        flags = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]
    else:
        command.append("--checks=-clang-analyzer-*")  # minutes for each file of templates
        flags = ["-fdelayed-template-parsing"]  # skips the templates that nothing uses
    command += [f"--extra-arg={flag}" for flag in ["-Wno-unknown-warning-option", *flags]]
    huge_pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # about a tenth faster
    run = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | huge_pages)
    return re.sub(r"\d+ warnings? generated.\n", "", run.stdout + run.stderr) if run.returncode else ""


def main() -> int:
    build = Path(sys.argv[1])
    commands = commands_of(build)
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(commands))
    files = [
        entry["file"] for entry in commands if len(sys.argv) < 3 or re.search(sys.argv[2], entry["file"])
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reports = [report for report in pool.map(lambda file: findings(database, file), files) if report]
    print("".join(reports) + f"clang-tidy: {len(files)} files, {len(reports)} with findings")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main())
