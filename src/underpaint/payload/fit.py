"""Re-encoding a secret picture to the room there is."""

import math
from dataclasses import dataclass
from pathlib import PurePath

from PIL import Image

from underpaint.errors import BadInputError, DoesNotFitError, Remedy
from underpaint.metrics import psnr
from underpaint.payload.pack import FLAG_BYTES, name_cost, pack
from underpaint.payload.secret import Secret
from underpaint.pictures import (
    Photo,
    as_seen,
    format_named,
    has_alpha,
    read_photo,
    read_picture,
    to_srgb,
)

_SMALLEST_SIDE = 16
_SIZE_STEP = 0.7
_MOST_PIXELS_PER_BYTE = 80  # below a tenth of a bit for each pixel, a smaller picture looks better
_SEARCH_SPEED = 9
_FINAL_SPEEDS = {100_000: 4, 1_000_000: 6}  # by pixels; past these a slower encoder is not worth the wait
_AMPLE_QUALITY = 60  # from here up, a smaller picture never wins
_FULL_CHROMA_QUALITY = 60


@dataclass(frozen=True)
class Refit:
    """What `fit` did to a secret picture."""

    original_size: tuple[int, int]
    size: tuple[int, int]
    quality: int | None = None  # AVIF's, from 0 to 100
    psnr: float | None = None  # against the original, scaled back to its size
    first_frame_only: bool = False  # the original was an animation, or had several pages
    flattened: bool = False  # its transparency became a white ground
    name: str | None = None  # that it comes back under, if that changed

    @classmethod
    def of_flat(cls, original: Photo, size: tuple[int, int]) -> "Refit":
        """For a secret that went through `flat_picture`."""
        flattened = has_alpha(original.image)
        return cls(original.image.size, size, first_frame_only=original.animated, flattened=flattened)


def secret_picture(secret: Secret, otherwise: str) -> Photo:
    try:
        return read_photo(secret.data)
    except BadInputError as error:
        raise BadInputError(f"{otherwise} ({error})") from error


def flat_picture(original: Photo, method: str, fit: bool) -> tuple[Image.Image, bool]:
    """As RGB or grey, for a method that carries the picture itself; and whether that lost anything."""
    lossy = has_alpha(original.image) or original.animated
    if lossy and not fit:
        raise BadInputError(
            f"{method} carries no transparency or animation",
            remedies=[Remedy("flatten the secret", change={"fit": True})],
            about="secret",
        )
    return as_seen(original.image).convert("RGB" if original.image.mode[0] == "R" else "L"), lossy


def fit_picture(original: Photo, name: str | None, room: int) -> tuple[Secret, Refit]:
    """The AVIF that packs into `room` bytes and, scaled back, is closest to the original."""
    name = name and PurePath(name).stem[:50] + ".avif"
    picture = to_srgb(original.image)  # a profile can be larger than the whole room
    pixels = picture.width * picture.height
    scale = min(math.sqrt(max(room - FLAG_BYTES - name_cost(name), 1) * _MOST_PIXELS_PER_BYTE / pixels), 1)
    judged = _resized(picture, min(2 * scale, 1))  # finer detail is lost by every candidate alike
    best: tuple[float, Image.Image, int, Secret] | None = None
    while True:
        candidate = _resized(picture, scale)
        if found := _best_quality(candidate, name, room, _SEARCH_SPEED, range(101)):
            score = _closeness(judged, found[1])
            if best and score <= best[0]:
                break
            best = score, candidate, *found
            if found[0] >= _AMPLE_QUALITY:
                break
        scale *= _SIZE_STEP
        if max(picture.size) * scale < _SMALLEST_SIDE:
            break
    if best is None:
        raise DoesNotFitError(f"{room} bytes are too few for any picture; use a larger cover", room)
    _, candidate, quality, secret = best
    if speeds := [
        speed for most, speed in _FINAL_SPEEDS.items() if candidate.width * candidate.height <= most
    ]:
        nearby = range(quality - 1, min(quality + 14, 101))
        quality, secret = _best_quality(candidate, name, room, speeds[0], nearby) or (quality, secret)
    closeness = _closeness(picture, secret)
    return secret, Refit(picture.size, candidate.size, quality, closeness, original.animated, name=name)


def _resized(picture: Image.Image, scale: float) -> Image.Image:
    width, height = (max(round(side * scale), 1) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)


def _closeness(original: Image.Image, secret: Secret) -> float:
    return psnr(original, read_picture(secret.data).resize(original.size, Image.Resampling.BICUBIC))


def _best_quality(
    picture: Image.Image, name: str | None, room: int, speed: int, qualities: range
) -> tuple[int, Secret] | None:
    best, low, high = None, max(qualities.start, 0), qualities.stop - 1
    while low <= high:
        quality = (low + high) // 2
        subsampling = "4:4:4" if quality >= _FULL_CHROMA_QUALITY else "4:2:0"
        secret = Secret(
            format_named("avif").encode(
                picture, quality=quality, speed=speed, subsampling=subsampling, advanced={"tune": "psnr"}
            ),
            name,
        )
        if len(pack(secret)) <= room:
            best, low = (quality, secret), quality + 1
        else:
            high = quality - 1
    return best
