"""What the benchmarks share."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

import underpaint
from underpaint.pictures import read_picture

UNDERPAINT = [sys.executable, "-m", "underpaint"]


def run_part(parts, doc, *options):
    """Parse `PART PHOTOS [--option PATH]...` and call that part with a scratch folder."""
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("part", choices=[part.__name__ for part in parts])
    parser.add_argument("photos", type=Path)
    for option in options:
        parser.add_argument(option, type=Path)
    arguments = vars(parser.parse_args())
    name = arguments.pop("part")
    with tempfile.TemporaryDirectory() as scratch:
        given = {option: value for option, value in arguments.items() if value}
        next(part for part in parts if part.__name__ == name)(scratch=Path(scratch), **given)


def photo_paths(folder):
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".png", ".jpg", ".jpeg"))


def centre_squares(folder, side):
    """Each photo's central square, scaled to `side`."""
    return [
        ImageOps.fit(read_picture(path), (side, side), Image.Resampling.LANCZOS)
        for path in photo_paths(folder)
    ]


def twelve_megapixels(photo):
    return ImageOps.fit(read_picture(photo), (4000, 3000), Image.Resampling.LANCZOS)


def shared(path, channel):
    """A file of what is left after the channel. Its noise is not the noise that hide checked against."""
    underpaint.degrade(path, channel, output=(output := path.with_suffix(".shared.png")), seed=1, force=True)
    return output


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float

    def __str__(self):
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s, {self.megabytes:.0f} MB"


# A child's peak memory starts at its parent's, so a small launcher stands between.
_LAUNCHER = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))"""


def process_cost(*command, repeats=3, status=0):
    """The median of whole processes, start-up included."""
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
            env=os.environ | {"UNDERPAINT_PASSPHRASE": "benchmark"},
            stdout=subprocess.PIPE,
        )
        assert result.returncode == status, command
        cpu, megabytes = map(float, result.stdout.split())
        costs.append(Cost(cpu, time.perf_counter() - started, megabytes))
    return sorted(costs)[repeats // 2]


def save_sheet(rows, side, path):
    sheet = Image.new("RGB", (side * len(rows[0]), side * len(rows)))
    for top, pictures in enumerate(rows):
        for left, picture in enumerate(pictures):
            sheet.paste(picture.resize((side, side), Image.Resampling.LANCZOS), (side * left, side * top))
    sheet.save(path, quality=82)
