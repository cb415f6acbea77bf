"""Whether a question is answered by the older of two notes, though the newer looks like its update.

Plain rules find a newer note that is about another subject. A fitted one finds one that tells another aspect of the
same subject. benchmarks/training/fit_look_alikes.py fits it.
"""

from ..fitted import likelihood
from ..language.subjects import are_one_sentence, are_other_subjects, asks_about_older, aspect_cues, may_tell_an_end
from .matching import Matches

# The likelihood from which the older note leads. A lower one would hide more of the facts that did change.
OLDER_FROM = 0.7


def is_about_older(matches: Matches, old: int, new: int) -> bool:
    if (verdict := by_plain_rules(matches, old, new)) is not None:
        return verdict
    meaning, passage = matches.question.meaning, matches.found[new].passage
    vector = passage.vector if passage and meaning and meaning.is_default else None
    return likelihood("look_alike", cues(matches, old, new), vector) >= OLDER_FROM


def by_plain_rules(matches: Matches, old: int, new: int) -> bool | None:
    """None where they cannot tell."""
    asked = matches.question.wording.text
    older, newer = matches.found[old].note.text, matches.found[new].note.text
    is_better_match = matches.score[old] > matches.score[new]
    if (is_better_match and are_other_subjects(older, newer)) or asks_about_older(asked, older, newer):
        return True
    return False if may_tell_an_end(asked, newer) else None


def cues(matches: Matches, old: int, new: int) -> dict[str, float]:
    """The factors bring each cue to a range near 1, since the fit penalises all weights alike."""
    texts = matches.found[old].note.text, matches.found[new].note.text
    lead = 10 * float(matches.score[old] - matches.score[new])
    words = matches.signals["words"]
    return aspect_cues(matches.question.wording.text, *texts) | {
        "lead": lead,
        "lead in one sentence": lead if are_one_sentence(*texts) else 0,
        "lead by words": 5 * float(words[old] - words[new]),
        "alike": 0 if matches.alike is None else 5 * float(matches.alike[old, new]),
    }
