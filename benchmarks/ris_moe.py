"""What `ris-moe` carries, in fresh generated pictures. They are kept in the folder PHOTOS."""

import time
from dataclasses import replace
from itertools import dropwhile
from unittest.mock import Mock

import numpy as np
import torch
from common import row, run_part, save_sheet, shared

import underpaint
from underpaint.carriers.diffusion import autoencoder
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of
from underpaint.methods.ris_moe import METHOD
from underpaint.methods.ris_moe.header import BUNDLED, STRONGEST, Header
from underpaint.methods.ris_moe.transceiver import Transceiver
from underpaint.metrics import psnr
from underpaint.neural.photos import to_picture
from underpaint.payload.seal import nonces_from
from underpaint.pictures import format_named, read_picture

COUNT, SIZE = 16, (512, 512)
KEY = underpaint.Key.from_passphrase("benchmark")
OWN_KEY = KEY.derive("ris-moe")
# The paper's noise is on a scale of -1 to 1.
SINGLE = [
    "none",
    *(f"rescale:{scale}" for scale in (0.5, 0.75, 1.25, 1.5)),
    *(f"jpeg:{quality}" for quality in (90, 70, 50)),
    *(f"{blur}:{size}" for blur in ("median", "gauss") for size in (3, 5, 7)),
    *(f"noise:{127.5 * sigma:g}" for sigma in (0.01, 0.05, 0.1)),
]
COMBINED = ["rescale:1.5+gauss:3+jpeg:90", "median:3+rescale:0.5+gauss:3", "resize:0.75+jpeg:70"]
BEYOND = ["jpeg:30", "webp:75", "noise:12.75", "resize:0.5+jpeg:70", "median:5"]
ABLATED = ["none", "jpeg:50", "noise:12.75"]
STRONG = Header(bytes(2), BUNDLED, (8, 8), STRONGEST, 0)
rng = np.random.default_rng(1)


def arrives(path, channel, secret):
    try:
        return underpaint.reveal(shared(path, channel), passphrase=KEY, method="ris-moe").data == secret
    except underpaint.NothingFoundError:
        return False


def nonces(number):
    """The first picks the reference of this number, so that easy and hard ones count alike."""
    candidates = (bytes([number, attempt] * 4) for attempt in range(256))
    return dropwhile(lambda nonce: choice_of(OWN_KEY.derive("body", nonce)) % COUNT != number, candidates)


def plain(transceiver, photos):
    """The cover with nothing in it. Painting is slow, so the parts of this benchmark share their covers."""
    if not (path := photos / f"plain-{transceiver.header.nonce.hex()}.png").exists():
        transceiver.backbone.decode(transceiver.cover).save(path)
    return read_picture(path)


def exact(photos, scratch, length=256):
    """Whole calls. A picture that hide refuses counts as lost."""
    pictures, figures = [], []
    for number in range(COUNT):
        secret, path = rng.bytes(length), photos / f"{length}-{number}.png"
        try:
            with nonces_from(Mock(side_effect=nonces(number))):
                underpaint.hide(secret, passphrase=KEY, method="ris-moe", output=path, force=True)
        except underpaint.UnderpaintError:
            continue
        pictures.append(read_picture(path))
        header = Header.read(pictures[-1], OWN_KEY)
        with METHOD.running(Options()) as backbone:
            fidelity = psnr(plain(Transceiver(backbone, Options(), OWN_KEY, header), photos), pictures[-1])
        through_all = all(arrives(path, channel, secret) for channel in METHOD.default_channels)
        figures.append([fidelity, through_all, *(arrives(path, channel, secret) for channel in BEYOND)])
        row(path.name, f"strength {header.strength}", *np.round(figures[-1], 1))
    fidelity, *counts = np.sum(figures, axis=0)
    row("Bytes", f"Hidden of {COUNT}", "PSNR", "Through all six", *BEYOND)
    row(length, len(figures), f"{fidelity / len(figures):.1f}", *map(int, counts))
    save_sheet(
        [pictures[top : top + 4] for top in range(0, len(pictures), 4)], 256, photos / f"sheet-{length}.jpg"
    )


def full(photos, scratch):
    exact(photos, scratch, underpaint.capacity(method="ris-moe").bytes)


def saved(picture, path):
    path.write_bytes(STRONG.write(picture, KEY, format_named("png"), METHOD.channels(Options())))
    return path


def logits(transceiver, path, channel, encode):
    """With the restorer, and without it."""
    latents = encode(read_picture(shared(path, channel)).resize(SIZE))
    return [
        transceiver.networks.reveal(each, transceiver.cover, transceiver.strength, transceiver.boost)
        for each in (transceiver.backbone.restore(latents), latents)
    ]


