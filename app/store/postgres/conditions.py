"""Filters and the curve as SQL, on the notes table `n`."""

import math

from ...domain import curve
from ...domain.curve import AsOf, Status
from ...domain.filters import Filter, Test
from ...domain.note import PROJECT
from .pipeline import bind
from .rows import is_storable

# As exponents. Here an exp() that rounds to zero is an error.
_ACTIVE, _DECAYING = -math.log(curve.ACTIVE_FROM), -math.log(curve.DECAYING_FROM)
_BANDS = {
    "active": f"{{0}} <= {_ACTIVE}",
    "decaying": f"{{0}} <= {_DECAYING} AND {{0}} > {_ACTIVE}",
    "fading": f"{{0}} > {_DECAYING}",
}

PROJECTS = f"ARRAY(SELECT substr(t, {len(PROJECT) + 1}) FROM unnest(n.tags) t WHERE starts_with(t, '{PROJECT}'))"
# The attributes of a note that are not columns.
_DERIVED = {
    "last_day": "coalesce(n.ends, n.about)",
    "is_classified": "(n.core IS NOT NULL)",
    "projects": PROJECTS,
}
_TESTS: dict[Test, str] = {
    "is": "{0} = {1}",
    "at least": "{0} >= {1}",
    "at most": "{0} <= {1}",
    "among": "{0} = ANY ({1}::text[])",
    "not among": "{0} <> ALL ({1}::text[])",
    "has all": "{0} @> {1}::text[]",
    "has any": "{0} && {1}::text[]",
    "none or has": "({0} = '{{}}' OR {1} = ANY ({0}))",
}


def decay(as_of: AsOf) -> str:
    """`curve.decay`, in SQL."""
    start, gain = "n.last_reviewed", "1"
    if as_of.is_adaptive:
        day_ends = f"(({_DERIVED['last_day']} + 1)::timestamp - interval '{as_of.utc_offset.total_seconds():.0f} s')"
        start = f"greatest(n.last_reviewed, CASE n.kind WHEN 'plan' THEN {day_ends} AT TIME ZONE 'UTC' END)"
        is_lasting = "n.kind = 'lasting' OR (n.kind = 'plan' AND n.about IS NULL)"
        gain = f"CASE WHEN {is_lasting} THEN {curve.LASTING_GAIN} ELSE {curve.PASSING_GAIN} END"
    elapsed = f"greatest(0, date_part('epoch', timestamptz '{as_of.now.isoformat()}' - {start}))"
    stability = f"greatest(n.stability, {curve.LEAST_STABILITY}) * {gain}"
    return f"CASE WHEN n.pinned THEN 0 ELSE {elapsed} / {curve.DAY} / ({stability}) END"


def in_band(status: Status, decay: str) -> str:
    return _BANDS[status].format(decay)


def condition(where: Filter) -> str:
    """SQL that means `where.matches`."""
    parts = []
    for attribute, test, wanted in where.conditions:
        if isinstance(wanted, frozenset):
            wanted = list(filter(is_storable, wanted))
        elif isinstance(wanted, tuple | str) and not is_storable("".join(wanted)):
            wanted = None  # null equals nothing
        value = bind(list(wanted) if isinstance(wanted, tuple) else wanted)
        parts.append(_TESTS[test].format(_DERIVED.get(attribute, f"n.{attribute}"), value))
    if where.band:
        parts.append(in_band(where.band[0], decay(where.band[1])))
    return " AND ".join(parts) or "true"
