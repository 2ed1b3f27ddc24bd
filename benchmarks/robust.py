"""What `robust` carries, and whether it ever returns wrong bytes."""

import io
import os
from collections import Counter

import numpy as np
from common import centre_squares, photo_paths, row, run_part
from PIL import Image

import underpaint
from underpaint.channels import LEVELS

rng = np.random.default_rng(1)


# The channels are written again here, with other filters than `hide` checks against.
def coded(image, codec, quality):
    stream = io.BytesIO()
    image.save(stream, codec, quality=quality)
    return stream.getvalue()


def scaled(image, scale, how=Image.Resampling.LANCZOS):
    return image.resize((round(image.width * scale), round(image.height * scale)), how)


def revealed(picture, key):
    try:
        return underpaint.reveal(picture, passphrase=key, method="robust").data
    except underpaint.NothingFoundError:
        return None


def room(photos, scratch):
    rooms = []
    for cover in centre_squares(photos, 512):
        rooms.append(underpaint.capacity(cover).bytes)
        underpaint.hide(os.urandom(rooms[-1]), cover, passphrase=underpaint.Key(os.urandom(32)))
    print(f"All filled. Least {min(rooms)} B, median {np.median(rooms):.0f} B, most {max(rooms)} B.")


def large(photos, scratch):
    """Each photo is filled to its `capacity`."""
    row("Photo", *LEVELS, "Full", "Exact")
    for path in photo_paths(photos):
        held = underpaint.capacity(path)
        secret, key = os.urandom(held.bytes), underpaint.Key(os.urandom(32))
        hidden = underpaint.hide(secret, path, passphrase=key)
        saved = hidden.image
        trips = [(1080, Image.Resampling.BILINEAR)]
        trips += [(side, Image.Resampling.LANCZOS) for side in (1080, 1150, 1600, 2048, max(saved.size))]
        shared = (coded(scaled(saved, side / max(saved.size), how), "JPEG", 70) for side, how in trips)
        exact = sum(revealed(picture, key) == secret for picture in shared)
        row(
            path.stem,
            *(room.bytes for room in held.levels),
            f"{hidden.psnr:.1f} dB",
            f"{exact} of {len(trips)}",
        )


def wrong_bytes(photos, scratch):
    """2,000 pictures: a fifth clean, the rest edited to both sides of what can be read."""
    key, outcomes = underpaint.Key(os.urandom(32)), Counter(wrong=0)
    edits = ("jpeg:{:.0f}", 5, 60), ("noise:{:f}", 3, 20), ("blur:{:f}", 0.5, 3), ("crop:{:f}", 0.3, 1)
    edits += ("straighten:{:f}", -30, 30), ("resize:{:f}", 0.25, 1.5), ("gamma:{:f}", 0.4, 2.5)
    for index, cover in enumerate(centre_squares(photos, 384)[:20]):
        secret = os.urandom(32)
        marked = underpaint.hide(secret, cover, passphrase=key, survive="jpeg:50" if index % 4 == 0 else None)
        for trial in range(100):
            step, *bounds = edits[trial % len(edits)]
            picture = underpaint.degrade(marked if trial % 5 else cover, step.format(rng.uniform(*bounds)))
            found = revealed(picture, key)
            outcomes[
                "nothing" if found is None else "exact" if found == secret and trial % 5 else "wrong"
            ] += 1
    print(dict(outcomes))


if __name__ == "__main__":
    run_part([room, large, wrong_bytes], __doc__)
