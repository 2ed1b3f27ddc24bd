"""A run's folder. Every trial is saved as it ends, so a stopped run carries on."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from PIL import Image, ImageOps

from underpaint.errors import BadInputError
from underpaint.lab.plan import SIZES, Plan, Subject
from underpaint.lab.trial import Outcome, Trial
from underpaint.pictures import as_seen, digest, format_named, pictures_in, read_picture
from underpaint.progress import tracked
from underpaint.support.files import make_folder, read_file, write_file
from underpaint.support.text import escaped

RESULTS, TABLE, REPORT, LATEX = "results.json", "results.csv", "report.html", "tables.tex"
_SETTINGS = "settings.json"
_MAX_RECORD_BYTES = 1 << 22


@dataclass(frozen=True)
class Cover:
    name: str  # the photo's path within its folder, with control characters spelled out
    identity: str  # from its pixels, so that a renamed photo is not measured again
    path: Path

    @property
    def seed(self) -> int:
        return int(self.identity, 16)


def photo_files(folders: Sequence[Path]) -> dict[str, Path]:
    """By name. The pictures that an earlier run left inside a folder are not photos."""
    files = {}
    for number, folder in enumerate(folders, 1):
        runs = [path.parent for path in folder.rglob(_SETTINGS) if (path.parent / "covers").is_dir()]
        made = {run / part for run in runs for part in ("covers", "trials")}
        for path in pictures_in(folder):
            if made.isdisjoint(path.parents):
                name = escaped(path.relative_to(folder).as_posix())
                files[f"{number}/{name}" if len(folders) > 1 else name] = path
    if not files:
        raise BadInputError(f"there are no pictures in {', '.join(map(str, folders))}")
    return files


def central_square(path: Path, size: int) -> Image.Image:
    """In sRGB, and never enlarged, since an enlarged photo is unnaturally smooth."""
    photo = as_seen(read_picture(path))
    if min(photo.size) < SIZES[0]:
        raise BadInputError(f"it is smaller than {SIZES[0]}x{SIZES[0]} pixels")
    side = min(size, *photo.size)
    square = ImageOps.fit(photo, (side, side), Image.Resampling.LANCZOS)
    square.info = {}
    return square


class Store:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder, self.plan = make_folder(folder), plan
        self.suffix = "jpg" if plan.jpeg_quality else "png"
        given = {name: value for name, value in asdict(plan).items() if value is not None}
        settings, wanted = folder / _SETTINGS, json.dumps(given).encode()
        if not settings.exists():
            for name in RESULTS, TABLE, REPORT, LATEX, "covers", "trials":
                if (folder / name).exists():
                    raise BadInputError(f"{folder / name} already exists; choose another folder")
            write_file(settings, wanted)
        elif read_file(settings, _MAX_RECORD_BYTES) != wanted:
            raise BadInputError(f"{folder} holds a run with other settings; choose another folder")

    def add_covers(self, paths: dict[str, Path], limit: int | None) -> tuple[list[Cover], dict[str, str]]:
        """The first `limit` usable photos in a seeded order, and why any before them was left out."""
        names = sorted(paths, key=lambda name: hashlib.sha256(f"{self.plan.seed} {name}".encode()).digest())
        covers: dict[str, Cover] = {}
        skipped = {}
        for name in tracked(names, "reading photos"):
            if len(covers) == limit:
                continue
            try:
                square = central_square(paths[name], self.plan.size)
            except BadInputError as error:
                skipped[name] = escaped(str(error).replace(str(paths[name]), "it"))
                continue
            identity = digest(square).hex()[:16]
            if identity in covers:
                skipped[name] = f"it is the same picture as {covers[identity].name}"
                continue
            covers[identity] = cover = Cover(
                name, identity, self.folder / "covers" / f"{identity}.{self.suffix}"
            )
            if not cover.path.exists():
                make_folder(cover.path.parent)
                write_file(cover.path, self._encode(square))
        if not covers:
            raise BadInputError(f"none of the photos can be used; {names[0]}: {skipped[names[0]]}")
        return list(covers.values()), dict(sorted(skipped.items()))

    def _encode(self, square: Image.Image) -> bytes:
        if not self.plan.jpeg_quality:
            return format_named("png").encode(square)
        square.save(file := io.BytesIO(), "JPEG", quality=self.plan.jpeg_quality)
        return file.getvalue()

    def picture(self, label: str, cover: Cover) -> Path:
        return self.folder / "trials" / quote(label, safe="@+") / f"{cover.identity}.{self.suffix}"

    def save_picture(self, label: str, cover: Cover, data: bytes) -> Path:
        make_folder((path := self.picture(label, cover)).parent)
        write_file(path, data, force=True)
        return path

    def save(self, subject: Subject, cover: Cover, other: str, trial: Trial, data: bytes) -> None:
        path = self.picture(subject.label, cover)
        if data:
            self.save_picture(subject.label, cover, data)
        make_folder(path.parent)
        write_file(path.with_suffix(".json"), json.dumps([other, asdict(trial)]).encode(), force=True)

    def load(self, subject: Subject, cover: Cover, other: str) -> Trial | None:
        """None for what must be run: a trial that is missing or damaged, or that broke and may now work."""
        path = self.picture(subject.label, cover)
        try:
            saved_other, fields = json.loads(read_file(path.with_suffix(".json"), _MAX_RECORD_BYTES))
            outcomes = {channel: Outcome(**values) for channel, values in fields.pop("channels").items()}
            trial = Trial(**fields, channels=outcomes)
        except (BadInputError, AttributeError, KeyError, TypeError, ValueError):
            return None
        return (
            trial if saved_other == other and (trial.refused or (not trial.error and path.exists())) else None
        )
