"""Seconds for an epoch of train --features, and of the same network, batch and loss in PyTorch.

Both sides train sips with the softmax loss, input dropout and Adam, against the batch's other targets and
as many uniform nodes, with true neighbours masked. For sparse features PyTorch tries three first layers,
and its fastest counts. Only training is timed.
"""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from gembed_cli import Result, begin_report, parser_for, run, save_report
from torch import Tensor, nn

NODES, LINKS, DIM, WARM_UP_STEPS = 4000, 12800, 32, 3


@dataclass
class Case:
    name: str
    columns: int
    nonzeros: int  # in a row; 0 for dense features
    hidden: list[int]
    batch: int
    dropout: float


CASES = [
    Case("sparse, small", 1700, 90, [256], 64, 0.8),
    Case("sparse, wide", 50000, 60, [256], 256, 0.5),
    Case("dense, small", 64, 0, [256], 64, 0.2),
    Case("dense, deep", 512, 0, [1024, 256], 256, 0.2),
]


class Trainer:
    """`first` is "linear" on dense rows, "bag" on sparse ones, or "lazy bag" with sparse Adam too."""

    def __init__(self, case: Case, first: str, indices: Tensor, values: Tensor, links: Tensor) -> None:
        self.case, self.first, self.indices, self.values = case, first, indices, values
        device = values.device
        self.links = torch.cat([links, links.flip(1)])
        self.linked = torch.eye(NODES, dtype=torch.bool, device=device)
        self.linked[self.links[:, 0], self.links[:, 1]] = True
        if first == "linear" and case.nonzeros:
            self.values = torch.zeros(NODES, case.columns, device=device).scatter_(1, indices, values)
        self.weights = nn.Parameter(0.05 * torch.randn(case.columns, case.hidden[0], device=device))
        self.biases = nn.Parameter(torch.zeros(case.hidden[0], device=device))
        sizes = zip(case.hidden, [*case.hidden[1:], DIM], strict=True)
        self.rest = nn.Sequential(
            *(part for size in sizes for part in (nn.ReLU(inplace=True), nn.Linear(*size)))
        ).to(device)
        lazy = first == "lazy bag"
        dense = [self.biases, *self.rest.parameters(), *([] if lazy else [self.weights])]
        self.optimisers = [torch.optim.Adam(dense, 3e-3, fused=True)]
        if lazy:
            self.optimisers.append(torch.optim.SparseAdam([self.weights], 3e-3))

    def encode(self, nodes: Tensor) -> Tensor:
        values = self.values[nodes]
        kept = torch.rand_like(values) >= self.case.dropout
        values = values / (1 - self.case.dropout)
        if self.first == "linear":
            return self.rest(torch.addmm(self.biases, values * kept, self.weights))
        counts = kept.sum(1)
        sums = nn.functional.embedding_bag(
            self.indices[nodes][kept],
            self.weights,
            counts.cumsum(0) - counts,
            mode="sum",
            sparse=self.first == "lazy bag",
            per_sample_weights=values[kept],
        )
        return self.rest(sums + self.biases)

    def step(self) -> Tensor:
        batch, device = self.case.batch, self.values.device
        sources, targets = self.links[torch.randint(len(self.links), (batch,), device=device)].T
        targets = torch.cat([targets, torch.randint(NODES, (batch,), device=device)])
        x, y = self.encode(torch.cat([sources, targets])).split([batch, 2 * batch])
        masked = self.linked[sources[:, None], targets].fill_diagonal_(False)
        scores = (x[:, :-1] @ y[:, :-1].T + x[:, -1:] + y[:, -1]).masked_fill(masked, -torch.inf)
        loss = nn.functional.cross_entropy(scores, torch.arange(batch, device=device))
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss

    def epoch_seconds(self, epochs: float, to_beat: float) -> float:
        """Gives up on a variant once it is the slower."""
        for _ in range(WARM_UP_STEPS):
            self.step().item()
        started = time.perf_counter()
        for _ in range(round(epochs * LINKS / self.case.batch)):
            loss = self.step()
            if time.perf_counter() - started > to_beat * epochs:
                return float("inf")
        assert loss.isfinite()
        return (time.perf_counter() - started) / epochs


def compare(case: Case, binary: Path, device: str, threads: int, epochs: float, folder: Path) -> Result:
    random = np.random.default_rng(0)
    pairs = np.unique(np.sort(random.integers(NODES, size=(2 * LINKS, 2))), axis=0)
    links = random.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:LINKS]
    np.savetxt(folder / "links", links, "%d")
    values = random.normal(size=(NODES, case.nonzeros or case.columns)).astype(np.float32)
    indices = np.sort([random.choice(case.columns, case.nonzeros, replace=False) for _ in range(NODES)])
    if case.nonzeros:
        values[:] = case.nonzeros**-0.5
        features = folder / "features.txt"
        features.write_text(
            "".join(f"{i} {' '.join(f'{k + 1}:1' for k in row)}\n" for i, row in enumerate(indices))
        )
    else:
        np.save(features := folder / "features.npy", values)
        np.savetxt(folder / "features.names.txt", np.arange(NODES), "%d")
    options = f"--space sips --dim {DIM} --hidden {','.join(map(str, case.hidden))} --batch {case.batch}"
    options += f" --dropout {case.dropout} --epochs {epochs} --device {device} --threads {threads}"
    ours = run(
        binary, "train", folder / "links", "--features", features, "-o", folder / "model", *options.split()
    )
    result: Result = {"case": case.name, "gembed": ours["train_seconds"] / epochs, "torch": torch.inf}
    tensors = [torch.from_numpy(each).to(device) for each in (indices, values, links)]
    firsts = ["lazy bag", "bag", "linear"] if case.nonzeros else ["linear"]
    for first in firsts[: 2 if case.columns > 10000 else 3]:
        seconds = Trainer(case, first, *tensors).epoch_seconds(epochs, result["torch"])
        if seconds < result["torch"]:
            result |= {"torch": seconds, "first_layer": first}
    return result


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--epochs", type=float, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    report: Result = begin_report(arguments.binary, "torch") | {"threads": arguments.threads, "cases": []}
    print(f"{'seconds for an epoch':22}{'gembed-gpu':>11}{'PyTorch':>9}{'ratio':>7}  PyTorch's first layer")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            row = compare(
                case, arguments.binary, arguments.device, arguments.threads, arguments.epochs, Path(folder)
            )
        figures = f"{row['gembed']:11.3f}{row['torch']:9.3f}{row['torch'] / row['gembed']:7.1f}"
        print(f"{case.name:22}{figures}  {row['first_layer']}", flush=True)
        report["cases"].append(row)
    save_report(arguments.json, report)


if __name__ == "__main__":
    main()
