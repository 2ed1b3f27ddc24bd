"""One method on one photo through every channel. Bytes go in and out, so it can run on another machine."""

import os
import time
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from underpaint import api, metrics
from underpaint.channels import Channel
from underpaint.errors import BadInputError, DoesNotFitError, NothingFoundError, UnderpaintError
from underpaint.lab.embedding import Embedded, alone, embed
from underpaint.lab.plan import UNTOUCHED, Plan, Subject
from underpaint.lab.raw_bits import RawBits
from underpaint.pictures import read_picture
from underpaint.support.text import escaped

MAX_PSNR = 100.0  # stands for equal pictures, so that a mean stays finite


@dataclass(frozen=True)
class Outcome:
    recovered: bool  # the exact bytes, or any picture from a method that carries one
    wrong: bool = False  # other bytes came back, as if they were the secret
    bit_accuracy: float | None = None
    secret_psnr: float | None = None
    seconds: float = 0
    secret_ssim: float | None = None
    raw_bit_accuracy: float | None = None  # before error correction


@dataclass(frozen=True)
class Trial:
    error: str | None = None
    refused: bool = False  # the error is that the secret did not fit
    bits_per_pixel: float | None = None
    psnr: float | None = None
    ssim: float | None = None
    seconds: float | None = None
    channels: dict[str, Outcome] = field(default_factory=dict)


def _cpu_seconds() -> float:
    """With those of any program that a method has run."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _receive(subject: Subject, sent: Embedded, arrived: bytes | Image.Image, cover: Image.Image) -> Outcome:
    method = subject.method
    assert method is not None
    shares_repainted = subject.repaints and getattr(method, "receiver_needs_own_cover", True)
    reference = cover if "cover" in method.receiver_needs or shares_repainted else None
    started = _cpu_seconds()
    try:
        found = api.reveal(arrived, passphrase=sent.key, method=method, cover=reference)
    except (NothingFoundError, BadInputError):
        found = None
    seconds = _cpu_seconds() - started
    if isinstance(sent.secret, bytes):
        exact = found is not None and found.data == sent.secret
        accuracy = metrics.bit_accuracy(sent.secret, found.data if found else b"")
        return Outcome(exact, found is not None and not exact, accuracy, seconds=seconds)
    if found is None:
        return Outcome(False, seconds=seconds)
    revealed = found.image.resize(sent.secret.size, Image.Resampling.LANCZOS)
    closeness = min(metrics.psnr(sent.secret, revealed), MAX_PSNR)
    return Outcome(
        True, secret_psnr=closeness, seconds=seconds, secret_ssim=metrics.ssim(sent.secret, revealed)
    )


def _measure(subject: Subject, plan: Plan, file: bytes, other: Image.Image, seed: int) -> tuple[Trial, bytes]:
    cover, generated = read_picture(file), subject.generates and not subject.repaints
    if subject.generates:
        cover = cover.resize((plan.size, plan.size))
    started = _cpu_seconds()
    sent = embed(subject, plan, file, other, np.random.default_rng([plan.seed, seed, *[4] * subject.one_key]))
    seconds, saved = _cpu_seconds() - started, read_picture(sent.data)
    outcomes, raw = {}, RawBits()
    if subject.method and not subject.one_key:
        for channel in plan.channels:
            noise = np.random.default_rng([plan.seed, seed, 1])
            arrived = sent.data if channel == UNTOUCHED else Channel.parse(channel).apply(saved, noise)
            with raw.listening():
                outcome = _receive(subject, sent, arrived, cover)
            coded = isinstance(sent.secret, bytes)
            outcomes[channel] = replace(outcome, raw_bit_accuracy=raw.accuracy() if coded else None)
    trial = Trial(
        bits_per_pixel=metrics.bits_per_pixel(sent.byte_count, saved.size),
        psnr=None if generated else min(metrics.psnr(cover, saved), MAX_PSNR),
        ssim=None if generated else metrics.ssim(cover, saved),
        seconds=seconds,
        channels=outcomes,
    )
    return trial, sent.data


def run_trial(subject: Subject, plan: Plan, cover: bytes, other: bytes, seed: int) -> tuple[Trial, bytes]:
    """The measurements and the picture's file. `other` is the secret of a method that carries a picture."""
    try:
        with alone():
            return _measure(subject, plan, cover, read_picture(other), seed)
    except UnderpaintError as error:
        return Trial(escaped(str(error)) or "refused", refused=isinstance(error, DoesNotFitError)), b""
    except Exception as error:  # a method under test may fail in any way, and that is a result
        return Trial(escaped(f"{type(error).__name__}: {error}")), b""
