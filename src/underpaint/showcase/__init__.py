"""The demo: real files made, shared and opened, and a sheet that shows them."""

import itertools
from dataclasses import dataclass
from importlib import resources, util
from pathlib import Path

from PIL import Image

from underpaint import api
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.pictures import format_named, read_picture
from underpaint.showcase.sheet import Panel, amplified_difference, draw_sheet
from underpaint.support.files import PathLike, check_writable, make_folder, write_file

PASSPHRASE = "underpaint demo"
MESSAGE = (
    "Meet me at the old lighthouse on Thursday, an hour before the tide turns. "
    "Bring the notebook, and come by the cliff path."
)
_ROUTE = "jpeg:70+screenshot+corner:0.8+aspect:1.1+jpeg:80"
_PICTURE_METHODS = ("unet", "digdh")
_FILES = ("cover", "hidden", "secret", "sheet", *_PICTURE_METHODS)


@dataclass(frozen=True)
class Demo:
    sheet: Path
    lines: tuple[str, ...]


def bundled_photo(name: str) -> Image.Image:
    """`coffee` or `cat`; see CREDITS.md beside this file."""
    return read_picture(resources.files(__package__).joinpath(f"{name}.jpg").read_bytes())


def demo(output: PathLike | None = None, *, force: bool = False) -> Demo:
    """Write the demo's pictures and sheet to the folder `output`, or to a new one."""
    names = itertools.chain(
        ["underpaint-demo"], (f"underpaint-demo-{number}" for number in itertools.count(2))
    )
    folder = make_folder(output or next(name for name in names if not Path(name).exists()))
    paths = {name: folder / f"{name}.png" for name in _FILES} | {"shared": folder / "shared.jpg"}
    for path in paths.values():
        check_writable(path, force=force)
    key, cover, png = Key.from_passphrase(PASSPHRASE), bundled_photo("coffee"), format_named("png")
    write_file(paths["cover"], png.encode(cover), force=force)

    hidden = api.hide(text=MESSAGE, cover=cover, passphrase=key, output=paths["hidden"], force=force)
    shared = api.degrade(paths["hidden"], _ROUTE, output=paths["shared"], force=force)
    text = api.reveal(paths["shared"], passphrase=key).text
    lines = [
        f"The passphrase is {PASSPHRASE!r}.",
        f"robust: hid {len(MESSAGE)} bytes in {paths['hidden']} at {hidden.psnr:.1f} dB",
        f"robust: recompressed it, took a screenshot of it in a chat, and cropped that to {paths['shared']}",
        f"robust: revealed from that file: {text}",
    ]
    rows = [
        [
            Panel(f"robust: the photo with a text in it, {hidden.psnr:.1f} dB", hidden.image),
            Panel("The change, times 10", amplified_difference(cover, hidden.image)),
            Panel("A cropped screenshot of it in a chat", shared),
            Panel("Revealed from that file", text),
        ]
    ]
    if util.find_spec("torch") is None:
        lines.append('unet, digdh: skipped; to see them, run: pip install ".[neural]"')
    else:
        secret = bundled_photo("cat").resize(cover.size, Image.Resampling.LANCZOS)
        write_file(paths["secret"], png.encode(secret), force=force)
        for method in _PICTURE_METHODS:
            hidden = api.hide(secret, cover, passphrase=key, method=method, output=paths[method], force=force)
            revealed = api.reveal(paths[method], passphrase=key, cover=cover).image
            quality = psnr(secret, revealed)
            lines.append(
                f"{method}: a picture in {paths[method]} at {hidden.psnr:.1f} dB, back at {quality:.1f} dB"
            )
            rows.append(
                [
                    Panel(f"{method}: the photo with a picture in it, {hidden.psnr:.1f} dB", hidden.image),
                    Panel("The change, times 10", amplified_difference(cover, hidden.image)),
                    Panel("The secret", secret),
                    Panel(f"Revealed from the file, {quality:.1f} dB", revealed),
                ]
            )
    sheet = draw_sheet([[Panel("The original", cover), *row] for row in rows])
    write_file(paths["sheet"], png.encode(sheet), force=force)
    return Demo(paths["sheet"], tuple(lines))
