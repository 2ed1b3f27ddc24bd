"""CPU time and peak memory of each method through the command line, the API and the page. Linux only.

PHOTO is one large photo. It is scaled down for the smaller covers, and repeated for the largest.
"""

import argparse
import multiprocessing
import random
import re
import signal
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import psutil
from common import UNDERPAINT, process_cost, row, twelve_megapixels
from PIL import Image, ImageOps

import underpaint
from underpaint.methods import NAMES, method_named
from underpaint.web import messages

PHOTO_SIZES = {"256px": (256, 256), "2MP": (1632, 1224), "12MP": (4000, 3000), "100MP": (11552, 8664)}
GENERATED_SIZES = {f"{side}px": (side, side) for side in (256, 512, 768, 1024)}
PIXELS_PER_BYTE = {"stealth": 1200, "dense": 4}  # the other methods that carry bytes get 32
PASSPHRASE = "benchmark"


@dataclass(frozen=True)
class Case:
    method: str
    secret: Path
    output: Path
    source: dict  # `cover` or `size`

    def options(self, verb):
        shared = self.source if verb == "hide" or self.method == "digdh" else {}
        return {"method": self.method} | shared


def cover_file(photo, size, scratch):
    path = scratch / f"cover-{size[0]}.jpg"
    if not path.exists():
        cover = Image.new("RGB", size)
        tile = photo if size[0] > photo.width else ImageOps.fit(photo, size, Image.Resampling.LANCZOS)
        for corner in product(range(0, size[0], tile.width), range(0, size[1], tile.height)):
            cover.paste(tile, corner)
        cover.save(path, quality=92)
    return path


def prepare(method, size, photo, scratch):
    generates = method_named(method).generates
    source = {"size": f"{size[0]}x{size[1]}"} if generates else {"cover": cover_file(photo, size, scratch)}
    if method in ("unet", "digdh", "prompt-free"):
        secret = cover_file(photo, size if generates else (size[0] // 4, size[1] // 4), scratch)
    else:
        secret, pixels = scratch / f"{size[0]}", size[0] * size[1]
        length = pixels // PIXELS_PER_BYTE[method] if method in PIXELS_PER_BYTE else 8 if generates else 32
        secret.write_bytes(random.Random(0).randbytes(length))
    suffix = "jpg" if method in ("robust", "stealth") else "png"
    return Case(method, secret, scratch / f"{method}-{size[0]}.{suffix}", source)


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def command_line(verb, case, small):
    """A whole process, with its start-up and the key's derivation."""
    files = [case.secret, "-o", case.output] if verb == "hide" else [case.output, "-o", "-"]
    options = [f"--{name}={value}" for name, value in case.options(verb).items()]
    cost = process_cost(*UNDERPAINT, verb, *files, *options, "--force", repeats=1)
    return cost.cpu, cost.megabytes


def call(verb, case, key):
    if verb == "hide":
        underpaint.hide(case.secret, passphrase=key, output=case.output, force=True, **case.options(verb))
    else:
        underpaint.reveal(case.output, passphrase=key, **case.options(verb))


def warm_call(verb, case, small):
    key = underpaint.Key.from_passphrase(PASSPHRASE)
    call("hide", small, key)
    started = time.process_time()
    call(verb, case, key)
    return time.process_time() - started, peak_megabytes(psutil.Process())


def api(verb, case, small):
    """One call, in a process that has its key, libraries and models."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(warm_call, verb, case, small).result()


def ask(address, **fields):
    fields = {
        name: value.read_bytes() if isinstance(value, Path) else value for name, value in fields.items()
    }
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{address}work", messages.encode(fields)) as response:
        *_, answer = map(messages.decode, messages.unframed(response))
    assert "error" not in answer, answer
    return answer


def page(verb, case, small):
    """The first job after the page opens: the server and its worker, with previews, without a browser."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*UNDERPAINT, "ui", "--no-browser"], **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            ask(address, job="setup")
            processes = [psutil.Process(server.pid), *psutil.Process(server.pid).children()]
            started = sum(sum(process.cpu_times()[:2]) for process in processes)
            if verb == "hide":
                files = {"secret": case.secret, "name": case.secret.name, "format": case.output.suffix}
            else:
                files = {"picture": case.output}
            answer = ask(address, job=verb, passphrase=PASSPHRASE, **files, **case.options(verb))
            if verb == "hide":
                case.output.write_bytes(answer["data"])
            spent = sum(sum(process.cpu_times()[:2]) for process in processes) - started
            return spent, sum(map(peak_megabytes, processes))
        finally:
            server.send_signal(signal.SIGINT)


def main():
    fronts = {front.__name__: front for front in (command_line, api, page)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--methods", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--sizes", nargs="+", choices=PHOTO_SIZES | GENERATED_SIZES)
    parser.add_argument("--fronts", nargs="+", choices=fronts, default=list(fronts))
    arguments = parser.parse_args()
    photo, columns = twelve_megapixels(arguments.photo), list(product(arguments.fronts, ("hide", "reveal")))
    row("Method", "Size", *(f"{front}: {verb}" for front, verb in columns))
    row(*["---"] * (2 + len(columns)))
    with tempfile.TemporaryDirectory() as scratch:
        for method in arguments.methods:
            sizes = GENERATED_SIZES if method_named(method).generates else PHOTO_SIZES
            small = prepare(method, sizes["256px"], photo, Path(scratch))
            for label in (label for label in sizes if label in (arguments.sizes or sizes)):
                case = prepare(method, sizes[label], photo, Path(scratch))
                costs = [fronts[front](verb, case, small) for front, verb in columns]
                row(f"`{method}`", label, *(f"{cpu:.2f} s, {megabytes:.0f} MB" for cpu, megabytes in costs))


if __name__ == "__main__":
    main()
