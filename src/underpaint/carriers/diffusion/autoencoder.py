"""Stable Diffusion's autoencoder, run straight from its published tensors.

diffusers computes the same, but takes longer to import than a GPU takes to hide a secret.
"""

from functools import cache

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.neural import hub
from underpaint.neural.devices import quickest_dtype
from underpaint.progress import tracked

LATENT_CHANNELS = 4
PIXELS_PER_LATENT = 8
_FILE = "diffusion_pytorch_model.safetensors"
_LATENT_SCALE = 0.18215
_GROUPS = 32
# The hub's file has diffusers' earlier names.
_RENAMED = {".query.": ".to_q.", ".key.": ".to_k.", ".value.": ".to_v.", ".proj_attn.": ".to_out.0."}


class Autoencoder:
    """Pictures are N x 3 x H x W grey levels, not yet rounded. Latents have about unit variance."""

    def __init__(self, tensors: dict[str, Tensor], device: torch.device, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self._tensors = {}
        for name, tensor in tensors.items():
            for old, new in _RENAMED.items():
                name = name.replace(old, new)
            self._tensors[name] = tensor.to(device, self.dtype)
        self._decoder = self._layers("decoder", "mid_block", *(f"up_blocks.{level}" for level in range(4)))
        self._encoder = self._layers("encoder", *(f"down_blocks.{level}" for level in range(4)), "mid_block")

    def decode(self, latents: Tensor) -> Tensor:
        planes = self._convolve("post_quant_conv", (latents / _LATENT_SCALE).to(self.dtype))
        return (self._run("decoder", self._decoder, planes, "Painting the picture").float() + 1) * 127.5

    def encode(self, pictures: Tensor) -> Tensor:
        planes = self._run(
            "encoder", self._encoder, (pictures / 127.5 - 1).to(self.dtype), "Reading the photo"
        )
        return self._convolve("quant_conv", planes)[:, :LATENT_CHANNELS].float() * _LATENT_SCALE

    def _layers(self, half: str, *blocks: str) -> list[str]:
        order = "resnets.0", "attentions.0", "resnets.1", "resnets.2", "upsamplers.0", "downsamplers.0"
        possible = [f"{half}.{block}.{layer}" for block in blocks for layer in order]
        return [layer for layer in possible if any(name.startswith(layer) for name in self._tensors)]

    def _run(self, half: str, layers: list[str], planes: Tensor, label: str) -> Tensor:
        planes = self._convolve(f"{half}.conv_in", planes.contiguous(memory_format=torch.channels_last))
        for layer in layers if torch.compiler.is_compiling() else tracked(layers, label):
            if "resnets" in layer:
                planes = self._residual(layer, planes)
            elif "attentions" in layer:
                planes = self._attend(layer, planes)
            elif "upsamplers" in layer:
                planes = self._enlarge(f"{layer}.conv", planes)
            else:
                padded = functional.pad(planes, (0, 1, 0, 1))
                planes = functional.conv2d(padded, *self._parameters(f"{layer}.conv"), stride=2)
        return self._activate_and_convolve(f"{half}.conv_norm_out", f"{half}.conv_out", planes)

    def _parameters(self, name: str) -> tuple[Tensor, Tensor]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]

    def _convolve(self, name: str, planes: Tensor) -> Tensor:
        weight, bias = self._parameters(name)
        return functional.conv2d(planes, weight, bias, padding=weight.shape[-1] // 2)

    def _enlarge(self, name: str, planes: Tensor) -> Tensor:
        # A 3x3 kernel meets only four distinct values in a doubled picture, so its taps are summed first.
        weight, bias = self._parameters(name)
        summed = functional.avg_pool2d(weight.float(), 2, stride=1, padding=1, divisor_override=1)
        kernel = summed.flip(2, 3).transpose(0, 1).to(self.dtype)
        return functional.conv_transpose2d(planes, kernel, bias, stride=2, padding=1)

    def _normalise(self, name: str, planes: Tensor) -> Tensor:
        return functional.group_norm(planes, _GROUPS, *self._parameters(name), eps=1e-6)

    def _activate_and_convolve(self, norm: str, convolution: str, planes: Tensor) -> Tensor:
        return self._convolve(convolution, functional.silu(self._normalise(norm, planes), inplace=True))

    def _residual(self, name: str, planes: Tensor) -> Tensor:
        change = self._activate_and_convolve(f"{name}.norm1", f"{name}.conv1", planes)
        change = self._activate_and_convolve(f"{name}.norm2", f"{name}.conv2", change)
        if f"{name}.conv_shortcut.weight" in self._tensors:
            planes = self._convolve(f"{name}.conv_shortcut", planes)
        return change.add_(planes)

    def _attend(self, name: str, planes: Tensor) -> Tensor:
        tokens = self._normalise(f"{name}.group_norm", planes).flatten(2).mT[:, None]
        query, key, value = (functional.linear(tokens, *self._parameters(f"{name}.to_{x}")) for x in "qkv")
        mixed = functional.scaled_dot_product_attention(query, key, value)[:, 0]
        return planes + functional.linear(mixed, *self._parameters(f"{name}.to_out.0")).mT.view_as(planes)


@cache
def load_autoencoder(device: torch.device) -> Autoencoder:
    tensors = safetensors.torch.load_file(hub.AUTOENCODER.fetch() / _FILE)
    return Autoencoder(tensors, device, quickest_dtype(device))
