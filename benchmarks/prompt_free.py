"""What `prompt-free` gives back of the photos in PHOTOS, each cut to 512x512."""

import numpy as np
import torch
from common import centre_squares, row, run_part, save_sheet
from PIL import Image
from scipy.fft import dctn, idctn

import underpaint
from underpaint.channels import Channel
from underpaint.diffusion import vit
from underpaint.diffusion.backbone import latent_shape
from underpaint.diffusion.encoder import Encoder
from underpaint.diffusion.inversion import calibrate, invert
from underpaint.methods.base import Options
from underpaint.methods.prompt_free import METHOD, noise
from underpaint.methods.prompt_free.header import SHIPPED_PRIOR
from underpaint.methods.prompt_free.link import CORRECTIONS, TOLERANCE, Link, Reading
from underpaint.metrics import psnr, ssim
from underpaint.neural.photos import to_batch
from underpaint.pictures import read_picture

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


def revealed(picture, channel):
    try:
        shared = underpaint.degrade(picture, channel, seed=1)
        return underpaint.reveal(shared, passphrase=KEY, method="prompt-free")
    except underpaint.NothingFoundError:
        return None


def pictures(photos, scratch, keep=None):
    """Whole calls: the robustness table, and whether a picture resembles its secret."""
    secrets, keep = centre_squares(photos, 512), keep or scratch
    paths = [keep / f"picture-{number}.png" for number in range(len(secrets))]
    for secret, path in zip(secrets, paths, strict=True):
        underpaint.hide(secret, passphrase=KEY, method="prompt-free", output=path, force=True)
    made = [read_picture(path) for path in paths]
    of_secrets, of_made = (vit.embed(to_batch(group).float())[0] for group in (secrets, made))
    alike = torch.cosine_similarity(of_made[:, None], of_secrets, dim=2)
    own, others = alike.diagonal(), alike[~torch.eye(len(alike), dtype=torch.bool)]
    doubt = own.std() / len(own) ** 0.5
    print(f"ViT similarity: own {own.mean():.4f} +- {doubt:.4f}, others {others.mean():.4f}")
    row("Channel", "Found", "PSNR", "SSIM")
    for channel in ATTACKS:
        pairs = [
            (secret, got.image)
            for secret, path in zip(secrets, paths, strict=True)
            if (got := revealed(path, channel))
        ]
        scores = (
            np.mean([(psnr(*pair), ssim(*pair)) for pair in pairs], axis=0) if pairs else (np.nan, np.nan)
        )
        row(channel, len(pairs), f"{scores[0]:.2f}", f"{scores[1]:.3f}")
        if channel == "none":
            save_sheet([secrets[:6], made[:6], [got for _, got in pairs[:6]]], 256, keep / "sheet.jpg")


def exact(photos, scratch):
    """Whole calls. A picture that hide refuses counts as lost."""
    channels = "jpeg:50", "jpeg:30", "resize:0.5", "resize:0.75+jpeg:70", "noise:6.375"
    row("Bytes", "Hidden of 12", *channels)
    for length in 512, underpaint.capacity(method="prompt-free").bytes:
        figures = []
        for _ in range(12):
            secret = rng.bytes(length)
            try:
                hidden = underpaint.hide(secret, passphrase=KEY, method="prompt-free")
            except underpaint.UnderpaintError:
                continue
            figures.append(
                [bool(got := revealed(hidden, channel)) and got.data == secret for channel in channels]
            )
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
        for number in range(12):
            start, predict = (
                backbone.keyed_noise(KEY.derive(str(number)), SIZE),
                backbone.predictor(37 * number),
            )
            given = predict, backbone.generate(start, 37 * number), backbone.levels
            found = [invert(*given), *(calibrate(*given, **way) for way in ways.values())]
            errors.append([(each - start).square().mean().item() for each in found])
    means = np.mean(errors, axis=0)
    for name, error in zip(["plain", *ways], means, strict=True):
        row(name, f"{error:.2e}", f"{means[0] / error:.0f}x")


def best_coefficients(secret, count=16384):
    spectrum = dctn(np.asarray(secret, float), norm="ortho")
    spectrum[np.abs(spectrum) < np.partition(np.abs(spectrum).ravel(), -count)[-count]] = 0
    return Image.fromarray(idctn(spectrum, norm="ortho").round().clip(0, 255).astype(np.uint8))


def ablations(photos, scratch, runs=None):
    """RUNS has a folder for each other CACM to compare. The header is given, so every row has a figure."""
    table = {}
    with METHOD.running(Options()) as backbone:
        levels, small = backbone.levels, Encoder.load(None, backbone.device)

        def corrected(latents, prior):
            return calibrate(
                backbone.predictor(prior), latents, levels, most_corrections=CORRECTIONS, tolerance=TOLERANCE
            )

        whole = {"whole": lambda picture, prior: corrected(backbone.receive(picture), prior)}
        receivers = whole | {
            "unconditional recovery": lambda picture, prior: corrected(backbone.receive(picture), None),
            "without TCM": lambda picture, prior: invert(
                backbone.predictor(prior), backbone.receive(picture), levels
            ),
            "without the restorer": lambda picture, prior: corrected(small(backbone.planes(picture)), prior),
            "own encoder": lambda picture, prior: corrected(
                backbone.restore(backbone.encode(picture)), prior
            ),
            "own encoder, without the restorer": lambda picture, prior: corrected(
                backbone.encode(picture), prior
            ),
        }
        senders = [("", None, True, receivers), ("without SADM: ", None, False, whole)]
        senders += [
            (f"{folder.name}: ", folder, True, whole) for folder in sorted(runs.iterdir() if runs else ())
        ]
        for secret in centre_squares(photos, 512):
            nonce = rng.bytes(8)
            for label, weights, steered, ways in senders:
                link = Link(backbone, Options(weights=weights), KEY)
                start = link.starting_noise(secret, SIZE, nonce, SHIPPED_PRIOR)
                header = noise.read_header(start, KEY)
                prior = link.priors(header)[0] if steered else None

                def score(found, secret=secret, link=link, header=header):
                    body, variance = noise.read_body(found, header, KEY)
                    return psnr(
                        secret, link.to_picture(Reading(header, body, variance, True))
                    ), -10 * np.log10(variance)

                planes = torch.from_numpy(start).view(latent_shape(SIZE)).to(backbone.device)
                picture = backbone.decode(backbone.generate(planes, prior))
                arrived = picture, Channel.parse("jpeg:50").apply(picture, rng)
                for name, way in ways.items():
                    scores = [score(way(each, prior).flatten().cpu().numpy()) for each in arrived]
                    table.setdefault(label + name, []).append(np.ravel(scores, "F"))
                if not label:
                    table.setdefault("ceiling: CACM with no picture between", []).append(score(start)[:1])
            table.setdefault("ceiling: the best 16,384 cosines", []).append(
                [psnr(secret, best_coefficients(secret))]
            )
            painted = backbone.decode(backbone.encode(secret))
            table.setdefault("ceiling: the secret's own latent", []).append([psnr(secret, painted)])
    row("", "PSNR", "after JPEG 50", "SNR of the noise", "after JPEG 50")
    for name, scores in table.items():
        row(name, *(f"{value:.2f}" for value in np.mean(scores, axis=0)))


if __name__ == "__main__":
    run_part([pictures, exact, inversion, ablations], __doc__, "--keep", "--runs")
