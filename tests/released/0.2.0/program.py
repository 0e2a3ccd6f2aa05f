"""A program that was written against release 0.2.0 of the Python package."""

import pickle
from pathlib import Path

import gembed
import numpy as np

ring = [(i, (i + step) % 40) for i in range(40) for step in (1, 2)]
kept, held_out = gembed.split(ring, fraction=0.2)
assert list(kept.columns) == ["source", "target"]
gembed.train(kept, dim=3, learning_rate=0.2, epochs=20, progress=False).save("model")
model = gembed.load("model")
assert model.vectors.shape == model.to_frame().shape == (40, 3) and model.names.dtype == np.int64
assert model.nearest([0], 2)[
    ["query", "neighbour", "dissimilarity", "query_depth", "neighbour_depth"]
].shape == (2, 5)
assert model.predict(0, 2, known=kept)[["query", "candidate", "score"]].shape == (2, 3)
assert len(model.score(held_out)[["source", "target", "dissimilarity"]]) == len(held_out)
assert 0 < model.evaluate(held_out, known=kept)["map"] <= 1 and model.info["dim"] == 3
assert "<svg" in model.plot().text and gembed.bound(ring)["nodes"] == 40
assert (
    len(gembed.select(ring, space=["euclidean"], dim=[2, 3], radius=4, epochs=2).report["candidates"]["map"])
    == 2
)

triples = [(head, f"step {(tail - head) % 40}", tail) for head, tail in ring]
typed = gembed.train(triples, relations=True, epochs=2)
assert typed.score(triples)[["head", "relation", "tail", "tail_score", "head_score"]].shape == (80, 5)
assert list(typed.evaluate(triples)["by_relation"]["relation"]) == list(typed.relations)

features = np.random.default_rng(0).random((40, 4))
assert gembed.cdmca([features], ring, dim=2).embed((["new"], features[:1])).index.tolist() == ["new"]
assert gembed.GraphEmbedder(ring, dim=2, epochs=2).fit_transform([0, 1]).shape == (2, 2)

pickled = pickle.loads(Path(__file__).with_name("model.pickle").read_bytes())
assert pickled.names.tolist() == [(0, 0), (0, 1), (1, 1), (1, 0)] and pickled.vectors.shape == (4, 2)
print("done")
