"""What `robust` leaves for a detector to find. PHOTOS is a folder of photos, searched recursively."""

import os

import numpy as np
from common import row, run_part
from PIL import Image, ImageOps

import underpaint
from underpaint.carriers.canvas import to_view
from underpaint.carriers.tiled import beacon, mdct
from underpaint.lab import features
from underpaint.lab.detection import judge
from underpaint.lab.ensemble import fit_ensemble
from underpaint.pictures import FORMATS, format_named, output_for, pictures_in, read_photo, read_picture

JPEG = format_named("jpeg")
rng = np.random.default_rng(0)


def periodogram(picture):
    """Over the beacon's band, and over its own local mean. It has the receiver's front end, but no key."""
    plane = beacon.whitened(np.asarray(to_view(picture.convert("L")), np.float32))
    power = np.square(np.abs(np.fft.fftshift(np.fft.fft2(plane))))
    coarse = mdct.neighbours_mean(np.asarray(Image.fromarray(power).reduce(max(max(plane.shape) // 90, 6))))
    around = np.asarray(Image.fromarray(coarse).resize(power.shape[::-1], Image.Resampling.BILINEAR))
    down, across = np.meshgrid(*(np.fft.fftshift(np.fft.fftfreq(n)) for n in plane.shape), indexing="ij")
    radius = np.hypot(down, across)
    return (power / (around + 1e-12))[
        (radius > 0.05) & (radius < 0.22) & (down > 0.004) & (abs(across) > 0.004)
    ]


def peaks(picture):
    ratio = periodogram(picture)
    ratio /= ratio.mean()
    tails = [np.mean(ratio > level) for level in (3, 5, 7, 10)]
    return [np.mean(ratio**2), np.log(np.mean(ratio**3)), np.log(ratio.max()), *np.sqrt(tails)]


def with_comb(picture):
    """The control: 64 sinusoids, at 42 dB in all."""
    radius, angle = rng.uniform(0.06, 0.2, 64) * min(1080 / max(picture.size), 1), rng.uniform(0, np.pi, 64)
    down, across = beacon.waves(
        np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None], picture.size[::-1]
    )
    comb = ((down * np.exp(2j * np.pi * rng.random((64, 1))).astype(np.complex64)).T @ across).real
    return _plus(picture, comb * 2 / comb.std())


def with_noise(picture):
    """The control for `rich`: white noise in brightness, at 40 dB."""
    return _plus(picture, rng.normal(0, 2.5, picture.size[::-1]))


def _plus(picture, change):
    changed = Image.fromarray((np.asarray(picture) + change[..., None]).round().clip(0, 255).astype(np.uint8))
    return read_picture(JPEG.encode(changed, quality=90))


def patches(picture, side=256, most=8):
    places = [
        (x, y)
        for x in range(0, picture.width - side + 1, side)
        for y in range(0, picture.height - side + 1, side)
    ]
    chosen = np.random.default_rng(1).permutation(places)[:most]
    return [features.rich(picture.crop((x, y, x + side, y + side))) for x, y in chosen]


def error(clean, marked):
    """From rows of features for each photo. No row is judged by a detector that saw any of its photo."""
    folds = np.repeat(np.arange(len(clean)) % 5, [len(rows) for rows in clean])
    clean, marked, scores = np.concatenate(clean), np.concatenate(marked), np.empty((2, len(folds)))
    for held_out in folds == np.arange(5)[:, None]:
        detector = fit_ensemble(clean[~held_out], marked[~held_out], rng)
        scores[:, held_out] = detector(clean[held_out]), detector(marked[held_out])
    found = judge(*scores)
    return f"{found.error:.2f} [{found.error_interval[0]:.2f}, {found.error_interval[1]:.2f}]"


def detection(photos, scratch, count=200):
    """32 bytes in each photo, as a JPEG of quality 90 and at most 2048 px, against that cover saved again."""
    rich, spectral = [], []
    for path in rng.permutation(pictures_in(photos))[:count]:
        photo = read_picture(path).convert("RGB")
        photo.thumbnail((2048, 2048), Image.Resampling.LANCZOS)
        cover = JPEG.encode(photo, quality=90)
        try:
            marked = underpaint.hide(os.urandom(32), cover, passphrase=underpaint.Key(os.urandom(32))).image
        except underpaint.DoesNotFitError:
            continue
        clean = read_picture(output_for(read_photo(cover), FORMATS, lossy=True).encode(read_picture(cover)))
        rich.append([patches(each) for each in (clean, marked, with_noise(clean))])
        spectral.append([[peaks(each)] for each in (clean, marked, with_comb(clean))])
    for name, found in (("`rich`", rich), ("Spectral peaks", spectral)):
        clean, marked, control = zip(*found, strict=True)
        row(name, len(found), error(clean, marked), error(clean, control))


def one_passphrase(photos, scratch, count=200):
    """The mean spectrum of pictures under one key, against that of the same covers under a key each."""
    shared, spectra = underpaint.Key(os.urandom(32)), []
    for path in rng.permutation(pictures_in(photos)):
        cover = ImageOps.fit(read_picture(path).convert("RGB"), (256, 256))
        try:
            keys = shared, underpaint.Key(os.urandom(32))
            pair = [
                underpaint.hide(os.urandom(8), cover, passphrase=key, survive="edits").image for key in keys
            ]
        except underpaint.DoesNotFitError:
            continue
        spectra.append([*map(periodogram, pair)])
        if len(spectra) == count:
            break
    differences = np.subtract(*np.array(spectra).swapaxes(0, 1))

    def statistics(signs):
        z = signs @ differences / np.sqrt(np.square(differences).sum(axis=0))
        return np.mean(z**2), z.max()

    found = statistics(np.ones(len(spectra)))
    by_chance = np.array([statistics(rng.choice((-1, 1), len(spectra))) for _ in range(500)])
    for name, value, chance in zip(("Mean square of z", "Largest z"), found, by_chance.T, strict=True):
        row(name, len(spectra), f"{value:.2f}", f"p = {np.mean(chance >= value):.2f}")


if __name__ == "__main__":
    run_part([detection, one_passphrase], __doc__)
