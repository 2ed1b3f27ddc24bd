"""The figures of docs/inspect.md."""

import time
from collections import Counter
from functools import partial

import numpy as np
from clean_pictures import clean_files
from common import UNDERPAINT, centre_squares, photo_paths, process_cost, row, run_part, twelve_megapixels
from hidden_messages import archive, encoded, in_any_order, in_bits, prose
from jpeg_covers import edited, log_uniform, part_of, pick, saved
from jpeg_tools import as_jpeg, outguess, real_f5, steghide
from PIL import Image

from underpaint import BadInputError, inspect
from underpaint.lab.controls import with_random_bits
from underpaint.lab.jpeg_controls import with_f5, with_jsteg
from underpaint.pictures import as_seen, format_named, pictures_in, read_picture

PNG = format_named("png")


def _tally(files):
    verdicts = Counter()
    for label, data in files:
        try:
            found = inspect(data)
        except BadInputError:
            continue
        verdicts[found.verdict] += 1
        if found.suspect:
            row(label, found.findings[0].sentence, found.findings[0].evidence)
    row(verdicts.total(), *verdicts.items())


def clean(photos, scratch, count=600):
    """Edits of the photos and drawings, in every format."""
    _tally(clean_files(photo_paths(photos), count, np.random.default_rng(1)))


def untouched(photos, scratch):
    """Every picture below PHOTOS, as it is."""
    _tally((path, path) for path in pictures_in(photos))


def messages(photos, scratch, count=100):
    """Texts and archives in the bit planes and after the end. One counts if it is saved whole."""
    rng, covers = np.random.default_rng(1), centre_squares(photos, 192)

    def appended(cover, message, rng):
        return format_named(pick(["png", "jpg", "webp", "bmp", "tiff"], rng)).encode(cover) + message, None

    for make, length in (prose, 64), (encoded, 64), (archive, 300), (prose, 16):
        found = Counter()
        for cover, hide in [
            (pick(covers, rng), hide) for hide in (in_any_order, appended) for _ in range(count)
        ]:
            message, wanted = made if isinstance(made := make(length, rng), tuple) else (made, made)
            picture, way = hide(cover, message, rng)
            files = inspect(picture).files().values()
            found[hide.__name__] += (hit := any(wanted in data or message in data for data in files))
            if not hit and length > 16:
                row("missed", way, message[:64])
        row(make.__name__, length, *(f"{name}: {hits} of {count}" for name, hits in found.items()))


def lowest_bits(photos, scratch):
    """Random bits, which only statistics can find."""
    rng, pictures = np.random.default_rng(0), [as_seen(read_picture(path)) for path in photo_paths(photos)]

    def scattered(share, picture):
        return with_random_bits("lsb-replacement", picture, share * len(picture.mode), rng)

    def whole(channel, picture):
        return in_bits(picture, rng.bytes(picture.width * picture.height // 8), channel)

    def indices(picture):
        palette = picture.quantize()
        (changed := scattered(1, Image.fromarray(np.asarray(palette)))).putpalette(palette.getpalette())
        return changed

    ways = {share: partial(scattered, share) for share in (0, 0.05, 0.1, 0.5)}
    ways |= {channel: partial(whole, channel) for channel in "BA"} | {"indices": indices}
    ways |= {f"first {n} B": lambda picture, n=n: in_bits(picture, rng.bytes(n)) for n in (256, 880, 4096)}
    for name, hide in ways.items():
        row(name, f"{sum(inspect(hide(picture)).suspect for picture in pictures)} of {len(pictures)}")


def _jpeg_covers(photos, rng):
    """From each photo: two as most programs save them, and one that is edited and from any encoder."""
    for path in photo_paths(photos):
        photo = as_seen(read_picture(path))
        for kind in "plain", "plain", "mixed":
            size = [min(side, round(log_uniform(512, 900, rng))) for side in photo.size]
            part = part_of(photo, tuple(size), rng)
            quality = int(rng.integers(60, 96))
            yield kind, as_jpeg(part, quality=quality) if kind == "plain" else saved(edited(part, rng), rng)


def jpeg(photos, scratch):
    """Each tool at a half and a tenth of its capacity."""
    rng = np.random.default_rng(1)
    covers = list(_jpeg_covers(photos, rng))
    row("clean", f"{sum(inspect(cover).suspect for _, cover in covers)} of {len(covers)}")
    with real_f5() as f5:
        tools = {
            "steghide": steghide,
            "OutGuess": outguess,
            "F5": f5,
            "F5 with another header": lambda *job: f5(*job).replace(b"JFIF\0\1\1", b"JFIF\0\1\2", 1),
            "F5, simulated": with_f5,
            "JSteg": with_jsteg,
            "JSteg by magnitude": partial(with_jsteg, by_magnitude=True),
            "JSteg scattered": partial(with_jsteg, scattered=True),
        }
        for name, tool in tools.items():
            for share in 0.5, 0.1:
                made = [(kind, data) for kind, cover in covers if (data := tool(cover, share, rng))]
                found = [(kind, inspect(data)) for kind, data in made]
                missed = Counter(f"{kind}, {each.verdict}" for kind, each in found if not each.suspect)
                named = sum(
                    name.startswith(each.findings[0].evidence.get("tool", "?"))
                    for _, each in found
                    if each.suspect
                )
                row(
                    name,
                    share,
                    f"{len(made) - missed.total()} of {len(made)}",
                    f"{named} named",
                    dict(missed),
                )


def speed(photos, scratch, large):
    """Decoding included. LARGE is a photo of 12 megapixels or more."""
    squares, big = centre_squares(photos, 512), twelve_megapixels(large)
    for suffix, encode in ("png", PNG.encode), ("jpg", partial(as_jpeg, quality=90)):
        files = [encode(square) for square in squares]
        inspect(files[0])
        started = time.process_time()
        for data in files:
            inspect(data)
        row(f"512x512 {suffix}", f"{(time.process_time() - started) / len(files):.3f} s CPU")
        (path := scratch / f"large.{suffix}").write_bytes(encode(big))
        row(f"12 MP {suffix}", process_cost(*UNDERPAINT, "inspect", path))


if __name__ == "__main__":
    run_part([clean, untouched, messages, lowest_bits, jpeg, speed], __doc__, "--large")
