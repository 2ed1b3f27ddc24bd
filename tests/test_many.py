import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import encoded, random_bytes
from serving import eventually
from test_cli import call  # noqa: F401

import underpaint
from underpaint.progress import listening

# ruff: noqa: F811

HIDE = "hide --method dense --cover photos -o out --jobs 1"


@pytest.fixture
def photos(call, cat):
    small = cat.resize((96, 64))
    Path("photos/trip/.thumbnails").mkdir(parents=True)
    for name in ("a.JPG", "a.png", "trip/b.webp", "trip/.thumbnails/b.png", "._a.png"):
        small.save(f"photos/{name}")
    Path("photos/notes.txt").write_text("not a picture, and not named as one")


def report(call, line, *more):
    status, out, _ = call(line, "--json", *more)
    fields = json.loads(out)
    assert fields.get("status", 0) == status
    return status, {picture.pop("path"): picture for picture in fields["pictures"]}


def test_a_folder_goes_there_and_back_for_one_key_derivation_each_way(call, photos, monkeypatch):
    derived, derive = [], underpaint.Key.from_passphrase
    monkeypatch.setattr(
        underpaint.Key, "from_passphrase", lambda words: derived.append(words) or derive(words)
    )
    status, made = report(call, HIDE, "--text", "one\ntwo")
    assert status == 0 and {path: fields["output"] for path, fields in made.items()} == {
        "photos/a.JPG": "out/a.png",
        "photos/a.png": "out/a-2.png",
        "photos/trip/b.webp": "out/trip/b.webp",
    }
    lines = [f"out/{name}: one\\ntwo\n" for name in ("a-2.png", "a.png", "trip/b.webp")]
    assert call("reveal out --jobs 1") == (0, "".join(lines), "") and len(derived) == 2


def test_one_bad_file_does_not_stop_the_rest_in_parallel(call, photos, cat):
    Path("photos/broken.png").write_bytes(b"\x89PNG")
    cat.resize((33, 33)).save("photos/tiny.png")
    Path(".bashrc").write_bytes(random_bytes(2000))
    status, made = report(call, HIDE, ".bashrc", "--jobs", "2")
    assert status == 3 and [fields.get("status") for fields in made.values()] == [None, None, 2, 3, None]
    assert 0 < made["photos/tiny.png"]["capacity"] < 2000

    status, found = report(call, "reveal out/a.png photos/a.png out/trip -o got --jobs 2")
    assert status == 1 and [fields.get("status") for fields in found.values()] == [None, 1, None]
    assert {path.name: path.read_bytes() for path in Path("got").iterdir()} == {
        "a-.bashrc": random_bytes(2000),
        "b-.bashrc": random_bytes(2000),
    }


def test_nothing_is_replaced_without_force_and_no_original_ever(call, photos):
    Path("out").mkdir()
    Path("out/a.png").write_bytes(b"mine")
    status, _, error = call(f"{HIDE} --text hi")
    assert status == 2 and "already exists" in error and "1 of 3" in error
    assert Path("out/a.png").read_bytes() == b"mine" and Path("out/trip/b.webp").exists()
    assert call(f"{HIDE} --text hi --force")[0] == 0
    status, _, error = call(f"{HIDE} --text hi --force -o photos")
    assert status == 2 and "holds some of these photos" in error


def test_a_jpeg_stays_one_where_the_method_allows(call, cat):
    cat.save("cat.jpeg", quality=90)
    made = report(call, "hide --text hi --method stealth --cover cat.jpeg --cover cover.png -o out --jobs 1")[
        1
    ]
    assert [fields["output"] for fields in made.values()] == ["out/cat.jpg", "out/cover.png"]


def test_inspect_reports_each_picture_and_its_limits(call):
    status, found = report(call, "inspect cover.png missing.png --jobs 1")
    assert status == 2 and found["cover.png"]["suspect"] is False and found["missing.png"]["score"] is None
    assert found["cover.png"]["score"] == underpaint.inspect("cover.png").score
    status, out, error = call("inspect cover.png")
    assert status == 0 and out.endswith("no sign  cover.png\n") and "cannot see" in error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("reveal empty", "no pictures in"),
        ("reveal photos -", "a pipe carries one"),
        ("reveal photos --method magic", "unknown method"),
        ("inspect photos --jobs 0", "at least 1"),
        ("hide --text hi --cover photos -o cover.png", "name a folder"),
        ("hide --cover photos -o out", "one secret"),
    ],
)
def test_a_bad_call_is_told_once(call, photos, line, cause):
    Path("empty").mkdir()
    status, _, error = call(line)
    assert (status, error.count("\n")) == (2, 1) and cause in error


