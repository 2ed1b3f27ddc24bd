"""What `prompt-free` gives back of the photos in PHOTOS, each cut to 512x512."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch
from common import centre_squares, row, run_part, shared
from PIL import Image
from scipy.fft import dctn, idctn

import underpaint
from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.inversion import calibrate, invert
from underpaint.methods.base import Options
from underpaint.methods.prompt_free import METHOD, noise
from underpaint.methods.prompt_free import transceiver as transceiver_module
from underpaint.methods.prompt_free.header import SHIPPED_PRIOR
from underpaint.methods.prompt_free.transceiver import CORRECTIONS, TOLERANCE, Reading, Transceiver
from underpaint.metrics import psnr, ssim
from underpaint.neural.photos import to_batch
from underpaint.pictures import digest, read_picture

SIZE = 512, 512
KEY = underpaint.Key.from_passphrase("benchmark")
# The paper gives levels for noise and JPEG only. Its noise is taken to be on a scale of 0 to 1.
ATTACKS = [
    "none",
    *(f"noise:{255 * sigma:g}" for sigma in (0.005, 0.015, 0.025, 0.035)),
    *(f"jpeg:{quality}" for quality in (90, 70, 50, 30)),
    *("saltpepper:0.01", "gauss:3", "median:3", "resize:0.5", "rotate:0.25"),
]
rng = np.random.default_rng(1)


def revealed(path, channel):
    try:
        return underpaint.reveal(shared(path, channel), passphrase=KEY, method="prompt-free")
    except underpaint.NothingFoundError:
        return None


def pictures(photos, scratch, keep=None):
    """Whole calls: the robustness table, and whether a picture resembles its secret."""
    secrets, keep = centre_squares(photos, 512), keep or scratch
    paths = [keep / f"picture-{number}.png" for number in range(len(secrets))]
    for secret, path in zip(secrets, paths, strict=True):
        hidden = underpaint.hide(secret, passphrase=KEY, method="prompt-free", output=path, force=True)
        row(path.name, f"{hidden.secret_psnr:.2f}")
    made = [read_picture(path) for path in paths]
    of_secrets, of_made = (vit.embed(to_batch(group).float()) for group in (secrets, made))
    alike = torch.cosine_similarity(of_made[:, None], of_secrets, dim=2)
    own, others = alike.diagonal(), alike[~torch.eye(len(alike), dtype=torch.bool)]
    doubt = own.std() / len(own) ** 0.5
    print(f"ViT similarity: own {own.mean():.4f} +- {doubt:.4f}, others {others.mean():.4f}")
    row("Channel", f"Found, of {len(paths)}", "PSNR", "SSIM")
    for channel in ATTACKS:
        found = (revealed(path, channel) for path in paths)
        pairs = [(secret, got.image) for secret, got in zip(secrets, found, strict=True) if got]
        scores = np.mean([(psnr(*pair), ssim(*pair)) for pair in pairs] or [(np.nan, np.nan)], axis=0)
        row(channel, len(pairs), f"{scores[0]:.2f}", f"{scores[1]:.3f}")


def exact(photos, scratch):
    """Whole calls, with as many bytes as fit. A picture that hide refuses counts as lost."""
    channels = "jpeg:50", "jpeg:30", "resize:0.5", "resize:0.75+jpeg:70", "noise:6.375"
    length, path, figures = underpaint.capacity(method="prompt-free").bytes, scratch / "picture.png", []
    for number in range(12):
        secret = rng.bytes(length)
        try:
            underpaint.hide(secret, passphrase=KEY, method="prompt-free", output=path, force=True)
        except underpaint.UnderpaintError:
            continue
        figures.append([bool(got := revealed(path, channel)) and got.data == secret for channel in channels])
        row(number, *figures[-1])
    row("Bytes", "Hidden of 12", *channels)
    row(length, len(figures), *np.sum(figures, axis=0))


def inversion(photos, scratch):
    """No autoencoder between. Every row has the sampler's own steps."""
    ways = {
        "as reveal runs it": {"most_corrections": CORRECTIONS, "tolerance": TOLERANCE},
        "up to 8 corrections": {"most_corrections": 8, "tolerance": 1e-4},
        "the same, with the gradient through the model": {
            "most_corrections": 8,
            "tolerance": 1e-4,
            "through_model": True,
        },
    }
    errors = []
    with METHOD.running(Options()) as backbone:
        for number in range(6):
            start, trajectory = (
                backbone.keyed_noise(KEY.derive(str(number)), SIZE),
                backbone.trajectory(number, SIZE),
            )
            given = trajectory, trajectory.sample(start)
            found = [invert(*given), *(calibrate(*given, **way) for way in ways.values())]
            errors.append([(each - start).square().mean().item() for each in found])
    means = np.mean(errors, axis=0)
    for name, error in zip(["plain", *ways], means, strict=True):
        row(name, f"{error:.2e}", f"{means[0] / error:.0f}x")


