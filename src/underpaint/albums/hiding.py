"""Making an album."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from underpaint import api
from underpaint.albums.planning import Plan, covers_wanting
from underpaint.albums.sources import Source, Sources, sources_in
from underpaint.albums.survey import Level, Survey, piece_room
from underpaint.arguments import AddressLike, as_recipient, as_secret, key_of
from underpaint.batch import addressed, attempts, check_apart
from underpaint.errors import BadInputError, DoesNotFitError, Remedy
from underpaint.methods import DEFAULT, MethodLike, method_named
from underpaint.methods.base import Hidden, Options, Protection
from underpaint.payload.addresses import LETTER_BYTES, Address
from underpaint.payload.erasure import MOST_PIECES
from underpaint.payload.keys import Key
from underpaint.payload.pack import FLAG_BYTES, pack
from underpaint.payload.parts import WHOLE_BYTES, Part, cut, sealed_whole
from underpaint.payload.secret import Secret
from underpaint.pictures import PictureSource
from underpaint.support.files import Names, PathLike, check_folder_free, write_folder


@dataclass(frozen=True)
class AlbumPicture:
    index: int  # of its cover, among those given
    cover: Path
    name: str  # the cover's, with this picture's suffix; it says nothing of an album
    hidden: Hidden


@dataclass(frozen=True)
class Album:
    """Finished pictures, of which any `needed` give the secret back."""

    pictures: tuple[AlbumPicture, ...]
    spare: int
    protection: Protection | None = None  # that of its weakest picture
    skipped: tuple[tuple[Path, str], ...] = ()  # covers that could not be used, and why
    _originals: tuple[Path, ...] = field(default=(), repr=False)

    @property
    def needed(self) -> int:
        return len(self.pictures) - self.spare

    @property
    def survives(self) -> tuple[str, ...]:
        """The channels that every picture was read back through."""
        first, *others = (each.hidden.survives for each in self.pictures)
        return tuple(name for name in first if all(name in each for each in others))

    def save(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Into a new or empty folder, all at once. With `force`, into any that holds none of the covers."""
        check_apart([Path(folder)], self._originals)
        write_folder(folder, {each.name: each.hidden.data for each in self.pictures}, force=force)
        return [Path(folder, each.name) for each in self.pictures]


def hide_album(
    secret: Secret | PictureSource | None = None,
    covers: Sources = (),
    *,
    passphrase: str | Key | None = None,
    to: AddressLike | None = None,
    text: str | None = None,
    spare: int = 0,
    output: PathLike | None = None,
    format: str | None = None,
    quality: int | None = None,
    keep_metadata: bool = False,
    method: MethodLike = DEFAULT,
    jobs: int | None = None,
    force: bool = False,
    **options: Any,
) -> Album:
    """Spread one secret over as few of the `covers` as it needs, so that any `spare` pictures may be lost.

    The album is also saved in the folder `output`, if given. The other arguments are those of `hide`.
    """
    chosen = method_named(method)
    survey = Survey(sources_in(covers), spare, chosen, Options.read("hide", options), jobs)
    originals = tuple(each.picture for each in survey.sources if isinstance(each.picture, Path))
    if (named := api.named_format(format, None)) and named.suffix not in chosen.formats:
        raise BadInputError(f"{chosen.name} does not survive {named.name}", about="format")
    if output is not None:
        check_apart([Path(output)], originals)
        check_folder_free(output, force=force)
    payload, recipient = as_secret(secret, text), as_recipient(passphrase, to, chosen)
    packed = recipient.encrypt(payload) if isinstance(recipient, Address) else pack(payload)
    arguments = {"method": chosen, "format": format, "quality": quality, "keep_metadata": keep_metadata}
    made = _Maker(survey, sealed_whole(packed), recipient, arguments | options).pictures()
    names = Names(Path())
    pictures = (
        AlbumPicture(
            cover.index,
            cover.name,
            names.claim(Path(f"{cover.name.stem}.{hidden.format.suffix}")).name,
            hidden,
        )
        for cover, hidden in sorted(made.items(), key=lambda each: each[0].index)
    )
    skipped = tuple((source.name, failure.error) for source, failure in survey.skipped.items())
    album = Album(tuple(pictures), spare, _weakest(made.values(), chosen.levels), skipped, originals)
    if output is not None:
        album.save(output, force=force)
    return album


