import io
import random
import signal

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from skimage import data

import underpaint
from underpaint.payload import seal

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


# A suite started in the background inherits an ignored Ctrl-C, and would hand that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def seeded_nonces(monkeypatch):
    monkeypatch.setattr(seal, "token_bytes", random.Random(0).randbytes)


@pytest.fixture(scope="session")
def key():
    return underpaint.Key(bytes(range(32)))


@pytest.fixture(scope="session")
def other_key():
    return underpaint.Key(bytes(32))


@pytest.fixture(scope="session")
def astronaut():
    """NASA's portrait of Eileen Collins, in the public domain, from scikit-image."""
    return Image.fromarray(data.astronaut())


@pytest.fixture(scope="session")
def cat():
    """By Stefan van der Walt, CC0, from scikit-image."""
    return Image.fromarray(data.chelsea())


def encoded(image, file_format, **options):
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream.getvalue()


def random_bytes(count, seed=0):
    return np.random.default_rng(seed).bytes(count)
