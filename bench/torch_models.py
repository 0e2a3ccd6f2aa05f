"""The same models in PyTorch, written for speed.

Sampling is on the device, gradients are written by hand and summed with index_add_, and nothing in the loop
waits for the device. Shapes are fixed, so that torch.compile can fuse a step into a CUDA graph.
"""

import math
import time
from abc import ABC, abstractmethod

import torch
from graphs import Graph
from torch import Tensor


class Model(ABC):
    tables: dict[str, Tensor]  # by their names in a model file

    def __init__(self, graph: Graph, device: str, batch: int, rate: float) -> None:
        self.device, self.batch, self.rate, self.nodes = device, batch, rate, len(graph.names)
        self.offsets, self.sources, self.targets = (
            torch.from_numpy(each).to(device) for each in (graph.offsets, graph.sources, graph.targets)
        )
        self.degrees = self.offsets.diff()
        self.in_degrees = torch.bincount(self.targets, minlength=self.nodes)
        self.advance = self.step

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def step(self, sources: Tensor, targets: Tensor, done: Tensor) -> None:
        """`done` is the share of the run that is over."""

    def compile(self) -> None:
        for value in [*vars(self).values(), *self.tables.values()]:
            if isinstance(value, Tensor):  # or each replay of the CUDA graph would copy it
                torch._dynamo.mark_static_address(value)
        self.advance = torch.compile(self.step, mode="reduce-overhead", fullgraph=True, dynamic=False)

    def below(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, device=self.device)

    def neighbour(self, nodes: Tensor) -> Tensor:
        """A node that has none is its own."""
        degrees = self.degrees[nodes]
        arcs = self.offsets[nodes] + self.below(1 << 31, *nodes.shape) % degrees.clamp(min=1)
        return torch.where(degrees > 0, self.targets[arcs.clamp(max=len(self.targets) - 1)], nodes)

    def unigram_table(self, weights: Tensor) -> Tensor:
        """As in word2vec: a uniform entry is a node drawn by weight."""
        copies = weights / weights.mean() * 16 + torch.rand(self.nodes, device=self.device)
        return torch.repeat_interleave(copies.long())

    def train(self, samples: float) -> tuple[int, float]:
        """Starts afresh, and passes over the arcs in random order. Returns the samples and the seconds."""
        torch.manual_seed(0)
        self.reset()
        steps, per_pass = math.ceil(samples / self.batch), len(self.sources) // self.batch
        done = torch.arange(steps, device=self.device) / steps
        wait = torch.cuda.synchronize if self.device == "cuda" else torch.cpu.synchronize
        wait()
        started = time.perf_counter()
        with torch.no_grad():
            for step in range(steps):
                if step % per_pass == 0:
                    order = torch.randperm(len(self.sources), device=self.device)[: per_pass * self.batch]
                    sources = self.sources[order].view(per_pass, -1)
                    targets = self.targets[order].view(per_pass, -1)
                self.advance(sources[step % per_pass], targets[step % per_pass], done[step])
        wait()
        return steps * self.batch, time.perf_counter() - started


class SkipGram(Model):
    """An inner product with a context table, walks of up to two steps, and one negative."""

    DIM, WINDOW, NEGATIVE_WEIGHT, WEIGHT_DECAY = 128, 2, 1, 0.008

    def __init__(self, graph: Graph, device: str, batch: int, rate: float) -> None:
        super().__init__(graph, device, batch, rate)
        self.noise = self.unigram_table(self.degrees**0.75)
        self.tables = {
            key: torch.empty(self.nodes, self.DIM, device=device) for key in ("vectors", "context")
        }

    def reset(self) -> None:
        reach = 0.1 * (3 / self.DIM) ** 0.5  # rows of length 0.1, as gembed-gpu starts with
        self.tables["context"].copy_(self.tables["vectors"].uniform_(-reach, reach))

    def step(self, sources: Tensor, targets: Tensor, done: Tensor) -> None:
        vectors, context = self.tables["vectors"], self.tables["context"]
        lengths = 1 + self.below(self.WINDOW, self.batch)
        for taken in range(1, self.WINDOW):
            targets = torch.where(lengths > taken, self.neighbour(targets), targets)
        negatives = self.noise[self.below(len(self.noise), self.batch)]
        x = vectors.index_select(0, sources)
        y, z = context.index_select(0, targets), context.index_select(0, negatives)
        rate = self.rate * (1 - done)
        pull = rate * torch.sigmoid(-(x * y).sum(1, keepdim=True))
        push = -rate * self.NEGATIVE_WEIGHT * torch.sigmoid((x * z).sum(1, keepdim=True))
        decay = -rate * self.WEIGHT_DECAY
        vectors.index_add_(
            0, sources, (x * (decay * (1 + self.NEGATIVE_WEIGHT))).addcmul_(pull, y).addcmul_(push, z)
        )
        context.index_add_(0, targets, y.mul_(decay).addcmul_(pull, x))
        context.index_add_(0, negatives, z.mul_(decay * self.NEGATIVE_WEIGHT).addcmul_(push, x))