def _weakest(pictures: Iterable[Hidden], levels: Sequence[str]) -> Protection | None:
    ranks = {name: rank for rank, name in enumerate(levels)}
    protections = (each.protection for each in pictures if each.protection)
    return max(protections, key=lambda each: ranks.get(each.name, 0), default=None)


class _Maker:
    """Follows a plan, and mends it when a cover turns out to hold less than was measured."""

    def __init__(
        self, survey: Survey, whole: bytes, recipient: Key | Address, arguments: dict[str, Any]
    ) -> None:
        self._survey, self._whole, self._recipient = survey, whole, recipient
        self._arguments = arguments | addressed(recipient)
        self._made: dict[Source, tuple[Part, Level, Hidden]] = {}

    def pictures(self) -> dict[Source, Hidden]:
        level, plan = self._fresh_plan()
        while not self._follow(plan, level):
            repaired = plan.repaired(self._survey.rooms(level))
            level, plan = (level, repaired) if repaired else self._fresh_plan()
        return {cover: self._made[cover][-1] for cover in plan.covers}

    def _follow(self, plan: Plan[Source], level: Level) -> bool:
        parts = cut(self._whole, plan.lengths, self._survey.spare, key_of(self._recipient))
        wanted = {
            cover: part
            for cover, part in zip(plan.covers, parts, strict=True)
            if self._made.get(cover, ())[:2] != (part, level)
        }
        tasks = [(cover.name, self._work(cover, part, level)) for cover, part in wanted.items()]
        outcomes = list(attempts(tasks, self._survey.jobs, "Hiding"))
        for (cover, part), outcome in zip(wanted.items(), outcomes, strict=True):
            if outcome.result:
                self._made[cover] = part, level, outcome.result
            elif outcome.failure and outcome.failure.capacity is not None:
                # Clearly less each time, so that a cover which keeps refusing is soon left out.
                self._survey.lower(
                    cover, level, min(piece_room(outcome.failure.capacity), len(part.piece) * 19 // 20)
                )
            elif outcome.failure:
                self._survey.skip(cover, outcome.failure)
        return all(outcome.result for outcome in outcomes)

    def _work(self, cover: Source, part: Part, level: Level) -> Callable[[], Hidden]:
        arguments: dict[str, Any] = self._arguments | ({"survive": level} if level else {})
        return partial(
            api.hide, part.to_parcel(), cover.picture, measured=self._survey.exact(cover, level), **arguments
        )

    def _fresh_plan(self) -> tuple[Level, Plan[Source]]:
        if found := self._survey.plan(len(self._whole)):
            return found
        self._survey.first_capacity()
        raise self._refusal()

    def _refusal(self) -> DoesNotFitError:
        survey, length = self._survey, len(self._whole)
        overhead, level = LETTER_BYTES * isinstance(self._recipient, Address), survey.levels[-1]
        needed, room = (
            length - WHOLE_BYTES - FLAG_BYTES - overhead,
            max(survey.secret_room(level) - overhead, 0),
        )
        rooms = survey.rooms(level)
        these = "this photo holds" if len(rooms) == 1 else f"these {len(rooms)} photos hold"
        reason = f"the secret needs {needed} bytes and {these} {room}"
        reason += f" with {survey.spare} to spare" if survey.spare else ""
        reason += f" ({len(survey.skipped)} more could not be used)" if survey.skipped else ""
        if more := covers_wanting(rooms.values(), length, survey.spare):
            remedies = [Remedy(f"add about {more} more photo{'s' * (more > 1)} like these", supply="cover")]
        else:
            remedies = [
                Remedy(f"use roomier photos, since an album has at most {MOST_PIECES}", supply="cover")
            ]
        fewer = (count for count in reversed(range(survey.spare)) if Plan.fewest(rooms, length, count))
        if (spare := next(fewer, None)) is not None:
            remedies.append(Remedy("do with fewer spare pictures", {"spare": spare}))
        return DoesNotFitError(reason, room, remedies=remedies, about="cover")
