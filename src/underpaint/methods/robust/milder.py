"""Gentler routes on which a refused secret would fit."""

from PIL import Image

from underpaint.errors import Remedy
from underpaint.methods.base import Options
from underpaint.pictures import FileFormat


def milder_routes(
    cover: Image.Image, output: FileFormat, options: Options, length: int, room: int
) -> list[Remedy]:
    return []
