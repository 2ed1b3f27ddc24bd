"""The scenes that generated pictures start from. Nothing is learned: the photos are only encoded."""

from collections.abc import Sequence
from pathlib import Path

import torch

from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.autoencoder import PIXELS_PER_LATENT, load_autoencoder
from underpaint.carriers.diffusion.references import SIDES, References
from underpaint.errors import BadInputError
from underpaint.neural.photos import opaque_photo, squares
from underpaint.pictures import pictures_in
from underpaint.progress import tracked


@torch.no_grad()
def encode_references(folders: Sequence[Path], device: torch.device) -> References:
    """A square of exactly one of the references' sizes serves that size alone. Any other photo serves all."""
    sizes = {
        path: photo.size
        for folder in folders
        for path in pictures_in(folder)
        if (photo := opaque_photo(path))
    }
    exact = [(side * PIXELS_PER_LATENT,) * 2 for side in SIDES]
    chosen = [[path for path, size in sizes.items() if size == own or size not in exact] for own in exact]
    if not all(chosen):
        raise BadInputError("the references need a readable photo for each of their three sizes")
    references = References([len(paths) for paths in chosen])
    for side, paths in zip(SIDES, chosen, strict=True):
        for number, path in enumerate(tracked(paths, "Encoding the references")):
            planes = squares([path], side * PIXELS_PER_LATENT).to(device).float()
            references.get_buffer(f"latents_{side}")[number] = load_autoencoder(device).encode(planes)[0]
            references.get_buffer(f"embeddings_{side}")[number] = vit.embed(planes)[0]
    return references
