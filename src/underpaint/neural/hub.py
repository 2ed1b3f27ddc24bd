"""Other people's models: from a folder, or from the Hugging Face hub on first use."""

import hashlib
import os
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from underpaint import progress
from underpaint.errors import BadInputError, Remedy

MODELS_VARIABLE = "UNDERPAINT_MODELS"
PATIENCE_SECONDS = 30.0
_SLOWEST_BYTES_PER_SECOND = 100_000
_CHUNK_BYTES = 10 << 20  # the hub's client tells of nothing smaller
_REPORT_SECONDS = 0.25


class DownloadError(BadInputError):
    """The hub did not answer, or would not give the model."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"cannot download the model {name}: {cause}",
            remedies=[
                Remedy("check the name and the network connection and try again"),
                Remedy(f"put a copy in ${MODELS_VARIABLE}/{Path(name).name}"),
            ],
        )


@dataclass(frozen=True)
class Pinned:
    """A model that pictures depend on, and that therefore must never change."""

    name: str
    revision: str
    hashes: dict[str, str]  # each file's SHA-256
    size: int  # in bytes

    def fetch(self) -> Path:
        """The folder that holds its files."""
        for file, expected in self.hashes.items():
            path = fetch(self.name, file, revision=self.revision, size=self.size)
            if file_hash(path).hex() != expected:
                raise BadInputError(
                    f"{path} is damaged, or is not the {self.name} that underpaint was made for",
                    remedies=[Remedy("delete it and try again")],
                )
        return path.parent

    def is_here(self) -> bool:
        """Whether `fetch` can do without the network."""
        if _own_folder(self.name):
            return True
        from huggingface_hub import try_to_load_from_cache

        found = (try_to_load_from_cache(self.name, file, revision=self.revision) for file in self.hashes)
        return all(isinstance(path, str) for path in found)


AUTOENCODER = Pinned(
    "stabilityai/sd-vae-ft-mse",
    "31f26fdeee1355a5c34592e401dd41e45d25a493",
    {
        "diffusion_pytorch_model.safetensors": (
            "a1d993488569e928462932c8c38a0760b874d166399b14414135bd9c42df5815"
        )
    },
    334_643_276,
)
VIT = Pinned(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    {
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    },
    88_249_960,
)


def file_hash(path: Path) -> bytes:
    status = path.stat()
    return _hash(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=32)
def _hash(path: Path, modified: int, size: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def fetch(name: str, *files: str, revision: str | None = None, size: int = 0) -> Path:
    """The first of `files` that the model has. Only a first use touches the network."""
    folder = _own_folder(name)
    for file in files:
        path = folder / file if folder else _from_hub(name, file, revision, size)
        if path and path.is_file():
            return path
    raise BadInputError(f"the model {name} is not supported: it has no {files[0]}")


def _own_folder(name: str) -> Path | None:
    folder = Path(name)
    if not folder.is_dir() and (models := os.environ.get(MODELS_VARIABLE)):
        folder = Path(models, folder.name)
    return folder if folder.is_dir() else None


def _from_hub(name: str, file: str, revision: str | None, size: int) -> Path | None:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        known = try_to_load_from_cache(name, file, revision=revision)
    except errors.HFValidationError as error:
        raise BadInputError(f"{name} is neither a folder nor the name of a model on the hub") from error
    if known:
        return Path(known) if isinstance(known, str) else None  # or it is known to be missing
    download = _Download(name, size).run(file, revision)
    if isinstance(failure := download.exception(), errors.RemoteEntryNotFoundError) and not revision:
        return None
    if failure:
        raise DownloadError(name, _cause(failure)) from failure
    return Path(download.result())


def _cause(error: BaseException | None) -> str:
    while error:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return f"the hub refused it, with status {status}"
        if isinstance(error, OSError) and error.filename:
            return f"it cannot be saved: {error.strerror}"
        error = error.__cause__
    return "the hub cannot be reached"


class _Download:
    """Runs in a thread of its own, since the hub's client may wait for ever and a listener may cancel."""

    def __init__(self, name: str, size: int) -> None:
        self.name, self.done, self.total, self.abandoned = name, 0, size, False
        self.deadline = time.monotonic() + PATIENCE_SECONDS

    def run(self, file: str, revision: str | None) -> "Future[str]":
        from huggingface_hub import hf_hub_download

        outcome: Future[str] = Future()

        def work() -> None:
            try:
                outcome.set_result(
                    hf_hub_download(self.name, file, revision=revision, tqdm_class=self._bar())
                )
            except Exception as error:  # the client's own, and those of whichever HTTP library it uses
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            while not outcome.done():
                self._report(min(self.done, self.total - 1))
                if time.monotonic() > self.deadline:
                    raise DownloadError(self.name, "the hub does not answer")
                wait([outcome], _REPORT_SECONDS)
        finally:
            self.abandoned = True
        self._report(self.total)
        return outcome

    def _report(self, done: int) -> None:
        if self.total >= 1e6:
            progress.report(f"Downloading a model of {self.total / 1e6:.0f} MB", done, self.total)

    def _advance(self, done: int, total: int) -> None:
        if self.abandoned:
            raise InterruptedError
        self.done, self.total = max(self.done, done), total or self.total
        coming = min(self.total - self.done, _CHUNK_BYTES)
        self.deadline = time.monotonic() + max(PATIENCE_SECONDS, coming / _SLOWEST_BYTES_PER_SECOND)

    def _bar(self) -> Any:
        """The client tells of its progress only to a class of progress bar."""
        from tqdm import tqdm  # type: ignore[import-untyped]

        advance = self._advance

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, total: int | None = None, initial: int = 0, **looks: Any) -> None:
                super().__init__(total=total, initial=initial, disable=True)
                self.expected = total or 0
                advance(initial, self.expected)

            def update(self, n: float | None = 1) -> None:
                self.n += int(n or 0)
                advance(self.n, self.expected)

        return Bar
