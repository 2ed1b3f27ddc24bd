"""The figures of docs/detection.md that `underpaint bench` does not give."""

import io
import time

import numpy as np
from common import centre_squares, photo_paths, row, run_part
from peers import steghide

import underpaint
from underpaint.channels import Channel
from underpaint.lab import features
from underpaint.lab.controls import LSB_MATCHING, with_random_bits
from underpaint.lab.detection import cross_validate
from underpaint.lab.inspection import inspect
from underpaint.lab.store import central_square
from underpaint.pictures import format_named, read_picture

PNG, JPEG = format_named("png"), format_named("jpeg")


def lowest_bits(photos, scratch):
    """`inspect` on whole photos, and its time on 512x512 PNG files, decoding included."""
    rng, pictures = np.random.default_rng(0), [read_picture(path) for path in photo_paths(photos)]
    for share in 0, 0.05, 0.1, 0.5:
        marked = (with_random_bits("lsb-replacement", picture, 3 * share, rng) for picture in pictures)
        row(share, f"{sum(inspect(picture).suspect for picture in marked)} of {len(pictures)}")
    files = [PNG.encode(square) for square in centre_squares(photos, 512)]
    started = time.process_time()
    for data in files:
        inspect(data)
    row("CPU seconds a picture", f"{(time.process_time() - started) / len(files):.3f}")


def _rich_error(clean, marked):
    found = cross_validate(
        *(np.array([features.rich(picture) for picture in part]) for part in (clean, marked))
    )
    return f"{found.error:.3f} [{found.error_interval[0]:.2f}, {found.error_interval[1]:.2f}]"


def giveaway(photos, scratch):
    """How `robust` shows in each kind of file. PHOTOS is the folder of a bench run that has it."""
    paths = photo_paths(photos / "trials" / "robust")
    clean = [read_picture(photos / "covers" / path.name) for path in paths]
    marked, rng, shared = [*map(read_picture, paths)], np.random.default_rng(0), Channel.parse("jpeg:70")
    control = [with_random_bits(LSB_MATCHING, cover, None, rng) for cover in clean]
    fates = {
        "JPEG 95, as hide saves it": lambda picture: read_picture(JPEG.encode(picture)),
        "JPEG 70, as a messenger leaves it": lambda picture: shared.apply(picture, rng),
    }
    for name, fate in fates.items():
        row(name, *(_rich_error(map(fate, clean), map(fate, part)) for part in (marked, control)))


def jpeg(photos, scratch, count=120, side=192, payload=0.05):
    """`stealth` and steghide inside JPEG files of quality 90. PHOTOS is searched recursively."""
    rng, paths = np.random.default_rng(0), sorted(photos.rglob("*.jpg"))
    length, sets = round(payload * side**2 / 8), []
    for path in rng.permutation(paths)[:count]:
        central_square(path, side).save(stream := io.BytesIO(), "JPEG", quality=90)
        cover, secret = stream.getvalue(), rng.bytes(length)
        try:
            ours = underpaint.hide(secret, cover, passphrase=underpaint.Key(rng.bytes(32)), method="stealth")
            theirs = steghide("embed", cover, rng.integers(1 << 32), "-ef", "-", data=secret)[1]
        except underpaint.DoesNotFitError:
            continue
        control = with_random_bits(LSB_MATCHING, read_picture(cover), None, rng)
        sets.append([*map(read_picture, (cover, ours.data, theirs)), control])
    clean, *others = zip(*sets, strict=True)
    for name, marked in zip(("stealth", "steghide", "control"), others, strict=True):
        row(name, len(clean), _rich_error(clean, marked))


if __name__ == "__main__":
    run_part([lowest_bits, giveaway, jpeg], __doc__)
