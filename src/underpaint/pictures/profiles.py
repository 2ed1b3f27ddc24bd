"""Colour that a file states without an ICC profile, and the profile that says the same."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from underpaint.support.arrays import Floats

_D65, _C = (0.3127, 0.329), (0.31, 0.316)
_P3, _SMPTE_C = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06), (0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_SRGB: tuple[float, ...] = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # white, red, green, blue
# By the code points of ITU-T H.273. Viewers show any other as sRGB, video's BT.709 curve too.
_PRIMARIES = {
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*_D65, *_SMPTE_C),
    7: (*_D65, *_SMPTE_C),
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_EXPONENTS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_NEARLY_LINEAR = 1.6
_PQ, _HLG = 16, 18
_PAPER_WHITE = 203  # nits, from ITU-R BT.2408
_D50 = (0.9642, 1.0, 0.8249)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


@dataclass(frozen=True)
class ColourTags:
    """PNG's gAMA, cHRM, sRGB and cICP. The last is also the nclx of AVIF and HEIC."""

    gamma: float | None = None
    chromaticity: tuple[float, ...] | None = None
    srgb: int | None = None
    cicp: bytes | None = None

    @classmethod
    def of(cls, info: dict[Any, Any]) -> "ColourTags":
        gamma, points, cicp = info.get("gamma"), info.get("chromaticity"), info.get("cicp")
        return cls(
            gamma if gamma and 0.01 < gamma < 100 else None,
            points if points and _is_gamut(points) else None,
            info.get("srgb"),
            cicp if cicp and len(cicp) == 4 else None,
        )

    def chunks(self) -> dict[bytes, bytes]:
        numbers = {b"gAMA": self.gamma and [self.gamma], b"cHRM": self.chromaticity}
        found = {
            kind: b"".join(round(value * 100_000).to_bytes(4) for value in values)
            for kind, values in numbers.items()
            if values
        }
        found |= {b"sRGB": bytes([self.srgb])} if self.srgb is not None else {}
        return found | ({b"cICP": self.cicp} if self.cicp else {})

    def levels_in_srgb(self) -> list[int] | None:
        """For sRGB's primaries under a nearly linear curve: the level that looks like each of its own."""
        points, exponent = self._primaries_and_exponent()
        if not exponent or exponent > _NEARLY_LINEAR or not np.allclose(points, _SRGB, atol=0.002):
            return None
        light = np.linspace(0, 1, 256) ** exponent
        signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return np.rint(255 * signal).astype(int).tolist()

    def profile(self, *, grey: bool) -> bytes | None:
        """None where the tags mean sRGB, or as good as."""
        points, exponent = self._primaries_and_exponent()
        if self.cicp and self.cicp[1] in (_PQ, _HLG):
            return _profile(points, _hdr_curve(self.cicp[1]), grey, self.cicp)
        if (grey or np.allclose(points, _SRGB, atol=0.002)) and abs((exponent or 2.2) - 2.2) < 0.05:
            return None
        return _profile(points, _curve(exponent), grey)

    def _primaries_and_exponent(self) -> tuple[Sequence[float], float | None]:
        if self.cicp:
            return _PRIMARIES.get(self.cicp[0], _SRGB), _EXPONENTS.get(self.cicp[1])
        if self.srgb is not None:
            return _SRGB, None
        return self.chromaticity or _SRGB, self.gamma and 1 / self.gamma


ADOBE_RGB = ColourTags(256 / 563, (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06))


def _is_gamut(points: Sequence[float]) -> bool:
    if len(points) != 8 or not all(0 <= value <= 1 for value in points) or points[1] < 0.01:
        return False
    return bool(abs(np.linalg.det(_xyz(points)[:, 1:])) > 1e-3)


def _xyz(points: Sequence[float]) -> Floats:
    x, y = np.reshape(points, (-1, 2)).T
    return np.array([x, y, 1 - x - y])


def _fixed(values: Any) -> bytes:
    return np.round(np.multiply(values, 65536)).astype(">i4").tobytes()


def _curve(exponent: float | None) -> bytes:
    """A power law, or else sRGB's curve."""
    numbers = [exponent] if exponent else [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]
    return struct.pack(">4s4xH2x", b"para", 0 if exponent else 3) + _fixed(numbers)


def _hdr_curve(transfer: int) -> bytes:
    """For a viewer that does not know the cicp tag: ITU-R BT.2100's light, with highlights rolled off."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        root = signal ** (32 / 2523)
        nits = 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = nits / _PAPER_WHITE
    shown = np.where(light <= 0.5, light, 1 - 0.25 / np.maximum(light, 0.5))
    return struct.pack(">4s4xI", b"curv", len(shown)) + np.round(shown * 65535).astype(">u2").tobytes()


def _text(words: str) -> bytes:
    return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(words), 28) + words.encode("utf-16-be")


def _profile(points: Sequence[float], curve: bytes, grey: bool, cicp: bytes | None = None) -> bytes:
    """A display profile of ICC version 4.4. Its words name no program."""
    corners = _xyz(points)
    white, primaries = corners[:, 0] / corners[1, 0], corners[:, 1:]
    adaptation = np.linalg.solve(_BRADFORD, np.diag(_BRADFORD @ _D50 / (_BRADFORD @ white)) @ _BRADFORD)
    tags = {
        b"desc": _text("Gray" if grey else "RGB"),
        b"cprt": _text("CC0"),
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(_D50),
        b"chad": b"sf32\0\0\0\0" + _fixed(adaptation),
    }
    if grey:
        tags[b"kTRC"] = curve
    else:
        colorants = adaptation @ (primaries * np.linalg.solve(primaries, white))
        for letter, colorant in zip((b"r", b"g", b"b"), colorants.T, strict=True):
            tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + _fixed(colorant), letter + b"TRC": curve}
        tags |= {b"cicp": b"cicp\0\0\0\0" + cicp} if cicp else {}
    table, bodies, start = len(tags).to_bytes(4), b"", 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, start + len(bodies), len(body))
        bodies += body + bytes(-len(body) % 4)
    kind = b"mntr" + (b"GRAY" if grey else b"RGB ") + b"XYZ "
    header = struct.pack(">I4xI12s3H6x4s28x", start + len(bodies), 0x0440_0000, kind, 2022, 1, 1, b"acsp")
    return (header + _fixed(_D50)).ljust(128, b"\0") + table + bodies
