"""`inspect`: what simple tools hide in a picture's file, its bit planes and a JPEG's coefficients."""

import numpy as np

from underpaint.lab.inspection.container import beyond_png_pixels, container_findings
from underpaint.lab.inspection.findings import Finding, Inspection, Reading
from underpaint.lab.inspection.jpeg import coefficient_findings
from underpaint.lab.inspection.layouts import layout_of
from underpaint.lab.inspection.planes import plane_findings
from underpaint.lab.inspection.samples import stored_samples
from underpaint.lab.inspection.sheet import bit_planes
from underpaint.lab.inspection.statistics import classic_estimates, lowest_bit_statistics
from underpaint.lab.inspection.trailers import trailer_findings
from underpaint.pictures import Photo, PictureSource, colour_samples, read_photo

__all__ = ["LIMITS", "Finding", "Inspection", "bit_planes", "inspect"]

LIMITS = (
    "This finds data added to the file, readable or replaced lowest bits, and JSteg, F5, OutGuess and steghide "
    "in a JPEG. It cannot see steps of plus or minus one, a short encrypted message or underpaint's own "
    'methods, so "no sign" does not show that a picture is clean, and a high score is not proof.'
)
_LOSSY_PIXELS = 1 << 16  # for the classic estimates, which mean little once a picture was compressed


def _in_the_file(photo: Photo) -> list[Finding]:
    if photo.data is None:
        return []
    layout = layout_of(photo.data)
    findings = []
    if layout:
        findings += [*trailer_findings(photo.data, layout, photo.image), *container_findings(layout)]
        findings += beyond_png_pixels(layout) if layout.format == "PNG" else []
    if not (layout and layout.end):
        sentence = "The file's structure could not be followed to its end, so added data may be missed."
        findings.append(Finding("unchecked", "appended", sentence))
    return findings


def _in_the_picture(photo: Photo, source: PictureSource, score: float) -> tuple[Reading, list[Finding]]:
    if photo.is_jpeg and photo.data:
        return coefficient_findings(photo.data)
    samples = stored_samples(photo, source)
    findings = plane_findings(samples, only_the_start=photo.lossy)
    if photo.animated:
        findings.append(Finding("unchecked", "bit-plane", "Only its first frame or page was examined."))
    if photo.lossy:
        sentence = "Its pixels went through lossy compression, whose coefficients were not examined."
        return Reading(score, 1), [*findings, Finding("unchecked", "coefficients", sentence)]
    if photo.depth > 8:
        sentence = f"Statistics cannot judge the lowest of {photo.depth} bits, which is noise in any case."
        return Reading(score, 1), [*findings, Finding("unchecked", "lowest-bits", sentence)]
    reading, statistics = lowest_bit_statistics(samples, score)
    return reading, findings + statistics


def inspect(picture: PictureSource) -> Inspection:
    """Look for what simple tools hide. `LIMITS` says what this cannot see."""
    photo = read_photo(picture)
    colours = colour_samples(photo.image)
    estimates = classic_estimates(colours, _LOSSY_PIXELS) if photo.lossy else classic_estimates(colours)
    del colours
    reading, findings = _in_the_picture(photo, picture, float(np.mean(list(estimates.values()))))
    return Inspection.of(reading, estimates, [*_in_the_file(photo), *findings])
