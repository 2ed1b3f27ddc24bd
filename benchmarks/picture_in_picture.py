"""A picture in a picture at 256x256, with photo i as the cover of photo i + 7."""

import copy
import os
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import centre_squares, row, run_part
from PIL import Image

import underpaint
from underpaint.carriers.analog.inference import decode, encode
from underpaint.carriers.analog.skip_path import SkipPath
from underpaint.carriers.analog.tensors import to_key_tile
from underpaint.methods import method_named
from underpaint.metrics import psnr, ssim
from underpaint.neural.photos import to_batch
from underpaint.neural.weights import read_tensors, serialise_half
from underpaint.pictures import read_picture
from underpaint.showcase import bundled_photo
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import Settings

KEY = underpaint.Key(os.urandom(32))
NEURAL = ("unet", "digdh")


def pairs(photos):
    squares = centre_squares(photos, 256)
    return list(zip(squares, squares[7:] + squares[:7], strict=True))


def scores(quadruples):
    """Of (cover, container, secret, revealed): mean PSNR and SSIM, each as cover / secret."""
    values = [(psnr(a, b), psnr(c, d), ssim(a, b), ssim(c, d)) for a, b, c, d in quadruples]
    return "{:.2f} / {:.2f} | {:.4f} / {:.4f}".format(*np.mean(values, axis=0))


def through_files(method, cover, secret, scratch, **options):
    path = scratch / "out.png"
    underpaint.hide(
        secret, cover, passphrase=KEY, method=method, fit=True, output=path, force=True, **options
    )
    revealed = underpaint.reveal(path, passphrase=KEY, cover=cover, **options).image
    return cover, read_picture(path), secret, revealed.resize(secret.size)


def quality(photos, scratch):
    for method in (*NEURAL, "dense"):
        row(f"`{method}`", scores(through_files(method, *pair, scratch) for pair in pairs(photos)))
    for side in (32, 64, 128):
        small = [
            (cover, secret.resize((side, side), Image.Resampling.LANCZOS)) for cover, secret in pairs(photos)
        ]
        row(f"`unet`, {side} px", scores(through_files("unet", *pair, scratch) for pair in small))


def ablation(photos, scratch):
    for method in NEURAL:
        coder = copy.deepcopy(method_named(method).load(None).coder)
        for head in (coder.hiding.head, coder.revealing.head):
            head.weight.data.zero_(), head.bias.data.zero_()
        for name, skip in ("no networks", coder.skip), ("nothing trained", SkipPath(coder.config.patch)):
            coder.skip, weights = skip, scratch / f"{method} {name}.safetensors"
            weights.write_bytes(serialise_half(coder, vars(coder.config), {"recipe": method}))
            row(
                method,
                name,
                scores(through_files(method, *pair, scratch, weights=weights) for pair in pairs(photos)),
            )


def speed(photos, scratch):
    """The `paper` preset is untrained here, which its time does not depend on."""
    cover, secret = pairs(photos)[0]

    def networks(method, weights):
        coder = method.load(weights).coder
        decode(coder, *encode(coder, secret, None, 3 * 256 * 256, method.modem), None, secret.size)

    def whole(method, weights):
        hidden = underpaint.hide(secret, cover, passphrase=KEY, method=method.name, weights=weights)
        original = cover if method.receiver_needs else None
        underpaint.reveal(hidden, passphrase=KEY, method=method.name, cover=original, weights=weights)

    for name in NEURAL:
        paper = scratch / f"{name}.safetensors"
        paper.write_bytes(
            build_recipe(Settings(name, [], scratch, "paper"), None).export({"recipe": name})[name]
        )
        for job in (networks, whole):
            ours, theirs = (
                min(timeit.repeat(partial(job, method_named(name), weights), number=1, repeat=repeats))
                for weights, repeats in ((None, 20), (paper, 3 if name == "unet" else 20))
            )
            row(
                name,
                job.__name__,
                f"{ours * 1000:.0f} ms",
                f"{theirs * 1000:.0f} ms",
                f"{theirs / ours:.1f}x",
            )


def published(name, runs):
    recipe = build_recipe(Settings(name, [], Path()), None).eval()
    recipe.load_state_dict(read_tensors(runs / name / f"{name}.safetensors")[0])
    return recipe


@torch.no_grad()
def through_wiring(recipe, cover, secret, sender_key, receiver_key):
    covers, secrets = to_batch([cover]).float(), to_batch([secret]).float()
    containers = recipe.hide(covers, secrets, to_key_tile(sender_key))  # rounded to 8 bits
    revealed = recipe.reveal(containers, covers, to_key_tile(receiver_key)).round().clamp(0, 255)
    container, back = (
        read_picture(batch[0].permute(1, 2, 0).byte().numpy()) for batch in (containers, revealed)
    )
    return cover, container, secret, back


def baselines(photos, scratch, runs):
    """--runs holds the folders ddh, udh, digdh-plain (keyed by the bundled coffee photo) and digdh."""
    key = bundled_photo("coffee")
    for name in ("ddh", "udh", "digdh-plain"):
        recipe = published(name, runs)
        row(f"`{name}`", scores(through_wiring(recipe, *pair, key, key) for pair in pairs(photos)))
    weights = runs / "digdh" / "digdh.safetensors"
    row("`digdh`", scores(through_files("digdh", *pair, scratch, weights=weights) for pair in pairs(photos)))


def key_images(photos, scratch, runs):
    """Table 1 of DIGDH. --runs holds digdh-plain and fitted, both keyed by the bundled coffee photo."""
    cat = bundled_photo("cat")
    keys = {"right": bundled_photo("coffee"), "wrong": cat, "other wrong": cat.rotate(180)}
    keys |= {colour: Image.new("RGB", (256, 256), colour) for colour in ("white", "black")}
    senders = ("right", "right", "wrong", "wrong", "other wrong", "wrong", "white", "black")
    receivers = ("right", "wrong", "right", "other wrong", "right", "wrong", "right", "right")
    plain, fitted = published("digdh-plain", runs), runs / "fitted" / "digdh.safetensors"

    def method_outcome(sender, receiver, weights):
        qualities = []
        for cover, secret in pairs(photos):
            options = {"passphrase": KEY, "method": "digdh", "cover": cover, "weights": weights}
            try:
                hidden = underpaint.hide(secret, key_image=sender, **options)
                qualities.append(psnr(secret, underpaint.reveal(hidden, key_image=receiver, **options).image))
            except underpaint.UnderpaintError as error:
                return f"exit {error.exit_status}"
        return f"{np.mean(qualities):.1f} dB"

    for case, sender, receiver in zip("ABCDEFGH", senders, receivers, strict=True):
        both = keys[sender], keys[receiver]
        wired = np.mean([psnr(*through_wiring(plain, *pair, *both)[2:]) for pair in pairs(photos)])
        row(
            case,
            sender,
            receiver,
            f"{wired:.1f} dB",
            method_outcome(*both, fitted),
            method_outcome(*both, None),
        )


if __name__ == "__main__":
    run_part([quality, ablation, speed, baselines, key_images], __doc__, "--runs")
