"""`digdh`: a picture in the difference between a cover and its container."""

from typing import TYPE_CHECKING

from underpaint.methods.analog import AnalogMethod
from underpaint.methods.digdh.modem import DifferenceModem

if TYPE_CHECKING:
    from underpaint.analog.coder import BodyFactory


class Digdh(AnalogMethod):
    name = "digdh"
    options = frozenset({"cover", "key_image", "weights"})
    needs_cover_to_reveal = True
    keyed = True
    modem = DifferenceModem()

    def body(self) -> "BodyFactory":
        from underpaint.methods.digdh.network import StegoPNet

        return StegoPNet


METHOD = Digdh()