def test_the_python_calls_report_progress(photos, key):
    steps = []
    with listening(lambda *step: steps.append(step)):
        outcomes = list(underpaint.reveal_many("photos", passphrase=key, method="dense", jobs=1))
    assert [outcome.failure.status for outcome in outcomes] == [1, 1, 1]
    assert steps == [("Revealing", done, 3) for done in range(4)]


@pytest.mark.slow
def test_a_fault_or_a_dead_worker_is_an_outcome_too():
    outcomes = list(underpaint.for_each(lambda path: 1 / int(path.name), ["0", "2"], jobs=1))
    assert "ZeroDivisionError" in outcomes[0].failure.error and outcomes[1].result == 0.5
    outcomes = underpaint.for_each(lambda path: os._exit(1), ["a", "b", "c"], jobs=2)
    assert ["killed" in outcome.failure.error for outcome in outcomes] == [True] * 3


@pytest.mark.slow
def test_a_terminal_shows_a_bar_and_ctrl_c_stops_every_process(call, cat):
    Path("photos").mkdir()
    for number in range(60):
        Path(f"photos/{number}.bmp").write_bytes(encoded(cat, "BMP"))
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "underpaint", *f"{HIDE} --text hi --jobs 2".split()],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        start_new_session=True,
    )
    shown = b""
    while b"] 1/60" not in shown:
        shown += os.read(screen, 4096)
    workers = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    eventually(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    os.write(terminal, b"END")
    while not shown.endswith(b"END"):
        shown += os.read(screen, 4096)
    assert b"Traceback" not in shown and b"Warning" not in shown and shown.endswith(b"\x1b[KEND")
    assert {path.suffix for path in Path("out").iterdir()} == {".bmp"}


@pytest.mark.slow
def test_a_killed_worker_costs_only_its_own_picture():
    def work(path):
        return os.kill(os.getpid(), signal.SIGKILL) if path.name == "c" else path.name

    outcomes = list(underpaint.for_each(work, list("abcdefghij"), jobs=2))
    assert [each.result or "killed" in each.failure.error for each in outcomes] == [*"ab", True, *"defghij"]


@pytest.mark.parametrize(("link", "target"), [("out/trip", "../photos/trip"), ("out", "photos/trip")])
def test_no_link_leads_a_result_onto_an_original(call, photos, link, target):
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to(target)
    before = {path: path.read_bytes() for path in Path("photos").rglob("*.*") if path.is_file()}
    status, _, error = call(f"{HIDE} --text hi --force")
    assert status == 2 and "holds some of these photos" in error
    assert {path: path.read_bytes() for path in Path("photos").rglob("*.*") if path.is_file()} == before


@pytest.mark.slow
def test_a_batch_carries_on_with_only_the_new_photos(call, photos, cat):
    call(f"{HIDE} --text hi --format png")
    before = {path: path.read_bytes() for path in Path("out").rglob("*.png")}
    time.sleep(0.02)  # for the clock of the file system
    cat.resize((80, 60)).save("photos/a.BMP")  # which sorts before the two that have its stem
    status, made = report(call, HIDE, "--text", "hi", "--format", "png", "--skip-existing")
    assert status == 0 and [path for path, fields in made.items() if "skipped" not in fields] == [
        "photos/a.BMP"
    ]
    assert {path: path.read_bytes() for path in before} == before and Path("out/a-3.png").exists()
    assert [call(f"reveal out -o got --jobs 1 {more}")[0] for more in ("", "", "--skip-existing")] == [
        0,
        2,
        0,
    ]


@pytest.mark.slow
def test_workers_follow_the_caller_to_another_folder(tmp_path, monkeypatch):
    for name in "first", "second":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        Path("a").write_text(name)
        assert [each.result for each in underpaint.for_each(Path.read_text, ["a", "b"], jobs=2)] == [
            name,
            None,
        ]
