"""`digdh`: a picture in the difference between a cover and its container."""

from typing import TYPE_CHECKING

from underpaint.methods.digdh.modem import DifferenceModem
from underpaint.methods.picture_in_picture import PictureInPictureMethod

if TYPE_CHECKING:
    from underpaint.carriers.analog.coder import BodyFactory


class Digdh(PictureInPictureMethod):
    name = "digdh"
    title = "We both have the photo"
    summary = "Hides a picture in the difference from a photo that the receiver has too."
    paper = '"DIGDH: A Novel Framework of Difference Image Grafting Deep Hiding for Image Data Hiding"'
    options = frozenset({"cover", "key_image", "weights"})
    receiver_needs = ("cover",)
    keyed = True
    modem = DifferenceModem()

    def body(self) -> "BodyFactory":
        from underpaint.methods.digdh.network import StegoPNet

        return StegoPNet


METHOD = Digdh()
