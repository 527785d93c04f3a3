"""python run_list.py MODEL.onnx"""

import sys

import numpy as np
import onnxruntime

lists = [[[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]], [[0.5, -0.5]]]
inputs = {
    "items": np.concatenate(lists, dtype=np.float32),
    "lengths": np.array([len(items) for items in lists], dtype=np.int64),
}
print(onnxruntime.InferenceSession(sys.argv[1]).run(["output"], inputs)[0].ravel().tolist())
