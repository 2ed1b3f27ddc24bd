"""`bench`: methods by channels by photos, to JSON, CSV, LaTeX and one page."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from underpaint.errors import BadInputError, flag
from underpaint.lab.detection import LEAST_TO_LEARN, Panel
from underpaint.lab.linking import Linkage, linkages
from underpaint.lab.pairs import pairs_of, run_trials
from underpaint.lab.plan import DEFAULT_CHANNELS, Plan, Subject
from underpaint.lab.report import to_html
from underpaint.lab.results import Example, Results, Row
from underpaint.lab.scoring import Metrics, Scorer
from underpaint.lab.store import LATEX, REPORT, RESULTS, TABLE, Cover, Store, photo_files
from underpaint.lab.study import Run, Training, study_named
from underpaint.lab.summaries import to_latex
from underpaint.lab.workers import Starmap, workers
from underpaint.methods import MethodLike, built_in_methods
from underpaint.methods.base import Method
from underpaint.support.files import PathLike, write_file
from underpaint.support.text import escaped

_PHOTO_DETECTORS = ("inspect", "spam", "rich")
_JPEG_DETECTORS = ("inspect", "rich", "jpeg")
_GENERATED_DETECTORS = ("spam", "rich", "ns-dser")
_TRAINING_MINUTES = 5


def default_methods() -> list[Method]:
    """All that use a cover, and can run here."""
    with_cover = (each for each in built_in_methods() if not each.generates)
    return [each for each in with_cover if not each.needs_networks or find_spec("torch")]


def run_bench(
    output: PathLike,
    photos: PathLike | None = None,
    methods: Sequence[MethodLike] = (),
    *,
    paper: str | None = None,
    channels: Sequence[str] = (),
    size: int | None = None,
    seed: int = 0,
    jpeg_quality: int | None = None,
    secrets: PathLike | None = None,
    one_passphrase: bool = False,
    metrics: Sequence[str] | Metrics = (),
    lpips_weights: str | None = None,
    inception_weights: str | None = None,
    train_photos: PathLike | None = None,
    minutes: float | None = None,
    limit: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    plan: Plan | None = None,
) -> Results:
    """Measure what `output` does not hold yet, and write the report there.

    The arguments are the command's options. A `plan` stands for the four that a folder's runs share.
    """
    study = study_named(paper) if paper else None
    if study and (channels or size or plan or jpeg_quality):
        raise BadInputError("a paper sets its own channels, size and file format", about="paper")
    if (train_photos or minutes) and not (study and train_photos):
        raise BadInputError("only a paper's tables train anything, and only on training photos")
    if limit is not None and limit < 1:
        raise BadInputError("the limit must be at least 1")
    if study:
        plan = Plan(study.channels, study.size, seed)
    plan = plan or Plan(
        _listed(channels) or DEFAULT_CHANNELS, Plan.size if size is None else size, seed, jpeg_quality
    )
    if not isinstance(metrics, Metrics):
        metrics = Metrics(_listed(metrics), lpips_weights, inception_weights)
    chosen = [*study.methods, *_listed(methods)] if study else _listed(methods) or default_methods()
    subjects = list(dict.fromkeys(map(Subject.parse, chosen)))
    files = photo_files([Path(photos or str(resources.files("underpaint") / "showcase"))])
    secret_files = photo_files([Path(secrets)]) if secrets else None
    with workers(jobs, scheduler) as starmap:
        store = Store(Path(output), plan)
        covers, skipped = store.add_covers(files, limit)
        pictures = store.add_covers(secret_files, len(covers))[0] if secret_files else []
        scorers = metrics.scorers([cover.path for cover in covers])
        bench = _Bench(store, starmap, covers, pictures, scorers, Panel(starmap, plan.seed))
        rows = [bench.row(subject, one_passphrase) for subject in subjects]
        training = Training(Path(train_photos), minutes or _TRAINING_MINUTES) if train_photos else None
        tables = study.tables(Run(store, covers, starmap, rows, training)) if study else []
    own = {"channel": plan.channels[1:] if plan.channels != Plan().channels else (), "size": plan.size}
    command = _command(
        output=output,
        paper=paper,
        photos=photos,
        method=[Subject.parse(each).label for each in _listed(methods)],
        **({} if study else own),
        seed=plan.seed,
        jpeg_quality=plan.jpeg_quality,
        secrets=secrets,
        one_passphrase=one_passphrase,
        metric=metrics.names,
        lpips_weights=metrics.lpips_weights,
        inception_weights=metrics.inception_weights,
        train_photos=train_photos,
        minutes=minutes,
        limit=limit,
    )
    notes = [scorer.note for scorer in scorers]
    results = Results(
        plan, rows, skipped, notes, len(covers), command, study.citation if study else "", tables
    )
    made = results.to_json(), results.to_csv(), to_latex(results).encode(), to_html(results)
    for name, data in zip((RESULTS, TABLE, LATEX, REPORT), made, strict=True):
        write_file(store.folder / name, data, force=True)
    return results


def _listed(values: Any) -> tuple[Any, ...]:
    return (values,) if isinstance(values, str) else tuple(values or ())


def _command(**options: Any) -> str:
    words = ["underpaint", "bench"]
    for name, given in options.items():
        for value in filter(None, given if isinstance(given, list | tuple) else [given]):
            words += [flag(name)] if value is True else [flag(name), escaped(str(value))]
    return shlex.join(words)


@dataclass(frozen=True)
class _Bench:
    store: Store
    starmap: Starmap[Any]
    covers: Sequence[Cover]
    secrets: Sequence[Cover]
    scorers: Sequence[Scorer]
    panel: Panel

    def row(self, subject: Subject, one_passphrase: bool) -> Row:
        trials = run_trials(subject, self.covers, self.store, self.starmap, self.secrets)
        pairs = pairs_of(subject, trials, self.store, self.starmap, LEAST_TO_LEARN)
        made = [cover for cover, trial in trials.items() if not trial.error]
        generated = subject.generates and not subject.repaints
        detectors = _JPEG_DETECTORS if self.store.plan.jpeg_quality else _PHOTO_DETECTORS
        return Row(
            subject.label,
            {cover.name: trial for cover, trial in trials.items()},
            self.panel.verdicts(_GENERATED_DETECTORS if generated else detectors, pairs),
            {
                each.title: each.score(pairs.marked, None if generated else pairs.clean)
                for each in self.scorers
            },
            Example(made[0].name, pairs.clean[0], pairs.marked[0]) if made else None,
            self._linkages(subject, made) if one_passphrase and subject.method else [],
        )

    def _linkages(self, subject: Subject, made: Sequence[Cover]) -> list[Linkage]:
        shared = subject.under_one_key()
        trials = run_trials(shared, made, self.store, self.starmap, self.secrets)
        covers = [cover for cover, trial in trials.items() if not trial.error]
        one, own = ([self.store.picture(each.label, cover) for cover in covers] for each in (shared, subject))
        return linkages(one, own, [cover.path for cover in covers], subject.generates) if covers else []
