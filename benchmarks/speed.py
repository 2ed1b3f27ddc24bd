"""Whole processes at 12 megapixels, beside the peers. PHOTOS is one large photo.

--peers names a Python that has invisible-watermark and stegano installed.
"""

import os

from common import UNDERPAINT, process_cost, row, run_part, twelve_megapixels

WATERMARK = {
    "hide": """import sys, cv2, imwatermark
encoder = imwatermark.WatermarkEncoder()
encoder.set_watermark("bytes", open(sys.argv[1], "rb").read())
cv2.imwrite(sys.argv[3], encoder.encode(cv2.imread(sys.argv[2]), "dwtDctSvd"))""",
    "reveal": """import sys, cv2, imwatermark
imwatermark.WatermarkDecoder("bytes", 256).decode(cv2.imread(sys.argv[1]), "dwtDctSvd")""",
}
STEGANO = {
    "hide": """import sys
from stegano import lsb
lsb.hide(sys.argv[2], open(sys.argv[1], "rb").read().hex()[::2]).save(sys.argv[3])""",
    "reveal": "import sys\nfrom stegano import lsb\nlsb.reveal(sys.argv[1])",
}


def prepare(photo, scratch, size):
    cover = twelve_megapixels(photo)
    cover.save(scratch / "cover.jpg", quality=92)
    cover.save(scratch / "cover.png", compress_level=1)
    (scratch / "secret").write_bytes(os.urandom(size))
    return scratch / "secret"


def ours(method, secret, cover, output, *reveal_options, repeats=3):
    hide = ["hide", secret, "--cover", cover, "-o", output, "--method", method, "--force"]
    reveal = ["reveal", output, "-o", output.with_name("revealed"), "--force", *reveal_options]
    return [process_cost(*UNDERPAINT, *command, repeats=repeats) for command in (hide, reveal)]


def theirs(python, scripts, secret, cover, output):
    hide = process_cost(python, "-c", scripts["hide"], secret, cover, output)
    return hide, process_cost(python, "-c", scripts["reveal"], output)


def robust(photos, scratch, peers):
    secret = prepare(photos, scratch, 32)
    for suffix in ("jpg", "png"):
        files = secret, scratch / "cover.jpg", scratch / f"out.{suffix}"
        row(f"`robust`, to .{suffix}", *ours("robust", *files))
        row(f"`dwtDctSvd`, to .{suffix}", *theirs(peers, WATERMARK, *files))
    (scratch / "long").write_bytes(os.urandom(30_000))
    cover, output = scratch / "cover.jpg", scratch / "refused.jpg"
    row("`capacity`", process_cost(*UNDERPAINT, "capacity", cover))
    row(
        "A refusal",
        process_cost(*UNDERPAINT, "hide", scratch / "long", "--cover", cover, "-o", output, status=3),
    )
    row("A miss", process_cost(*UNDERPAINT, "reveal", cover, status=1))
    row("A miss, with `--method`", process_cost(*UNDERPAINT, "reveal", cover, "--method", "robust", status=1))
    row("The peer's imports alone", process_cost(peers, "-c", "import cv2, imwatermark"))


def untouched(photos, scratch, peers):
    secret = prepare(photos, scratch, 10240)
    for suffix in ("jpg", "png"):
        cover = scratch / f"cover.{suffix}"
        row(f"`stealth`, .{suffix}", *ours("stealth", secret, cover, scratch / f"out.{suffix}"))
        row(f"stegano, .{suffix}", *theirs(peers, STEGANO, secret, cover, scratch / "out.png"))
    secret.write_bytes(os.urandom(5 << 20))
    row("`dense`, 5 MB", *ours("dense", secret, scratch / "cover.jpg", scratch / "out.png"))


def pictures(photos, scratch):
    prepare(photos, scratch, 0)
    cover = scratch / "cover.jpg"
    for method in ("unet", "digdh"):
        row(f"`{method}`", *ours(method, cover, cover, scratch / "out.png", "--cover", cover, repeats=1))


if __name__ == "__main__":
    run_part([robust, untouched, pictures], __doc__, "--peers")
