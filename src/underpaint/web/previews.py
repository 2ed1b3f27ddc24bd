"""Pictures as the page shows them: PNGs of screen size, since a browser reads neither HEIC nor TIFF."""

import numpy as np
from PIL import Image, ImageChops

from underpaint.pictures import flatten, format_named, strips, to_srgb
from underpaint.web.messages import Fields

_SCREEN, _THUMBNAIL = 1400, 400
_CLOSE_UP = 900, 600
_UNCLIPPED_SHARE = 0.99  # of the changed pixels


def preview(image: Image.Image, *, small: bool = False) -> bytes:
    return png(_fitted(image, _THUMBNAIL if small else _SCREEN))


def comparison(cover: Image.Image, result: Image.Image) -> Fields:
    """Before, after and the change, whole. Shrinking hides a change, so a large photo adds a close-up."""
    change = Image.new("L", cover.size)
    for box in strips(cover.size):
        parts = (
            flatten(_comparable(image.crop(box), other))
            for image, other in [(cover, result), (result, cover)]
        )
        red, green, blue = ImageChops.difference(*parts).split()
        change.paste(ImageChops.lighter(ImageChops.lighter(red, green), blue), box)
    change, gain = _amplified(change)
    # Shrinking dims changes that lie far apart.
    whole, further_gain = _amplified(_fitted(change))
    views = {
        "before": preview(cover),
        "after": preview(result),
        "change": png(whole),
        "gain": gain * further_gain,
    }
    if max(cover.size) <= _SCREEN:
        return views
    width, height = map(min, cover.size, _CLOSE_UP)
    left, top = (cover.width - width) // 2, (cover.height - height) // 2
    for name, image in ("before", cover), ("after", result), ("change", change):
        views[f"close_{name}"] = png(image.crop((left, top, left + width, top + height)))
    return views | {"close_gain": gain}


def _comparable(image: Image.Image, other: Image.Image) -> Image.Image:
    """A method or a format may have taken the result to sRGB, which is no part of the change."""
    same_profile = image.info.get("icc_profile") == other.info.get("icc_profile")
    return flatten(image).convert("RGB") if same_profile else to_srgb(image)


def _amplified(change: Image.Image) -> tuple[Image.Image, int]:
    changed = np.cumsum(change.histogram()[1:])
    gain = 255 // (1 + int(np.searchsorted(changed, _UNCLIPPED_SHARE * changed[-1]))) if changed[-1] else 1
    return change.point([min(level * gain, 255) for level in range(256)]), gain


def _fitted(image: Image.Image, longest_side: int = _SCREEN) -> Image.Image:
    scale = min(longest_side / max(image.size), 1)
    width, height = (max(round(side * scale), 1) for side in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1)


def png(image: Image.Image) -> bytes:
    return format_named("png").encode(image, compress_level=0)  # it only crosses loopback
