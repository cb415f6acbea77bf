"""Whether a newer note only looks like an update of the one that a question is about."""

from ..language.subjects import are_one_sentence, are_other_subjects, asks_about_older
from .matching import Matches

# An older note may take the leader's place if their cosine is this high, and its match at most this much lower.
LOOK_ALIKE, NEAR_TIE = 0.4, 0.08
# A question matches two values of one fact about equally. A note that is this far ahead by meaning has its own subject.
OTHER_SUBJECT = 0.1


def rightly_first(matches: Matches, order: list[int]) -> int:
    """The leader, unless it is a look-alike that the network took for an update."""
    question, found, scores, signals, alike = matches
    first, words = order[0], signals["words"]
    leader, asked = found[first].note, question.wording.text
    for place in order[1:4]:
        rival = found[place].note
        is_as_good = scores[place] > scores[first] - NEAR_TIE and words[place] >= words[first]
        is_alike = alike is None or alike[first, place] > LOOK_ALIKE
        if not (is_as_good and is_alike and rival.stated_at < leader.stated_at):
            continue
        if asks_about_older(asked, rival.text, leader.text):
            return first if asks_about_older(asked, leader.text, rival.text) else place
        # A question in other words names neither subject. Then the better match leads, whatever its age.
        if scores[place] > scores[first] and are_other_subjects(rival.text, leader.text):
            return place
    return first


def is_wrongly_doubted(matches: Matches, old: int, new: int) -> bool:
    """A note that was replaced has no doubt, and always yields to its successor."""
    question, found, scores, signals, _ = matches
    if found[old].note.doubt is None:
        return False
    texts, words = (found[old].note.text, found[new].note.text), signals["words"]
    is_nearer_in_meaning = words[old] <= words[new] and scores[old] - scores[new] > OTHER_SUBJECT
    if is_nearer_in_meaning and are_one_sentence(*texts):
        return True
    return are_other_subjects(*texts) or asks_about_older(question.wording.text, *texts)
