"""How often the nearest digit is right for a held-out fifth of data/digits' images, after train --features.

The three views are the images, the digits and their properties. No link that training reads names a
held-out image.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from gembed_cli import ROOT, begin_report, parser_for, run, save_report

DIGITS = ROOT / "data" / "digits"


def accuracy(binary: Path, seed: int, options: list[str], folder: Path) -> float:
    """Rows that no link names are embedded without being trained on, so the images need no splitting."""
    links = [line.split("\t") for line in (DIGITS / "links-image-digit.tsv").read_text().splitlines()]
    tested = dict(links[i] for i in np.random.default_rng(seed).permutation(len(links))[: len(links) // 5])
    lines = [line for path in sorted(DIGITS.glob("links-*")) for line in path.read_text().splitlines()]
    (folder / "links").write_text("".join(f"{line}\n" for line in lines if line.split("\t")[0] not in tested))
    views = [f"--features={DIGITS / name}.tsv" for name in ("images", "digits", "properties")]
    trained = run(binary, "train", folder / "links", *views, "--seed", seed, "-o", folder / "model", *options)
    assert trained["unlinked_rows"] == len(tested)
    pairs = "".join(f"{image}\tdigit{digit}\n" for image in tested for digit in range(10))
    scores = subprocess.check_output(
        [binary, "score", folder / "model", "-", "--quiet"], input=pairs, text=True
    )
    nearest = np.reshape([float(line.split("\t")[2]) for line in scores.splitlines()], (-1, 10)).argmin(1)
    return 100 * float(np.mean([f"digit{a}" == b for a, b in zip(nearest, tested.values(), strict=True)]))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--options", default="", help="more for train, as in --options='--loss poisson'")
    arguments = parser.parse_args()
    report = begin_report(arguments.binary)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.splits)
    with tempfile.TemporaryDirectory() as folder:
        runs = [accuracy(arguments.binary, seed, arguments.options.split(), Path(folder)) for seed in seeds]
    print(f"{np.mean(runs):.2f}% right, sd {np.std(runs):.2f}, over {len(runs)} splits")
    save_report(arguments.json, report | {"accuracies": runs})


if __name__ == "__main__":
    main()
