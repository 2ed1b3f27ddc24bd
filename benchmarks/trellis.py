"""How near the coders come to the rate-distortion bound for the same costs and changes, and how fast."""

import os
import time

import numpy as np
from common import centre_squares, row, run_part
from scipy import optimize, special

import underpaint
from underpaint.carriers.trellis.code import WET
from underpaint.methods import method_named
from underpaint.methods.base import Options
from underpaint.methods.stealth.covers import Pixels
from underpaint.pictures import Photo, format_named


def least_cost(costs, bits):
    """`costs` is changes x places. Returns the expected cost of the Gibbs distribution with that entropy."""

    def odds(log_price):
        return special.softmax(-np.exp(log_price) * costs, axis=0)

    price = optimize.brentq(
        lambda guess: special.entr(odds(guess)).sum() / np.log(2) - bits, -12, 12, xtol=1e-3
    )
    return (odds(price) * costs).sum()


def changes(cover, method, size):
    secret, key = underpaint.Secret(os.urandom(size)), underpaint.Key(os.urandom(32))
    hidden = method_named(method).hide(secret, Photo(cover), key, format_named("png"), Options(), fit=False)
    return (np.asarray(hidden.image, float) - np.asarray(cover)).ravel()


def bound(photos, scratch):
    """The header and the tag count as loss: the bound is for the secret's own bits."""
    covers = centre_squares(photos, 512)[::4]
    for mode, size in (("L", 13107), ("RGB", 13107), ("L", 3000), ("RGB", 3000), ("RGB", 300)):
        excess, seconds = [], []
        for cover in (cover.convert(mode) for cover in covers):
            costs = Pixels(Photo(cover)).costs()[0]
            usable = costs[costs < WET].astype(float)
            least = least_cost(np.stack([usable, 0 * usable, usable]), 8 * size)
            started = time.process_time()
            excess.append(np.abs(changes(cover, "stealth", size)) @ costs / least - 1)
            seconds.append(time.process_time() - started)
        figures = f"{np.mean(excess):.1%}", f"{max(excess):.1%}", f"{np.median(seconds):.2f} s"
        row(f"`stealth`, {mode}, {size} bytes", *figures)
    for rate in (1, 2):
        least = least_cost(np.arange(-8.0, 9)[:, None] ** 2, rate)
        squares = centre_squares(photos, 256)[::4]
        excess = [np.square(changes(cover, "dense", rate * 24576)).mean() / least - 1 for cover in squares]
        row(f"`dense`, {rate} bits a sample", f"{np.mean(excess):.1%}", f"{max(excess):.1%}")


if __name__ == "__main__":
    run_part([bound], __doc__)
