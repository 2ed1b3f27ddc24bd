"""How deeply the bundled backbone repaints. A state is `cos(angle) * latents + sin(angle) * noise`."""

from typing import NamedTuple


class Angles(NamedTuple):
    first: float
    last: float


# Deeper holds more, and looks less like a photo. The noise left at the end keeps smooth areas readable.
CARRYING = Angles(0.4, 0.14)
# Just enough that two covers from one reference differ by more than a message.
VARYING = Angles(0.2, 0.05)
