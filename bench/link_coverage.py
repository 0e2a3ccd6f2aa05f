"""How often the statements of `train --task links --guarantee` come true.

Each trial hides a tenth of the edges with `split --uniform`, trains on the rest, and finds the hidden links
in the lists of `predict`. A hidden link counts if both of its ends are in the model.
"""

import statistics
import subprocess
import tempfile
from argparse import Namespace
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gembed_cli import Result, begin_report, existing, parser_for, run, save_report

PERCENTS = (50, 80, 90)


def ranks_of_hidden(arguments: Namespace, folder: Path, longest: int) -> list[tuple[int, int]]:
    """Each link's place in its list, and its rank without the other hidden links, as in `eval`."""
    nodes = set((folder / "train").read_text().split())
    hidden: dict[str, set[str]] = defaultdict(set)
    for line in (folder / "test").read_text().splitlines():
        source, target = line.split("\t")[:2]
        if source in nodes and target in nodes:
            hidden[source].add(target)
            if not arguments.directed:
                hidden[target].add(source)
    length = longest + max(map(len, hidden.values()))
    command = (
        arguments.binary,
        "predict",
        "model",
        "--known",
        "train",
        "-k",
        length,
        "--threads",
        1,
        "--quiet",
    )
    queries = "\n".join(hidden)
    rows = subprocess.check_output(list(map(str, command)), input=queries, cwd=folder, text=True)
    rivals: dict[str, int] = defaultdict(int)
    places: dict[str, int] = defaultdict(int)
    ranks = []
    for query, node, _ in (row.split("\t") for row in rows.splitlines()):
        places[query] += 1
        if node in hidden[query]:
            ranks.append((places[query], 1 + rivals[query]))
        else:
            rivals[query] += 1
    return ranks + [(length + 1, length + 1)] * (sum(map(len, hidden.values())) - len(ranks))


def trial(arguments: Namespace, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = ["--seed", seed, *(["--directed"] if arguments.directed else [])]
        files = "--train", folder / "train", "--test", folder / "test"
        run(arguments.binary, "split", arguments.edges, "--uniform", *flags, *files)
        options = "--task", "links", "--guarantee", "--threads", 1, *flags, *arguments.options.split()
        said = run(arguments.binary, "train", folder / "train", *options, "-o", folder / "model")["held_out"]
        lengths = {percent: said[f"list_length_{percent}"] for percent in PERCENTS}
        ranks = ranks_of_hidden(arguments, folder, max(10, *lengths.values()))
    shares = {percent: statistics.mean(place <= k for place, _ in ranks) for percent, k in lengths.items()}
    hits = statistics.mean(rank <= 10 for _, rank in ranks)
    return {"lengths": lengths, "covered": shares, "hits_at_10": hits, "bound": said["hits_at_10_bound"]}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("edges", type=existing, help="with no space in a name")
    parser.add_argument("--directed", action="store_true")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--options", default="", help="more options for train")
    parser.add_argument("--jobs", type=int, default=2, help="trials at a time")
    arguments = parser.parse_args()

    report = begin_report(arguments.binary)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        trials = report["trials"] = list(pool.map(partial(trial, arguments), range(arguments.trials)))
    for percent in PERCENTS:
        covered = [100 * each["covered"][percent] for each in trials]
        error = statistics.stdev(covered) / len(covered) ** 0.5
        length = statistics.median(each["lengths"][percent] for each in trials)
        held = f"{statistics.mean(covered):.2f} +/- {error:.2f}%"
        print(f"{percent}%: a list of {length:g} (the median) held {held}")
    bound, hits = (statistics.mean(each[key] for each in trials) for key in ("bound", "hits_at_10"))
    failures = sum(each["hits_at_10"] < each["bound"] for each in trials)
    print(f"hits@10: bound {bound:.3f}, truth {hits:.3f}; it failed in {failures} of {len(trials)} trials")
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
