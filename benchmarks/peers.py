"""`underpaint bench` with other people's tools among the methods.

    pip install invisible-watermark blind-watermark stegano; apt install steghide
    python benchmarks/peers.py -o OUT --photos KODAK --method robust --method steghide ...

Each runs with its own defaults. The watermarks are told the secret's length, which they cannot find.
"""

import base64
import io
import multiprocessing
import subprocess
import sys
import tempfile
from abc import abstractmethod
from pathlib import Path

import numpy as np
from PIL import Image

from underpaint import Capacity, DoesNotFitError, Hidden, NothingFoundError, Secret
from underpaint.cli.commands import run
from underpaint.methods import ENTRY_POINT_GROUP
from underpaint.methods.base import Method


class Peer(Method):
    length = 0

    @abstractmethod
    def write(self, image, data, number): ...

    @abstractmethod
    def read(self, image, number): ...

    def hide(self, secret, cover, key, output, options, *, fit):
        self.length = len(secret.data)
        marked = self.write(cover.image, secret.data, int(key.words(1)[0]))
        return Hidden(output.encode(marked), self.name, None)

    def reveal(self, picture, key, options):
        try:
            return Secret(self.read(picture.image, int(key.words(1)[0])))
        except ImportError:
            raise
        except Exception as error:  # each has its own ways to say that it found nothing
            raise NothingFoundError from error

    def capacity(self, cover, options):
        return Capacity(self.name, 0)  # bench does not ask


def to_bgr(image):
    return np.array(image)[..., ::-1].copy()


def from_bgr(samples):
    return Image.fromarray(np.rint(samples[..., ::-1]).clip(0, 255).astype(np.uint8))


class InvisibleWatermark(Peer):
    """Its `dwtDctSvd`, the sturdier of its two classic methods."""

    name = "invisible-watermark"

    def write(self, image, data, number):
        from imwatermark import WatermarkEncoder

        encoder = WatermarkEncoder()
        encoder.set_watermark("bytes", data)
        return from_bgr(encoder.encode(to_bgr(image), "dwtDctSvd"))

    def read(self, image, number):
        from imwatermark import WatermarkDecoder

        return bytes(WatermarkDecoder("bytes", 8 * self.length).decode(to_bgr(image), "dwtDctSvd"))


class BlindWatermark(Peer):
    name = "blind-watermark"

    def marker(self, number):
        multiprocessing.set_start_method(None, force=True)  # its import insists on choosing one
        from blind_watermark import WaterMark, bw_notes

        bw_notes.close()
        return WaterMark(password_wm=number, password_img=number)

    def write(self, image, data, number):
        marker = self.marker(number)
        marker.read_img(img=to_bgr(image))
        marker.read_wm(np.unpackbits(np.frombuffer(data, np.uint8)).astype(bool), mode="bit")
        return from_bgr(marker.embed())

    def read(self, image, number):
        bits = self.marker(number).extract(embed_img=to_bgr(image), wm_shape=8 * self.length, mode="bit")
        return np.packbits(np.asarray(bits) >= 0.5).tobytes()


class Stegano(Peer):
    """It takes text, so the bytes go as Base85."""

    name = "stegano"

    def write(self, image, data, number):
        from stegano import lsb

        return lsb.hide(image.copy(), base64.b85encode(data).decode())

    def read(self, image, number):
        from stegano import lsb

        return base64.b85decode(lsb.reveal(image.copy()))


def steghide(verb, picture, number, *arguments, data=b""):
    """Give it a BMP or JPEG file's bytes. Returns what it printed, and the file afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "picture")
        path.write_bytes(picture)
        command = ["steghide", verb, "-cf" if verb == "embed" else "-sf", path, "-p", str(number), "-q"]
        done = subprocess.run([*command, *arguments], input=data, capture_output=True)
        if done.returncode:
            raise DoesNotFitError(done.stderr.decode(errors="replace").strip())
        return done.stdout, path.read_bytes()


def as_bmp(image):
    stream = io.BytesIO()
    image.save(stream, "BMP")
    return stream.getvalue()


class Steghide(Peer):
    name = "steghide"

    def write(self, image, data, number):
        return Image.open(io.BytesIO(steghide("embed", as_bmp(image), number, "-ef", "-", data=data)[1]))

    def read(self, image, number):
        return steghide("extract", as_bmp(image), number, "-xf", "-")[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as site:  # the entry points that installing this file would write
        (record := Path(site, "peers-0.dist-info")).mkdir()
        lines = [f"{peer.name} = peers:{peer.__name__}" for peer in Peer.__subclasses__()]
        (record / "entry_points.txt").write_text("\n".join([f"[{ENTRY_POINT_GROUP}]", *lines]))
        sys.path.append(site)
        sys.exit(run(["bench", *sys.argv[1:]]))
