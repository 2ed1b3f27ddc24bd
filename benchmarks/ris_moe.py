"""What `ris-moe` carries, in fresh generated pictures. They are kept in the folder PHOTOS."""

import time
from functools import partial

import numpy as np
import torch
from common import row, run_part, save_sheet

import underpaint
from underpaint.channels import Channel
from underpaint.diffusion import autoencoder
from underpaint.diffusion.encoder import Encoder
from underpaint.methods.base import Options
from underpaint.methods.ris_moe import METHOD
from underpaint.methods.ris_moe.header import BUNDLED, STRONGEST, Header
from underpaint.methods.ris_moe.link import Link
from underpaint.metrics import psnr
from underpaint.neural.photos import to_picture
from underpaint.pictures import format_named, read_picture

COUNT, SIZE = 16, (512, 512)
KEY = underpaint.Key.from_passphrase("benchmark")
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
rng = np.random.default_rng(1)


def arrives(picture, channel, secret):
    try:
        shared = underpaint.degrade(picture, channel, seed=1)  # other noise than hide checked against
        return underpaint.reveal(shared, passphrase=KEY, method="ris-moe").data == secret
    except underpaint.NothingFoundError:
        return False


def exact(photos, scratch):
    """Whole calls. A picture that hide refuses counts as lost."""
    row("Bytes", "Hidden", "PSNR", "Through all six", *BEYOND)
    for length in 256, 1024:
        pictures, figures = [], []
        for number in range(COUNT):
            secret, path = rng.bytes(length), photos / f"{length}-{number}.png"
            try:
                underpaint.hide(secret, passphrase=KEY, method="ris-moe", output=path, force=True)
            except underpaint.UnderpaintError:
                continue
            pictures.append(read_picture(path))
            key = KEY.derive("ris-moe")
            with METHOD.running(Options()) as backbone:
                link = Link(backbone, Options(), key, Header.read(pictures[-1], key).nonce, BUNDLED, SIZE)
                fidelity = psnr(backbone.decode(link.cover), pictures[-1])
            through_all = all(arrives(path, channel, secret) for channel in METHOD.default_channels)
            figures.append([fidelity, through_all, *(arrives(path, channel, secret) for channel in BEYOND)])
        fidelity, *counts = np.sum(figures, axis=0)
        row(length, len(figures), f"{fidelity / len(figures):.1f}", *map(int, counts))
        save_sheet([pictures[top::4] for top in range(4)], 256, photos / f"sheet-{length}.jpg")


def raw(photos, scratch):
    """One bit for each latent value, at full strength. Parts are switched off, and nothing is retrained."""
    accuracies, fidelities, pictures = {channel: [] for channel in SINGLE + COMBINED}, [], []
    with METHOD.running(Options()) as backbone:
        small, own = Encoder.load(None, backbone.device), autoencoder.load_autoencoder(backbone.device).encode
        strength = torch.ones(1, device=backbone.device)
        for _ in range(COUNT):
            link = Link(backbone, Options(), KEY, rng.bytes(8), BUNDLED, SIZE)
            networks, signs = link.networks, backbone.keyed_noise(link.key, SIZE).sign()
            header = Header(rng.bytes(8), bytes(2), BUNDLED, SIZE, STRONGEST, 0)
            # Handing the transform its own inverse's output leaves the signs as they are.
            undo = partial(networks.transform, inverse=True)
            painted = [link.paint(given, header, corrected=False) for given in (signs, undo(signs))]
            painted.append(link.paint(signs, header, corrected=True))
            saved = [read_picture(header.write(each, KEY, format_named("png"))) for each in painted]
            fidelities.append([psnr(backbone.decode(link.cover), each) for each in saved[::2]])
            pictures.append(saved[0])
            for channel, found in accuracies.items():
                arrived = [
                    backbone.planes(Channel.parse(channel).apply(each, rng).resize(SIZE)) for each in saved
                ]
                found.append(
                    [100 * (link.read(to_picture(arrived[2][0]), header) * signs > 0).float().mean().item()]
                )
                for encode, plain in (small, 0), (small, 1), (own, 0):
                    latents = encode(arrived[plain])
                    for received in backbone.restore(latents), latents:
                        logits = networks.reveal(received, link.cover, strength)
                        logits = networks.transform(logits) if plain else logits
                        found[-1].append(100 * (logits * signs > 0).float().mean().item())
    print(f"PSNR to the plain picture: {np.mean(fidelities, axis=0).round(1)} dB, once and corrected")
    row(
        "Channel",
        "Corrected",
        "Whole",
        "No experts",
        "No transform",
        "Neither",
        "Own encoder",
        "Own encoder, no experts",
    )
    for channel, found in accuracies.items():
        row(channel, *(f"{value:.2f}" for value in np.mean(found, axis=0)))
    save_sheet([pictures[top::4] for top in range(4)], 256, photos / "sheet-strongest.jpg")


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
        predict, state = backbone.predictor(0), backbone.keyed_noise(KEY, SIZE)
        schedule.set_timesteps(len(backbone.levels) - 1)
        for level, timestep in zip(backbone.levels, schedule.timesteps, strict=False):
            state = schedule.step(predict(state, level), timestep, state).prev_sample
        return state

    def theirs():
        with METHOD.running(Options(device="cpu")) as backbone:
            latents = cover(backbone)
            stego = networks.hide(latents, latents.sign(), strength)
            data = format_named("png").encode(to_picture(127.5 * (stock.decode(stego / scale).sample[0] + 1)))
            received = scale * stock.encode(backbone.planes(read_picture(data)) / 127.5 - 1).latent_dist.mean
            networks.reveal(backbone.restore(received), cover(backbone), strength)

    with METHOD.running(Options(device="cpu")) as backbone:
        networks = Link(backbone, Options(), KEY, bytes(8), BUNDLED, SIZE).networks
        autoencoder.load_autoencoder(backbone.device)
    for job in ours, theirs, ours, theirs:
        started = time.perf_counter()
        job()
        row(job.__name__, f"{time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    run_part([exact, raw, speed], __doc__)
