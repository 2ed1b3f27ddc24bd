"""Crops, turns, and what people put around a picture or on it."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from underpaint.channels.damage import Random, noise
from underpaint.channels.resizing import Size, resize, to_side
from underpaint.pictures import as_seen

Shares = tuple[float, float]  # of the width and the height

SCREEN = (1080, 1920)
_WIDEST_POST, _TALLEST_POST = 1.91, 0.8
_CHAT = "See you at the station at half past six"


def cut(image: Image.Image, shares: Shares, place: float = 0.5) -> Image.Image:
    width, height = (max(round(side * share), 1) for side, share in zip(image.size, shares, strict=True))
    if (width, height) == image.size:
        return image
    left, top = int((image.width - width) * place), int((image.height - height) * place)
    return image.crop((left, top, left + width, top + height))


def to_aspect(size: Size, aspect: float) -> Shares:
    change = aspect * size[1] / size[0]
    return min(change, 1), min(1 / change, 1)


def to_feed(size: Size, value: float) -> Shares:
    aspect = size[0] / size[1]
    allowed = min(max(aspect, _TALLEST_POST), _WIDEST_POST)
    return (1, 1) if aspect == allowed else to_aspect(size, allowed)


def trimmed(size: Size, pixels: float) -> Shares:
    return max(1 - 2 * pixels / size[0], 0), max(1 - 2 * pixels / size[1], 0)


def inside_turned(size: Size, degrees: float) -> Shares:
    """The largest frame of the same shape that shows no empty corner."""
    angle = math.radians(degrees)
    share = 1 / (abs(math.cos(angle)) + abs(math.sin(angle)) * max(size) / min(size))
    return share, share


def rotate(image: Image.Image, degrees: float, rng: Random) -> Image.Image:
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=degrees % 90 == 0)


def straighten(image: Image.Image, degrees: float, rng: Random) -> Image.Image:
    return cut(rotate(image, degrees, rng), inside_turned(image.size, degrees))


def border(image: Image.Image, pixels: float, rng: Random) -> Image.Image:
    return ImageOps.expand(image, int(pixels), "white")


def caption(image: Image.Image, value: float, rng: Random) -> Image.Image:
    """A line of large text, and a round sticker over a tenth of the picture."""
    image = as_seen(image)
    draw, (width, height) = ImageDraw.Draw(image), image.size
    font = ImageFont.load_default(max(width // 16, 1))
    place, outline = (width / 2, 0.87 * height), width // 360
    draw.text(
        place, "Greetings from the coast", "white", font, "mm", stroke_width=outline, stroke_fill="black"
    )
    draw.circle((0.74 * width, 0.3 * height), math.sqrt(width * height / 10 / math.pi), "gold")
    return image


def on_screen(size: Size, value: float) -> float:
    return min(880 / size[0], 1200 / size[1])


def screenshot(image: Image.Image, value: float, rng: Random) -> Image.Image:
    """The picture in a chat on a phone."""
    shown = resize(as_seen(image), on_screen(image.size, value))
    screen = Image.new("RGB", SCREEN, (240, 240, 244))
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(40)
    for top in (*range(40, 320, 70), *range(400 + shown.height, SCREEN[1] - 60, 70)):
        draw.text((40, top), _CHAT, "black", font)
    screen.paste(shown, (150, 360))
    return screen


def photograph(image: Image.Image, share: float, rng: Random) -> Image.Image:
    """A camera's view of a screen or a print: each corner moved by up to `share`, blur and uneven light."""
    shown = resize(as_seen(image), to_side(image.size, 1400))
    width, height = shown.size
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    seen = corners + (0.1 + rng.uniform(-share, share, (4, 2))) * shown.size
    rows = [
        row
        for (x, y), (u, v) in zip(seen, corners, strict=True)
        for row in ((x, y, 1, 0, 0, 0, -u * x, -u * y), (0, 0, 0, x, y, 1, -v * x, -v * y))
    ]
    homography = tuple(np.linalg.solve(rows, corners.ravel()))
    size = round(1.2 * width), round(1.2 * height)
    view = shown.transform(size, Image.Transform.PERSPECTIVE, homography, Image.Resampling.BICUBIC, 1, "#333")
    light = Image.fromarray(rng.integers(190, 256, (2, 2), np.uint8)).resize(size, Image.Resampling.BILINEAR)
    lit = Image.composite(view, Image.new("RGB", size), light)
    return noise(lit.filter(ImageFilter.GaussianBlur(1)), 2, rng)
