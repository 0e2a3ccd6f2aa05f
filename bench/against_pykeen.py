"""Knowledge graphs: the time to a filtered MRR, beside a PyKEEN model on the same cores.

PyKEEN trains RotatE for a fixed time, and its best validation MRR is the goal. Our side trains afresh
with more and more epochs until it reaches that. Both sides' times leave out reading and evaluation. Both
ranks are filtered by all three files, with ties counting half, over the triples whose names occur in
training.
"""

import os
import tempfile
import time
from argparse import Namespace
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from gembed_cli import (
    Result,
    begin_report,
    climb,
    existing,
    ladder,
    parser_for,
    run,
    save_report,
    time_to_reach,
)

# RotatE with self-adversarial negatives, after Sun, Deng, Nie and Tang (ICLR 2019). It is smaller than
# theirs and has a higher rate, which suits a few cores.
RECIPE = {"dim": 64, "negatives": 16, "batch": 2048, "rate": 0.01, "margin": 3.0}


class Peer:
    """A PyKEEN model that trains an epoch at a time."""

    def __init__(self, files: dict[str, Path], recipe: dict[str, Any]) -> None:
        torch, triples = import_module("torch"), import_module("pykeen.triples")
        read = triples.TriplesFactory.from_labeled_triples
        listed = {
            name: np.loadtxt(path, dtype=str, delimiter="\t", comments=None) for name, path in files.items()
        }
        self.train = read(listed["train"])
        ids = {"entity_to_id": self.train.entity_to_id, "relation_to_id": self.train.relation_to_id}
        self.triples = {name: read(rows, **ids).mapped_triples for name, rows in listed.items()}
        loss = import_module("pykeen.losses").NSSALoss(margin=recipe["margin"], adversarial_temperature=1.0)
        self.model = import_module("pykeen.models").RotatE(
            triples_factory=self.train, embedding_dim=recipe["dim"], loss=loss, random_seed=0
        )
        self.loop = import_module("pykeen.training").SLCWATrainingLoop(
            model=self.model,
            triples_factory=self.train,
            optimizer=torch.optim.Adam(self.model.parameters(), lr=recipe["rate"], fused=True),
            negative_sampler_kwargs={"num_negs_per_pos": recipe["negatives"]},
            automatic_memory_optimization=False,
        )
        self.batch, self.epochs, self.seconds = recipe["batch"], 0, 0.0

    def train_until(self, seconds: float) -> None:
        while self.seconds < seconds:
            started = time.perf_counter()
            self.epochs += 1
            self.loop.train(
                self.train,
                self.epochs,
                self.batch,
                continue_training=self.epochs > 1,
                use_tqdm=False,
                pin_memory=False,
            )
            self.seconds += time.perf_counter() - started

    def mrr(self, split: str) -> float:
        """As PyKEEN's evaluator gives it, which takes minutes on a CPU where a matrix product takes
        seconds."""
        torch = import_module("torch")
        nodes = self.model.entity_representations[0]().detach()
        turns = self.model.relation_representations[0]().detach()
        every, total = torch.cat(list(self.triples.values())).tolist(), 0.0
        for anchor, answer, turn in ((0, 2, turns), (2, 0, turns.conj())):
            known = defaultdict(list)
            for triple in every:
                known[triple[anchor], triple[1]].append(triple[answer])
            for batch in self.triples[split].split(256):
                queries = nodes[batch[:, anchor]] * turn[batch[:, 1]]
                table = torch.cdist(*(torch.view_as_real(rows).flatten(1) for rows in (queries, nodes)))
                for triple, distances in zip(batch.tolist(), table, strict=True):
                    own = float(distances[triple[answer]])
                    distances[known[triple[anchor], triple[1]]] = np.inf
                    total += 1 / (1 + int((distances < own).sum()) + int((distances == own).sum()) / 2)
        return total / (2 * len(self.triples[split]))


def train_peer(arguments: Namespace, files: dict[str, Path]) -> list[Result]:
    recipe = {key: getattr(arguments, key) for key in RECIPE}
    peer, points = Peer(files, recipe), []
    for seconds in arguments.seconds:
        peer.train_until(seconds)
        points.append({"epochs": peer.epochs, "train_seconds": peer.seconds, "mrr": peer.mrr("valid")})
        print(
            f"PyKEEN  {peer.epochs:6} epochs  {peer.seconds:8.2f} s  MRR {points[-1]['mrr']:.4f}", flush=True
        )
    return points


def train_ours(arguments: Namespace, files: dict[str, Path], model: Path, epochs: float) -> Result:
    options = "--relations", "--epochs", epochs, "--device", "cpu", "--threads", os.cpu_count()
    trained = run(arguments.binary, "train", files["train"], *options, "-o", model)
    scores = run(
        arguments.binary, "eval", model, files["valid"], "--known", files["train"], "--known", files["test"]
    )
    print(
        f"ours    {epochs:6g} epochs  {trained['train_seconds']:8.2f} s  MRR {scores['mrr']:.4f}", flush=True
    )
    return {"epochs": epochs, "train_seconds": trained["train_seconds"], "mrr": scores["mrr"]}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "data", type=existing, help="a folder with train.tsv, valid.tsv and test.tsv, plain or gzipped"
    )
    parser.add_argument(
        "--seconds", type=float, nargs="+", default=[15, 30, 45, 60, 75, 100], help="when PyKEEN is scored"
    )
    for name, value in RECIPE.items():
        parser.add_argument(f"--{name}", type=type(value), default=value, help="of PyKEEN's model")
    arguments = parser.parse_args()

    files = {name: next(arguments.data.glob(f"{name}.tsv*")) for name in ("train", "valid", "test")}
    report = begin_report(arguments.binary, "pykeen", "torch")
    peer = report["pykeen"] = train_peer(arguments, files)
    with tempfile.TemporaryDirectory() as folder:
        ours = report["ours"] = climb(
            lambda epochs: train_ours(arguments, files, Path(folder) / "model", epochs),
            ladder(1, 200, 1.3),
            mrr=max(point["mrr"] for point in peer),
        )
    for point in peer:
        seconds = time_to_reach(ours, mrr=point["mrr"])
        verdict = f"{point['train_seconds'] / seconds:.0f} times sooner" if seconds else "not reached"
        print(f"MRR {point['mrr']:.4f}: {verdict}")
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
