"""The one rule for the file that a cover comes out as, and what is lost on the way."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from underpaint.errors import BadInputError
from underpaint.pictures.colour import has_alpha
from underpaint.pictures.decoders import HEAD_BYTES
from underpaint.pictures.quality import like_cover, lossy_form, subsampling
from underpaint.pictures.reading import Photo, read_photo
from underpaint.pictures.writing import BY_NAME, FileFormat, format_of
from underpaint.support.files import PathLike

COPYRIGHT = "the copyright notice"
_FULL_CHROMA_QUALITY = 90


def output_for(
    cover: Photo,
    formats: tuple[str, ...],
    *,
    lossy: bool,
    named: FileFormat | None = None,
    quality: int | None = None,
    keep_metadata: bool = False,
) -> FileFormat:
    """The `named` format, or the cover's own if it is among `formats`, or PNG.

    `lossy` says whether the secret outlasts compression, without which no quality applies.
    """
    output = replace(named or _default(cover, formats), evens_steps=lossy)
    if keep_metadata:
        if cover.metadata.texts and not output.holds_metadata:
            raise BadInputError(f"{output.name} holds no author, rights or caption; save it as .png")
        output = replace(output, metadata=cover.metadata)
    if quality is not None:
        return _at_quality(output, cover, quality, lossy)
    if lossy and output.name == cover.format:
        return like_cover(output, cover)
    return lossy_form(output) if lossy and cover.lossy and output.name == "WEBP" else output


def suffix_for(path: PathLike, formats: tuple[str, ...]) -> str:
    """That of the format which `output_for` will choose for this file."""
    with suppress(OSError, BadInputError):
        if Path(path).is_file():  # a pipe could not be read again
            with Path(path).open("rb") as stream:
                own = format_of(stream.read(HEAD_BYTES))
            if own and own.name == "BMP":  # which may have transparency that cannot be written
                return _default(read_photo(path), formats).suffix
            if own and own.suffix in formats:
                return own.suffix
    return "png"


def dropped(cover: Photo, output: FileFormat) -> tuple[str, ...]:
    """What a person would miss, each as it follows the word "dropped"."""
    lost = {
        COPYRIGHT: cover.metadata.has_copyright and not output.metadata.has_copyright,
        "the HDR gain map": cover.has_gain_map,
        f"{cover.depth}-bit depth": cover.depth > 8,
    }
    return tuple(name for name, is_lost in lost.items() if is_lost)


def _default(cover: Photo, formats: tuple[str, ...]) -> FileFormat:
    own = BY_NAME.get(cover.format or "")
    usable = own and own.suffix in formats and (own.holds_alpha or not has_alpha(cover.image))
    return own if own and usable else BY_NAME["PNG"]


def _at_quality(output: FileFormat, cover: Photo, quality: int, lossy: bool) -> FileFormat:
    if isinstance(quality, bool) or not isinstance(quality, int) or not 1 <= quality <= 100:
        raise BadInputError(f"the quality is a whole number from 1 to 100, not {quality!r}", about="quality")
    if not lossy:
        raise BadInputError("this method never recompresses, so it takes no quality", about="quality")
    if output.lossless and output.name != "WEBP":
        raise BadInputError(
            f"{output.name} is lossless, so it has no quality; save as .jpg, .webp, .avif or .heic",
            about="quality",
        )
    if cover.lossy:
        return lossy_form(output, quality=quality, subsampling=subsampling(cover))
    full = quality >= _FULL_CHROMA_QUALITY
    return lossy_form(output, quality=quality, subsampling="4:4:4" if full else "4:2:0")
