"""`inspect`: what simple tools hide in a picture's file, its bit planes and a JPEG's coefficients."""

import os

from PIL import Image

from underpaint.errors import BadInputError
from underpaint.lab.inspection.classic import CLASSIC_TESTS, classic_tests
from underpaint.lab.inspection.container import beyond_png_pixels, container_findings
from underpaint.lab.inspection.findings import Finding, Inspection, Reading
from underpaint.lab.inspection.jpeg import coefficient_findings
from underpaint.lab.inspection.layouts import layout_of
from underpaint.lab.inspection.planes import plane_findings
from underpaint.lab.inspection.samples import stored_samples
from underpaint.lab.inspection.sheet import bit_planes
from underpaint.lab.inspection.statistics import lowest_bit_statistics
from underpaint.lab.inspection.trailers import trailer_findings
from underpaint.pictures import MAX_FILE_BYTES, Photo, PictureSource, read_photo
from underpaint.support.files import read_file

__all__ = ["LIMITS", "Finding", "Inspection", "bit_planes", "inspect"]

LIMITS = (
    "This finds data added to the file, readable or replaced lowest bits, and JSteg, F5, OutGuess and "
    "steghide in a JPEG. It cannot see steps of plus or minus one, a short encrypted message or underpaint's "
    'own methods, so "no sign" does not show that a picture is clean, and a high score is not proof.'
)
# For the classic estimates, which mean little once a picture was compressed.
_PIXELS, _LOSSY_PIXELS = 1 << 18, 1 << 15


def _in_the_file(data: bytes, image: Image.Image | None) -> list[Finding]:
    """`image` is None if the pixels cannot be read."""
    layout, findings = layout_of(data), []
    if layout:
        findings += [*trailer_findings(data, layout, image), *container_findings(layout)]
        findings += beyond_png_pixels(layout) if layout.format == "PNG" and image else []
    if not (layout and layout.end):
        sentence = "The file's structure could not be followed to its end, so added data may be missed."
        findings.append(Finding("unchecked", "appended", sentence))
    return findings


def _of_an_unreadable(picture: PictureSource, error: BadInputError) -> Inspection:
    """Hiding may be what broke the file, so it is refused only if nothing is found in it."""
    data = read_file(picture, MAX_FILE_BYTES) if isinstance(picture, str | os.PathLike) else picture
    findings = _in_the_file(data, None) if isinstance(data, bytes) else []
    if not any(finding.level == "suspect" for finding in findings):
        raise error
    unread = Finding("unchecked", "bit-plane", f"Its pixels were not examined: {error}.")
    return Inspection.of(Reading(0, 1), dict.fromkeys(CLASSIC_TESTS, 0.0), [*findings, unread])


def _in_the_picture(photo: Photo, source: PictureSource, classic: Reading) -> tuple[Reading, list[Finding]]:
    if photo.is_jpeg and photo.data:
        return coefficient_findings(photo.data)
    samples = stored_samples(photo, source)
    findings = plane_findings(samples, only_the_start=photo.lossy)
    if photo.animated:
        findings.append(Finding("unchecked", "bit-plane", "Only its first frame or page was examined."))
    if photo.lossy:
        sentence = "Its pixels went through lossy compression, whose coefficients were not examined."
        return Reading(classic.score, 1), [*findings, Finding("unchecked", "coefficients", sentence)]
    if photo.depth > 8:
        sentence = f"Statistics cannot judge the lowest of {photo.depth} bits, which is noise in any case."
        return Reading(classic.score, 1), [*findings, Finding("unchecked", "lowest-bits", sentence)]
    reading, statistics = lowest_bit_statistics(samples, classic)
    return reading, findings + statistics


def inspect(picture: PictureSource) -> Inspection:
    """Look for what simple tools hide. `LIMITS` says what this cannot see."""
    try:
        photo = read_photo(picture)
    except BadInputError as error:
        return _of_an_unreadable(picture, error)
    classic = classic_tests(photo.image, _LOSSY_PIXELS if photo.lossy else _PIXELS)
    reading, findings = _in_the_picture(photo, picture, classic.reading)
    findings += _in_the_file(photo.data, photo.image) if photo.data else []
    return Inspection.of(reading, classic.estimates, findings)
