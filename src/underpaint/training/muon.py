"""Muon (Jordan et al.) for the weight matrices and AdamW for the rest. Small networks learn faster by it."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW

_MOMENTUM = 0.95
_SMALLEST_SIDE = 24  # narrower matrices are inputs and outputs, which AdamW suits better


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    matrices = matrices.bfloat16() if matrices.is_cuda else matrices
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices.float()


def groups_of(network: nn.Module, rate: float, decay: float = 0.05) -> list[dict[str, Any]]:
    def is_matrix(weight: Tensor) -> bool:
        return weight.ndim > 1 and min(weight.shape[:2]) >= _SMALLEST_SIDE

    weights = list(network.parameters())
    return [
        {"params": [w for w in weights if is_matrix(w)], "lr": rate, "weight_decay": decay, "muon": True},
        {"params": [w for w in weights if not is_matrix(w)], "lr": rate, "weight_decay": 0},
    ]


class Muon(AdamW):
    """torch's own takes only matrices, one at a time; this takes kernels, and all of one shape at once."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, betas=(0.9, 0.98))

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for weight in group["params"] if group.get("muon") else ():
                if weight.grad is not None:
                    alike[weight.shape].append(weight)
            for weights in alike.values():
                self._move(weights, group["lr"], group["weight_decay"])
        super().step(closure)

    def _move(self, weights: list[Any], rate: float, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight] = {"step": torch.zeros(()), "momentum": torch.zeros_like(weight)}
        momenta, gradients = [self.state[w]["momentum"] for w in weights], [w.grad for w in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
        stacked = torch.stack([gradient.movedim(1, -1) for gradient in gradients])
        directions = _orthogonalised(stacked.flatten(2))
        moves = directions.reshape(stacked.shape).movedim(-1, 2).unbind()
        torch._foreach_mul_(weights, 1 - rate * decay)
        # As large as AdamW's typical move, so that one rate suits both.
        torch._foreach_add_(weights, moves, alpha=-0.2 * rate * max(directions.shape[1:]) ** 0.5)
        for weight in weights:
            weight.grad = None  # or AdamW would move it too
