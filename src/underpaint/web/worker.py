"""A process that runs the page's jobs one at a time, so that cancelling one is a kill."""

import os
import sys
from typing import BinaryIO

from underpaint.errors import BadInputError, UnderpaintError
from underpaint.progress import listening
from underpaint.support.files import OUT_OF_MEMORY
from underpaint.web import jobs, messages
from underpaint.web.messages import Fields


def _answer(request: bytes) -> Fields:
    try:
        return jobs.run(**messages.decode(request))
    except UnderpaintError as error:
        return messages.failure(error)
    except MemoryError:
        return messages.failure(BadInputError(OUT_OF_MEMORY))
    except Exception as error:  # only its kind is told, and nothing logged: its text may quote a secret
        return messages.failure(UnderpaintError(f"underpaint failed unexpectedly ({type(error).__name__})"))


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    def send(message: bytes) -> None:
        answers.write(messages.framed(message))
        answers.flush()

    with listening(lambda *progress: send(messages.encode({"progress": progress}))):
        for answer in map(_answer, messages.unframed(requests)):
            send(messages.encode(answer))
            send(b"")  # nothing more follows
            del answer  # an idle worker holds no secret


if __name__ == "__main__":
    private_output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library that prints must not break a message
    serve(sys.stdin.buffer, private_output)
