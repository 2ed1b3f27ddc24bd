"""The command line: a thin front over the API."""

import os
import signal
import sys
import warnings


def main() -> None:
    # The matrices here are small, and idle BLAS threads spin for more CPU time than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Large pages for torch's tensors, or a fifth of the autoencoder's time goes on page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Unwinding, as Ctrl-C does, removes a half-written file and stops the workers.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    _stand_in_for_closed_streams()
    # joblib takes a worker that grew on a large photo for a leak, and replaces it. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while")
    try:
        from underpaint.cli.commands import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _stand_in_for_closed_streams() -> None:
    """Python makes them None. Input and output are opened the wrong way round, so that using them fails."""
    for name, flags, mode in (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, flags)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))
