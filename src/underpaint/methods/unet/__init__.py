"""`unet`: a picture in a picture, revealed without the cover."""

from typing import TYPE_CHECKING

from underpaint.methods.analog import AnalogMethod
from underpaint.methods.unet.modem import RemainderModem

if TYPE_CHECKING:
    from underpaint.analog.coder import BodyFactory


class UNet(AnalogMethod):
    name = "unet"
    options = frozenset({"weights"})
    modem = RemainderModem()

    def body(self) -> "BodyFactory":
        from underpaint.methods.unet.network import ResidualUNet

        return ResidualUNet


METHOD = UNet()
