"""LPIPS and Inception, written as functions of other people's weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from underpaint.errors import BadInputError
from underpaint.neural.devices import device_named
from underpaint.neural.hub import fetch
from underpaint.neural.photos import to_batch
from underpaint.pictures import flatten
from underpaint.support.arrays import Floats

_LPIPS_SHIFT, _LPIPS_SCALE = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)
_INCEPTION_SIDE = 299
_FID_CLASSES = 1008  # only the TensorFlow weights of 2015, which define FID, have this many


def _levels(image: Image.Image) -> Tensor:
    return to_batch([flatten(image).convert("RGB")]).to(device_named(None), torch.float32)


class _Pretrained:
    kind: str

    def __init__(self, source: str) -> None:
        """`source` is a safetensors file, or a folder or hub model with a `model.safetensors`."""
        self.source = source
        is_file = Path(source).is_file() or source.endswith((".safetensors", ".pth", ".pt"))
        path = Path(source) if is_file else fetch(source, "model.safetensors")
        try:
            tensors = safetensors.torch.load_file(path)
        except (OSError, safetensors.SafetensorError) as error:
            raise BadInputError(f"cannot read {path} as a safetensors file: {error}") from error
        self.weights = {name: value.to(device_named(None), torch.float32) for name, value in tensors.items()}

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with torch.no_grad():
                yield
        except (KeyError, RuntimeError, ValueError) as error:
            raise BadInputError(f"{self.source} does not hold the weights of {self.kind}") from error


class Lpips(_Pretrained):
    """Zhang et al., "The Unreasonable Effectiveness of Deep Features as a Perceptual Metric".

    The weights are named as in the authors' package, for AlexNet or VGG.
    """

    kind = "LPIPS on AlexNet or VGG"

    @property
    def network(self) -> str:
        return "VGG" if "net.slice1.2.weight" in self.weights else "AlexNet"

    def _stage(self, x: Tensor, stage: int) -> Tensor:
        if self.network == "VGG" and stage:
            x = functional.max_pool2d(x, 2)
        elif stage in (1, 2):
            x = functional.max_pool2d(x, 3, 2)
        prefix = f"net.slice{stage + 1}."
        layers = {int(name.split(".")[2]) for name in self.weights if name.startswith(prefix)}
        for layer in sorted(layers):
            weight, bias = (self.weights[f"{prefix}{layer}.{part}"] for part in ("weight", "bias"))
            stride, padding = (4, 2) if weight.shape[-1] == 11 else (1, weight.shape[-1] // 2)
            x = functional.conv2d(x, weight, bias, stride, padding).relu()
        return x

    def __call__(self, first: Image.Image, second: Image.Image) -> float:
        x = torch.cat([_levels(first), _levels(second)]) / 127.5 - 1
        shift, scale = x.new_tensor([_LPIPS_SHIFT, _LPIPS_SCALE])[..., None, None]
        x, distance = (x - shift) / scale, 0.0
        with self._running():
            for stage in range(5):
                x = self._stage(x, stage)
                a, b = (x / (x.norm(dim=1, keepdim=True) + 1e-10)).split(1)
                weight = self.weights[f"lin{stage}.model.1.weight"]
                distance += functional.conv2d((a - b).square(), weight).mean().item()
        return distance


class Inception(_Pretrained):
    """The 2048 pooled features of Inception v3, from weights named as in torchvision."""

    kind = "Inception v3"

    @property
    def is_standard(self) -> bool:
        """Whether a Fréchet distance on these features is the FID of the literature."""
        return len(self.weights.get("fc.bias", ())) == _FID_CLASSES

    def _chain(self, x: Tensor, prefix: str, *, pad: bool = True, last_stride: int = 1) -> Tensor:
        """Every convolution whose name starts so, in the order of their names."""
        ending = ".conv.weight"
        names = sorted(
            n.removesuffix(ending) for n in self.weights if n.startswith(prefix) and n.endswith(ending)
        )
        if not names:
            raise KeyError(prefix)
        for name in names:
            weight, stride = self.weights[name + ending], last_stride if name == names[-1] else 1
            x = functional.conv2d(x, weight, None, stride, "same" if pad and stride == 1 else "valid")
            norm = (
                self.weights[f"{name}.bn.{part}"]
                for part in ("running_mean", "running_var", "weight", "bias")
            )
            mean, variance, gain, bias = norm
            x = functional.batch_norm(x, mean, variance, gain, bias, eps=0.001).relu()
        return x

    def _pooled(self, x: Tensor, block: str) -> Tensor:
        if self.is_standard and block == "Mixed_7c":  # a slip in the original, and so part of FID
            x = functional.max_pool2d(x, 3, 1, 1)
        else:
            x = functional.avg_pool2d(x, 3, 1, 1, count_include_pad=not self.is_standard)
        return self._chain(x, f"{block}.branch_pool")

    def _mixed(self, x: Tensor, block: str, *branches: str) -> Tensor:
        parts = [self._chain(x, f"{block}.branch{branch}") for branch in ("1x1", *branches)]
        return torch.cat([*parts, self._pooled(x, block)], dim=1)

    def _reduced(self, x: Tensor, block: str, *branches: str) -> Tensor:
        parts = [self._chain(x, f"{block}.branch{branch}", last_stride=2) for branch in branches]
        return torch.cat([*parts, functional.max_pool2d(x, 3, 2)], dim=1)

    def _forked(self, x: Tensor, block: str) -> Tensor:
        def branch(inputs: Tensor, name: str) -> Tensor:
            return self._chain(inputs, f"{block}.branch{name}")

        single, double = branch(x, "3x3_1"), branch(branch(x, "3x3dbl_1"), "3x3dbl_2")
        forks = [
            branch(stem, name + end)
            for stem, name in ((single, "3x3_2"), (double, "3x3dbl_3"))
            for end in "ab"
        ]
        return torch.cat([branch(x, "1x1"), *forks, self._pooled(x, block)], dim=1)

    def __call__(self, image: Image.Image) -> Floats:
        x = functional.interpolate(_levels(image), (_INCEPTION_SIDE,) * 2, mode="bilinear") / 127.5 - 1
        with self._running():
            x = self._chain(self._chain(x, "Conv2d_1a", last_stride=2), "Conv2d_2a", pad=False)
            x = functional.max_pool2d(self._chain(x, "Conv2d_2b"), 3, 2)
            x = functional.max_pool2d(self._chain(self._chain(x, "Conv2d_3b"), "Conv2d_4a", pad=False), 3, 2)
            for letter in "bcd":
                x = self._mixed(x, f"Mixed_5{letter}", "5x5_", "3x3dbl_")
            x = self._reduced(x, "Mixed_6a", "3x3.", "3x3dbl_")
            for letter in "bcde":
                x = self._mixed(x, f"Mixed_6{letter}", "7x7_", "7x7dbl_")
            x = self._reduced(x, "Mixed_7a", "3x3_", "7x7x3_")
            x = self._forked(self._forked(x, "Mixed_7b"), "Mixed_7c")
        return x.mean((0, 2, 3)).double().cpu().numpy()


def dinov2_features(image: Image.Image) -> Floats:
    from underpaint.carriers.diffusion.vit import embed

    return embed(_levels(image))[0].double().cpu().numpy()
