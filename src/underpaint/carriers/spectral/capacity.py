"""The longest payload that a cover takes without visible damage, found by real trials."""

from underpaint.carriers.spectral.sender import AIM_ABOVE, Sender
from underpaint.payload.keys import Key
from underpaint.payload.seal import NONCE_BYTES

# A fixed key makes the answer a property of the cover and the channels alone.
_KEY, _NONCE = Key(bytes(32)), bytes(NONCE_BYTES)
_MAX_PROBES = 9
_FIRST_RMS = 2.2
_SHORTEST = 8
_OVERHEAD = 45  # the header and the tag cost as much as this many bytes
_NEAR = 0.5  # dB
_TRUSTED_SPARE = 0.5  # dB of needless strength that can be counted without a trial


def longest_payload(sender: Sender) -> int:
    fits, fails = 0, 1 << 19
    length, strength = estimated_payload(sender), 1.0
    for probe in range(_MAX_PROBES):
        excess, strength = _excess_damage(sender, length, strength)
        fits, fails = (length, fails) if excess <= 0 else (fits, length)
        if -_NEAR < excess <= 0 or fails <= max(1.1 * fits + 1, _SHORTEST):
            break
        # Damage grows a little faster than the payload as texture fills up, but far slower in a smooth photo.
        boldness = 1 if fits else 1 + probe / 2
        guess = int((length + _OVERHEAD) * 10 ** (-boldness * (excess + _NEAR / 2) / 13)) - _OVERHEAD
        length = max(guess, _SHORTEST) if fits < max(guess, _SHORTEST) < fails else (fits + fails) // 2
    return fits


def estimated_payload(sender: Sender) -> int:
    length = _SHORTEST
    while (plan := sender.planner.plan(length * 3 // 2)) and plan.rms < _FIRST_RMS:
        length = length * 3 // 2
    return length


def _excess_damage(sender: Sender, length: int, strength: float) -> tuple[float, float]:
    """In dB at the step that just survives, and that step as a multiple of the planner's."""
    plan = sender.planner.plan(length)
    if plan is None:
        return 1, strength
    for trial in sender.trials(bytes(length), _KEY, _NONCE, plan, strength):
        spare = max(trial.shortfall, -_TRUSTED_SPARE)
        fits = spare <= 0 and trial.damage <= 0
        if fits or (trial.damage + trial.shortfall > 0 and trial.damage > 0):
            break
    excess, needed = trial.damage + spare, trial.step * 10 ** ((trial.shortfall + AIM_ABOVE) / 20)
    return excess if spare <= 0 else max(excess, _NEAR), needed / plan.step
