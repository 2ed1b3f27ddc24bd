"""Choosing among the plans: spare room becomes margin, for as long as the change stays faint."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from underpaint.carriers.canvas import VIEW_SIDE
from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.planning import Plan, plans
from underpaint.carriers.tiled.survey import Limits, Survey

SAFETY = 1.2  # on the needed information, for what the planner's model and the receiver's guesses miss
_SPARE = 1.6  # the same, where it costs nothing that shows
_FAINT = Limits(flat=0.45, masking=2.4, overall=1.4)
# Multiples of the expected noise and of the side of a crop, for a secret that stays within `_FAINT`.
_MARGINS = ((3, 0.82), (2, 0.82), (3, 1), (2.2, 1), (1.4, 0.82), (1.6, 1), (1.2, 1))
_CAUTIONS = (2.6, 2, 1.5)  # multiples of the noise, for a longer one
_SMALL_MARGINS = ((2, 0.82), (1.4, 0.82), (1, 0.82))
_MOST_FOR_MARGIN = 1.8  # RMS grey levels
_SPARE_BY_RMS = (0.9, 1.3, 1.6), (1.5 * _SPARE, _SPARE, SAFETY)
# A secret that just misses a tougher level may pass its limit in even areas, but not overall.
_NEARLY_FLAT, _NEARLY_OVERALL = 1.15, 0.8


def with_margin(survey: Survey, hazards: Sequence[Hazard], limits: Limits, needed: float) -> Plan | None:
    """The plan that allows for the worst, or else the boldest that the limits let."""
    tries = [(margin, _FAINT, _SPARE) for margin in _MARGINS]
    bolder = [(caution, 1.0) for caution in _CAUTIONS]
    if max(survey.size) < VIEW_SIDE:  # it has few tiles, so a crop is its likeliest end
        tries = [each for each in tries if each[0][1] < 1]
        bolder = [*_SMALL_MARGINS, *bolder]
    tries += [(margin, replace(limits, overall=_MOST_FOR_MARGIN), SAFETY) for margin in bolder]
    for margin, within, spare in tries:
        for plan in plans(survey, [hazard.worse(*margin) for hazard in hazards], within):
            if plan.bits >= spare * needed:
                return plan
    best = None
    for plan in plans(survey, hazards, limits):
        best = _better(best, plan)
        if plan.bits >= np.interp(plan.rms, *_SPARE_BY_RMS) * needed:
            break
    return best


def nearly_tougher(
    survey: Survey,
    own: Sequence[Hazard],
    tougher: Sequence[Hazard],
    limits: tuple[Limits, Limits],
    needed: float,
) -> Plan | None:
    """A plan that is enough for the `own` hazards, and comes as near as it can for the `tougher` ones."""
    (loose, tight), best = limits, None
    within = Limits(
        min(_NEARLY_FLAT * tight.flat, loose.flat), tight.masking, _NEARLY_OVERALL * tight.overall
    )
    for plan in plans(survey, tougher, within):
        if min(plan.left[hazard] for hazard in own) >= SAFETY * needed:
            best = _better(best, plan)
            if plan.bits >= SAFETY * needed:
                break
    return best


def _better(best: Plan | None, plan: Plan) -> Plan | None:
    return plan if plan.bits > (best.bits if best else 0) else best
