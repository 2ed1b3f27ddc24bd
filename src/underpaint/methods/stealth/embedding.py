"""A payload into samples of known costs, and out of samples alone."""

import numpy as np

from underpaint.carriers.trellis import frame
from underpaint.carriers.trellis.choices import PlusMinusOne
from underpaint.carriers.trellis.code import WET
from underpaint.carriers.trellis.polar import UnluckyKeyError
from underpaint.errors import NothingFoundError
from underpaint.methods.stealth.groups import Groups
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.support.arrays import Floats, Integers

_LEAST_SAMPLES = 16 * frame.HEADER_BITS
_POLAR_BITS = 4096  # for fewer, a trellis comes nearer to the bound and is quick enough
_HEADER_SHARE = 128  # the header needs a choice of places too, or it would land in the sky


def _header_size(total: int) -> int:
    return max(total // _HEADER_SHARE, min(total // 4, _LEAST_SAMPLES))


def holds_header(costs: Floats) -> bool:
    """Whether enough of the header's places will fall in texture, whatever the key."""
    usable = np.count_nonzero(costs < WET) / len(costs) * _header_size(len(costs))
    return len(costs) >= _LEAST_SAMPLES and bool(usable >= 2 * frame.HEADER_BITS)


def _header_places(key: Key, total: int) -> Integers:
    return key.derive("header places").places(_header_size(total), total)


def _header_groups(key: Key, count: int) -> Groups:
    return Groups(key.derive("header groups"), count, frame.HEADER_BITS)


def _plan(choices: PlusMinusOne, length: int, bits: int, nonce: bytes) -> tuple[frame.Header, float]:
    if bits >= _POLAR_BITS:
        return frame.plan_polar_body(choices, bits, nonce)
    return frame.plan_body(choices, bits, frame.height_for(length, states=1 << 27, least=6), nonce)


def embed(cover: Integers, costs: Floats, packed: bytes, key: Key) -> Integers | None:
    """The changed samples, or None if this nonce would have needed a forbidden change."""
    samples, nonce, bits = cover.copy(), fresh_nonce(), frame.body_bits(len(packed))
    reserved = _header_places(key, len(samples))
    header_costs, groups = costs[reserved], Groups(key.derive("groups", nonce), len(samples), bits)
    costs[reserved] = WET
    try:
        least = groups.least_costs(costs)
        header, price = _plan(PlusMinusOne(groups.remainders(samples), least), len(least), bits, nonce)

        few = _header_groups(key, len(reserved))
        flips = frame.header_flips(
            few.remainders(samples[reserved]) & 1, few.least_costs(header_costs), header, key
        )
        moved = few.cheapest(header_costs, np.flatnonzero(flips))
        steps = 1 - 2 * key.derive("header steps", nonce).bits(len(moved)).view(np.int8)
        samples[reserved[moved]] += steps.astype(samples.dtype)

        choices = PlusMinusOne(groups.remainders(samples), least)
        changes = frame.body_changes(choices, len(least), price, header, packed, key)
        changed = np.flatnonzero(changes)
        if (header_costs[moved] >= WET).any() or (least[changed] >= WET).any() or (changes > 1).any():
            return None
        samples[groups.cheapest(costs, changed)] += changes[changed].astype(samples.dtype)
        return samples
    except UnluckyKeyError:
        return None
    finally:
        costs[reserved] = header_costs


def extract(samples: Integers, key: Key) -> bytes:
    if len(samples) < _LEAST_SAMPLES:
        raise NothingFoundError
    reserved = samples[_header_places(key, len(samples))]
    header = frame.read_header(_header_groups(key, len(reserved)).remainders(reserved) & 1, key, len(samples))
    groups_key = header.key_for(key, "groups")
    return frame.read_body(
        lambda bits: Groups(groups_key, len(samples), bits).remainders(samples), header, key
    )
