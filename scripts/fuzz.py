"""Fuzzes one of underpaint's own parsers: `python scripts/fuzz.py TARGET [CPU_MINUTES]`.

It needs atheris and the neural extra.
The sender may know the key, so each target feeds the parser what lies behind the cipher. Anything but an
`UnderpaintError` is a finding, and so is a numeric warning, a hang or running out of memory.
"""

import argparse
import io
import os
import sys
import tempfile
import time
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import atheris
import numpy as np
import torch
from PIL import Image

with atheris.instrument_imports(include=["underpaint"]):
    from underpaint import api
    from underpaint.carriers.analog import header as analog
    from underpaint.carriers.diffusion.bundled import BundledBackbone
    from underpaint.carriers.spectral import layout as spectral
    from underpaint.carriers.tiled import layout as tiled
    from underpaint.carriers.trellis import frame
    from underpaint.channels import SERVICES, Channel
    from underpaint.errors import UnderpaintError
    from underpaint.lab import inspection
    from underpaint.methods import method_named
    from underpaint.methods.base import Options
    from underpaint.methods.generated import value_count
    from underpaint.methods.prompt_free import header as prompt_free
    from underpaint.methods.prompt_free import noise
    from underpaint.methods.prompt_free.transceiver import Reading, Transceiver
    from underpaint.methods.ris_moe import header as ris_moe
    from underpaint.payload import addresses
    from underpaint.payload.keys import Key
    from underpaint.payload.pack import ADDRESSED, ALBUM_PART, pack, unpack
    from underpaint.payload.parts import Part, cut, gather, opened, sealed_whole
    from underpaint.payload.secret import Secret
    from underpaint.payload.signs import from_signs
    from underpaint.pictures import FORMATS, digest, format_named, read_photo
    from underpaint.pictures.coefficients import Coefficients

KEY, NONCE = Key(bytes(32)), bytes(8)
ME, SECRET = addresses.Identity(bytes(range(32))), Secret(b"ab" * 40, "a.txt")
WHOLE = sealed_whole(pack(SECRET))
NOISE = Image.frombytes("RGB", (32, 32), KEY.stream(32 * 32 * 3).tobytes())


def spectral_header(source):
    fields = KEY.derive("fields", NONCE).mask(source.ConsumeBytes(6).ljust(6, b"\0"))
    header = spectral.Header.from_bytes(NONCE + fields, KEY)
    carriers = header.body_carriers(KEY, spectral.header_carriers(KEY, spectral.HEADER_RADII[0]))
    header.body_code().decode(np.ones(len(carriers), np.float32))


def tiled_header(source):
    fields = KEY.derive("fields", NONCE).mask(source.ConsumeBytes(2).ljust(2, b"\0"))
    room = source.ConsumeIntInRange(0, 1 << 13)
    assert tiled.Header.from_bytes(NONCE + fields, KEY, room).padding < room


def trellis_header(source):
    plane_bits = tuple(source.ConsumeUInt(4) >> source.ConsumeIntInRange(0, 31) for _ in range(3))
    sent = source.PickValueInList([frame.Header, frame.PolarHeader])(
        source.ConsumeUInt(1), plane_bits, nonce=NONCE
    )
    parities = np.zeros(2 * frame.HEADER_BITS, np.uint8)
    samples = KEY.stream(source.ConsumeIntInRange(1, 1 << 16))
    header = frame.read_header(
        frame.header_flips(parities, parities + np.float32(1), sent, KEY), KEY, len(samples)
    )
    frame.read_body(lambda bits: samples[: frame.SAMPLES_PER_BIT * bits], header, KEY)


def analog_header(source):
    method = method_named(source.PickValueInList(["unet", "digdh"]))
    size = tuple(source.ConsumeUInt(4) >> source.ConsumeIntInRange(0, 31) for _ in range(2))
    levels = (source.ConsumeBytes(count) for count in (8, 192, 192))
    header = analog.Header(method.load(None).fingerprint, size, source.ConsumeBool(), *levels, nonce=NONCE)
    samples, cover = np.array(NOISE), NOISE if method.receiver_needs else None
    analog.write_header(samples.reshape(-1), header, KEY.derive(method.name, digest(cover) if cover else b""))
    api.reveal(samples, passphrase=KEY, method=method.name, cover=cover)


def header(data):
    source = atheris.FuzzedDataProvider(data)
    source.PickValueInList([spectral_header, tiled_header, trellis_header, analog_header])(source)


def prompt_free_header(source):
    key = KEY.derive("prompt-free")
    data = NONCE + key.derive("fields", NONCE).mask(source.ConsumeBytes(11).ljust(11, b"\0"))
    header = prompt_free.Header.from_bytes(data + prompt_free.Header.tag(key, data), key)
    body = KEY.gaussian(2816)
    if header.kind == prompt_free.BYTES:
        noise.to_bytes(body, 0.5, header.size[0], key)
    elif max(header.size) < 2000:  # more is allowed, but slow
        transceiver = Transceiver(BundledBackbone(None, torch.device("cpu")), Options(), key)
        assert transceiver.to_picture(Reading(header, body, 0.5, True)).size == header.size


def ris_moe_header(source):
    with patch.object(ris_moe.receiver, "receive", return_value=source.ConsumeBytes(20)):
        header = ris_moe.Header.read(NOISE, KEY)
    from_signs(KEY.gaussian(value_count(header.size)), header.length, KEY)