def messages(backbone):
    """A cover, and a sign for each of its values. They are the same in every run."""
    for number in range(COUNT):
        transceiver = Transceiver(backbone, Options(), OWN_KEY, replace(STRONG, nonce=next(nonces(number))))
        yield number, transceiver, backbone.keyed_noise(transceiver.key, SIZE).sign()


def right(signs, readings):
    return [100 * (reading * signs > 0).float().mean().item() for reading in readings]


def print_means(accuracies, *titles):
    row("Channel", *titles)
    for channel, found in accuracies.items():
        row(channel, *(f"{value:.2f}" for value in np.mean(found, axis=0)))


def raw(photos, scratch):
    """One bit for each latent value, at full strength."""
    accuracies, fidelities = {channel: [] for channel in SINGLE + COMBINED}, []
    with METHOD.running(Options()) as backbone:
        small = backbone.perceive
        for number, transceiver, signs in messages(backbone):
            paths = [
                saved(picture, photos / f"raw-{number}-{turn}.png")
                for turn, picture in enumerate(transceiver.paintings(signs))
            ]
            fidelities.append(
                [psnr(plain(transceiver, photos), read_picture(path)) for path in (paths[0], paths[-1])]
            )
            for channel, found in accuracies.items():
                found.append(
                    right(
                        signs,
                        [
                            *logits(transceiver, paths[-1], channel, small),
                            logits(transceiver, paths[0], channel, small)[0],
                        ],
                    )
                )
            row(
                number,
                np.round(fidelities[-1], 1),
                *(np.round(accuracies[channel][-1], 1) for channel in ABLATED),
            )
    print(f"PSNR to the plain picture: {np.mean(fidelities, axis=0).round(1)} dB, once and corrected")
    print_means(accuracies, "Corrected", "The same, no experts", "Painted once")


def ablations(photos, scratch):
    """On the pictures that `raw` painted once. Parts are switched off, and nothing is retrained."""
    accuracies = {channel: [] for channel in ABLATED}
    with METHOD.running(Options()) as backbone:
        small, own = backbone.perceive, backbone.encode
        for number, transceiver, signs in messages(backbone):
            # Handing the transform its own inverse's output leaves the signs as they are.
            transform, whole = transceiver.networks.transform, photos / f"raw-{number}-0.png"
            untransformed = saved(
                next(transceiver.paintings(transform(signs, inverse=True))), scratch / "picture.png"
            )
            for channel, found in accuracies.items():
                readings = (
                    *logits(transceiver, whole, channel, small),
                    *map(transform, logits(transceiver, untransformed, channel, small)),
                    *logits(transceiver, whole, channel, own),
                )
                found.append(right(signs, readings))
    print_means(
        accuracies, "Whole", "No experts", "No transform", "Neither", "Own encoder", "The same, no experts"
    )


def speed(photos, scratch):
    """Our whole calls against stock diffusers doing the least that hiding and revealing need."""
    from diffusers import AutoencoderKL, DDIMScheduler

    stock, schedule = (
        AutoencoderKL.from_pretrained(autoencoder.MODEL),
        DDIMScheduler(prediction_type="v_prediction"),
    )
    scale, strength = stock.config.scaling_factor, torch.zeros(1)

    def ours():
        hidden = underpaint.hide(rng.bytes(256), passphrase=KEY, method="ris-moe", device="cpu")
        underpaint.reveal(hidden, passphrase=KEY, method="ris-moe", device="cpu")

    def cover(backbone):
        trajectory = backbone.trajectory(0, SIZE)
        state = trajectory.first_state(backbone.keyed_noise(KEY, SIZE))
        schedule.set_timesteps(len(trajectory.levels) - 1)
        for level, timestep in zip(trajectory.levels, schedule.timesteps, strict=False):
            state = schedule.step(trajectory.predict(state, level), timestep, state).prev_sample
        return state

    def theirs():
        with METHOD.running(Options(device="cpu")) as backbone:
            latents = cover(backbone)
            stego = networks.hide(latents, latents.sign(), strength)
            data = format_named("png").encode(to_picture(127.5 * (stock.decode(stego / scale).sample[0] + 1)))
            received = scale * stock.encode(backbone.planes(read_picture(data)) / 127.5 - 1).latent_dist.mean
            networks.reveal(backbone.restore(received), cover(backbone), strength)

    with METHOD.running(Options(device="cpu")) as backbone:
        networks = Transceiver(backbone, Options(), KEY, STRONG).networks
        autoencoder.load_autoencoder(backbone.device)
    for job in ours, theirs, ours, theirs:
        started = time.perf_counter()
        job()
        row(job.__name__, f"{time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    run_part([exact, full, raw, ablations, speed], __doc__)