class Hyperbolic(Model):
    """Softmax on distances and Riemannian SGD, with the half-space and the `auto` sampler's negatives.

    The ball or the hyperboloid would need double precision, and uniform negatives many more samples.
    """

    DIM, TEMPERATURE, RADIUS = 10, 0.28, 14
    POPULAR, UNIFORM, HARD = 7, 4, 4

    def __init__(self, graph: Graph, device: str, batch: int, rate: float) -> None:
        super().__init__(graph, device, batch, rate)
        self.noise = self.unigram_table(self.in_degrees**0.6)
        self.children = self.sources[self.targets.argsort()]
        self.first_child = self.in_degrees.cumsum(0) - self.in_degrees
        # Each node and its ancestors, padded with itself: comparing with so few beats a binary search.
        self.kin = (
            torch.arange(self.nodes, device=device)
            .int()
            .repeat(int(self.degrees.max()) + 1, 1)
            .T.contiguous()
        )
        place = torch.arange(len(self.sources), device=device) - self.offsets[self.sources]
        self.kin[self.sources, place] = self.targets.int()
        counts = torch.tensor([1, self.POPULAR, self.UNIFORM, self.HARD])
        self.early, self.late = (
            torch.tensor(weights).log().repeat_interleave(counts).to(device)
            for weights in ([1.0, 5, 1, 1], [1.0, 5, self.nodes / 30, 1])
        )
        self.tables = {"vectors": torch.empty(self.nodes, self.DIM, device=device)}
        self.rivals = torch.empty(self.nodes, self.HARD // 2, dtype=torch.long, device=device)

    def reset(self) -> None:
        self.tables["vectors"].normal_(0, 1e-3 / math.sqrt(self.DIM))[:, 0] += 1
        self.rivals.random_(self.nodes)

    def draw(self, sources: Tensor, targets: Tensor, late: Tensor) -> Tensor:
        """The target, then the negatives. Hard ones are cousins, and each node's closest recent rivals."""
        popular = self.noise[self.below(len(self.noise), self.batch, self.POPULAR)]
        uniform = self.below(self.nodes, self.batch, self.UNIFORM + self.HARD)
        parents = self.neighbour(sources[:, None].expand(-1, self.HARD // 2))
        child = self.below(1 << 31, *parents.shape) % self.in_degrees[parents]
        hard = torch.cat([self.children[self.first_child[parents] + child], self.rivals[sources]], 1)
        last = torch.where(late, hard, uniform[:, self.UNIFORM :])
        return torch.cat([targets[:, None], popular, uniform[:, : self.UNIFORM], last], 1)

    def step(self, sources: Tensor, targets: Tensor, done: Tensor) -> None:
        rows, late = self.tables["vectors"], done >= 0.3
        others = self.draw(sources, targets, late)
        x = rows.index_select(0, sources)[:, None]
        y = rows.index_select(0, others.flatten()).view(self.batch, -1, self.DIM)
        hx, hy, gap = x[..., 0], y[..., 0], y - x
        u = gap.square().sum(2) / (2 * hx * hy)
        sinh = (u + 1e-12).sqrt() * (u + 2).sqrt()
        distance = (1 + u + sinh).log()

        logits = torch.where(late, self.late, self.early) - distance / self.TEMPERATURE
        masked = (others[:, 1:, None].int() == self.kin[sources][:, None]).any(2)
        logits[:, 1:].masked_fill_(masked, -math.inf)
        strength = -logits.softmax(1)
        strength[:, 0] += 1
        strength *= self.rate * (1 - done) * (done / 0.2).clamp(max=1) ** 2
        self.keep_rivals(sources, others[:, 1:], distance[:, 1:].masked_fill(masked, math.inf))

        own, other = strength / sinh, torch.minimum(strength, distance / 2) / sinh
        anchor_moves = torch.bmm((own / hy)[:, None], gap)[:, 0]
        anchor_moves[:, 0] += (own * u).sum(1)
        other_moves = gap * (-other / hx)[..., None]
        other_moves[..., 0] += other * u
        self.move(
            torch.cat([sources, others.flatten()]), torch.cat([anchor_moves, other_moves.flatten(0, 1)])
        )

    def keep_rivals(self, sources: Tensor, negatives: Tensor, distance: Tensor) -> None:
        """The closest fresh negative replaces the farther of the two kept ones."""
        closest = negatives.gather(1, distance[:, :-2].argmin(1, keepdim=True))[:, 0]
        self.rivals[sources, distance[:, -2:].argmax(1)] = closest

    def move(self, nodes: Tensor, moves: Tensor) -> None:
        """Sums each node's tangent vectors, cuts the sum to length 1 and follows the geodesic.

        A batch names more rows than the graph has, so one pass over the table is less work than a scatter.
        """
        rows = self.tables["vectors"]
        w = torch.zeros_like(rows).index_add_(0, nodes, moves)
        length = w.norm(dim=1, keepdim=True)
        w /= length.clamp(min=1)
        height = rows[:, :1] / ((1 + length.clamp(max=1) ** 2).sqrt() - w[:, :1])
        rows.copy_(self.project(torch.cat([height, rows[:, 1:] + height * w[:, 1:]], 1)))

    def project(self, rows: Tensor) -> Tensor:
        cosh_r, sinh_r, height = math.cosh(self.RADIUS), math.sinh(self.RADIUS), rows[:, :1]
        cosh = ((rows.square().sum(1, keepdim=True) + 1) / (2 * height)).clamp(min=cosh_r)
        sinh = (cosh - 1).sqrt() * (cosh + 1).sqrt()
        shrink = sinh_r / sinh
        shift = (cosh - cosh_r) / sinh * (cosh + cosh_r) / (sinh * cosh_r + cosh * sinh_r)
        return torch.cat([height / shrink, rows[:, 1:]], 1) / (1 + shift * height / shrink)
