"""The levels of protection, toughest first. Each one also survives what the later ones do."""

from dataclasses import dataclass

from underpaint.carriers.canvas import VIEW_SIDE
from underpaint.carriers.tiled.survey import Limits
from underpaint.methods.base import Protection

_POSTED = "shrink:1080+jpeg:70+{}+jpeg:80"
_SMALL_PHOTO = ("webp:75", "jpeg:50", "resize:0.75+jpeg:70", "resize:0.5", "noise:5", "blur:1")
# Noise falls as the size grows, so the smallest size and a near one stand for the rest.
_LARGE_PHOTO = ("shrink:1080+jpeg:70", "shrink:1280+jpeg:70")
_HARSHEST_SHARING = ("signal-small+jpeg:65", "shrink:1600+webp:70")


@dataclass(frozen=True)
class Level:
    protection: Protection
    worst_cases: tuple[str, ...]  # beyond those of the later levels
    limits: Limits
    checked: tuple[str, ...] = ()  # a typical case, and those that the planner foresees least well
    hoped: tuple[str, ...] = ()


LEVELS = (
    Level(
        Protection(
            "edits",
            "messengers, screenshots, captions, turning, most colour filters, and cropping to half",
            "cropping to a small part, shrinking to a thumbnail, heavy blur, or being redrawn",
        ),
        tuple(map(_POSTED.format, ("crop:0.68", "aspect:0.5625", "aspect:1", "shrink:640", "gamma:1.5"))),
        Limits(flat=0.72, masking=2.5, overall=1.8),
        ("edits",),
    ),
    Level(
        Protection(
            "light-edits",
            "messengers, screenshots, captions, straightening, and cropping to three quarters",
            "heavier cropping, strong colour filters, or shrinking to a thumbnail",
        ),
        tuple(map(_POSTED.format, ("crop:0.85", "unfiltered:780"))),
        Limits(flat=1.05, masking=2.6, overall=2.4),
        ("light-edits", "signal-small"),
        _HARSHEST_SHARING,
    ),
    Level(
        Protection(
            "forwarding",
            "any messenger or social network, and being forwarded",
            "cropping, captions or colour filters",
        ),
        (
            "whatsapp+instagram",
            "shrink:1080+jpeg:70+shrink:1080+jpeg:65",
            "shrink:1600+webp:75",
        ),
        Limits(flat=1.25, masking=2.8, overall=3.0),
        ("forwarding", "signal-small"),
        _HARSHEST_SHARING,
    ),
    Level(
        Protection(
            "sharing",
            "being sent once through a messenger, at its usual quality",
            "forwarding, cropping, screenshots, captions or colour filters",
        ),
        (),
        Limits(flat=1.25, masking=2.8, overall=3.2),
    ),
)


def usual_channels(size: tuple[int, int]) -> tuple[str, ...]:
    """What every level is read back through."""
    return _LARGE_PHOTO if max(size) > VIEW_SIDE else _SMALL_PHOTO


def worst_cases(level: Level, size: tuple[int, int]) -> tuple[str, ...]:
    own_and_later = (
        name for each in LEVELS[LEVELS.index(level) :] for name in (*each.worst_cases, *each.checked)
    )
    return (*own_and_later, *usual_channels(size))
