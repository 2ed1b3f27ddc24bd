"""`bench`: methods by channels by photos."""

from collections.abc import Sequence

from underpaint.lab.embedding import carries_picture
from underpaint.lab.plan import Subject
from underpaint.lab.store import Cover, Store
from underpaint.lab.trial import Trial, run_trial
from underpaint.lab.workers import Starmap
from underpaint.progress import tracked


def _trials(
    subject: Subject, covers: Sequence[Cover], store: Store, starmap: Starmap[tuple[Trial, bytes]]
) -> dict[Cover, Trial]:
    """A secret picture is the photo before, so that a higher limit changes only the first pair."""
    shift = -1 if carries_picture(subject.name, subject.payload) else 0
    others = {cover: covers[index + shift] for index, cover in enumerate(covers)}
    saved = {cover: store.load(subject, cover, others[cover].identity) for cover in covers}
    trials = {cover: trial for cover, trial in saved.items() if trial}
    missing = [cover for cover in covers if cover not in trials]
    tasks = (
        (
            subject,
            store.plan,
            cover.path.read_bytes(),
            others[cover].path.read_bytes(),
            int(cover.identity, 16),
        )
        for cover in missing
    )
    for cover, (trial, data) in zip(tracked(missing, subject.label), starmap(run_trial, tasks), strict=True):
        store.save(subject, cover, others[cover].identity, trial, data)
        trials[cover] = trial
    return dict(sorted(trials.items(), key=lambda item: item[0].name))
