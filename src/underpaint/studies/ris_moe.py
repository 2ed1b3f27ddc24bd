"""RIS-MoE's Tables 1, 3 and 5: right bits, with one for each latent value and at full strength."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from underpaint.channels import Channel
from underpaint.lab.study import Figures, Run, Study
from underpaint.lab.tables import Table
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of
from underpaint.methods.ris_moe import METHOD
from underpaint.methods.ris_moe.header import BUNDLED, PHOTO, STRONGEST, Header
from underpaint.methods.ris_moe.transceiver import Transceiver
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.pictures import format_named, read_picture

_SIDE, _REFERENCES = 512, 16
_KEY = Key(bytes(32))
# The paper's noise is on a scale of -1 to 1. Its other cells are not in our copy of its text.
_CHANNELS = [
    "none",
    *(f"rescale:{scale}" for scale in (0.5, 0.75, 1.25, 1.5)),
    *(f"jpeg:{quality}" for quality in (90, 70, 50)),
    *(f"{blur}:{size}" for blur in ("median", "gauss") for size in (3, 5, 7)),
    *(f"noise:{127.5 * sigma:g}" for sigma in (0.01, 0.05, 0.1)),
    *(_COMBINED := ("rescale:1.5+gauss:3+jpeg:90", "median:3+rescale:0.5+gauss:3")),
]
_THEIRS = {"none": "98.6", "jpeg:90": "98.03", "jpeg:50": "87.45", "noise:12.75": "81.57"}
_THEIRS |= dict.fromkeys(_COMBINED, "over 90")
_ABLATED = "none", "jpeg:50", "noise:12.75"
_THEIR_ABLATIONS = {
    "The paper, whole": ("98.6", "87.45", "81.57"),
    "The paper, no experts": ("", "80.57", "73.08"),
    "The paper, rotation not trained": ("", "82.55", "76.62"),
}


@contextmanager
def _link(index: int, photo: Image.Image | None) -> Iterator[tuple[Transceiver, Tensor]]:
    """A cover and its signs. The references take turns, so that easy and hard ones count alike."""
    header = Header(bytes(2), PHOTO if photo else BUNDLED, (_SIDE // 64,) * 2, STRONGEST, 0)
    headers = (replace(header, nonce=index.to_bytes(4) + attempt.to_bytes(4)) for attempt in range(1 << 32))
    header = next(
        each for each in headers if (choice_of(each.key_for(_KEY, "body")) - index) % _REFERENCES == 0
    )
    with METHOD.running(options := Options(cover=photo)) as backbone:
        transceiver = Transceiver(backbone, options, _KEY, header)
        yield transceiver, backbone.keyed_noise(transceiver.key, header.size).sign()


def _saved(transceiver: Transceiver, picture: Image.Image) -> Image.Image:
    """With its header, which is noise to the body."""
    return read_picture(
        transceiver.header.write(picture, _KEY, format_named("png"), METHOD.channels(Options()))
    )


def _after(channel: str, picture: Image.Image) -> Image.Image:
    return Channel.parse(channel).apply(picture, np.random.default_rng(1)).resize(picture.size)


def _right(logits: Tensor, signs: Tensor) -> float:
    return 100 * (logits * signs > 0).float().mean().item()


def _clean_receiver(transceiver: Transceiver, signs: Tensor, clean: Tensor) -> Callable[[Tensor], Tensor]:
    """A linear filter that is fitted on the undamaged picture, and so has never met damage."""
    transform, cover = transceiver.networks.transform, transceiver.cover

    def patches(latents: Tensor) -> Tensor:
        return functional.unfold(torch.cat([latents - cover, cover], dim=1), 3, padding=1)[0].T.cpu()

    taps = torch.linalg.lstsq(patches(clean), transform(signs)[0].flatten(1).T.cpu()).solution
    return lambda latents: transform((patches(latents) @ taps).T.reshape(cover.shape).to(cover), inverse=True)


def _ablations(transceiver: Transceiver, signs: Tensor, picture: Image.Image) -> Figures:
    backbone, networks = transceiver.backbone, transceiver.networks

    def reveal(latents: Tensor) -> Tensor:
        return networks.reveal(latents, transceiver.cover, transceiver.strength, transceiver.boost)

    # Handing the transform its own inverse's output leaves the signs as they are.
    unturned = _saved(transceiver, next(transceiver.paintings(networks.transform(signs, inverse=True))))
    own = {channel: backbone.encode(_after(channel, picture)) for channel in _ABLATED}
    clean_receiver, figures = _clean_receiver(transceiver, signs, own["none"]), Figures()
    for channel in _ABLATED:
        small = backbone.perceive(_after(channel, picture))
        logits = {
            "Whole": reveal(backbone.restore(small)),
            "No experts": reveal(small),
            "No transform": networks.transform(transceiver.read(_after(channel, unturned))),
            "The autoencoder's encoder": reveal(backbone.restore(own[channel])),
            "That encoder, no experts": reveal(own[channel]),
            "That encoder and a receiver that never met damage": clean_receiver(
                backbone.restore(own[channel])
            ),
            "Those two, no experts": clean_receiver(own[channel]),
        }
        figures |= {f"ablated/{name}/{channel}": _right(each, signs) for name, each in logits.items()}
    return figures


def _on_references(index: int, photo: Image.Image, other: Image.Image) -> Figures:
    with _link(index, None) as (transceiver, signs):
        once, corrected = (_saved(transceiver, each) for each in transceiver.paintings(signs))
        figures = _ablations(transceiver, signs, once)
        return figures | _raw(transceiver, signs, {"once": once, "corrected": corrected})


def _on_photos(index: int, photo: Image.Image, other: Image.Image) -> Figures:
    with _link(index, photo) as (transceiver, signs):
        return _raw(transceiver, signs, {"once": _saved(transceiver, next(transceiver.paintings(signs)))})


def _raw(transceiver: Transceiver, signs: Tensor, pictures: dict[str, Image.Image]) -> Figures:
    plain, figures = transceiver.backbone.decode(transceiver.cover), {}
    for name, picture in pictures.items():
        figures[f"{name}/psnr"] = psnr(plain, picture)
        figures |= {
            f"{name}/{each}": _right(transceiver.read(_after(each, picture)), signs) for each in _CHANNELS
        }
    return figures


class RisMoeStudy(Study):
    citation, size = METHOD.paper, _SIDE

    def tables(self, run: Run) -> list[Table]:
        shipped, own = run.measure(_on_references), run.measure(_on_photos)
        titles = {"psnr": "PSNR to the plain picture"} | {channel: channel for channel in _CHANNELS}
        variants = dict.fromkeys(
            name.split("/")[1] for name in shipped.each[0] if name.startswith("ablated/")
        )
        return [
            Table(
                "Tables 1 and 3: right bits, in %",
                ["Channel", "Shipped scenes", "The same, corrected", "Your photos", "The paper"],
                [
                    [
                        title,
                        shipped(f"once/{x}"),
                        shipped(f"corrected/{x}"),
                        own(f"once/{x}"),
                        _THEIRS.get(x, ""),
                    ]
                    for x, title in titles.items()
                ],
                "The paper paints once, from Stable Diffusion 2.1, at an LPIPS of 0.21. Ours has no LPIPS, "
                "so the strengths may differ. The shipped scenes were chosen for carrying well. A corrected "
                "picture is painted a second time, louder where the first read badly.",
            ),
            Table(
                "Table 5: parts switched off",
                ["", *_ABLATED],
                [
                    *([name, *(shipped(f"ablated/{name}/{x}") for x in _ABLATED)] for name in variants),
                    *([name, *figures] for name, figures in _THEIR_ABLATIONS.items()),
                ],
                "Right bits on the shipped scenes, painted once. Nothing is retrained. For the paper's "
                "tables of detection and looks, add --method ris-moe with 40 photos, and --metric fid.",
            ),
        ]


STUDY = RisMoeStudy()
