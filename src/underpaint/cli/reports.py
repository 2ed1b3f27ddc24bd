"""Results in words."""

from typing import TYPE_CHECKING, Any

from underpaint.errors import DoesNotFitError

if TYPE_CHECKING:
    from underpaint.methods.base import Capacity, Hidden
    from underpaint.training.loop import Progress


def _size(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def of_hidden(hidden: "Hidden", destination: str) -> list[str]:
    distance = "" if hidden.psnr is None else f", {hidden.psnr:.1f} dB from the cover"
    lines = [f"Wrote {destination} with {hidden.method}{distance}."]
    if refit := hidden.refit:
        coding = (
            f" as AVIF of quality {refit.quality}, {refit.psnr:.1f} dB from the original"
            if refit.psnr
            else ""
        )
        lines.append(f"The {_size(refit.original_size)} secret was fitted to {_size(refit.size)}{coding}.")
    if hidden.secret_psnr is not None:
        lines.append(f"The secret comes back at {hidden.secret_psnr:.1f} dB.")
    if hidden.first_frame_only:
        lines.append("The cover has several frames; this picture is its first.")
    if hidden.survives:
        return [*lines, f"Read back after each of: {', '.join(hidden.survives)}."]
    return [*lines, "Send it as a file: recompressing or resizing it destroys the secret."]


def of_capacity(capacity: "Capacity") -> str:
    if capacity.picture_size:
        return f"a picture of up to {_size(capacity.picture_size)} pixels with {capacity.method}"
    channels = f", surviving each of: {', '.join(capacity.survives)}" if capacity.survives else ""
    return f"{capacity.bytes} bytes with {capacity.method}{channels}"


def failure_fields(error: str, status: int, capacity: int | None = None) -> dict[str, Any]:
    return {"error": error, "status": status} | (
        {"capacity": capacity} if status == DoesNotFitError.exit_status else {}
    )


def of_progress(progress: "Progress") -> str:
    figures = "  ".join(f"{name} {value}" for name, value in progress.figures.items())
    return f"{progress.done:4.0%}  step {progress.step}  {progress.seconds:.0f} s  {figures}"
