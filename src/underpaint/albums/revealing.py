"""Reading an album."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from underpaint import api
from underpaint.albums.sources import Sources, sources_in
from underpaint.arguments import Identities
from underpaint.batch import Outcome, attempts, jobs_for, unlocked
from underpaint.errors import BadInputError, NothingFoundError
from underpaint.methods import MethodLike
from underpaint.payload.keys import Key
from underpaint.payload.parts import Part, gather
from underpaint.payload.secret import Secret


def find_many(
    pictures: Sources,
    *,
    passphrase: str | Key | None = None,
    identity: Identities | None = None,
    method: "MethodLike | None" = None,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[Outcome[Secret | Part]]:
    """What each picture holds. `gather` sorts the parts into albums."""
    work = partial(api.find, method=method, **unlocked(passphrase, identity), **options)
    tasks = [
        (each.name, partial(work, each.picture)) for each in sources_in(pictures) if each.picture is not None
    ]
    return attempts(tasks, jobs_for(method, jobs), "Revealing")


def reveal_album(pictures: Sources, **arguments: Any) -> Secret:
    """The secret of the one whole album among `pictures`, or else `IncompleteAlbumError`.

    The arguments are those of `reveal`, and `jobs`.
    """
    outcomes = list(find_many(pictures, **arguments))
    albums = gather(each.result for each in outcomes if isinstance(each.result, Part))
    if not albums:
        failures = [
            each.failure
            for each in outcomes
            if each.failure and each.failure.status != NothingFoundError.exit_status
        ]
        if failures and len(failures) == len(outcomes):
            raise BadInputError(failures[0].error)
        raise NothingFoundError("no part of an album was found in these pictures")
    secrets = {album.open() for album in albums if not album.missing}
    if len(secrets) > 1:
        raise BadInputError(
            f"these pictures hold {len(secrets)} albums; give those of one, or save all in a folder"
        )
    return secrets.pop() if secrets else min(albums, key=lambda album: album.missing).open()
