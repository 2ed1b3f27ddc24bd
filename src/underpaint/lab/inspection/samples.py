"""A picture's samples as its file stores them: not turned upright, and with a palette's indices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from underpaint.pictures import Photo, PictureSource
from underpaint.pictures.decoders import DECODERS
from underpaint.pictures.quiet import no_warnings
from underpaint.support.arrays import Bytes

NAMES = {
    "R": "red",
    "G": "green",
    "B": "blue",
    "A": "alpha",
    "L": "grey",
    "P": "palette index",
    "C": "cyan",
    "M": "magenta",
    "Y": "yellow",
    "K": "black",
}
_AS_THEY_ARE = ("L", "LA", "P", "PA", "RGB", "RGBA", "CMYK")
_BAND, _MOST_BANDS = 16, 32  # the least rows in a band
_OTHER_BYTE = {"16B": "16L", "16L": "16B", "16N": "16B"}


@dataclass(frozen=True)
class Samples:
    values: Bytes  # height x width x channels
    channels: str  # a letter of `NAMES` for each
    palette: Bytes | None = None

    def plane(self, channel: str) -> Bytes:
        return self.values[..., self.channels.index(channel)]


def sample_bands(size: tuple[int, int], pixels: int) -> list[tuple[int, int, int, int]]:
    """The boxes of bands from all over a picture, with about this many pixels in all."""
    width, height = size
    if width * height <= pixels:
        return [(0, 0, width, height)]
    rows = min(_BAND, height)
    width = min(width, pixels // rows)
    count = min(pixels // width // rows, _MOST_BANDS)
    rows = max(rows, pixels // width // count // 8 * 8)
    tops = (np.arange(count) + 0.5) / count * (height - rows)
    return [(0, top, width, top + rows) for top in (tops // 8 * 8).astype(int).tolist()]


def _samples_of(image: Image.Image) -> Samples:
    if image.mode.startswith("I"):
        return Samples(np.asarray(image).astype(np.uint8)[..., None], "L")
    palette = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3) if "P" in image.mode else None
    return Samples(np.atleast_3d(np.asarray(image)), image.mode, palette)


def _read_low_bytes(image: Any) -> None:
    """Pillow keeps the high byte of 16-bit colour. Told the opposite byte order, it keeps the low one."""
    for number, tile in enumerate(image.tile):
        layout, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
        colours, _, order = str(layout).partition(";")
        if order in _OTHER_BYTE and colours in ("RGB", "RGBA"):
            image.tile[number] = tile._replace(args=(f"{colours};{_OTHER_BYTE[order]}", *rest))


def stored_samples(photo: Photo, source: PictureSource) -> Samples:
    """`photo` was read from `source`. Of 16 bits, these are the lower eight."""
    image = source if isinstance(source, Image.Image) else photo.image
    with no_warnings():
        if photo.data and photo.format:
            image = DECODERS[photo.format](photo.data)
            if photo.depth == 16:
                _read_low_bytes(image)
            elif image.mode == photo.image.mode and photo.orientation == 1:
                image = photo.image  # which is decoded already
        return _samples_of(image if image.mode in _AS_THEY_ARE or image.mode[0] == "I" else photo.image)
