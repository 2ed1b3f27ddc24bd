"""Finding the quantiser's step blind, after a channel has scaled each frequency by an unknown gain.

A carrier's position in steps is `value * exp(curve . features)`. The curve's first term is the
logarithm of one over the step, and the others undo a smooth filter.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.support.arrays import Floats

MIN_STEP = 1 / 500
_SCAN_POINTS = 16384
_SCAN_SPAN = 8  # values wrap around this, so inverse steps are tried 1/8 apart
_SCAN_ROLL_OFFS = np.arange(-0.2, 0.8, 0.025)  # nepers lost at the header's edge
_PRIOR_SPREAD = np.array([0.08, 0.5, 0.1, 0.01])  # of each term at the highest carrier
_SCAN_SPREAD = np.array([0.02, 0.05, 0.03, 0.01])  # for carriers about one step large
_TYPICAL_VARIANCE = 0.14**2  # in steps, at the least margin that a sender accepts
_JITTER = 0.006  # what no smooth curve explains, as a share of a value
_ROUNDS = 12
_LOCKED = 0.17  # a sharpness just under that of the least margin


@dataclass(frozen=True)
class Samples:
    """Carriers as received. Where the bit is unknown, only the half-step grid can be looked for."""

    values: Floats
    features: Floats
    phases: Floats
    known: np.ndarray

    def __getitem__(self, which: slice) -> "Samples":
        return Samples(self.values[which], self.features[which], self.phases[which], self.known[which])

    def __add__(self, other: "Samples") -> "Samples":
        return Samples(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def in_steps(self, curve: Floats) -> Floats:
        return self.values * np.exp((self.features @ curve).clip(-20, 20))


def features_of(vertical: Floats, horizontal: Floats) -> Floats:
    """From frequencies that are 1 at the header's edge."""
    square = vertical**2 + horizontal**2
    return np.stack([np.ones_like(square), square, square**2, vertical**2 - horizontal**2], axis=1)


def scan(known: Samples, weights: Floats) -> tuple[float, Floats]:
    """The best curve on a grid, and its score in standard deviations above chance.

    The sum of cosines over the carriers, for all steps at once, is the Fourier transform of a spike for each.
    """
    values = known.values * np.exp(_SCAN_ROLL_OFFS[:, None] * known.features[:, 1])
    bins = np.rint(values * (_SCAN_POINTS / _SCAN_SPAN)).astype(int) % _SCAN_POINTS
    spikes = np.zeros((len(bins), _SCAN_POINTS), np.complex64)
    heights = (weights * np.exp(2j * np.pi * known.phases)).astype(np.complex64)
    np.add.at(spikes, (np.arange(len(bins))[:, None], bins), heights)
    scores = np.fft.fft(spikes, norm="forward").real[:, 1 : int(1.5 * _SCAN_SPAN / MIN_STEP)]
    roll_off, inverse_step = np.unravel_index(scores.argmax(), scores.shape)
    curve = np.array([np.log((inverse_step + 1) / _SCAN_SPAN), _SCAN_ROLL_OFFS[roll_off], 0, 0])
    return scores.max() * _SCAN_POINTS / np.sqrt(weights @ weights / 2 + 1e-9), curve


def extend(header: Samples, body: Samples, rough: Floats) -> tuple[Floats, Floats]:
    """The curve over the body's band, from a header whose bits are all known."""
    position = header.in_steps(rough)
    _, curve = scan(header, _leverage(position) * np.exp(-2 * (2 * np.pi * _JITTER * position) ** 2))
    fits = []
    # Clipping lifts the lowest frequencies, which the header alone takes for a roll-off of the rest.
    for kept in (1, 0.5, 0):
        fit = refine(header + body, curve + (1 - kept) * curve[1] * np.array([0.8, -1, 0, 0]))
        fits.append((sharpness(body.in_steps(fit[0]) - body.phases), fit))
        if fits[-1][0] > _LOCKED:
            break
    return max(fits, key=lambda scored: scored[0])[1]


def sharpness(offsets: Floats) -> float:
    """How well positions keep to the half-step grid, from 0 to 1."""
    return float(np.cos(4 * np.pi * offsets).mean())


def _leverage(position: Floats) -> Floats:
    """A carrier within a step of zero is mostly the sender's unfinished move, which would pass for a gain."""
    return position**2 / (position**2 + 1)


def refine(samples: Samples, curve: Floats) -> tuple[Floats, Floats]:
    """A better curve and its covariance.

    Fisher scoring, in which a carrier counts only once the curve is sure enough to place it within its step.
    """
    order = 2 * np.pi * np.where(samples.known, 1, 2)
    spread = _PRIOR_SPREAD / np.abs(samples.features).max(axis=0)
    typical = max(np.quantile(np.abs(samples.in_steps(curve)[samples.known]), 0.7), 0.3)
    prior, doubt = np.diag(spread**-2), np.diag(np.minimum(_SCAN_SPREAD / min(typical, 1.5), spread) ** 2)
    expected = np.array([curve[0], 0, 0, 0])
    for _ in range(_ROUNDS):
        position = samples.in_steps(curve)
        variance = _TYPICAL_VARIANCE + _gain_variance(samples, position, doubt)
        coherence, angle = np.exp(-(order**2) * variance / 2), order * (position - samples.phases)
        trust, slope = 2 * order * coherence * _leverage(position), position[:, None] * samples.features
        weight = trust * order * coherence
        covariance = np.linalg.inv(prior + slope.T * weight @ slope)
        # A cleaner picture than the typical has a sharper peak, which a full step would jump over.
        steepness = np.sum(trust * order * np.cos(angle)) / (weight.sum() + 1e-9)
        pull = slope.T @ (trust * np.sin(angle)) / max(steepness, 1)
        curve = curve - covariance @ (pull + prior @ (curve - expected))
        doubt = 0.6 * covariance + 0.4 * doubt  # the curve needs a few rounds to earn its covariance
    return curve, doubt


def place(samples: Samples, curve: Floats, doubt: Floats) -> tuple[Floats, Floats]:
    """Each carrier's position in steps, and the variance that doubt about the gain adds to it."""
    position = samples.in_steps(curve)
    return position, _gain_variance(samples, position, doubt)


def _gain_variance(samples: Samples, position: Floats, doubt: Floats) -> Floats:
    return position**2 * (_JITTER**2 + 2 * np.sum(samples.features @ doubt * samples.features, axis=1))
