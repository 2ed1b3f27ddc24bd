"""`ris-moe`: bytes added to the latent of a picture that the receiver makes again (Yang et al.)."""

from functools import cache, partial

import numpy as np
from PIL import Image

from underpaint.carriers.diffusion.angles import VARYING
from underpaint.carriers.spectral.receiver import has_header
from underpaint.errors import BadInputError, NothingFoundError, Remedy, UnreadableError
from underpaint.methods.base import Hidden, Options
from underpaint.methods.digital import Embedder, NoRoomError
from underpaint.methods.generated import (
    LARGEST_SEARCHED,
    SIDE_STEP,
    GeneratedMethod,
    other_weights,
    value_count,
)
from underpaint.methods.ris_moe.header import BACKBONE, BUNDLED, PHOTO, STRONGEST, UNNAMED_BACKBONE, Header
from underpaint.payload.keys import Key
from underpaint.payload.pack import unpack
from underpaint.payload.seal import TAG_BYTES
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo

# Code rates, and the strength at which each outlasts the default channels. The last is the capacity.
_RATES, _STRENGTHS = (0.05, 0.133, 0.51), (0, 60, 215)
_LARGE_ABOVE, _LARGE_SHARE = 576, 0.65
_ATTEMPTS = 3
_SOURCES = {
    BUNDLED: (
        "from a shipped scene",
        Remedy("reveal it without a cover or a backbone", {"cover": None, "backbone": None}),
    ),
    BACKBONE: ("with another model", Remedy("name that model", supply="backbone")),
    PHOTO: ("from the sender's photo", Remedy("name the original", supply="cover")),
}


def _useful_values(size: tuple[int, int]) -> float:
    """The references for large pictures are smoother, and hold less for their area."""
    return value_count(size) * (_LARGE_SHARE if max(size) > _LARGE_ABOVE else 1)


def _source(options: Options) -> int:
    if options.cover and (options.backbone or options.prompt):
        raise BadInputError(
            "a photo to repaint takes the place of a backbone and a prompt; give one or the other"
        )
    if options.prompt and not options.backbone:
        raise BadInputError(
            "the bundled model reads no prompt", remedies=[Remedy("name one that does", supply="backbone")]
        )
    return PHOTO if options.cover else BACKBONE if options.backbone else BUNDLED


class RisMoeMethod(GeneratedMethod):
    name = "ris-moe"
    title = "No photo of my own"
    summary = "Paints a new picture around a short message."
    paper = 'Yang, Duan, Zhang et al., "RIS-MoE"'
    options = frozenset({"survive", "cover", "weights", "size", "backbone", "prompt", "device"})
    takes_references = False
    repainting = VARYING
    default_channels = (
        "median:3+rescale:0.5+gauss:3",
        "jpeg:50",
        "resize:0.75+jpeg:70",
        "noise:6.375",
        "resize:0.5",
        "rescale:1.5+gauss:3+jpeg:90",
    )

    def sealed_bits(self, size: tuple[int, int]) -> float:
        return _RATES[-1] * _useful_values(size)

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        size, source = cover.image.size, _source(options)
        side_steps = size[0] // SIDE_STEP, size[1] // SIDE_STEP

        def embed(packed: bytes, key: Key) -> Hidden:
            if len(packed) > self.room(size):
                raise NoRoomError(self.room(size))
            length = len(packed) + TAG_BYTES
            gentlest = np.interp(8 * length / _useful_values(size), _RATES, _STRENGTHS)
            with self.running(options) as backbone:
                from underpaint.methods.ris_moe.transceiver import Transceiver, weights_name

                weights, transceiver_for = (
                    weights_name(backbone, options, key),
                    cache(partial(Transceiver, backbone, options, key)),
                )
                # A fresh nonce brings another reference, and some hold more than others.
                headers = (
                    Header(weights, source, side_steps, round(strength), length)
                    for strength in np.linspace(gentlest, STRONGEST, _ATTEMPTS)
                )
                attempts = (
                    header.write(picture, key, output, self.channels(options))
                    for header in headers
                    for picture in transceiver_for(header).send(packed)
                )

                def reads_back(picture: Image.Image) -> bool:
                    return transceiver_for(Header.read(picture, key)).receive(picture) == packed

                return self.first_to_survive(attempts, options, reads_back)

        return embed

    def holds_secret(self, picture: Photo, key: Key, options: Options) -> bool:
        return has_header(picture.image, key.derive(self.name).derive("header"))

    def worth_searching(self, picture: Photo, options: Options) -> bool:
        return max(picture.image.size) <= LARGEST_SEARCHED

    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret:
        key = key.derive(self.name)
        header = Header.read(picture.image, key)  # before torch is imported, which a miss need not wait for
        named = header.source != UNNAMED_BACKBONE
        if (source := header.source if named else BACKBONE) != _source(options):
            origin, remedy = _SOURCES[source]
            raise BadInputError(f"this picture was made {origin}", remedies=[remedy])
        with self.running(options) as backbone:
            from underpaint.methods.ris_moe.transceiver import Transceiver, weights_name

            if weights_name(backbone, options, key, names_checkpoint=named) != header.weights:
                raise other_weights(options)
            try:
                return unpack(Transceiver(backbone, options, key, header).receive(picture.image))
            except NothingFoundError:
                doubt = {
                    BUNDLED: "",
                    BACKBONE: ", or the backbone or prompt differs",
                    PHOTO: ", or the cover differs",
                }
                raise UnreadableError(
                    f"this picture has a secret, but is turned or too damaged to read{doubt[source]}"
                ) from None


METHOD = RisMoeMethod()
