import csv
import itertools
import json
import os
import shutil
import socket
import tomllib
from html.parser import HTMLParser
from pathlib import Path

import pytest

import underpaint
from underpaint import methods, progress
from underpaint.cli.bench import EPILOG
from underpaint.cli.commands import run
from underpaint.lab import pairs
from underpaint.lab.bench import run_bench
from underpaint.lab.plan import Plan
from underpaint.lab.tables import Table
from underpaint.lab.workers import workers

EXAMPLE = Path(__file__).parents[1] / "examples" / "lowest_bit"
AWKWARD = '=1+1 <img src=x onerror=alert(1)>&amp;"é\n.png'
PLAN = Plan(("jpeg:90", "jpeg:50", "noise:1"), size=128)


@pytest.fixture
def outside_methods(tmp_path, monkeypatch):
    """What installing the example leaves behind, beside two entry points that are wrong."""
    entries = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    targets = entries[methods.ENTRY_POINT_GROUP] | {"lost": "no_such_module:X", "odd": "builtins:dict"}
    (record := tmp_path / "site" / "lowest_bit-1.0.dist-info").mkdir(parents=True)
    lines = [f"[{methods.ENTRY_POINT_GROUP}]", *(f"{name} = {target}" for name, target in targets.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    shutil.copy(EXAMPLE / "lowest_bit.py", record.parent)
    monkeypatch.syspath_prepend(record.parent)


@pytest.fixture
def photos(tmp_path, cat):
    (folder := tmp_path / "photos").mkdir()
    for index, name in enumerate(["a.png", AWKWARD, "c.jpg"]):
        cat.crop((100 * index, 60, 100 * index + 160, 188)).save(folder / name)
    shutil.copy(folder / "a.png", folder / "copy.png")
    cat.resize((20, 20)).save(folder / "icon.png")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8 not really")
    (folder / "notes.txt").write_text("not a photo")
    return folder


def pictures_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("trials/*/*.png")}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.words.append(text)


def test_an_outside_method_works_through_the_api(outside_methods, cat, key, other_key):
    hidden = underpaint.hide(text="mine", cover=cat, passphrase=key, method="lowest-bit")
    assert underpaint.reveal(hidden, passphrase=key, method="lowest-bit").text == "mine"
    with pytest.raises(underpaint.NothingFoundError):
        underpaint.reveal(hidden, passphrase=other_key, method="lowest-bit")
    for name, message in ("lost", "cannot load"), ("odd", "subclass of Method"), ("other", "lowest-bit"):
        with pytest.raises(underpaint.BadInputError, match=message):
            methods.method_named(name)


@pytest.mark.slow
def test_the_command_writes_three_files_in_which_names_stay_text(outside_methods, photos, tmp_path, capsys):
    output, chosen = tmp_path / "out", ["robust", "lowest-bit@2", "lowest-bit@9", "lsb-matching"]
    options = [
        "--size=128",
        "--channel=jpeg:90",
        "--channel=jpeg:5",
        *(f"--method={name}" for name in chosen),
    ]
    assert run(["bench", "-o", str(output), "--photos", str(photos), "--json", *options]) == 2
    assert [row["pictures"] for row in json.loads(capsys.readouterr().out)["methods"]] == [3, 3, 0, 3]

    results, shown = json.loads((output / "results.json").read_text()), AWKWARD.replace("\n", "\\n")
    robust, fragile, refused, control = results["methods"]
    assert len(results["skipped"]) == 3
    assert {"broken.jpg", "icon.png"} < results["skipped"].keys()
    rates = [[cell["recovery_rate"] for cell in row["channels"].values()] for row in results["methods"]]
    assert rates == [[1, 1, 0], [1, 0, 0], [None] * 3, [None] * 3]
    raw = [cell["raw_bit_accuracy"] for cell in robust["channels"].values()]
    assert 1 >= raw[0] >= raw[1] > 0.6
    assert results["command"].startswith("underpaint bench --output")
    assert r"lowest-bit@9 & 0 of 3" in (output / "tables.tex").read_text()
    assert (robust["bits_per_pixel"], fragile["bits_per_pixel"]) == (1 / 128, 2)
    assert control["psnr"] == pytest.approx(51.14, abs=0.05)  # half the samples move by one
    assert refused["trials"][shown]["refused"]
    assert [(row["detection"]["error"], row["trusted"]) for row in fragile["detection"]] == [(0, False)]

    lines = list(csv.DictReader((output / "results.csv").open(encoding="utf-8-sig", newline="")))
    assert len(lines) == 2 * 3 * 3 + 2 * 3
    assert f"'{shown}" in {line["photo"] for line in lines}

    page = Page(output / "report.html")
    assert shown in page.words
    assert not any(
        tag == "script" or {"onerror", "href"} & attributes.keys() for tag, attributes in page.tags
    )
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 3 * 3
    assert all(source.startswith("data:image/png") for source in sources)
    assert {"jpeg", "ROC of inspect", "Picture against cover", "Histogram of the change"} < set(page.words)


@pytest.mark.slow
def test_a_stopped_run_carries_on_to_the_same_pictures(photos, tmp_path, monkeypatch):
    def stop(label, done, total):
        if (label, done) == ("dense@0.1", 2):
            raise KeyboardInterrupt

    whole, parts = tmp_path / "whole", photos / "inside"
    run_bench(whole, photos, ["dense@0.1"], plan=PLAN)
    with pytest.raises(KeyboardInterrupt), progress.listening(stop):
        run_bench(parts, photos, ["dense@0.1"], plan=PLAN)
    next(parts.glob("trials/dense*/*.json")).write_text("[1, 2")
    ran, real = [], pairs.run_trial
    monkeypatch.setattr(
        pairs, "run_trial", lambda subject, *rest: ran.append(subject.name) or real(subject, *rest)
    )
    run_bench(parts, photos, ["dense@0.1"], plan=PLAN)
    assert ran.count("dense") == 2
    assert pictures_in(parts) == pictures_in(whole)
    with pytest.raises(underpaint.BadInputError, match="other settings"):
        run_bench(parts, photos, ["dense@0.1"], plan=Plan(size=128, seed=1))


def test_real_secrets_keep_fresh_nonces_after_a_run(photos, tmp_path, cat, key):
    run_bench(tmp_path / "out", photos, ["dense@0.1"], plan=PLAN, limit=1)
    first, second = (underpaint.hide(b"x", cat, passphrase=key, method="dense").data for _ in range(2))
    assert first != second


@pytest.mark.slow
def test_processes_and_a_cluster_give_the_same_pictures(photos, tmp_path):
    distributed = pytest.importorskip("distributed")
    chosen = ["robust", "lsb-matching"]
    run_bench(tmp_path / "one", photos, chosen, plan=PLAN, limit=2)
    run_bench(tmp_path / "two", photos, chosen, plan=PLAN, limit=2, jobs=2)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "scratch"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        run_bench(tmp_path / "dask", photos, chosen, plan=PLAN, limit=2, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 6
    assert len(pictures_in(tmp_path / "one")) == 6
    assert pictures_in(tmp_path / "one") == pictures_in(tmp_path / "two") == pictures_in(tmp_path / "dask")


def test_a_scheduler_that_does_not_answer_is_one_line(photos, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("underpaint.lab.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf, pytest.raises(underpaint.BadInputError, match="cannot reach"):
        deaf.bind(("127.0.0.1", 0))
        run_bench(tmp_path / "out", photos, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.slow
def test_a_worker_that_dies_is_one_line():
    with pytest.raises(underpaint.UnderpaintError, match="a worker was lost"), workers(2) as starmap:
        list(starmap(os._exit, [(1,), (1,)]))


@pytest.mark.slow
def test_a_method_that_crashes_is_a_result_and_is_tried_again(outside_methods, photos, tmp_path, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(type(methods.method_named("lowest-bit")), "room", lambda self, cover: 1 / 0)
        (row,) = run_bench(tmp_path / "out", photos, ["lowest-bit"], plan=PLAN).rows
    assert {trial.error for trial in row.trials.values()} == {"ZeroDivisionError: division by zero"}
    assert len(run_bench(tmp_path / "out", photos, ["lowest-bit"], plan=PLAN).rows[0].made) == 3


@pytest.mark.slow
def test_enough_photos_bring_in_the_trained_detectors(tmp_path, cat):
    for x, y in itertools.product(range(0, 386, 55), range(0, 237, 59)):
        cat.crop((x, y, x + 64, y + 64)).save(tmp_path / f"{x}-{y}.png")
    (row,) = run_bench(tmp_path / "out", tmp_path, ["lsb-matching@2"], plan=Plan((), 64)).rows
    blind, _, rich = row.verdicts
    assert [verdict.detector for verdict in row.verdicts] == ["inspect", "spam", "rich"]
    assert (blind.trusted, rich.trusted) == (False, True)
    assert rich.detection.error < 0.1


@pytest.mark.slow
def test_a_secret_picture_is_scored_and_niqe_names_its_model(tmp_path, cat, astronaut):
    pytest.importorskip("torch")
    cat.save(tmp_path / "cat.png")
    astronaut.save(tmp_path / "astronaut.png")
    results = run_bench(tmp_path / "out", tmp_path, ["digdh"], channels="none", size=192, metrics=["niqe"])
    summary = results.rows[0].summary()
    assert 35 < summary["secret_psnr"] < 60
    assert 0.9 < summary["secret_ssim"] < 1
    assert summary["metrics"]["NIQE"] > 0
    assert "fitted on this run's 2 clean photos" in "".join(Page(tmp_path / "out" / "report.html").words)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--method=nothing", "unknown method"),
        ("--method=stealth@lots", "bits a pixel after the @"),
        ("--method=unet@1", "takes no other payload"),
        ("--method=dense+cover", "for a method that generates"),
        ("--paper=robust", "unknown paper"),
        ("--minutes=3", "only a paper"),
        ("--jpeg-quality=0", "JPEG quality"),
        ("--channel=jpeg:0", "jpeg takes"),
        ("--metric=psnr2", "unknown metric"),
        ("--metric=lpips", "needs --lpips-weights"),
        ("--size=99999", "size must be"),
        ("--limit=0", "at least 1"),
        ("--jobs=0", "--jobs must be"),
        ("--photos=no-such-folder", "not a folder"),
    ],
)
def test_a_bad_call_is_refused_before_any_trial(option, message, tmp_path, capsys):
    assert run(["bench", "-o", str(tmp_path), option]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "trials").exists()


@pytest.mark.slow
def test_the_example_in_the_help_makes_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run([*EPILOG.split()[2:], "--channel=none"]) == 0
    assert [row["pictures"] for row in json.loads(Path("results/results.json").read_text())["methods"]] == [
        2,
        2,
    ]


@pytest.mark.slow
def test_jpeg_covers_give_jpeg_pictures_and_their_own_control(photos, tmp_path):
    results = run_bench(
        tmp_path, photos, ["stealth@0.01", "dense"], channels="none", size=128, jpeg_quality=90
    )
    stealth, dense = results.rows
    assert (stealth.through("none")["recovery_rate"], stealth.verdicts[0].control_name) == (1, "f5")
    assert stealth.example.marked.read_bytes().startswith(b"\xff\xd8")
    assert not dense.made


@pytest.mark.slow
def test_one_passphrase_adds_a_table_that_admits_too_few_pictures(photos, tmp_path):
    (row,) = run_bench(
        tmp_path, photos, ["dense@0.1"], channels="none", size=64, limit=2, one_passphrase=True
    ).rows
    assert [each.links for each in row.linkages] == [False] * 3
    assert "too few pictures" in Page(tmp_path / "report.html").words


def test_a_table_stays_text_in_latex():
    latex = Table("50%", ["a_b"], [[r"\input{x} & $"], ["[1]"]]).to_latex()
    assert all(part in latex for part in (r"50\%", r"a\_b", r"\textbackslash{}input\{x\} \& \$", "{}[1]"))


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["unet", "digdh"])
def test_a_papers_tables_are_made_and_resume(paper, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    first = run_bench(tmp_path, paper=paper, limit=1)
    whole, without_networks, *_ = first.paper_tables[-1].rows
    assert float(whole[2]) > float(without_networks[2]) > 35
    assert "40.48" in "".join(Page(tmp_path / "report.html").words)
    monkeypatch.setattr("underpaint.lab.study._measure", None)
    assert run_bench(tmp_path, paper=paper, limit=1).paper_tables == first.paper_tables


def test_someone_elses_report_is_not_replaced(tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    assert run(["bench", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "report.html").read_text() == "mine"
