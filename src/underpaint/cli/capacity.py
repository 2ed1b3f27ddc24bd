"""The `capacity` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import underpaint
from underpaint.cli import keys, many, options, reports, terminal
from underpaint.errors import BadInputError
from underpaint.methods import DEFAULT

if TYPE_CHECKING:
    from underpaint.albums import AlbumCapacity

EPILOG = "Example: underpaint capacity photo.jpg --survive signal"


@options.with_method_options
def capacity(
    photos: Annotated[
        list[str] | None,
        typer.Argument(
            help="Picture files or folders, or -. A method that generates its picture needs none."
        ),
    ] = None,
    to: options.To = None,
    spare: options.Spare = None,
    method: options.MethodName = DEFAULT,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    **given: Any,
) -> int:
    """Say how much a picture holds, or an album of many."""
    photos = photos or []
    terminal.check_one_pipe(*photos, *to or ())
    given |= {"method": method, "to": keys.address_in(to)}
    if many.asked_for(photos):
        return _of_album(
            underpaint.album_capacity(photos, spare=spare or 0, jobs=jobs, **given), spare or 0, as_json
        )
    if spare is not None:
        raise BadInputError("--spare is for an album; name a folder or several photos")
    room = underpaint.capacity(terminal.picture(photos[0]) if photos else None, **given)
    if as_json:
        terminal.print_json(asdict(room))
    else:
        for line in reports.of_capacity(room):
            terminal.say(line)
    return 0


def _of_album(total: "AlbumCapacity", spare: int, as_json: bool) -> int:
    """A photo that cannot be used is named, and left out as `hide --split` would."""
    tally = many.Tally()
    for outcome in total.pictures:
        entry = tally.entry(outcome.path)
        if outcome.result:
            entry |= asdict(outcome.result)
        elif outcome.failure:
            tally.fail(entry, outcome.failure, counts=False)
    if not as_json:
        photos = reports.counted(sum(not each.failure for each in total.pictures), "photo")
        for line in reports.of_capacity(
            total, f" in an album of {photos}{f', {spare} to spare' * bool(spare)}"
        ):
            terminal.say(line)
    return tally.finish(as_json, {name: value for name, value in asdict(total).items() if name != "pictures"})
