"""One method on one photo through every channel. Bytes go in and out, so it can run on another machine."""

import os
import time
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from underpaint import api, metrics
from underpaint.channels import Channel
from underpaint.errors import BadInputError, DoesNotFitError, NothingFoundError, UnderpaintError
from underpaint.lab.embedding import Embedded, alone, embed
from underpaint.lab.plan import UNTOUCHED, Plan, Subject
from underpaint.methods.base import Method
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


def _receive(method: Method, sent: Embedded, arrived: bytes | Image.Image, cover: Image.Image) -> Outcome:
    reference = cover if "cover" in method.receiver_needs else None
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
    return Outcome(True, secret_psnr=min(metrics.psnr(sent.secret, revealed), MAX_PSNR), seconds=seconds)


def _measure(
    subject: Subject, plan: Plan, cover: Image.Image, other: Image.Image, seed: int
) -> tuple[Trial, bytes]:
    generated = subject.generates
    if generated:
        cover = cover.resize((plan.size, plan.size))
    started = _cpu_seconds()
    sent = embed(subject, cover, other, np.random.default_rng([plan.seed, seed]))
    seconds, saved = _cpu_seconds() - started, read_picture(sent.data)
    outcomes = {}
    if subject.method:
        for channel in plan.channels:
            noise = np.random.default_rng([plan.seed, seed, 1])
            arrived = sent.data if channel == UNTOUCHED else Channel.parse(channel).apply(saved, noise)
            outcomes[channel] = _receive(subject.method, sent, arrived, cover)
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
            return _measure(subject, plan, read_picture(cover), read_picture(other), seed)
    except UnderpaintError as error:
        return Trial(escaped(str(error)) or "refused", refused=isinstance(error, DoesNotFitError)), b""
    except Exception as error:  # a method under test may fail in any way, and that is a result
        return Trial(escaped(f"{type(error).__name__}: {error}")), b""
