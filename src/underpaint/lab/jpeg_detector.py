"""The shipped JPEG detector: an ensemble of small networks on `jpeg_features`.

`benchmarks/jpeg_training.py` makes its file.
"""

from functools import cache
from importlib import resources

import numpy as np
import safetensors.numpy

from underpaint.support.arrays import Floats

TOOLS = ("JSteg", "F5", "OutGuess", "steghide")
WEIGHTS = "jpeg_detector.safetensors"
LAYERS = 3
FARTHEST = 6  # standard deviations, so that no feature of an odd picture outweighs the rest

Weights = dict[str, Floats]


@cache
def shipped_weights() -> Weights:
    tensors = safetensors.numpy.load(resources.files(__package__).joinpath(WEIGHTS).read_bytes())
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def standardised(features: Floats, weights: Weights) -> Floats:
    return ((features - weights["mean"]) / weights["deviation"]).clip(-FARTHEST, FARTHEST)


def margins(features: Floats, weights: Weights) -> Floats:
    """Pictures x tools: the log odds of each tool against a clean picture, less its threshold."""
    values = standardised(features, weights)
    for layer in range(LAYERS):
        if layer:
            values = values * (1 + np.tanh(values / 2)) / 2  # SiLU
        values = values @ weights[f"weights{layer}"] + weights[f"biases{layer}"]
    logits = values.mean(axis=0)
    return logits[:, 1:] - logits[:, :1] - weights["thresholds"]
