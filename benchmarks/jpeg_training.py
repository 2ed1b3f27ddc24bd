"""Train `inspect`'s JPEG detector on the folder that jpeg_training_set.py made, and write its weights.

Each tool's threshold comes from cross-validation, with all covers of one source photo in one fold.
"""

import argparse
import json
import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from common import row

from underpaint.lab.ensemble import fit_ensemble
from underpaint.lab.inspection.jpeg import LEAST_DETAIL, detail
from underpaint.lab.jpeg_detector import LAYERS, TOOLS, margins, standardised
from underpaint.lab.jpeg_features import jpeg_features
from underpaint.pictures.coefficients import Coefficients

FALSE_ALARMS = (0.001, 0.004, 0.0005, 0.0015)  # F5 is the hardest to tell from an encoder's own habits
FULL_WEIGHT = (
    0,
    0.3,
    0.5,
    0.3,
    0.3,
)  # the share from which a picture counts in full; fainter ones teach less
MEMBERS, WIDTH, EPOCHS, BATCH, FOLDS = 3, 48, 60, 256, 4
NOISE, DROPOUT, DECAY = 0.1, 0.1, 1
CLASSES = {"clean": 0, "again": 0} | {tool.lower(): number for number, tool in enumerate(TOOLS, 1)}


def described(folder):
    """Its files' names, features and counts of coefficients, which are kept beside them."""
    if not (cache := folder / "features.npz").exists():
        paths = sorted(folder.glob("*.jpg"))
        files = (Coefficients(path.read_bytes()) for path in paths)
        pairs = [(jpeg_features(x.split(x.values), x.tables), detail(x)) for x in files]
        features, counts = zip(*pairs, strict=True)
        np.savez(cache, names=[path.stem for path in paths], features=np.float32(features), counts=counts)
    return np.load(cache)


def examples(folder):
    parts = {source.name: described(source) for source in sorted(folder.glob("[!.]*"))}
    names = [(source, *name.split("-")) for source, part in parts.items() for name in part["names"]]
    sources, covers, tools, shares = map(np.array, zip(*names, strict=True))
    return {
        "features": np.concatenate([part["features"] for part in parts.values()]),
        "judged": np.concatenate([part["counts"] for part in parts.values()]) >= LEAST_DETAIL,
        "classes": np.array([CLASSES[tool] for tool in tools]),
        "shares": shares.astype(float),
        "covers": sources + "/" + covers,
        "folds": np.array([zlib.crc32(source.rstrip("+").encode()) % FOLDS for source in sources]),
    }


def fit(features, classes, shares):
    """The members are trained side by side, each on batches of its own."""
    weights = {
        "mean": np.float16(features.mean(axis=0)),
        "deviation": np.float16(features.std(axis=0) + 1e-3),
    }
    inputs, targets = torch.tensor(standardised(features, weights)), torch.tensor(classes)
    importance = np.where(classes, shares / np.take(FULL_WEIGHT, classes).clip(0.1), 1).clip(0, 1)
    importance = torch.tensor(np.float32(np.where(classes, importance ** (1 + (classes == 2)), 2)))
    learnt = {}
    for layer, (before, after) in enumerate(pairwise([inputs.shape[1], *[WIDTH] * (LAYERS - 1), 5])):
        learnt[f"weights{layer}"] = (
            torch.randn(MEMBERS, before, after) / (3 * before) ** 0.5
        ).requires_grad_()
        learnt[f"biases{layer}"] = torch.zeros(MEMBERS, 1, after, requires_grad=True)
    optimiser = torch.optim.AdamW(learnt.values(), weight_decay=DECAY, fused=True)
    steps, noise = EPOCHS * len(inputs) // BATCH, NOISE * torch.randn(MEMBERS, 8 * BATCH, inputs.shape[1])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for step in range(steps):
        batch = torch.randint(len(inputs), (MEMBERS, BATCH))
        values = inputs[batch].add_(noise[:, step % (7 * BATCH) :][:, :BATCH])
        for layer in range(LAYERS):
            values = torch.dropout(torch.nn.functional.silu(values), DROPOUT, True) if layer else values
            values = torch.baddbmm(learnt[f"biases{layer}"], values, learnt[f"weights{layer}"])
        losses = torch.nn.functional.cross_entropy(values.mT, targets[batch], reduction="none")
        optimiser.zero_grad()
        (losses * importance[batch]).mean().backward()
        optimiser.step()
        schedule.step()
    halved = {name: np.float16(tensor.detach().numpy()) for name, tensor in learnt.items()}
    return weights | halved | {"thresholds": np.zeros(len(TOOLS), np.float16)}


def linear_scores(data, taught):
    """The lab's linear ensemble on the same features, one for each tool, for comparison."""
    clean = {cover: at for at, cover in enumerate(data["covers"]) if not data["classes"][at]}
    for number in range(1, len(TOOLS) + 1):
        marked = np.flatnonzero(taught & (data["classes"] == number) & (data["shares"] > 0.2))
        pairs = data["features"][[[clean[cover] for cover in data["covers"][marked]], marked]]
        yield fit_ensemble(*pairs.astype(float), np.random.default_rng(0))(data["features"][~taught])


def thresholds_for(scores, data, label):
    clean = scores[(data["classes"] == 0) & data["judged"]]
    thresholds = np.array([np.quantile(x, 1 - rate) for x, rate in zip(clean.T, FALSE_ALARMS, strict=True)])
    accused, half = (scores > thresholds).any(axis=1), data["judged"] & (np.abs(data["shares"] - 0.5) < 0.08)
    found = [f"{tool} {accused[half & (data['classes'] == n)].mean():.0%}" for n, tool in enumerate(TOOLS, 1)]
    row(label, f"{(clean > thresholds).any(axis=1).mean():.2%} of {len(clean)} clean", *found)
    return thresholds


def main(folder, output):
    torch.manual_seed(0)
    data = examples(folder)
    lessons = [data[name] for name in ("features", "classes", "shares")]
    scores, linear = np.zeros((2, len(data["folds"]), len(TOOLS)))
    for held_out in data["folds"] == np.arange(FOLDS)[:, None]:
        scores[held_out] = margins(data["features"][held_out], fit(*(each[~held_out] for each in lessons)))
        linear[held_out] = np.transpose(list(linear_scores(data, ~held_out)))
    thresholds_for(linear, data, "linear")
    weights = fit(*lessons) | {"thresholds": np.float16(thresholds_for(scores, data, "networks"))}
    card = {"network": "jpeg_detector", "tools": TOOLS, "files": len(scores), "false_alarms": FALSE_ALARMS}
    safetensors.numpy.save_file(weights, output, {"underpaint": json.dumps(card)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in "folder", "output":
        parser.add_argument(argument, type=Path)
    main(**vars(parser.parse_args()))
