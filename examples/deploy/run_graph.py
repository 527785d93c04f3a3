"""python run_graph.py MODEL.onnx"""

import sys

import numpy as np
import onnxruntime

nodes = [[[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]], [[0.5, -0.5], [0.0, 1.0]]]
edges = [[[0, 1], [1, 2], [2, 0]], [[1, 0]]]
lengths = np.array([len(items) for items in nodes], dtype=np.int64)
starts = np.cumsum(lengths) - lengths
inputs = {
    "items": np.concatenate(nodes, dtype=np.float32),
    "edges": np.concatenate([np.add(own, start) for own, start in zip(edges, starts, strict=True)], dtype=np.int64),
    "lengths": lengths,
}
print(onnxruntime.InferenceSession(sys.argv[1]).run(["output"], inputs)[0].ravel().tolist())
