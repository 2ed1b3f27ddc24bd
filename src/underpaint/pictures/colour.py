"""Colour modes, profiles and transparency."""

import hashlib
import io
from typing import Any

import numpy as np
from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures.profiles import ColourTags
from underpaint.pictures.strips import strips
from underpaint.support.arrays import Bytes, Integers

_PROFILE_SPACE = slice(16, 20)  # where an ICC header names the colour space it describes
_TAGS, _INFERRED = "colour_tags", "profile_is_inferred"  # keys of an image's `info`


def has_alpha(image: Image.Image) -> bool:
    return image.mode in ("LA", "RGBA")


def flatten(image: Image.Image) -> Image.Image:
    """The picture on a white ground, as most services show a transparent one."""
    if not has_alpha(image):
        return image
    ground = Image.new(image.mode[:-1], image.size, "white")
    ground.paste(image, mask=image)
    ground.info = dict(image.info)
    return ground


def luma(image: Image.Image) -> Image.Image:
    if image.mode == "L" and not image.info:
        return image
    grey = flatten(image).convert("L")
    grey.info = {}  # a colour profile would not fit it
    return grey


def digest(image: Image.Image) -> bytes:
    """Names a picture by its pixels, so that a lossless copy in another format is the same picture."""
    hasher = hashlib.sha256(f"{image.size}".encode())
    for box in strips(image.size):
        hasher.update(image.crop(box).convert("RGB").tobytes())
    return hasher.digest()


def with_colours(image: Image.Image, colours: Image.Image) -> Image.Image:
    """New L or RGB `colours` under the transparency and the profile of `image`."""
    if has_alpha(image):
        colours.putalpha(image.getchannel("A"))
    colours.info = dict(image.info)
    return colours


def colour_samples(image: Image.Image) -> Bytes:
    """A new array of height x width x 1 or 3."""
    samples = np.empty((image.height, image.width, len(image.mode.removesuffix("A"))), np.uint8)
    for box in strips(image.size):  # in one go, Pillow would make two more copies on the way
        samples[box[1] : box[3]] = np.atleast_3d(np.asarray(_colours(image.crop(box))))
    return samples


def with_samples(image: Image.Image, samples: Integers) -> Image.Image:
    return with_colours(image, Image.frombytes(image.mode.removesuffix("A"), image.size, samples.data))


def _colours(image: Image.Image) -> Image.Image:
    return image.convert(image.mode[:-1]) if has_alpha(image) else image


def to_srgb(image: Image.Image) -> Image.Image:
    """Apply the embedded profile, for a destination that cannot carry it. The result is RGB or RGBA."""
    colours = _colours(image)
    if profile := image.info.get("icc_profile"):
        from PIL import ImageCms

        try:
            source, target = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            colours = ImageCms.profileToProfile(colours, source, target, outputMode="RGB") or colours
        except (OSError, ImageCms.PyCMSError) as error:
            raise BadInputError("the picture's colour profile is damaged") from error
    converted = with_colours(image, colours.convert("RGB"))
    converted.info = {}
    return converted


def as_seen(image: Image.Image) -> Image.Image:
    """Opaque sRGB, as a viewer shows it."""
    return flatten(to_srgb(image))


def to_rgb(image: Image.Image) -> Image.Image:
    """A grey picture with the same look in RGB or RGBA. Only an embedded profile changes its levels."""
    if image.mode.startswith("RGB"):
        return image
    if not has_inferred_profile(image):
        return to_srgb(image)
    coloured = image.convert(image.mode.replace("L", "RGB"))
    coloured.info = _colour_info(b"", colour_tags(image), grey=False)
    return coloured


def with_even_steps(image: Image.Image) -> Image.Image:
    """A picture in linear light moved to sRGB's curve. In its own, a small change to a shadow shows."""
    if not (has_inferred_profile(image) and (levels := colour_tags(image).levels_in_srgb())):
        return image
    moved = image.point([level for band in image.mode for level in (range(256) if band == "A" else levels)])
    moved.info = {}
    return moved


def colour_tags(image: Image.Image) -> ColourTags:
    return image.info.get(_TAGS) or ColourTags.of(image.info)


def has_inferred_profile(image: Image.Image) -> bool:
    """Whether the profile only restates the colour tags."""
    return bool(image.info.get(_INFERRED)) and "icc_profile" in image.info


def without_inferred_profile(image: Image.Image) -> Image.Image:
    """For a picture that sender and receiver share. What they compute from it is part of the format."""
    if not has_inferred_profile(image):
        return image
    bare = image._new(image.im)
    bare.info = {}
    return bare


def to_eight_bits(image: Image.Image, tags: ColourTags) -> Image.Image:
    """The same look in L, LA, RGB or RGBA, with no metadata but the colour tags and a profile that fits."""
    profile = b"" if has_inferred_profile(image) else image.info.get("icc_profile") or b""
    if image.mode == "CMYK":
        image.info = {"icc_profile": profile} if profile[_PROFILE_SPACE] == b"CMYK" else {}
        return to_srgb(image)
    grey = image.mode in ("1", "L", "LA", "La")
    mode = "L" if grey else "RGB"
    if image.has_transparency_data:
        image = image.convert(mode + "A")
        if image.getchannel("A").getextrema() != (255, 255):
            mode += "A"
    if image.mode != mode:
        image = image.convert(mode)
    image.info = _colour_info(profile, tags, grey=grey)
    return image


def _colour_info(profile: bytes, tags: ColourTags, *, grey: bool) -> dict[Any, Any]:
    info: dict[Any, Any] = {} if tags == ColourTags() else {_TAGS: tags}
    if profile[_PROFILE_SPACE] == (b"GRAY" if grey else b"RGB "):
        return info | {"icc_profile": profile}
    inferred = info and tags.profile(grey=grey)
    return info | ({"icc_profile": inferred, _INFERRED: True} if inferred else {})
