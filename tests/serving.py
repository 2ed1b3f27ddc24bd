"""A real `underpaint ui` process, for the tests of the server and the page."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil


@contextmanager
def served(folder, **environment):
    """Runs with `folder` as its working, home and temporary folder, so that a test sees what it writes."""
    models = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
    with subprocess.Popen(
        [sys.executable, "-m", "underpaint", "ui", "--no-browser"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder), "HOME": str(folder), "HF_HOME": models} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            server.address = server.stdout.readline().strip()
            yield server
        finally:
            server.send_signal(signal.SIGINT)


def workers_of(process):
    return set(psutil.Process(process.pid).children())


def eventually(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")