def generated_header(data):
    source = atheris.FuzzedDataProvider(data)
    source.PickValueInList([prompt_free_header, ris_moe_header])(source)


def container(data):
    secret = unpack(data)
    assert unpack(pack(secret)) == secret
    assert secret.name is None or Path(secret.name).name == secret.name


def key_file(data):
    with suppress(UnderpaintError):
        address = addresses.Address.parse(data)
        assert str(address) in data.decode().lower()
        address.encrypt(SECRET)
    with patch.object(Key, "from_passphrase", return_value=KEY):  # which is slow on purpose
        identity = addresses.Identity.parse(data, "passphrase")
    assert addresses.Identity.parse(identity.to_text()) == identity


def letter(data):
    with suppress(UnderpaintError):
        assert opened(unpack(bytes([ADDRESSED | len(data) % 128]) + data), ME) == SECRET
    with patch.object(addresses, "pack", return_value=data):
        inside = ME.address.encrypt(SECRET)
    assert opened(unpack(inside), ME) == unpack(data)


def album(data):
    """True parts beside forged ones, which have the right check and often the right name."""
    source, true = atheris.FuzzedDataProvider(data), cut(WHOLE, [30, 9, len(WHOLE) - 39], 2, KEY)
    heap = []
    for _ in range(source.ConsumeIntInRange(1, 8)):
        part = source.PickValueInList(true)
        if source.ConsumeBool():
            fields = source.ConsumeBytes(source.ConsumeIntInRange(0, 60))
            forged = bytes([ALBUM_PART]) + part.album * source.ConsumeBool() + fields
            part = Part.from_bytes(forged + zlib.crc32(forged).to_bytes(4), KEY)
        heap += [part] if part else []
    for each in gather(heap):
        with suppress(UnderpaintError):
            assert each.open() == SECRET


def picture(data):
    with suppress(Exception):
        if max(Image.open(io.BytesIO(data)).size) > 256:  # allowed, but slow
            return
    read_photo(data)
    inspection.inspect(data)


def jpeg(data):
    with suppress(Exception):
        if max(Image.open(io.BytesIO(data)).size) > 256:  # allowed, but slow
            return
    if read_photo(data).is_jpeg:
        file = Coefficients(data)
        file.encode(file.values)


def channel(data):
    parsed = Channel.parse(data.decode(errors="surrogateescape"))
    assert Channel.parse(parsed.name) == parsed
    if np.prod([max(step.value, 1) for step in parsed.steps if step.name == "resize"]) <= 16:
        picture = NOISE.resize((5, 3)).convert(("RGB", "RGBA", "L", "LA")[len(data) % 4])
        parsed.relative_to(picture.size)
        parsed.to_file(picture, format_named("png"), np.random.default_rng(0))


def jpeg_file(mode, **options):
    return format_named("jpeg").encode(NOISE.convert(mode), quality=30, **options)


SEEDS = {
    header: [b"\x80" * 400 + bytes([1, 27, 27, 0, kind]) for kind in range(4)],
    generated_header: [
        b"\1" * 12 + b"\4\4\0\0\x40\1",
        *(bytes([16 + kind, 0, 0, 0, 0, 0, 40, 0, 40, 60, 0, 0]) for kind in range(3)),
    ],
    container: [
        pack(Secret(b"ab" * 40, "a.txt")),
        pack(Secret.from_text("hi")),
        pack(Secret(b"the time of the year")),
    ],
    key_file: [text.encode() for text in (f"# Ada\n{ME.address}\n", ME.to_text(), ME.to_text("passphrase"))],
    letter: [pack(SECRET), pack(Secret.from_text("hi")), bytes(60)],
    album: [bytes(9), b"\0\3\2" * 20 + b"\1\x28\1\0\0\1\0\2\4"],
    picture: [format_named(name).encode(NOISE.resize((8, 8))) for name in FORMATS],
    jpeg: [jpeg_file("RGB"), jpeg_file("L", restart_marker_rows=1), jpeg_file("RGB", progressive=True)],
    channel: [
        *(name.encode() for name in SERVICES),
        b"resize:0.5+jpeg:80+webp:75+noise:5+saltpepper:0.1+blur:1+median:3",
        b"rotate:90+mirror+crop:0.5+brightness:1.1+contrast:0.9+none+shrink:16+megapixels:0.01",
    ],
}


def main():
    targets = {target.__name__: target for target in SEEDS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets)
    parser.add_argument("cpu_minutes", type=float, nargs="?", default=10)
    arguments = parser.parse_args()
    target, corpus = targets[arguments.target], Path(tempfile.gettempdir(), f"fuzz-{arguments.target}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    warnings.simplefilter("error", RuntimeWarning)
    runs = 0

    def one(data):
        nonlocal runs
        runs += 1
        if time.process_time() > 60 * arguments.cpu_minutes:
            print(f"{runs} inputs, nothing found", flush=True)
            os._exit(0)  # libFuzzer takes an ordinary exit for a crash
        with suppress(UnderpaintError):
            target(data)

    limits = ["-timeout=120", "-rss_limit_mb=8192"]  # memory creeps up under atheris, and not without it
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", *limits], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
