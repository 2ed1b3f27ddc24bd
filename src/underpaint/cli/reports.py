"""Results in words, and as the fields of `--json`."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underpaint.errors import DoesNotFitError, Remedy
from underpaint.support.files import PathLike

if TYPE_CHECKING:
    from underpaint.albums import Album
    from underpaint.methods.base import Capacity, Hidden, Protection
    from underpaint.payload.fit import Refit
    from underpaint.payload.secret import Secret
    from underpaint.training.loop import Progress


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def of_hidden(hidden: "Hidden", destination: str) -> list[str]:
    return [*of_picture(hidden, destination), *of_survival(hidden.protection, hidden.survives)]


def of_picture(hidden: "Hidden", destination: str) -> list[str]:
    distance = "" if hidden.psnr is None else f", {hidden.psnr:.1f} dB from the cover"
    lines = [f"Wrote {destination} with {hidden.method}{distance}."]
    if hidden.refit:
        lines += _of_refit(hidden.refit)
    if hidden.secret_psnr is not None:
        lines.append(f"The secret comes back at {hidden.secret_psnr:.1f} dB.")
    if hidden.first_frame_only:
        lines.append("The cover has several frames; this picture is its first.")
    return [*lines, *_of_dropped(hidden.dropped), *hidden.notes]


def of_survival(protection: "Protection | None", channels: Sequence[str], it: str = "It") -> list[str]:
    if protection:
        return [f"{it} survives {protection.survives}.", f"It does not survive {protection.fails}."]
    if channels:
        return [
            f"Read back after each of: {', '.join(channels)}.",
            "It may not survive anything else, such as a crop.",
        ]
    return [f"Send {it.lower()} as a file: recompressing or resizing it destroys the secret."]


def of_album(album: "Album", folder: Path) -> list[str]:
    lines = [f"Left out {name}: {reason}." for name, reason in album.skipped]
    lines += [" ".join(of_picture(each.hidden, str(folder / each.name))) for each in album.pictures]
    needed = f"any {album.needed} of them will do" if album.spare else "none may be lost"
    lines.append(f"The album in {folder} has {counted(len(album.pictures), 'picture')}, and {needed}.")
    return [*lines, *of_survival(album.protection, album.survives, "Each picture")]


def of_saved(secret: "Secret", path: PathLike, skipped: bool) -> str:
    return f"Skipped {path}, which exists." if skipped else f"Wrote {path}, {len(secret.data)} bytes."


def of_capacity(capacity: "Capacity", holder: str = "") -> list[str]:
    if capacity.picture_size:
        return [f"a picture of up to {_size(capacity.picture_size)} pixels with {capacity.method}"]
    named = capacity.survives and not capacity.levels
    channels = f", surviving each of: {', '.join(capacity.survives)}" if named else ""
    width = max((len(str(room.bytes)) for room in capacity.levels), default=0)
    return [
        f"{capacity.bytes} bytes with {capacity.method}{holder}{channels}",
        *(
            f"  {room:{width}} bytes survive {level.survives} (--survive {level.name})"
            for level, room in ((each.protection, each.bytes) for each in capacity.levels)
        ),
    ]


def of_progress(progress: "Progress") -> str:
    figures = "  ".join(f"{name} {value}" for name, value in progress.figures.items())
    return f"{progress.done:4.0%}  step {progress.step}  {progress.seconds:.0f} s  {figures}"


def hidden_fields(hidden: "Hidden", output: Path | str | None) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(hidden).items() if name != "data"}
    return {"output": output, "format": hidden.format.suffix} | fields


def secret_fields(secret: "Secret", saved: PathLike | None = None, skipped: bool = False) -> dict[str, Any]:
    fields: dict[str, Any] = {"bytes": len(secret.data), "name": secret.name, "output": saved}
    if saved:
        return fields | ({"skipped": True} if skipped else {})
    text = {"text": secret.data.decode(errors="replace")}
    return fields | (text if secret.is_text else {"base64": base64.b64encode(secret.data).decode()})


def failure_fields(
    error: str, status: int, capacity: int | None = None, remedies: Iterable[Remedy] = ()
) -> dict[str, Any]:
    room = {"capacity": capacity} if status == DoesNotFitError.exit_status else {}
    offers = [asdict(each) for each in remedies]
    return {"error": error, "status": status} | room | ({"remedies": offers} if offers else {})


def _size(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _of_refit(refit: "Refit") -> list[str]:
    coding = (
        f" as AVIF of quality {refit.quality}, {refit.psnr:.1f} dB from the original" if refit.psnr else ""
    )
    lines = {
        f"The {_size(refit.original_size)} secret was fitted to {_size(refit.size)}{coding}.": True,
        "The secret is animated; only its first frame was kept.": refit.first_frame_only,
        "The secret's transparency became white.": refit.flattened,
        f"It comes back as {refit.name}.": refit.name,
    }
    return [line for line, applies in lines.items() if applies]


def _of_dropped(dropped: Sequence[str]) -> list[str]:
    from underpaint.pictures import COPYRIGHT

    if not dropped:
        return []
    listing = " and ".join(filter(None, [", ".join(dropped[:-1]), dropped[-1]]))
    return [f"Dropped {listing}{'; --keep-metadata keeps the copyright' * (COPYRIGHT in dropped)}."]
