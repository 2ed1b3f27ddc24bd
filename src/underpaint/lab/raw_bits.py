"""How many coded bits arrive right before error correction, for any method that uses the LDPC code."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from underpaint.payload.ldpc import Code
from underpaint.support.arrays import Bits, Floats


class RawBits:
    """The first reading must be of the undamaged picture. The last word that it decodes is the body."""

    def __init__(self) -> None:
        self._sent: tuple[int, Bits] | None = None
        self._heard: list[tuple[Code, Floats, Bits | None]] = []

    @contextmanager
    def listening(self) -> Iterator[None]:
        decode, self._heard = Code.decode, []

        def overheard(code: Code, llrs: Floats, *arguments: object, **more: object) -> Bits | None:
            self._heard.append((code, llrs.copy(), data := decode(code, llrs, *arguments, **more)))
            return data

        with patch.object(Code, "decode", overheard):
            yield

    def accuracy(self) -> float | None:
        """Of the latest reading's best try. None if it never got as far as the body."""
        if self._sent is None:
            words = [(code.data_bits, code.encode(data)) for code, _, data in self._heard if data is not None]
            self._sent = words[-1] if words else (0, np.zeros(0, np.uint8))
        data_bits, word = self._sent
        tries = [
            llrs for code, llrs, _ in self._heard if (code.data_bits, len(llrs)) == (data_bits, len(word))
        ]
        return max((float(np.mean(np.sign(llrs) * (0.5 - word) + 0.5)) for llrs in tries), default=None)
