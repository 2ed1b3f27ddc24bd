"""`bench`: methods by channels by photos, to JSON, CSV and one page."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from underpaint.errors import BadInputError
from underpaint.lab.detection import Panel
from underpaint.lab.pairs import pairs_of, run_trials
from underpaint.lab.plan import Plan, Subject
from underpaint.lab.report import to_html
from underpaint.lab.results import Example, Results, Row
from underpaint.lab.scoring import Metrics
from underpaint.lab.store import REPORT, RESULTS, TABLE, Store, photo_files
from underpaint.lab.workers import workers
from underpaint.methods import MethodLike, built_in_methods
from underpaint.methods.base import Method
from underpaint.support.files import PathLike, write_file

_PHOTO_DETECTORS = ("inspect", "spam", "rich")
_GENERATED_DETECTORS = ("spam", "rich", "ns-dser")


def default_methods() -> list[Method]:
    """All that use a cover, and can run here."""
    with_cover = (each for each in built_in_methods() if not each.generates)
    return [each for each in with_cover if not each.needs_networks or find_spec("torch")]


def run_bench(
    output: PathLike,
    photos: PathLike,
    methods: Sequence[MethodLike] = (),
    *,
    plan: Plan | None = None,
    metrics: Metrics | None = None,
    limit: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Results:
    """Measure what `output` does not hold yet, and write the three files there."""
    plan = plan or Plan()
    subjects = dict.fromkeys(map(Subject.parse, methods or default_methods()))
    if limit is not None and limit < 1:
        raise BadInputError("the limit must be at least 1")
    files = photo_files([Path(photos)])
    with workers(jobs, scheduler) as starmap:
        store = Store(Path(output), plan)
        covers, skipped = store.add_covers(files, limit)
        scorers = (metrics or Metrics()).scorers([cover.path for cover in covers])
        panel, rows = Panel(starmap, plan.seed), []
        for subject in subjects:
            trials, generated = run_trials(subject, covers, store, starmap), subject.generates
            pairs = pairs_of(subject, trials, store, starmap)
            made = [cover.name for cover, trial in trials.items() if not trial.error]
            originals = None if generated else pairs.clean
            row = Row(
                subject.label,
                {cover.name: trial for cover, trial in trials.items()},
                panel.verdicts(_GENERATED_DETECTORS if generated else _PHOTO_DETECTORS, pairs),
                {scorer.title: scorer.score(pairs.marked, originals) for scorer in scorers},
                Example(made[0], pairs.clean[0], pairs.marked[0]) if made else None,
            )
            rows.append(row)
    results = Results(plan, rows, skipped, [scorer.note for scorer in scorers])
    for name, data in (RESULTS, results.to_json()), (TABLE, results.to_csv()), (REPORT, to_html(results)):
        write_file(store.folder / name, data, force=True)
    return results
