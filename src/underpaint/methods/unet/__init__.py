"""`unet`: a picture in a picture, revealed without the cover."""

from typing import TYPE_CHECKING

from underpaint.methods.picture_in_picture import PictureInPictureMethod
from underpaint.methods.unet.modem import RemainderModem

if TYPE_CHECKING:
    from underpaint.carriers.analog.coder import BodyFactory


class UNet(PictureInPictureMethod):
    name = "unet"
    title = "Picture in a photo"
    summary = "Hides a picture as large as the photo."
    paper = 'Şener and Güney, "Enhancing Steganography in 256x256 Colored Images with U-Net"'
    options = frozenset({"weights"})
    modem = RemainderModem()

    def body(self) -> "BodyFactory":
        from underpaint.methods.unet.network import ResidualUNet

        return ResidualUNet


METHOD = UNet()
