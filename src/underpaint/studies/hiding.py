"""What the two papers on a picture in a picture share."""

import copy
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from underpaint import api
from underpaint.carriers.analog.skip_path import SkipPath
from underpaint.carriers.analog.tensors import to_key_tile
from underpaint.lab.study import Figures, Means, Run
from underpaint.lab.tables import Table
from underpaint.methods.picture_in_picture import PictureInPictureMethod
from underpaint.metrics import psnr, ssim
from underpaint.neural.photos import to_batch, to_picture
from underpaint.neural.weights import read_tensors, serialise_half
from underpaint.payload.keys import Key
from underpaint.support.files import make_folder, write_file
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import Settings

KEY = Key(bytes(32))
COLUMNS = "Cover's PSNR", "Secret's PSNR", "Cover's SSIM", "Secret's SSIM"


def scores(cover: Image.Image, container: Image.Image, secret: Image.Image, revealed: Image.Image) -> Figures:
    pairs = (cover, container), (secret, revealed.resize(secret.size))
    return dict(
        zip(COLUMNS, (min(score(*pair), 100) for score in (psnr, ssim) for pair in pairs), strict=True)
    )


def cells(means: Means) -> list[str]:
    return [means(column, ".2f" if "PSNR" in column else ".3f") for column in COLUMNS]


def through_files(
    index: int,
    cover: Image.Image,
    secret: Image.Image,
    method: str,
    side: int = 0,
    weights: Path | None = None,
) -> Figures:
    secret = secret.resize((side, side) if side else cover.size, Image.Resampling.LANCZOS)
    options: dict[str, Any] = {"passphrase": KEY, "weights": weights}
    hidden = api.hide(secret, cover, method=method, fit=True, format="png", **options)
    return scores(cover, hidden.image, secret, api.reveal(hidden, cover=cover, **options).image)


@torch.no_grad()
def through_wiring(
    index: int, cover: Image.Image, secret: Image.Image, weights: Path, *keys: Image.Image
) -> Figures:
    """A paper's own wiring, rounded to 8 bits. `keys` are the sender's key image and the receiver's."""
    recipe: Any = build_recipe(Settings(weights.stem, [], Path()), None).eval()
    recipe.load_state_dict(read_tensors(weights)[0])
    secret = secret.resize(cover.size, Image.Resampling.LANCZOS)
    covers, secrets = to_batch([cover]).float(), to_batch([secret]).float()
    sender, receiver = map(to_key_tile, keys) if keys else (recipe.key_tile,) * 2
    containers = recipe.hide(covers, secrets, sender)
    return scores(
        cover, to_picture(containers[0]), secret, to_picture(recipe.reveal(containers, covers, receiver)[0])
    )


def ablation(run: Run, method: PictureInPictureMethod) -> Table:
    rows = [["Whole", *cells(run.measure(through_files, method.name, label=f"-{method.name}"))]]
    coder: Any = copy.deepcopy(method.load(None).coder)
    for head in coder.hiding.head, coder.revealing.head:
        head.weight.data.zero_(), head.bias.data.zero_()
    parts = {
        "Without the networks": coder.skip,
        "With the skip path untrained too": SkipPath(coder.config.patch),
    }
    for number, (title, coder.skip) in enumerate(parts.items()):
        label = f"{method.name}-ablated-{number}"
        weights = make_folder(run.store.folder / "trials") / f"{label}.safetensors"
        write_file(weights, serialise_half(coder, vars(coder.config), {"recipe": method.name}), force=True)
        rows.append([title, *cells(run.measure(through_files, method.name, 0, weights, label=f"-{label}"))])
    rows.append(["dense --fit, which encrypts", *cells(run.measure(through_files, "dense", label="-dense"))])
    return Table("What the trained parts add", ["", *COLUMNS], rows, "The paper has no such table.")
