"""A hiding and a revealing network, each correcting the skip path's signal."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from underpaint.carriers.analog.config import NetworkConfig
from underpaint.carriers.analog.skip_path import SkipPath
from underpaint.carriers.analog.tiles import Window


class Body(nn.Module):
    """A paper's network. Tiles need to know how far it sees and which grid its pooling keeps to."""

    stride: int
    reach: int


KEY_TILE = 128  # a key image is resized to this square and repeated

BodyFactory = Callable[[int, int, NetworkConfig], Body]


class Corrector(nn.Module):
    """Moves a signal by amounts proportional to the link's error, so a clean link stays clean."""

    def __init__(self, body: BodyFactory, config: NetworkConfig, keyed: bool) -> None:
        super().__init__()
        channels, width = 3 * config.patch**2, config.widths[0]
        self.read_signal = nn.Conv2d(2 * channels, width, 1)
        self.read_link = nn.Conv2d(2 * channels, width, 1)
        self.read_key = nn.Conv2d(channels, width, 1, bias=False) if keyed else None
        self.body = body(width, width, config)
        self.head = nn.Conv2d(width, 2 * channels + 2, 1)
        for parameter in (*self.head.parameters(), *(self.read_key.parameters() if self.read_key else ())):
            nn.init.zeros_(parameter)

    def forward(self, signal: Tensor, rms: Tensor, error: Tensor, key: Tensor | None) -> Tensor:
        """`rms` and `error` hold one value for each channel of each picture."""
        size = signal.abs().log1p()
        features = self.read_signal(torch.cat([size.copysign(signal), size], dim=1))
        features = features + self.read_link(torch.cat([rms.log1p(), error / rms], dim=1))
        if key is not None and self.read_key is not None:
            features = features + self.read_key(key / 128)
        outputs = self.head(features + self.body(features))
        shift, gain = outputs[:, 2:].chunk(2, dim=1)
        unit = signal / rms
        # Colour detail mostly follows the luma detail of the same patch, in a ratio the network names.
        luma = unit.chunk(3, dim=1)[0]
        tint = torch.cat([torch.zeros_like(luma), luma * outputs[:, :1], luma * outputs[:, 1:2]], dim=1)
        return signal.addcmul(error, (shift + tint).addcmul(gain, unit))


class Coder(nn.Module):
    """A `keyed` coder is DIGDH's: `H(key, secret) - key` goes out and `R(difference + key)` comes back.

    The key passes through the skip path unchanged and cancels, so only the networks see it.
    """

    def __init__(self, body: BodyFactory, config: NetworkConfig, *, keyed: bool) -> None:
        super().__init__()
        self.config = config
        with torch.device("cpu"):  # a file is loaded onto the meta device, where arithmetic is slow to start
            self.skip = SkipPath(config.patch)
        self.hiding = Corrector(body, config, keyed)
        self.revealing = Corrector(body, config, keyed)

    def compand(self, secret: Tensor) -> tuple[Tensor, Tensor]:
        """The skip path's signal, and how much an error in each of its values would cost."""
        coefficients = self.skip.analyse(secret)
        scale = self.skip.solve_scale(coefficients)
        return coefficients / scale, scale

    def restore(self, received: Tensor, rms: Tensor, error: Tensor, key: Tensor | None) -> Tensor:
        signal = self.revealing(received, rms, error, key)
        return self.skip.synthesise(signal * self.skip.scale(signal))

    def key_planes(self, key_tile: Tensor, window: Window) -> Tensor:
        """The repeated key image's coefficients at the positions of `window`."""
        planes = self.skip.analyse(key_tile)
        rows, columns = (torch.arange(span.start, span.stop) % planes.shape[2] for span in window)
        return planes[:, :, rows[:, None], columns]
