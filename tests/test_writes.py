"""A kill or a full disk during a write loses nothing."""

import os
import resource
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from underpaint.support.files import read_file

HIDE = "hide --text hi --cover cover.jpg --force"
# The signal comes when the new bytes are written, but not yet in place.
SIGNALLED = (
    "import os; from underpaint.cli import main; os.fsync = lambda _: os.kill(os.getpid(), {}); main()"
)


@pytest.fixture
def precious(tmp_path, monkeypatch, cat):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNDERPAINT_PASSPHRASE", "open sesame")
    cat.save("cover.jpg", quality=95)
    Path("out.png").write_bytes(b"precious")
    return contents()


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def underpaint(line, start=("-m", "underpaint"), **options):
    return subprocess.run(
        [sys.executable, *start, *line.split()], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_during_a_write_keeps_the_old_file(precious, name, status):
    code = SIGNALLED.format(int(getattr(signal, name)))
    result = underpaint("degrade cover.jpg --channel none -o out.png --force", ("-c", code))
    assert (result.returncode, result.stderr) == (status, "")
    drafts = list(Path().glob(".underpaint-*.part"))
    assert len(drafts) == (name == "SIGKILL")  # only a kill leaves no time to tidy
    assert {name: data for name, data in contents().items() if Path(name) not in drafts} == precious


@pytest.mark.parametrize("rest", ["--method dense -o out.png", "--method stealth -o cover.jpg"])
def test_a_disk_that_fills_keeps_the_old_file(precious, rest):
    result = underpaint(
        f"{HIDE} {rest}",
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "too large" in result.stderr
    assert contents() == precious


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "line", ["degrade cover.jpg --channel none -o -", "capacity cover.jpg --method dense --json"]
)
def test_a_full_standard_output_is_a_failure(precious, line):
    with Path("/dev/full").open("wb") as full:
        result = underpaint(line, stdout=full)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "No space left" in result.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_to_standard_output_is_a_failure(precious, unbuffered):
    with Path("cut.png").open("wb") as cut:
        result = underpaint(
            "degrade cover.jpg --channel none -o -",
            stdout=cut,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "too large" in result.stderr


@pytest.mark.parametrize(
    ("line", "closed", "status"),
    [
        ("capacity cover.jpg --method dense --json", 1, 2),
        ("--help", 1, 2),
        ("capacity - --method dense", 0, 2),
        ("degrade cover.jpg --channel none -o new.png", 1, 0),
        ("degrade cover.jpg --channel none -o new.png", 2, 0),
    ],
)
def test_a_closed_stream_fails_only_what_needs_it(precious, line, closed, status):
    result = underpaint(line, stdout=subprocess.PIPE, preexec_fn=lambda: os.close(closed))
    assert (result.returncode, result.stdout) == (status, "") and result.stderr.count("\n") == (closed != 2)


def test_reading_a_small_file_reserves_little(tmp_path):
    (tmp_path / "small").write_bytes(b"small")
    tracemalloc.start()
    assert read_file(tmp_path / "small", 1 << 30) == b"small" and tracemalloc.get_traced_memory()[1] < 1 << 22
    tracemalloc.stop()
