"""Worker processes, kept between jobs so that libraries and models load once."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from tempfile import TemporaryDirectory

from underpaint.errors import UnderpaintError
from underpaint.web import messages

_MOST_WORKERS = 3  # one hides, one measures the room, one stays free for the quick jobs
_CHUNK_BYTES = 1 << 20


class Pool:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_MOST_WORKERS)
        self._idle: list[Process] = []
        self._alive: dict[Process, asyncio.Task[None]] = {}

    async def run(self, request: bytes) -> AsyncIterator[bytes]:
        """The framed answers. A caller that stops listening before the last one kills the work."""
        async with self._turns:
            worker = await self._take()
            try:
                async for chunk in _exchange(worker, request):
                    yield chunk
                self._idle.append(worker)
            except (asyncio.IncompleteReadError, ConnectionError):
                error = UnderpaintError("the work stopped unexpectedly, perhaps for lack of memory")
                yield messages.framed(messages.encode(messages.failure(error)))
            finally:
                if worker not in self._idle:
                    _kill(worker)

    async def close(self) -> None:
        for worker in self._alive:
            _kill(worker)
        await asyncio.gather(*self._alive.values())

    async def _take(self) -> Process:
        while self._idle:
            if (worker := self._idle.pop()).returncode is None:
                return worker
        scratch = TemporaryDirectory(prefix="underpaint-")  # a killed worker cannot tidy up after itself
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "underpaint.web.worker"),
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | {"TMPDIR": scratch.name, "PYTHONWARNINGS": "ignore"},
            limit=sys.maxsize,  # an unread answer would otherwise pause the pipe, and `wait` with it
            start_new_session=True,  # Ctrl-C is the server's to handle
        )

        async def bury() -> None:
            with scratch:
                await worker.wait()
            del self._alive[worker]

        self._alive[worker] = asyncio.create_task(bury())
        return worker


async def _exchange(worker: Process, request: bytes) -> AsyncIterator[bytes]:
    assert worker.stdin and worker.stdout
    worker.stdin.write(len(request).to_bytes(messages.LENGTH_BYTES))
    for start in range(0, len(request), _CHUNK_BYTES):
        worker.stdin.write(request[start : start + _CHUNK_BYTES])
        await worker.stdin.drain()
    while length := int.from_bytes(await worker.stdout.readexactly(messages.LENGTH_BYTES)):
        yield messages.framed(await worker.stdout.readexactly(length))


def _kill(worker: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            worker.kill()
        else:
            os.killpg(worker.pid, signal.SIGTERM)  # with the processes that it shares an album among
