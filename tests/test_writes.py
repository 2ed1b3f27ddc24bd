"""A kill or a full disk during a write loses nothing."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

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
