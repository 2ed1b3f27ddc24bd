"""The DIGDH paper's Tables 1 and 2. Its StegExpose curve is the report's ROC of `inspect`."""

from pathlib import Path

from PIL import Image

from underpaint import api
from underpaint.errors import BadInputError, NothingFoundError
from underpaint.lab.study import Figures, Means, Run, Study
from underpaint.lab.tables import Table
from underpaint.methods.digdh import METHOD
from underpaint.metrics import psnr
from underpaint.pictures import format_named
from underpaint.showcase import bundled_photo
from underpaint.studies.baselines import budget, trained, training_note
from underpaint.studies.hiding import COLUMNS, KEY, ablation, cells, through_files, through_wiring
from underpaint.support.files import write_file

_THEIRS = {
    "udh": "39.13 / 39.18",
    "ddh": "40.48 / 38.97",
    "digdh-plain": "42.35 / 41.67",
}
_CASES = {
    "A": ("right", "right"),
    "B": ("right", "wrong"),
    "C": ("wrong", "right"),
    "D": ("wrong", "another wrong"),
    "E": ("another wrong", "right"),
    "F": ("wrong", "wrong"),
    "G": ("white", "right"),
    "H": ("black", "right"),
}


def _key_image(name: str) -> Image.Image:
    if name in ("white", "black"):
        return Image.new("RGB", (256, 256), name)
    return bundled_photo("coffee" if name == "right" else "cat").rotate(180 * (name == "another wrong"))


def _key_cases(index: int, cover: Image.Image, secret: Image.Image, weights: Path | None) -> Figures:
    figures, secret = {}, secret.resize(cover.size, Image.Resampling.LANCZOS)
    for case, (sender, receiver) in _CASES.items():
        try:
            hidden = api.hide(
                secret, cover, passphrase=KEY, method=METHOD, key_image=_key_image(sender), weights=weights
            )
            found = api.reveal(
                hidden,
                passphrase=KEY,
                method=METHOD,
                cover=cover,
                key_image=_key_image(receiver),
                weights=weights,
            )
            figures[case] = psnr(secret, found.image)
        except (BadInputError, NothingFoundError) as error:
            figures[f"{case} refused"] = isinstance(error, BadInputError)
    return figures


def _wired_cases(index: int, cover: Image.Image, secret: Image.Image, weights: Path) -> Figures:
    return {
        case: through_wiring(index, cover, secret, weights, *map(_key_image, keys))[COLUMNS[1]]
        for case, keys in _CASES.items()
    }


def _outcome(means: Means, case: str) -> str:
    if closeness := means(case, ".1f"):
        return f"{closeness} dB"
    return "hide refuses" if float(means(f"{case} refused")) else "nothing found"


class DigdhStudy(Study):
    citation, size, methods = METHOD.paper, 256, (METHOD,)

    def tables(self, run: Run) -> list[Table]:
        cases = {"Ours": run.measure(_key_cases, None)}
        ours = run.measure(through_files, METHOD.name, label=f"-{METHOD.name}")
        wirings = {recipe: [""] * len(COLUMNS) for recipe in _THEIRS}
        if run.training:
            right = _key_image("right")
            key_file = run.store.folder / "trials" / "key.png"
            write_file(key_file, format_named("png").encode(right), force=True)
            for recipe in _THEIRS:
                weights = trained(run, recipe, recipe, key_image=key_file if "digdh" in recipe else None)
                means = run.measure(through_wiring, weights, right, right, label=f"-{recipe}{budget(run)}")
                wirings[recipe] = cells(means)
            cases["The paper's wiring"] = run.measure(_wired_cases, weights, label=budget(run))
            fitted = trained(run, "fitted", METHOD.name, key_image=key_file)
            cases["Ours, fitted to the key"] = run.measure(_key_cases, fitted, label=f"-fitted{budget(run)}")
        return [
            Table(
                "Table 1: right and wrong key images",
                ["Case", "Sender's key", "Receiver's key", *cases, "The paper"],
                [
                    [
                        case,
                        *keys,
                        *(_outcome(each, case) for each in cases.values()),
                        "clean" if case == "A" else "noisy",
                    ]
                    for case, keys in _CASES.items()
                ],
                f"The secret's PSNR. The shipped weights only hash the key image into the key. "
                f"{training_note(run)}",
            ),
            Table(
                "Table 2: the three wirings",
                ["Wiring", *COLUMNS, "The paper's PSNR, cover / secret"],
                [
                    *([recipe, *wirings[recipe], theirs] for recipe, theirs in _THEIRS.items()),
                    ["Ours, with a skip path and a passphrase", *cells(ours), ""],
                ],
                f"The paper trained for 200 epochs on 48,000 ImageNet photos. {training_note(run)}",
            ),
            ablation(run, METHOD),
        ]


STUDY = DigdhStudy()
