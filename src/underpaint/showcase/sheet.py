"""Captioned pictures side by side."""

import textwrap
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps

_CELL = (420, 280)
_GAP, _CAPTION = 12, 28


@dataclass(frozen=True)
class Panel:
    caption: str
    content: Image.Image | str


def amplified_difference(cover: Image.Image, container: Image.Image) -> Image.Image:
    return ImageChops.subtract(container, cover, scale=0.1, offset=128)


def draw_sheet(rows: list[list[Panel]]) -> Image.Image:
    across, down = _CELL[0] + _GAP, _CELL[1] + _CAPTION + _GAP
    sheet = Image.new("RGB", (_GAP + across * max(map(len, rows)), _GAP + down * len(rows)), "white")
    pen = ImageDraw.Draw(sheet)
    for row, panels in enumerate(rows):
        for column, panel in enumerate(panels):
            left, top = _GAP + column * across, _GAP + row * down + _CAPTION
            pen.text((left, top - _CAPTION + 4), panel.caption, "black", ImageFont.load_default(17))
            if isinstance(panel.content, str):
                pen.rectangle((left, top, left + _CELL[0], top + _CELL[1]), "whitesmoke")
                words = textwrap.fill(panel.content, 32)
                pen.multiline_text(
                    (left + 20, top + 20), words, "black", ImageFont.load_default(24), spacing=10
                )
            else:
                sheet.paste(
                    ImageOps.pad(panel.content, _CELL, Image.Resampling.LANCZOS, "white"), (left, top)
                )
    return sheet
