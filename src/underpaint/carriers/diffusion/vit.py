"""What a vision transformer (DINOv2) sees in a picture."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.neural import hub

FEATURES = 384
_SIDE = 224
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def _model(device: torch.device) -> nn.Module:
    folder = hub.VIT.fetch()
    from transformers import Dinov2Model

    model: nn.Module = Dinov2Model.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
    return model.to(device).eval()


@torch.no_grad()
def embed(pictures: Tensor) -> Tensor:
    """Of N x 3 x H x W grey levels."""
    small = functional.interpolate(pictures / 255, (_SIDE, _SIDE), mode="bicubic", antialias=True)
    mean, deviation = small.new_tensor([_MEAN, _DEVIATION])[..., None, None]
    return _model(pictures.device)((small - mean) / deviation).last_hidden_state[:, 0]
