"""The Inspect tab's work."""

from underpaint.lab import inspection
from underpaint.web.messages import Fields
from underpaint.web.previews import png


def inspect(picture: bytes) -> Fields:
    found = inspection.inspect(picture)
    return found.as_fields() | {"files": found.files()}


def bit_planes(picture: bytes) -> Fields:
    return {"planes": png(inspection.bit_planes(picture))}
