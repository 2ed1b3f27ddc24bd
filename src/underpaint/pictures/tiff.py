"""Pillow's TIFF decoder, taught samples of any depth. Turning the picture is left to the caller."""

import io
import struct
from typing import Any

import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import II, TiffImageFile

from underpaint.errors import BadInputError
from underpaint.pictures.depth import Samples
from underpaint.pictures.strips import strips
from underpaint.support.arrays import Bytes

# By photometric interpretation, samples in a pixel, and what the extra one is.
_MODES: dict[tuple[int, int, tuple[int, ...]], str] = {
    (0, 1, ()): "L",
    (1, 1, ()): "L",
    (1, 2, (1,)): "La",
    (1, 2, (2,)): "LA",
    (2, 3, ()): "RGB",
    (2, 4, (1,)): "RGBa",
    (2, 4, (2,)): "RGBA",
}
_DIFFERENCES, _FLOAT_DIFFERENCES = 2, 3  # predictors
_LONG = 4
_LAYOUT = (
    *(Base.ImageLength, Base.Compression, Base.FillOrder, Base.StripOffsets, Base.RowsPerStrip),
    *(Base.StripByteCounts, Base.TileLength, Base.TileOffsets, Base.TileByteCounts),
)


class Tiff(TiffImageFile):
    def __init__(self, data: bytes) -> None:
        self._data, self._deep = data, False
        super().__init__(io.BytesIO(data))

    def _setup(self) -> None:
        tags = self.tag_v2
        tags.pop(Base.Orientation, None)
        self._samples, self._count = Samples.of_tiff(tags), tags.get(Base.SamplesPerPixel, 1)
        self.info |= {"depth": self._samples.depth, "iptc": tags._tagdata.get(Base.IPTCNAA)}
        mode = _MODES.get(
            (tags.get(Base.PhotometricInterpretation, 0), self._count, tags.get(Base.ExtraSamples, ()))
        )
        interleaved = self._count == 1 or tags.get(Base.PlanarConfiguration, 1) == 1
        pillow_reads_it = self._samples.depth <= 8 or (self._count > 2 and self._samples == Samples(16))
        if mode and interleaved and self._samples.depth <= 64 and not pillow_reads_it:
            self._deep, self._mode, self._size = True, mode, (tags[Base.ImageWidth], tags[Base.ImageLength])
            self.info["icc_profile"] = tags.get(Base.InterColorProfile)
            return
        try:
            super()._setup()
        except SyntaxError as error:
            if "pixel mode" not in str(error):
                raise
            raise BadInputError(
                f"this kind of TIFF, with {self._count} x {self._samples.depth} bits a pixel,"
                " cannot be read; save it as a PNG, or as an RGB TIFF of 8 or 16 bits"
            ) from error

    def load(self) -> Any:
        if not self._deep:
            return super().load()
        if self._im is None:
            stored, levels = self._stored_rows(), np.empty((self.height, self.width, self._count), np.uint8)
            samples = self._samples.ranged_for(
                self._unpacked(stored[box[1] : box[3]]) for box in strips(self.size)
            )
            for _, top, _, bottom in strips(self.size):
                levels[top:bottom] = samples.levels(self._unpacked(stored[top:bottom]))
            picture = Image.frombytes(self.mode, self.size, levels.data)
            self.im, self._mode = picture.convert(self.mode.upper()).im, self.mode.upper()
        return Image.Image.load(self)

    def load_prepare(self) -> None:
        ImageFile.ImageFile.load_prepare(self)  # without the host's pixel limit

    def load_end(self) -> None:
        """Pillow would read all of the EXIF here, and fail if any is damaged."""

    def _stored_rows(self) -> Bytes:
        """Rows x tiles x bytes, decompressed by Pillow under a directory that calls each byte a pixel."""
        tile = min(self.tag_v2.get(Base.TileWidth, self.width), self.width + 4096)
        tiles, tile_bytes = -(-self.width // tile), -(-tile * self._count * self._samples.depth // 8)
        tags = {tag: self.tag_v2[tag] for tag in _LAYOUT if tag in self.tag_v2}
        tags |= {
            Base.ImageWidth: tiles * tile_bytes,
            Base.BitsPerSample: 8,
            Base.PhotometricInterpretation: 1,
        }
        tags |= {Base.TileWidth: tile_bytes} if Base.TileWidth in self.tag_v2 else {}
        entries, arrays, arrays_at = b"", b"", len(self._data) + 2 + 12 * len(tags) + 4
        for tag, value in sorted(tags.items()):
            numbers = np.array(value, "<u4", ndmin=1)
            held = numbers[0] if len(numbers) == 1 else arrays_at + len(arrays)
            entries += struct.pack("<HHII", tag, _LONG, len(numbers), held)
            arrays += numbers.tobytes()
        head, count = struct.pack("<4sI", b"II*\0", len(self._data)), struct.pack("<H", len(tags))
        plain = Tiff(b"".join([head, memoryview(self._data)[len(head) :], count, entries, bytes(4), arrays]))
        return np.asarray(plain).reshape(self.height, tiles, tile_bytes)

    def _unpacked(self, rows: Bytes) -> np.ndarray:
        """Rows x columns x samples, as numbers."""
        depth, predictor = self._samples.depth, self.tag_v2.get(Base.Predictor)
        order, tile = "<" if self.tag_v2.prefix == II else ">", self.tag_v2.get(Base.TileWidth, self.width)
        if predictor == _FLOAT_DIFFERENCES:  # of bytes, with all the highest first
            rows = rows.reshape(*rows.shape[:2], -1, self._count).cumsum(axis=2, dtype=np.uint8)
            rows, order = rows.reshape(*rows.shape[:2], depth // 8, -1).swapaxes(2, 3), ">"
        if depth in (16, 32, 64):
            numbers = np.ascontiguousarray(rows).view(f"{order}u{depth // 8}").astype(f"u{depth // 8}")
        else:
            if depth == 24 and order == "<":
                rows = rows.reshape(*rows.shape[:2], -1, 3)[..., ::-1].reshape(rows.shape)
            digits = np.unpackbits(rows, axis=2, count=tile * self._count * depth).reshape(-1, depth)
            numbers = digits[:, :16] @ 2.0 ** np.arange(depth - 1, -1, -1, dtype=np.float32)[:16]
        numbers = numbers.reshape(len(rows), -1, tile, self._count)
        if predictor == _DIFFERENCES:
            numbers = numbers.cumsum(axis=2, dtype=numbers.dtype)
        return numbers.reshape(len(rows), -1, self._count)[:, : self.width]
