"""A method's pictures, beside the clean ones and the positive control that a detector needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from underpaint.lab.controls import LSB_MATCHING, NAIVE_NOISE, generated_without_secret
from underpaint.lab.jpeg_controls import JPEG_CONTROL
from underpaint.lab.plan import Subject
from underpaint.lab.store import Cover, Store
from underpaint.lab.trial import Trial, run_trial
from underpaint.lab.workers import Starmap
from underpaint.progress import tracked


@dataclass(frozen=True)
class Pairs:
    """Item i of each list comes from one source photo, or from one draw of a generator."""

    clean: list[Path]
    marked: list[Path]
    control_name: str
    control: list[Path]


def run_trials(
    subject: Subject,
    covers: Sequence[Cover],
    store: Store,
    starmap: Starmap[Any],
    secrets: Sequence[Cover] = (),
) -> dict[Cover, Trial]:
    """Without `secrets`, a secret picture is the photo before, so a higher limit changes only one pair."""
    others = {cover: cover for cover in covers}
    if subject.carries_picture:
        others = dict(zip(covers, cycle(secrets or [*covers[-1:], *covers]), strict=False))
    saved = {cover: store.load(subject, cover, others[cover].identity) for cover in covers}
    trials = {cover: trial for cover, trial in saved.items() if trial}
    missing = [cover for cover in covers if cover not in trials]
    tasks = (
        (subject, store.plan, cover.path.read_bytes(), others[cover].path.read_bytes(), cover.seed)
        for cover in missing
    )
    for cover, (trial, data) in zip(tracked(missing, subject.label), starmap(run_trial, tasks), strict=True):
        store.save(subject, cover, others[cover].identity, trial, data)
        trials[cover] = trial
    return dict(sorted(trials.items(), key=lambda item: item[0].name))


def _generated(
    subject: Subject, covers: Sequence[Cover], store: Store, starmap: Starmap[Any], *, naive: bool
) -> list[Path]:
    label = f"{subject.name}-{NAIVE_NOISE if naive else 'plain'}"
    missing = [cover for cover in covers if not store.picture(label, cover).exists()]
    tasks = (
        (subject.method, store.plan.size, naive, [store.plan.seed, cover.seed, 2 + naive])
        for cover in missing
    )
    for cover, data in zip(tracked(missing, label), starmap(generated_without_secret, tasks), strict=True):
        store.save_picture(label, cover, data)
    return [store.picture(label, cover) for cover in covers]


def pairs_of(
    subject: Subject, trials: dict[Cover, Trial], store: Store, starmap: Starmap[Any], least: int = 0
) -> Pairs:
    """Painting is slow, so a generator with under `least` pictures gets one clean one, and no control."""
    covers = [cover for cover, trial in trials.items() if not trial.error]
    marked = [store.picture(subject.label, cover) for cover in covers]
    if subject.generates and not subject.repaints:
        if len(covers) < least:
            return Pairs(
                _generated(subject, covers[:1], store, starmap, naive=False), marked, NAIVE_NOISE, []
            )
        plain, naive = (_generated(subject, covers, store, starmap, naive=x) for x in (False, True))
        return Pairs(plain, marked, NAIVE_NOISE, naive)
    control = Subject("control", JPEG_CONTROL if store.plan.jpeg_quality else LSB_MATCHING, None)
    run_trials(control, covers, store, starmap)
    changed = [store.picture(control.label, cover) for cover in covers]
    return Pairs([cover.path for cover in covers], marked, control.name, changed)
