"""Plain texts and archives, hidden as simple tools hide them."""

import base64
import gzip
import io
import pydoc_data.topics
import tarfile
import zipfile
import zlib

import numpy as np
from jpeg_covers import pick
from PIL import Image

PROSE = " ".join(" ".join(pydoc_data.topics.topics.values()).split()).encode("ascii", "ignore")
PATHS = {
    "rows": lambda values: values,
    "columns": lambda values: values.swapaxes(0, 1),
    "rows from the bottom": lambda values: values[::-1],
}
CHANNELS = ["RGB", "RGB", "BGR", "R", "G", "B", "A", "RGBA", "ABGR"]


def prose(length, rng):
    """From Python's manual, so it has code and tables in it too."""
    start = PROSE.index(b" ", rng.integers(len(PROSE) - length - 999)) + 1
    return PROSE[start : start + length]


def encoded(length, rng):
    return pick([base64.b64encode, base64.b16encode], rng)(rng.bytes(length))[:length]


def archive(length, rng):
    """The archive, and what should be saved of it."""
    text, stream, kind = prose(length, rng), io.BytesIO(), pick(["zip", "tar", "gzip", "zlib"], rng)
    if kind == "zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("note.txt", text)
    elif kind == "tar":
        with tarfile.open(fileobj=stream, mode="w") as file:
            (entry := tarfile.TarInfo("note.txt")).size = length
            file.addfile(entry, io.BytesIO(text))
        stream.truncate(2048)
    else:
        stream.write(gzip.compress(text) if kind == "gzip" else zlib.compress(text))
    return stream.getvalue(), text if kind == "zlib" else stream.getvalue()


def in_bits(image, message, channels="RGB", depth=1, bit_order="big", path="rows", skip=0):
    values = np.array(image.convert("RGBA" if "A" in channels else "RGB"))
    view, numbers = PATHS[path](values), ["RGBA".index(channel) for channel in channels]
    bits = np.unpackbits(np.frombuffer(message, np.uint8), bitorder=bit_order)
    groups = np.pad(bits, (0, -len(bits) % depth)).reshape(-1, depth) @ (1 << np.arange(depth))[::-1]
    samples = view[..., numbers].reshape(-1)
    samples[skip : skip + len(groups)] = samples[skip : skip + len(groups)] >> depth << depth | groups
    view[..., numbers] = samples.reshape(*view.shape[:2], -1)
    return Image.fromarray(values)


def in_any_order(image, message, rng):
    header = pick([b"", b"", len(message).to_bytes(4), len(message).to_bytes(4, "little")], rng)
    order = (
        pick(CHANNELS, rng),
        pick([1, 1, 1, 2, 4], rng),
        pick(["big", "little"], rng),
        pick(list(PATHS), rng),
    )
    return in_bits(image, header + message, *order), order
