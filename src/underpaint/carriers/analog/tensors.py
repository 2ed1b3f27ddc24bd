"""Between pictures, the link's NumPy arrays and torch."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from underpaint.carriers.analog.coder import KEY_TILE
from underpaint.carriers.analog.link import Modem, Plan, channel_rms, to_levels
from underpaint.neural.photos import to_batch
from underpaint.pictures import as_seen, without_inferred_profile
from underpaint.support.arrays import Floats


def to_key_tile(key_image: Image.Image) -> Tensor:
    return to_batch([as_seen(without_inferred_profile(key_image)).resize((KEY_TILE, KEY_TILE))]).float()


def per_channel(values: Sequence[Floats], device: torch.device | None = None) -> Tensor:
    return torch.from_numpy(np.stack(values))[..., None, None].to(device)


def link_state(plans: Sequence[Plan], device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """What the networks are told of the link: each channel's RMS and its expected error."""
    return per_channel([plan.rms for plan in plans], device), per_channel(
        [plan.error for plan in plans], device
    )


def plan_for(signal: Floats, scale_rms: Floats, room: int, modem: Modem) -> Plan:
    rms = channel_rms(signal)
    return Plan(to_levels(rms), to_levels(rms * scale_rms), (signal.shape[1], signal.shape[2]), room, modem)
