"""Less protection, under which a refused secret would fit."""

from collections.abc import Iterator

from PIL import Image

from underpaint.carriers.canvas import VIEW_SIDE, Canvas
from underpaint.carriers.spectral.planning import Planner
from underpaint.carriers.spectral.steering import Reach
from underpaint.channels import Channel
from underpaint.errors import Remedy
from underpaint.methods.base import Options
from underpaint.methods.digital import secret_bytes
from underpaint.methods.robust.levels import usual_channels
from underpaint.methods.robust.offers import offers
from underpaint.pictures import FileFormat

# These filter as they shrink, so the planner can tell their room without a trial.
_ROOMY_SERVICES = ("facebook", "mastodon")
_SURE_SHARE = 0.7


def milder(
    cover: Image.Image, output: FileFormat, options: Options, length: int, room: int
) -> Iterator[Remedy]:
    if options.level or options.survive:
        for offer in offers(cover, output, Options()):
            if offer.protection.name != options.level and length <= offer.room():
                held = secret_bytes(offer.room())
                advice = f"settle for surviving {offer.protection.survives}, with room for {held} bytes"
                yield Remedy(advice, {"survive": offer.protection.name})
                return
    elif room and max(cover.size) > VIEW_SIDE:
        reach = Reach(Canvas(cover).freedom)
        usual = Planner(cover, reach, tuple(map(Channel.parse, usual_channels(cover.size)))).plan(room)
        for name in _ROOMY_SERVICES:
            planner = Planner(cover, reach, (Channel.parse(name),))
            if usual and length <= (sure := int(_SURE_SHARE * _longest(planner, room, usual.cost))):
                advice = f"post it only on {name.title()}, with room for at least {secret_bytes(sure)} bytes"
                yield Remedy(advice, {"survive": name})
                return


def _longest(planner: Planner, length: int, cost: float) -> int:
    while (plan := planner.plan(longer := length * 11 // 10 + 1)) and plan.cost <= cost:
        length = longer
    return length
