"""What every tab needs: facts about the engine, and a look at a chosen file."""

from importlib import resources, util

from underpaint.channels import SERVICES
from underpaint.lab.inspection import LIMITS
from underpaint.methods import DEFAULT, built_in_methods, method_named
from underpaint.payload.addresses import ADDRESS_WARNING
from underpaint.payload.secret import MAX_SECRET_BYTES
from underpaint.pictures import PICTURE_SUFFIXES, read_picture
from underpaint.web.archives import pictures_in_zip
from underpaint.web.messages import MAX_REQUEST_BYTES, Fields
from underpaint.web.previews import preview


def setup() -> Fields:
    return {
        "methods": [method.description() for method in built_in_methods()],
        "default_method": DEFAULT,
        "services": list(SERVICES),
        "neural": util.find_spec("torch") is not None,
        "picture_suffixes": PICTURE_SUFFIXES,
        "inspect_limits": LIMITS,
        "address_warning": ADDRESS_WARNING,
        "max_request_bytes": MAX_REQUEST_BYTES,
        "max_secret_bytes": MAX_SECRET_BYTES,
    }


def downloads(method: str) -> Fields:
    """What a method has yet to fetch."""
    models = getattr(method_named(method), "downloads", ())
    return {"bytes": sum(model.size for model in models if not model.is_here())}


def sample() -> Fields:
    return {"picture": (resources.files("underpaint.showcase") / "coffee.jpg").read_bytes()}


def look(picture: bytes, small: bool = False) -> Fields:
    image = read_picture(picture)
    return {"size": image.size, "preview": preview(image, small=small)}


def unzip(archive: bytes) -> Fields:
    return {"pictures": [{"name": name, "data": data} for name, data in pictures_in_zip(archive)]}