def best_coefficients(secret, count=16384):
    spectrum = dctn(np.asarray(secret, float), norm="ortho")
    spectrum[np.abs(spectrum) < np.partition(np.abs(spectrum).ravel(), -count)[-count]] = 0
    return Image.fromarray(idctn(spectrum, norm="ortho").round().clip(0, 255).astype(np.uint8))


def ceilings(photos, scratch):
    figures = []
    with METHOD.running(Options()) as backbone:
        for secret in centre_squares(photos, 512):
            painted = backbone.decode(backbone.encode(secret))
            figures.append([psnr(secret, painted), psnr(secret, best_coefficients(secret))])
    row("The secret's own latent", "Its best 16,384 cosines")
    row(*np.mean(figures, axis=0).round(2))


def variants(transceiver):
    """Each is a part of the receiver swapped for something else."""
    backbone = transceiver.backbone

    no_restorer, own = (
        patch.object(backbone, "restore", lambda latents: latents),
        patch.object(backbone, "perceive", cache_last(backbone.encode)),
    )
    return {
        "whole": [],
        "unconditional recovery": [patch.object(transceiver, "priors", lambda header: [])],
        "without TCM": [
            patch.object(
                transceiver_module,
                "calibrate",
                lambda trajectory, latents, **limits: invert(trajectory, latents),
            )
        ],
        "without the restorer": [no_restorer],
        "own encoder": [own],
        "own encoder, without the restorer": [own, no_restorer],
    }


def cache_last(encode):
    """Two rows need each slow encoding."""
    found = {}
    return lambda picture: (
        found[name] if (name := digest(picture)) in found else found.setdefault(name, encode(picture))
    )


def score(transceiver, secret, reading):
    return psnr(secret, transceiver.to_picture(reading)), -10 * np.log10(reading.variance)


def as_sent(transceiver, secret, nonce):
    start = transceiver.starting_noise(secret, SIZE, nonce, SHIPPED_PRIOR)
    header = noise.read_header(start, transceiver.key)
    return Reading(header, *noise.read_body([start], header, transceiver.key), True)


def ablations(photos, scratch, keep, runs=None):
    """On every second picture that `pictures` kept. RUNS has a folder for each other CACM to compare.

    The starting noise is white whichever CACM made it, so each other one gets the error that ours met.
    """
    table = defaultdict(list)
    with METHOD.running(Options()) as backbone:
        transceiver = Transceiver(backbone, Options(), KEY.derive("prompt-free"))
        others = {
            run.name: Transceiver(backbone, Options(weights=run), transceiver.key)
            for run in sorted(runs.iterdir() if runs else ())
        }
        unsteered, blind = (
            Transceiver(backbone, Options(), transceiver.key),
            backbone.trajectory(None, SIZE).predict,
        )
        unsteered.trajectory = lambda prior, size: replace(transceiver.trajectory(prior, size), predict=blind)
        for number, secret in list(enumerate(centre_squares(photos, 512)))[::2]:
            path, other = keep / f"picture-{number}.png", scratch / "picture.png"
            nonce = transceiver.receive(read_picture(path), SIZE).header.nonce
            with patch.object(
                transceiver_module, "fresh_nonce", return_value=nonce
            ):  # for the same reference
                unsteered.send(secret, SIZE).save(other)
            sent = as_sent(transceiver, secret, nonce)
            for channel in "none", "jpeg:50":
                arrived, readings = read_picture(shared(path, channel)), {}
                for name, swaps in variants(transceiver).items():
                    with ExitStack() as stack:
                        for each in swaps:
                            stack.enter_context(each)
                        readings[name] = transceiver.receive(arrived, SIZE)
                readings["without SADM's embedding"] = unsteered.receive(
                    read_picture(shared(other, channel)), SIZE
                )
                readings["CACM with no picture between"] = sent
                for name, reading in readings.items():
                    table[name].append(score(transceiver, secret, reading))
                for name, each in others.items():
                    theirs, ours = as_sent(each, secret, nonce), readings["whole"]
                    noisy = theirs._replace(body=theirs.body + ours.body - sent.body, variance=ours.variance)
                    table[name].append(score(each, secret, noisy))
    row("", "PSNR", "after JPEG 50", "SNR of the noise", "after JPEG 50")
    for name, scores in table.items():
        row(name, *(f"{value:.2f}" for value in np.reshape(scores, (-1, 2, 2)).mean(0).ravel("F")))


if __name__ == "__main__":
    run_part([pictures, exact, inversion, ablations, ceilings], __doc__, "--keep", "--runs")
