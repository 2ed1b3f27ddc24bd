"""The ways in which one cover can take a secret, in the order in which they are tried."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from PIL import Image

from underpaint.carriers.canvas import VIEW_SIDE, Canvas
from underpaint.carriers.tiled.sender import Route, Sender
from underpaint.channels import Channel
from underpaint.methods.base import Options, Protection
from underpaint.methods.robust.levels import LEVELS, usual_channels, worst_cases
from underpaint.methods.robust.whole import WholePicture
from underpaint.payload.keys import Key
from underpaint.pictures import FileFormat, has_alpha, read_picture

_PROBE_KEY = Key(bytes(32))
_PROBES = 3
_LIFTED_BLACK = 2
_SHORT_TEXT = 130  # bytes


@dataclass(frozen=True)
class Offer:
    protection: Protection
    survives: tuple[str, ...]
    room: Callable[[], int]
    send: Callable[[bytes, Key], tuple[bytes, Image.Image] | None]  # the file and its pixels, if it fits
    quick: bool  # its room takes no trials


def offers(cover: Image.Image, output: FileFormat, options: Options) -> list[Offer]:
    canvas = Canvas(cover)
    sender, conversions = _sender(canvas, output), tuple(_conversions(canvas))
    if options.survive and not options.level:
        named = tuple(_with_other_clients(options.survive, output))
        checked = (*named, *(named[0].converted(each) for each in conversions))
        names = tuple(channel.name for channel in options.survive)
        protection = Protection("+".join(names), " and ".join(names), "other apps or edits, unless by luck")
        route = Route(named, checked, LEVELS[-1].limits, any_size=True)
        tiled = _tiled(sender, route, protection, names, probed=True)
        keeps_frame = all(channel.keeps_frame(cover.size) for channel in named)
        if not keeps_frame:
            return [tiled]
        whole = _whole(cover, checked, output, protection, names, options.room)
        # A trial of format 2 is worth its time only where format 1 does badly, as in a smooth photo.
        return [
            whole,
            replace(tiled, room=lambda: tiled.room() if sender.room(route) > 1.5 * whole.room() else 0),
        ]

    usual = (*map(Channel.parse, usual_channels(cover.size)), *options.survive)
    names = tuple(channel.name for channel in usual)
    checked, found = (*usual, *(usual[0].converted(each) for each in conversions)), []
    tougher = None
    for level in LEVELS:
        planned = (*map(Channel.parse, worst_cases(level, cover.size)), *options.survive)
        last = level is LEVELS[-1] or level.protection.name == options.level
        own, hoped = (tuple(map(Channel.parse, each)) for each in (level.checked, level.hoped))
        is_large = max(cover.size) > VIEW_SIDE
        route = Route(planned, (*own, *checked), level.limits, tougher, last, hoped if is_large else ())
        tougher = route if level in LEVELS[:2] else tougher  # spare room goes to edits of either kind
        found.append(_tiled(sender, route, level.protection, names, probed=bool(options.survive)))
        if level.protection.name == options.level and level is not LEVELS[-1]:
            return found
    if all(channel.keeps_frame(cover.size) for channel in options.survive):
        found.append(_whole(cover, checked, output, LEVELS[-1].protection, names, options.room))
    return found


def _sender(canvas: Canvas, output: FileFormat) -> Sender:
    """A night sky can carry nothing while it is pure black, so it is lifted by an amount that no one sees."""
    sender, size = Sender(canvas, output), canvas.cover.size
    black = sum(canvas.view.histogram()[:_LIFTED_BLACK]) / (canvas.view.width * canvas.view.height)
    toughest = Route(tuple(map(Channel.parse, worst_cases(LEVELS[0], size))), (), LEVELS[0].limits)
    if not 0.5 < black < 0.999 or sender.room(toughest) >= _SHORT_TEXT:
        return sender
    lifted = [max(level, _LIFTED_BLACK) for level in range(256)]
    table = [level for band in canvas.cover.getbands() for level in (range(256) if band == "A" else lifted)]
    return Sender(Canvas(canvas.cover.point(table)), output)


def _tiled(
    sender: Sender, route: Route, protection: Protection, names: tuple[str, ...], probed: bool
) -> Offer:
    @cache
    def probed_room() -> int:
        """The planner's model was fitted to the levels. Any other route takes a real trial."""
        room = sender.room(route)
        for _ in range(_PROBES):
            if not room or sender.send(bytes(room), _PROBE_KEY, route, attempts=1):
                return room
            room //= 3
        return 0

    def send(packed: bytes, key: Key) -> tuple[bytes, Image.Image] | None:
        return sender.send(packed, key, route) if len(packed) <= sender.room(route) else None

    return Offer(protection, names, probed_room if probed else partial(sender.room, route), send, not probed)


def _whole(
    cover: Image.Image,
    channels: tuple[Channel, ...],
    output: FileFormat,
    protection: Protection,
    names: tuple[str, ...],
    known_room: int | None,
) -> Offer:
    whole = WholePicture(cover, channels, output)
    if known_room is not None:
        whole.room = known_room

    def send(packed: bytes, key: Key) -> tuple[bytes, Image.Image] | None:
        data = whole.send(packed, key)
        return (data, read_picture(data)) if data else None

    return Offer(protection, names, lambda: whole.room, send, quick=False)


def _conversions(canvas: Canvas) -> Iterator[str]:
    """What any app may do to this cover, whatever the route. Other grounds lie between black and white."""
    if has_alpha(canvas.cover):
        yield "flatten:0"
    if canvas.in_srgb:
        yield "srgb"


def _with_other_clients(channels: tuple[Channel, ...], output: FileFormat) -> Iterator[Channel]:
    for channel in channels:
        yield channel
        if channel.name == "signal":
            yield Channel.parse("signal-png" if output.name == "PNG" else "signal-desktop")
