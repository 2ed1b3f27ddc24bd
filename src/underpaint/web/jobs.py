"""What the page can ask for. Pictures come as bytes, and no job takes a path."""

import secrets
from collections.abc import Callable
from dataclasses import asdict
from importlib import resources, util
from typing import Any, get_type_hints

from PIL import Image

from underpaint import api
from underpaint.channels import SERVICES
from underpaint.errors import BadInputError, NothingFoundError
from underpaint.lab import inspection
from underpaint.methods import built_in_methods
from underpaint.methods.digital import secret_bytes
from underpaint.payload.pack import pack
from underpaint.payload.secret import MAX_SECRET_BYTES, Secret
from underpaint.pictures import read_photo, read_picture
from underpaint.web.messages import MAX_REQUEST_BYTES, Fields
from underpaint.web.previews import comparison, preview

_PASSPHRASE_WORDS = 6  # 77 bits


def setup() -> Fields:
    return {
        "methods": {method.name: method.description() for method in built_in_methods()},
        "services": SERVICES,
        "neural": util.find_spec("torch") is not None,
        "inspect_limits": inspection.LIMITS,
        "max_request_bytes": MAX_REQUEST_BYTES,
        "max_secret_bytes": MAX_SECRET_BYTES,
    }


def suggest_passphrase() -> Fields:
    words = (resources.files(__package__) / "words.txt").read_text("ascii").split()
    return {"passphrase": " ".join(secrets.choice(words) for _ in range(_PASSPHRASE_WORDS))}


def sample() -> Fields:
    return {"picture": (resources.files("underpaint.showcase") / "coffee.jpg").read_bytes()}


def look(picture: bytes) -> Fields:
    image = read_picture(picture)
    return {"size": image.size, "mode": image.mode, "preview": preview(image)}


def weigh(secret: bytes, name: str | None = None) -> Fields:
    """How much of the room a secret takes, compressed and with its name."""
    picture = None if name is None else _picture_in(secret)
    return {"bytes": secret_bytes(len(pack(_secret(secret, name)))), "size": picture and picture.size}


def capacity(
    method: str, cover: bytes | None = None, survive: str | None = None, size: str | None = None
) -> Fields:
    return asdict(api.capacity(cover, method=method, survive=survive, size=size))


def hide(
    secret: bytes,
    passphrase: str,
    method: str,
    name: str | None = None,
    cover: bytes | None = None,
    format: str | None = None,
    survive: str | None = None,
    size: str | None = None,
    fit: bool = False,
) -> Fields:
    hidden = api.hide(
        _secret(secret, name),
        cover,
        passphrase=passphrase,
        method=method,
        format=format,
        survive=survive,
        size=size,
        fit=fit,
    )
    result = read_photo(hidden.data)
    if cover is None or hidden.psnr is None:
        views = {"after": preview(result.image)}
    else:
        views = comparison(read_picture(cover), result.image)
    return views | {
        "data": hidden.data,
        "suffix": "jpg" if result.is_jpeg else "png",
        "size": result.image.size,
        "survives": hidden.survives,
        "psnr": hidden.psnr and f"{hidden.psnr:.1f}",
        "secret_psnr": hidden.secret_psnr and f"{hidden.secret_psnr:.1f}",
        "fitted_size": hidden.refit and hidden.refit.size,
        "first_frame_only": hidden.first_frame_only,
    }


def share(
    picture: bytes,
    service: str,
    passphrase: str,
    method: str,
    cover: bytes | None = None,
    size: str | None = None,
) -> Fields:
    """Degrade as `service` would, and reveal from what is left."""
    shared = api.degrade(picture, service)
    try:
        found = _shown(api.reveal(shared, passphrase=passphrase, method=method, cover=cover, size=size))
    except NothingFoundError:
        found = {}
    return found | {"shared": preview(shared), "shared_size": shared.size}


def reveal(
    picture: bytes,
    passphrase: str,
    method: str | None = None,
    cover: bytes | None = None,
    key_image: bytes | None = None,
    size: str | None = None,
) -> Fields:
    return _shown(
        api.reveal(picture, passphrase=passphrase, method=method, cover=cover, key_image=key_image, size=size)
    )


def inspect(picture: bytes) -> Fields:
    return asdict(inspection.inspect(picture))


def _secret(data: bytes, name: str | None) -> Secret:
    return Secret(data, name, is_text=name is None)


def _picture_in(data: bytes) -> Image.Image | None:
    try:
        return read_picture(data)
    except BadInputError:
        return None


def _shown(secret: Secret) -> Fields:
    # A stranger's file is shown only as pixels that we encoded again, never as it came.
    picture = None if secret.is_text else _picture_in(secret.data)
    return asdict(secret) | {"preview": picture and preview(picture)}


_JOBS: dict[str, Callable[..., Fields]] = {
    job.__name__: job
    for job in (setup, suggest_passphrase, sample, look, weigh, capacity, hide, share, reveal, inspect)
}


def run(job: str, **fields: Any) -> Fields:
    types = get_type_hints(_JOBS[job])
    for name, value in fields.items():
        # The API would take a string in place of a picture's bytes for a path, and read that file.
        if not isinstance(value, types.get(name, ())):
            raise BadInputError(f"{job} takes no such {name}")
    return _JOBS[job](**fields)
