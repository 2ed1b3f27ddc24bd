"""A picture of the bit planes, in which a message shows as a patch of even noise."""

from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from underpaint.lab.inspection.samples import NAMES, stored_samples
from underpaint.pictures import PictureSource, read_photo

_BITS = (0, 1, 2, 7)
_SIDE, _MARGIN, _CAPTION, _LEAST_WIDTH = 512, 8, 24, 190
_PAPER = 235


def bit_planes(picture: PictureSource) -> Image.Image:
    """A row for each channel, and a column for each of the three lowest bits and the highest."""
    samples = stored_samples(read_photo(picture), picture)
    # Skipping pixels keeps noise as noise, where averaging would turn it grey.
    longest = max(samples.values.shape[:2])
    step, zoom = -(-longest // _SIDE), max(_SIDE // 2 // longest, 1)
    values = samples.values[::step, ::step].repeat(zoom, axis=0).repeat(zoom, axis=1)
    down, across = values.shape[0] + _CAPTION + _MARGIN, max(values.shape[1], _LEAST_WIDTH) + _MARGIN
    sheet = Image.new("L", (across * len(_BITS) + _MARGIN, down * len(samples.channels)), _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for (row, channel), (column, bit) in product(enumerate(samples.channels), enumerate(_BITS)):
        left, top = _MARGIN + column * across, row * down
        pen.text((left, top + 4), f"{NAMES[channel]}, bit {bit}{' (lowest)' * (bit == 0)}", 0, font)
        sheet.paste(Image.fromarray((values[..., row] >> bit & 1) * np.uint8(255)), (left, top + _CAPTION))
    return sheet
