"""A method's pictures, beside the clean ones and the positive control that a detector needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from underpaint.lab.controls import LSB_MATCHING, NAIVE_NOISE, generated_without_secret
from underpaint.lab.plan import Subject
from underpaint.lab.store import Cover, Store
from underpaint.lab.trial import Trial, run_trial
from underpaint.lab.workers import Starmap
from underpaint.progress import tracked

_CONTROL = Subject("control", LSB_MATCHING, None)


@dataclass(frozen=True)
class Pairs:
    """Item i of each list comes from one source photo, or from one draw of a generator."""

    clean: list[Path]
    marked: list[Path]
    control_name: str
    control: list[Path]


def run_trials(
    subject: Subject, covers: Sequence[Cover], store: Store, starmap: Starmap[Any]
) -> dict[Cover, Trial]:
    """A secret picture is the photo before, so that a higher limit changes only the first pair."""
    shift = -1 if subject.carries_picture else 0
    others = {cover: covers[index + shift] for index, cover in enumerate(covers)}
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


def pairs_of(subject: Subject, trials: dict[Cover, Trial], store: Store, starmap: Starmap[Any]) -> Pairs:
    covers = [cover for cover, trial in trials.items() if not trial.error]
    marked = [store.picture(subject.label, cover) for cover in covers]
    if subject.generates:
        plain, control = (_generated(subject, covers, store, starmap, naive=x) for x in (False, True))
        return Pairs(plain, marked, NAIVE_NOISE, control)
    run_trials(_CONTROL, covers, store, starmap)
    control = [store.picture(_CONTROL.label, cover) for cover in covers]
    return Pairs([cover.path for cover in covers], marked, LSB_MATCHING, control)
