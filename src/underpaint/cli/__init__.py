"""The command line: a thin front over the API."""

import os
import sys


def main() -> None:
    # The matrices here are small, and idle BLAS threads spin for more CPU time than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from underpaint.cli.commands import run

    sys.exit(run(sys.argv[1:]))
