"""The figures of docs/addresses-and-albums.md: `python benchmarks/albums.py PART PHOTOS [--more PHOTOS]`."""

import os
import random
import resource
import subprocess
import sys
import zlib

from common import UNDERPAINT, photo_paths, row, run_part

import underpaint
from underpaint.albums import Part, find_many, gather
from underpaint.payload.pack import FLAG_BYTES, pack
from underpaint.payload.parts import PART_BYTES

PASSPHRASE = "benchmark"
# As the services' presets, but by another program.
SERVICES = {"whatsapp": ("1280x1280>", "70"), "signal": ("1600x1600>", "70")}
HARD_EDITS = {
    "half the area": "-gravity NorthWest -crop 71%x71%+0+0 +repage",
    "9:16": "-gravity center -crop 9:16 +repage",
    "turned": "-rotate 17",
    "mirrored": "-flop",
    "sepia": "-sepia-tone 80%",
    "640 px": "-resize 640x640",
}
TEXTS = (
    "Meet at noon",
    "Please meet me at the station tomorrow morning, and bring the documents with you.",
    "https://www.example.com/shared/photos/2026/summer/index.html?key=7f3a9c",
    __doc__,
)


def cpu_seconds(*arguments):
    """Of one command, with its start-up and its workers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"UNDERPAINT_PASSPHRASE": PASSPHRASE}
    subprocess.run([*UNDERPAINT, *map(str, arguments)], env=environment, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def send(path, target, *steps):
    subprocess.run(["convert", path, "-strip", "-sampling-factor", "4:2:0", *steps, target], check=True)
    return target


def trip(covers, scratch, length, service, spare, *more):
    """An album through a service, then without each picture in turn. Some are also timed alone."""
    secret, album, arrived = random.Random(0).randbytes(length), scratch / "album", scratch / "arrived"
    (scratch / "secret").write_bytes(secret)
    given = [word for each in covers for word in ("--cover", each)]
    hiding = cpu_seconds("hide", scratch / "secret", *given, "--split", "--spare", spare, "-o", album, *more)
    arrived.mkdir()
    size, quality = SERVICES[service]
    for path in photo_paths(album):
        send(path, arrived / f"{path.stem}.jpg", "-resize", size, "-quality", quality)
    revealing = cpu_seconds("reveal", arrived, "-o", scratch / "received")
    assert (scratch / "received/secret").read_bytes() == secret
    found = list(find_many(arrived, passphrase=PASSPHRASE, jobs=1))
    parts = {each.path: each.result for each in found if isinstance(each.result, Part)}
    rests = [[part for other, part in parts.items() if other != path] for path in parts if spare]
    exact = sum(not (whole := gather(rest)[0]).missing and whole.open().data == secret for rest in rests)
    row("bytes", "pictures", "read", "exact with one lost", "hide, CPU s", "reveal, CPU s")
    row(
        length,
        len(found),
        len(parts),
        f"{exact} of {len(rests)}" if spare else "",
        f"{hiding:.1f}",
        f"{revealing:.1f}",
    )

    originals, singles = {path.stem: path for each in covers for path in photo_paths(each)}, []
    for path in list(parts)[::3]:
        (scratch / "s").write_bytes(os.urandom(len(parts[path].piece) + PART_BYTES - FLAG_BYTES - 2))
        single = scratch / f"single{originals[path.stem].suffix}"
        hide = cpu_seconds(
            "hide", scratch / "s", "--cover", originals[path.stem], "-o", single, "--force", *more
        )
        shared = send(single, scratch / "single-sent.jpg", "-resize", size, "-quality", quality)
        singles.append((hide, cpu_seconds("reveal", shared, "-o", scratch / "s", "--force")))
    for verb, total, each in zip(
        ("hide", "reveal"), (hiding, revealing), zip(*singles, strict=True), strict=True
    ):
        row(
            verb,
            f"{total / len(found) / (sum(each) / len(each)):.2f} of one for each picture",
            f"{len(each)} timed",
        )


def small(photos, scratch):
    trip([photos], scratch, 8 << 10, "whatsapp", 1)


def whatsapp(photos, scratch):
    trip([photos], scratch, 32 << 10, "whatsapp", 1)


def whatsapp_full(photos, scratch):
    trip([photos], scratch, 60 << 10, "whatsapp", 1)


def signal(photos, scratch, more=None):
    trip([photos, *filter(None, [more])], scratch, 200 << 10, "signal", 0, "--survive", "signal")


def letters(photos, scratch):
    """80 bytes to an address against 128 under a passphrase, through edits by another program."""
    me, key = underpaint.Identity.generate(), underpaint.Key.from_passphrase(PASSPHRASE)
    ways = {
        "address": (80, {"to": me.address}, {"identity": me}),
        "passphrase": (128, *[{"passphrase": key}] * 2),
    }
    for name, (length, sender, receiver) in ways.items():
        survived, levels = [], []
        for number, photo in enumerate(photo_paths(photos)[::2]):
            secret = random.Random(number).randbytes(length)
            hidden = underpaint.hide(secret, photo, output=scratch / "out.jpg", force=True, **sender)
            levels.append((hidden.protection.name, round(hidden.psnr, 1)))
            posted = send(
                scratch / "out.jpg", scratch / "posted.jpg", "-resize", "1080x1080", "-quality", "70"
            )
            edited = [
                send(posted, scratch / f"{n}.jpg", *edit.split(), "-quality", "80")
                for n, edit in enumerate(HARD_EDITS.values())
            ]
            outcomes = underpaint.reveal_many(edited, method="robust", jobs=1, **receiver)
            survived += [each.result is not None and each.result.data == secret for each in outcomes]
        row(name, length, f"{sum(survived)} of {len(survived)}", levels)


def texts(photos, scratch):
    row("bytes", "deflate", "as packed")
    for text in TEXTS:
        data = text.encode()
        row(
            len(data),
            min(len(zlib.compress(data, 9, -15)), len(data)),
            len(pack(underpaint.Secret(data))) - FLAG_BYTES,
        )


if __name__ == "__main__":
    run_part([small, whatsapp, whatsapp_full, signal, letters, texts], __doc__, "--more")
