"""The tools that hide in a JPEG, each filling a share of its capacity with random bytes.

steghide, outguess and the F5 in stegosuite are Debian's programs. JSteg is the lab's simulation.
"""

import io
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from underpaint.lab.jpeg_controls import with_jsteg
from underpaint.pictures.coefficients import Coefficients

STEGHIDE_OVERHEAD = 40  # bytes of header, checksum and padding


def as_jpeg(image, **options):
    image.save(stream := io.BytesIO(), "JPEG", **options)
    return stream.getvalue()


def recompressed(data, quality):
    """What outguess and F5 make of a JPEG before they hide in it."""
    return as_jpeg(Image.open(io.BytesIO(data)).convert("RGB"), quality=quality)


def _run(command, cover, message):
    """The picture that the command writes, or None if it refuses."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "cover.jpg").write_bytes(cover)
        Path(scratch, "message").write_bytes(message)
        done = subprocess.run(command.split(), cwd=scratch, capture_output=True)
        return None if done.returncode else Path(scratch, "out.jpg").read_bytes()


def steghide(cover, share, rng):
    """Its capacity is a bit for every three coefficients that are not zero."""
    length = round(share * np.count_nonzero(Coefficients(cover).values) / 24) - STEGHIDE_OVERHEAD
    command = f"steghide embed -cf cover.jpg -ef message -sf out.jpg -N -q -p {rng.integers(1 << 32)}"
    return _run(command, cover, rng.bytes(max(length, 1)))


def outguess(cover, share, rng, quality=75, seeds=256):
    """Its capacity is half a bit for every coefficient but 0 and 1. The numbers are its own defaults."""
    usable = np.count_nonzero(Coefficients(recompressed(cover, quality)).values >> 1)
    command = f"outguess -k {rng.integers(1 << 32)} -p {quality} -i {seeds} -d message cover.jpg out.jpg"
    return _run(command, cover, rng.bytes(max(round(share * usable / 16), 1)))


def jsteg(cover, share, rng):
    """Any of four kinds: in order or scattered, by value or by magnitude."""
    return with_jsteg(cover, share, rng, scattered=rng.random() < 0.4, by_magnitude=rng.random() < 0.4)


@contextmanager
def real_f5(quality=80):
    """Westfeld's encoder at its default quality, as a function like the others. It needs Java and Xvfb."""
    jars = [*Path("/usr/share/stegosuite").glob("*.jar"), "/usr/share/java/slf4j-api.jar"]
    command = [
        "xvfb-run",
        "-a",
        "java",
        "-cp",
        ":".join(map(str, jars)),
        Path(__file__).with_name("RealF5.java"),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(command, text=True, **pipes) as java:

        def embed(cover, share, rng):
            sizes = np.abs(Coefficients(recompressed(cover, quality)).values.reshape(-1, 64)[:, 1:])
            capacity = (np.count_nonzero(sizes) - 0.51 * np.count_nonzero(sizes == 1)) / 8
            source, output = Path(scratch, "cover.bmp"), Path(scratch, "out.jpg")
            Image.open(io.BytesIO(cover)).convert("RGB").save(source)
            print(
                source,
                output,
                quality,
                max(round(share * capacity), 1),
                sep="\t",
                file=java.stdin,
                flush=True,
            )
            return output.read_bytes() if java.stdout.readline() else None

        yield embed
