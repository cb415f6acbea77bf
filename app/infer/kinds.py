"""A note's kind, and how much a briefing needs the note."""

from datetime import date
from typing import Literal, NamedTuple

from ..fitted import likelihood
from ..language.languages import is_english
from ..language.note_signs import MOST_READ, note_cues, opening, states_lifelong_condition
from ..language.plans import is_worded_as_plan

# The likelihood from which a note is of each kind, with the default model and without. A lasting fact that is
# called passing is lost in days, while the opposite mistake costs a line in a list.
PLAN_FROM = {True: 0.55, False: 0.65}
PASSING_FROM = {True: 0.62, False: 0.78}
_LEAST_CORE = 0.05  # of a preference, or a note that cannot be judged: a briefing with room to spare has it


class KindAndCore(NamedTuple):
    kind: Literal["lasting", "plan", "passing"]
    core: float  # from 0 to 1: whether it says who the user is, their health, or a standing rule


def infer(text: str, vector: bytes | None, today: date) -> KindAndCore:
    """`vector` is that of the note's first passage, from the default model. Pass None for any other."""
    cues, day = note_cues(text, today)
    core = likelihood("core", cues, vector)
    has_model = vector is not None
    # An allergy that is mentioned beside a plan must not expire with it.
    if may_be_temporary(text) and not ("<health>" in cues and states_lifelong_condition(text)):
        if day and likelihood("plan", cues, vector) >= PLAN_FROM[has_model]:
            return KindAndCore("plan", core)
        # The fitted rule often takes some plain forms of plan for a passing state or a lasting fact.
        recurs = "<habit>" in cues or "<timetable>" in cues
        if day and not recurs and is_worded_as_plan(opening(text).lower(), day, today, tells_a_state="<state>" in cues):
            return KindAndCore("plan", core)
        if core < 0.5 and likelihood("passing", cues, vector) >= PASSING_FROM[has_model]:
            return KindAndCore("passing", core)
    if core < _LEAST_CORE and ("<preference>" in cues or not is_english(text)):
        core = _LEAST_CORE
    return KindAndCore("lasting", core)


def may_be_temporary(text: str) -> bool:
    """A long note says several things, and some of them will last."""
    return len(text) <= MOST_READ and len(text.split()) > 1 and is_english(text)
