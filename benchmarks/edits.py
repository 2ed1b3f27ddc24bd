"""`robust` against other people's programs: ImageMagick, vips, ffmpeg and Chromium.

PHOTOS is a folder of photos. Each part prints a line for each photo, and then its totals.
"""

import io
import os
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from functools import partial
from itertools import product

import numpy as np
from common import centre_squares, photo_paths, row, run_part
from PIL import Image
from playwright.sync_api import sync_playwright

import underpaint
from underpaint.channels import SERVICES

LIGHT = {
    "trim": "-shave 13x7",
    "border": "-bordercolor white -border 40x60",
    "caption and sticker": "-font DejaVu-Sans-Bold -pointsize 56 -fill white -stroke black -gravity south "
    "-annotate +0+50 Greetings_from_here -fill gold -draw {sticker}",
    "straighten": "-distort SRT 1.09,-2.7",
    "three quarters": "-gravity southeast -crop 86.6%x86.6%+0+0",
}
CROPS = {
    f"half, {place}": f"-gravity {place} -crop 70.7%x70.7%+0+0"
    for place in ("northwest", "northeast", "center", "southwest", "southeast")
} | {
    "square": "-gravity center -crop {square}+0+0",
    "9:16": "-gravity center -crop {tall}+0+0",
}
HARD = CROPS | {
    "turn": "-background white -rotate {angle}",
    "mirror": "-flop",
    "tone": "-gamma 1.4 -sigmoidal-contrast 5x50%",
    "hue": "-modulate 100,130,133",
    "sepia": "-sepia-tone 80%",
    "256 colours": "-colors 256",
    "640 px": "-resize 640x640",
}
FURTHER = {"a quarter": "-gravity center -crop 50%x50%+0+0"}
PAGE = """<body style="font: 17px/1.5 sans-serif; margin: 30px 90px">
<h2>A day out</h2>{0}<img src="{1}" style="max-width: 760px; max-height: 760px; margin-left: 131px">{0}"""
rng = np.random.default_rng(0)


def run(*command, data=b""):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def magick(data, edit, quality=80):
    width, height = Image.open(io.BytesIO(data)).size
    radius, side = np.sqrt(width * height / 10 / np.pi), min(width, height)
    values = {
        "sticker": f"circle {0.7 * width},{0.35 * height} {0.7 * width + radius},{0.35 * height}",
        "square": f"{side}x{side}",
        "tall": f"{min(width, height * 9 // 16)}x{height}",
        "angle": rng.uniform(0, 360),
    }
    words = [word.format(**values) for word in edit.split()]
    return run("convert", "-", *words, "+repage", "-quality", str(quality), "jpg:-", data=data)


def vips(data, scratch, side, ending):
    (scratch / "in").write_bytes(data)
    run("vips", "thumbnail", scratch / "in", f"{scratch}/out{ending}", str(side), "--size", "down")
    return (scratch / f"out{ending.partition('[')[0]}").read_bytes()


def ffmpeg(data, side):
    scale = f"scale={side}:{side}:force_original_aspect_ratio=decrease:flags=fast_bilinear"
    return run("ffmpeg", "-v", "error", "-i", "-", "-vf", scale, "-q:v", "5", "-f", "mjpeg", "-", data=data)


@contextmanager
def chromium(scratch):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 1080})

        def screenshot(data):
            (scratch / "shown.jpg").write_bytes(data)
            text = "<p>" + "We left early, and the light was better than anyone had hoped. " * 6 + "</p>"
            (scratch / "page.html").write_text(PAGE.format(text, f"shown.jpg?{os.urandom(4).hex()}"))
            page.goto((scratch / "page.html").as_uri())
            return page.screenshot(type="jpeg", quality=80)

        yield screenshot


def trial(covers, length, pictures_of):
    """`pictures_of` maps a saved file to the edited ones, by name."""
    survived, tried, whole, qualities = Counter(), Counter(), 0, []
    for name, cover in covers:
        secret, key = os.urandom(length), underpaint.Key(os.urandom(32))
        try:
            hidden = underpaint.hide(secret, cover, passphrase=key)
        except underpaint.DoesNotFitError:
            row(name, "refused")
            continue
        lost = []
        for edit, picture in pictures_of(hidden.data):
            kind = edit.partition(" (")[0]
            try:
                assert underpaint.reveal(picture, passphrase=key, method="robust").data == secret
                survived[kind] += 1
            except underpaint.NothingFoundError:
                lost.append(edit)
            tried[kind] += 1
        whole += not lost
        qualities.append(hidden.psnr)
        row(name, hidden.protection.name, f"{hidden.psnr:.1f} dB", "; ".join(lost))
    row(*(f"{edit}: {survived[edit]}" for edit in tried))
    print(f"{length} B: {len(qualities)} accepted, {whole} through everything, {np.mean(qualities):.1f} dB,")
    print(f"{survived.total()} of {tried.total()} trials")


def named(photos):
    return [(path.stem, path) for path in photo_paths(photos)]


def edited(photos, scratch, length, edits):
    with chromium(scratch) as screenshot:

        def pictures_of(data):
            posted = vips(data, scratch, 1080, ".jpg[Q=70]")
            yield "screenshot", screenshot(posted)
            yield from ((name, magick(posted, edit)) for name, edit in edits.items())

        trial(named(photos), length, pictures_of)


def short(photos, scratch):
    edited(photos, scratch, 128, LIGHT | HARD | FURTHER)


def kilobyte(photos, scratch):
    edited(photos, scratch, 1024, LIGHT)


def services(photos, scratch, pairs=8):
    """Every preset, and for each photo other pairs of them, so that all photos together try every pair."""
    routes = iter(np.resize(rng.permutation([*map("+".join, product(SERVICES, repeat=2))]), 10_000))

    def pictures_of(data):
        once = {name: underpaint.degrade(data, name) for name in SERVICES}
        yield from once.items()
        for _ in range(pairs):
            first, second = next(routes).split("+")
            yield f"pairs ({first}+{second})", underpaint.degrade(once[first], second)
        yield "WebP 75 at 1600 px", vips(data, scratch, 1600, ".webp[Q=75]")
        yield "ffmpeg, then vips", vips(ffmpeg(data, 1280), scratch, 1080, ".jpg[Q=65]")

    trial(named(photos), 1024, pictures_of)


def small(photos, scratch):
    def pictures_of(data):
        yield "JPEG 70", (posted := magick(data, "", 70))
        yield "60% of the area", magick(posted, "-gravity northeast -crop 77.5%x77.5%+0+0")
        yield "60% of each side", magick(posted, "-gravity center -crop 60%x60%+0+0")

    trial(
        zip((path.stem for path in photo_paths(photos)), centre_squares(photos, 512), strict=True),
        24,
        pictures_of,
    )


def photograph(photos, scratch):
    """A simulated photo of a screen or a print."""

    def pictures_of(data):
        posted = vips(data, scratch, 1400, ".jpg[Q=85]")
        degrade = partial(underpaint.degrade, posted, seed=int(rng.integers(1000)))
        return (
            (f"corners by {share:.0%}", degrade(f"photograph:{share}+jpeg:85")) for share in (0, 0.01, 0.03)
        )

    trial(named(photos), 64, pictures_of)


if __name__ == "__main__":
    run_part([short, kilobyte, services, small, photograph], __doc__)
