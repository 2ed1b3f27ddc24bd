"""Pillow's TIFF decoder, taught more kinds of deep grey. Turning the picture is left to the caller."""

from PIL import ImageFile
from PIL import TiffImagePlugin as tags
from PIL.ExifTags import Base

from underpaint.errors import BadInputError

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _UNSIGNED, _SIGNED = 0, 1, 1, 2


class Tiff(tags.TiffImageFile):
    def _setup(self) -> None:
        directory = self.tag_v2
        depth = max(directory.get(tags.BITSPERSAMPLE, (1,)))
        kind = directory.get(tags.SAMPLEFORMAT, (_UNSIGNED,))[0]
        directory.pop(Base.Orientation, None)
        self.info |= {"depth": depth, "signed": kind == _SIGNED, "iptc": directory._tagdata.get(Base.IPTCNAA)}
        # Pillow knows few deep formats with white as zero, and inverts none of them.
        if depth > 8 and directory.get(tags.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO:
            directory[tags.PHOTOMETRIC_INTERPRETATION], self.info["inverted"] = _BLACK_IS_ZERO, True
        if (depth, kind) == (32, _UNSIGNED):
            directory[tags.SAMPLEFORMAT] = (_SIGNED,)  # the same bits, in a format that has both byte orders
        prefix = directory._prefix
        if depth == 12:
            directory._prefix = tags.II  # packed samples have no byte order
        try:
            super()._setup()
        except SyntaxError as error:
            if "pixel mode" not in str(error):
                raise
            raise BadInputError(
                f"this kind of TIFF, with {directory.get(tags.SAMPLESPERPIXEL, 1)} x {depth} bits a pixel,"
                " cannot be read; save it as a PNG, or as an RGB TIFF of 8 or 16 bits"
            ) from error
        finally:
            directory._prefix = prefix
        if self.tile and self.tile[0].codec_name == "libtiff":
            self._use_native_order()

    def _use_native_order(self) -> None:
        """libtiff gives its samples in the machine's byte order, which Pillow allows for only if unsigned."""
        native = {"I;16BS": "I;16NS", "I;32BS": "I;32NS", "F;32BF": "F;32NF"}
        assert isinstance(self.tile[0].args, tuple)
        layout, *rest = self.tile[0].args
        self.tile = [self.tile[0]._replace(args=(native.get(layout, layout), *rest))]

    def load_prepare(self) -> None:
        ImageFile.ImageFile.load_prepare(self)  # without the host's pixel limit

    def load_end(self) -> None:
        """Pillow would read all of the EXIF here, and fail if any is damaged."""
