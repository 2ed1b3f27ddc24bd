"""What would work for a secret that does not fit, among the other methods and an album."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from underpaint.errors import BadInputError, Remedy
from underpaint.methods import DEFAULT, built_in_methods
from underpaint.methods.base import Method, Options
from underpaint.methods.digital import secret_bytes
from underpaint.methods.generated import SIDE_STEP
from underpaint.payload.addresses import LETTER_BYTES, Letter
from underpaint.payload.erasure import MOST_PIECES
from underpaint.payload.pack import pack
from underpaint.payload.parts import PART_BYTES, WHOLE_BYTES
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, output_for
from underpaint.support.files import PathLike


@dataclass(frozen=True)
class Refused:
    """A call of `hide` whose secret was too large."""

    method: Method
    secret: Secret
    cover: Photo
    options: Options
    file_format: FileFormat
    output: PathLike | None
    quality: int | None

    def remedies(self, room: int) -> list[Remedy]:
        """Each adds little to the time of the refusal."""
        needed = secret_bytes(len(pack(self.secret)))
        elsewhere = self._generated(needed) if self.method.generates else self._as_a_file(needed)
        return [*self._album(needed, room), *elsewhere]

    def _album(self, needed: int, room: int) -> Iterator[Remedy]:
        count = math.ceil((needed + WHOLE_BYTES) / max(room - PART_BYTES, 1))
        if room > PART_BYTES and count <= MOST_PIECES:
            pictures = "pictures" if self.method.generates else "photos like this one"
            yield Remedy(f"spread it over an album of about {max(count, 2)} {pictures}", {"split": True})

    def _as_a_file(self, needed: int) -> Iterator[Remedy]:
        for other in built_in_methods():
            if other.name == self.method.name or other.survives_sharing or "bytes" not in other.carries:
                continue
            with suppress(BadInputError):
                if (room := other.quick_capacity(self.cover, Options()).bytes) >= needed:
                    room -= LETTER_BYTES * isinstance(self.secret, Letter)
                    advice = f"send it untouched, as a file, with {other.name}, which holds {room} bytes here"
                    yield Remedy(advice, self._change_to(other))

    def _generated(self, needed: int) -> Iterator[Remedy]:
        if "size" in self.method.options:
            width, height = self.cover.image.size
            with suppress(BadInputError):  # past the largest size
                for more in range(SIDE_STEP, 1 << 12, SIDE_STEP):
                    size = width + more, height + more
                    larger = replace(self.options, size=size, survive=())
                    if self.method.quick_capacity(self.method.blank(larger), larger).bytes >= needed:
                        yield Remedy("make a larger picture", {"size": f"{size[0]}x{size[1]}"})
                        return
        unused = dict.fromkeys(name for name in self.options.given() if name not in ("cover", "survive"))
        yield Remedy("hide it in a large photo of your own", {"method": DEFAULT} | unused, supply="cover")

    def _change_to(self, other: Method) -> dict[str, Any]:
        change: dict[str, Any] = {"method": other.name}
        usual = output_for(self.cover, other.formats, lossy=False)
        if usual.name != self.file_format.name:
            if self.output is None:
                change["format"] = usual.suffix
            else:
                change["output"] = str(Path(self.output).with_suffix(f".{usual.suffix}"))
        given = {"survive": self.options.survive or self.options.level, "quality": self.quality}
        return change | dict.fromkeys(name for name, value in given.items() if value)
