"""Cai et al.'s Tables III to VI: the secret's PSNR through damage, and with parts switched off."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image
from scipy.fft import dctn, idctn

from underpaint.carriers.diffusion.inversion import calibrate, invert
from underpaint.channels import Channel
from underpaint.errors import NothingFoundError
from underpaint.lab.study import Figures, Run, Study
from underpaint.lab.tables import Table, number
from underpaint.methods.base import Options
from underpaint.methods.prompt_free import METHOD, transceiver
from underpaint.methods.prompt_free.sender import Sender
from underpaint.methods.prompt_free.transceiver import CORRECTIONS, TOLERANCE, Reading, Transceiver
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.studies.baselines import budget, trained, training_note

_SIZE = 512, 512
_KEY = Key(bytes(32))
# The paper's best baseline, and the paper. Its noise is taken to be on a scale of 0 to 1.
_THEIRS = {
    "none": ("23.65 / 0.72", "46.50 / 0.99"),
    "noise:1.275": ("23.09 / 0.69", "33.14 / 0.97"),
    "noise:3.825": ("22.47 / 0.66", "33.23 / 0.97"),
    "noise:6.375": ("21.74 / 0.64", "33.33 / 0.97"),
    "noise:8.925": ("21.20 / 0.63", "33.29 / 0.97"),
    "jpeg:90": ("22.88 / 0.69", "40.75 / 0.99"),
    "jpeg:70": ("22.24 / 0.67", "39.35 / 0.99"),
    "jpeg:50": ("21.39 / 0.64", "38.24 / 0.99"),
    "jpeg:30": ("20.86 / 0.62", "37.34 / 0.99"),
}
_UNLEVELLED = "saltpepper:0.01", "gauss:3", "median:3", "resize:0.5", "rotate:0.25"
_ABLATED = "none", "jpeg:50"
_THEIR_BLOCKS = {0: "35.12", 1: "30.49", 2: "31.02", 4: "47.08", 6: "37.19"}
_THEIR_ABLATIONS = {"Whole": "46.50", "Without TCM": "32.89, also without SADM"}
_INVERSIONS: dict[str, dict[str, Any]] = {
    "TCM as reveal runs it": {"most_corrections": CORRECTIONS, "tolerance": TOLERANCE},
    "TCM with up to 8 corrections": {"most_corrections": 8, "tolerance": 1e-4},
    "The same, with the paper's gradient": {"most_corrections": 8, "tolerance": 1e-4, "through_model": True},
}


def _after(channel: str, picture: Image.Image) -> Image.Image:
    return Channel.parse(channel).apply(picture, np.random.default_rng(1))


def _readings(link: Transceiver, picture: Image.Image) -> Iterator[tuple[str, Reading]]:
    """Each has a part of the receiver swapped for something else."""
    backbone = link.backbone
    no_restorer = patch.object(backbone, "restore", lambda latents: latents)
    own_encoder = patch.object(backbone, "perceive", backbone.encode)
    variants: dict[str, list[Any]] = {
        "Whole": [],
        "Unconditional recovery": [patch.object(link, "priors", lambda header: [])],
        "Without TCM": [patch.object(transceiver, "calibrate", lambda *given, **limits: invert(*given))],
        "Without the restorer": [no_restorer],
        "The autoencoder's encoder": [own_encoder],
        "That encoder, without the restorer": [own_encoder, no_restorer],
    }
    for name, swaps in variants.items():
        with ExitStack() as stack, suppress(NothingFoundError):
            for swap in swaps:
                stack.enter_context(swap)
            reading = link.receive(picture, _SIZE)
            stack.close()
            yield name, reading


def _as_sent(link: Transceiver, secret: Image.Image, sender: Sender) -> Reading:
    header, layout, noise = link.start(
        secret, _SIZE, sender.start.header.nonce, sender.start.header.reference
    )
    return Reading(header, noise[layout.body_places], 1e-6, True)


def _ablations(index: int, secret: Image.Image, other: Image.Image, cacms: dict[int, Path]) -> Figures:
    """The starting noise is white whichever CACM made it, so each other one gets the error that ours met."""
    with METHOD.sender(secret, _SIZE, _KEY, fresh_nonce(), Options()) as sender:
        link, backbone, picture = sender.transceiver, sender.backbone, sender.paint(sender.start.noise)
        sent, figures = _as_sent(link, secret, sender), Figures()
        blind, unsteered = backbone.trajectory(None, _SIZE).predict, Transceiver(backbone, Options(), _KEY)
        unsteered.trajectory = cache(lambda prior, size: replace(link.trajectory(prior, size), predict=blind))
        sender.trajectory = replace(sender.trajectory, predict=blind)
        unsteered_picture = sender.paint(sender.start.noise)
        for channel in _ABLATED:
            readings = dict(_readings(link, _after(channel, picture)))
            with suppress(NothingFoundError):
                arrived = _after(channel, unsteered_picture)
                readings["Without SADM's embedding"] = unsteered.receive(arrived, _SIZE)
            readings["CACM with no picture between"] = sent
            figures |= {f"{name}/{channel}": psnr(secret, link.to_picture(x)) for name, x in readings.items()}
            for blocks, weights in cacms.items() if "Whole" in readings else ():
                theirs, ours = Transceiver(backbone, Options(weights=weights.parent), _KEY), readings["Whole"]
                clean = _as_sent(theirs, secret, sender)
                noisy = clean._replace(body=clean.body + ours.body - sent.body, variance=ours.variance)
                figures[f"{blocks} blocks/{channel}"] = psnr(secret, theirs.to_picture(noisy))
        return figures


def _limits(index: int, secret: Image.Image, other: Image.Image) -> Figures:
    spectrum = dctn(np.asarray(secret, float), norm="ortho")
    spectrum[np.abs(spectrum) < np.sort(np.abs(spectrum), axis=None)[-16384:][0]] = 0
    best = Image.fromarray(idctn(spectrum, norm="ortho").round().clip(0, 255).astype(np.uint8))
    with METHOD.running(Options()) as backbone:
        start, trajectory = (
            backbone.keyed_noise(_KEY.derive(str(index)), _SIZE),
            backbone.trajectory(index, _SIZE),
        )
        latents = trajectory.sample(start)
        found = {name: calibrate(trajectory, latents, **way) for name, way in _INVERSIONS.items()}
        found["Plain DDIM"] = invert(trajectory, latents)
    return {name: (each - start).square().mean().item() for name, each in found.items()} | {
        "cosines": psnr(secret, best)
    }


class PromptFreeStudy(Study):
    citation, size, methods = METHOD.paper, _SIZE[0], (METHOD,)
    channels = (*_THEIRS, *_UNLEVELLED)

    def tables(self, run: Run) -> list[Table]:
        cacms = {
            blocks: trained(run, f"cacm-{blocks}", "cacm", widths=[40] * blocks or [0])
            for blocks in (_THEIR_BLOCKS if run.training else ())
        }
        ablated, limits, row = (
            run.measure(_ablations, cacms, label=budget(run)),
            run.measure(_limits),
            run.rows[0],
        )
        theirs = _THEIR_ABLATIONS | {f"{blocks} blocks": figure for blocks, figure in _THEIR_BLOCKS.items()}
        variants = dict.fromkeys([*(name.split("/")[0] for each in ablated.each for name in each), *theirs])
        return [
            Table(
                "Table III: the secret's PSNR / SSIM",
                ["Channel", "Found", "Ours", "The paper's best baseline", "The paper"],
                [
                    [
                        channel,
                        f"{sum(trial.channels[channel].recovered for trial in row.made)} of {len(row.made)}",
                        " / ".join(
                            number(row.through(channel)[x], ".2f") for x in ("secret_psnr", "secret_ssim")
                        ),
                        *_THEIRS.get(channel, ("", "")),
                    ]
                    for channel in self.channels
                ],
                "On the shipped scenes. The paper hides faces, and its own figures cannot be had as "
                f"described: these secrets' best 16,384 cosines, with no noise, give {limits('cosines')} dB. "
                "For its Tables I and II, add --metric niqe --metric fid, with 40 photos or more.",
            ),
            Table(
                "Tables IV and VI: parts switched off",
                ["", *(f"PSNR, {channel}" for channel in _ABLATED), "The paper"],
                [
                    [name, *(ablated(f"{name}/{x}") for x in _ABLATED), theirs.get(name, "")]
                    for name in variants
                ],
                f"Painted once. A block is one of CACM's couplings. {training_note(run)}",
            ),
            Table(
                "Table V: the inversion",
                ["Inversion", "Squared error in the starting noise"],
                [[name, limits(name, ".1e")] for name in ("Plain DDIM", *_INVERSIONS)],
                "With no autoencoder between. The paper's secret has 23.65 dB without TCM, and 29.24 with.",
            ),
        ]


STUDY = PromptFreeStudy()
