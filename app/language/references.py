"""What a short answer, or a sentence that opens with a pronoun, needs from what was said before it."""

import re

from .statements import statements
from .vocabulary import FIRST_PERSON

_SHORT_ANSWER = re.compile(rf"(?i)(?!.*\b(?:{FIRST_PERSON}|no|not|yes|why)\b)(?:\S+ ?){{1,6}}+")
_QUESTION_TO_USER = re.compile(r"(?i)(?:wh\w+|how)\b[^.!?,\n]{0,30}\b(?P<about>your?\b[^.!?,\n]{1,50})\?\s*$")
_HE_OR_SHE = re.compile(r"(?i)(?:he|she|his|her)\b")
_IT_OR_THEY = re.compile(r"(?i)(?:they|their|its?|that(?=['’]s| is| means| was))\b")
_PERSON = re.compile(r"\b(?:[Mm]y|[Oo]ur) [a-z-]+(?:,? [A-Z][a-z]+)?|(?<=[a-z,] )[A-Z][a-z]+(?<!day)\b")


def answered(reply: str, sentence: str) -> tuple[str, str] | None:
    """The reply's last question, if the sentence answers it, and both as one: "Where do you live?", "I live Oslo"."""
    question = _SHORT_ANSWER.fullmatch(sentence) and _QUESTION_TO_USER.search(reply[-300:])
    if not question or not statements(sentence):
        return None
    about = re.sub(r"^you\b", "I", question["about"].replace("your", "my", 1))
    return question[0].strip(), f"{about} {sentence}"


def opens_with_pronoun(statement: str) -> bool:
    return bool(_HE_OR_SHE.match(statement) or _IT_OR_THEY.match(statement))


def with_antecedent(statement: str, before: str) -> str:
    """A statement that opens with a pronoun, led by the person or the statement that the sentence before it names."""
    stated, people = statements(before), _PERSON.findall(before)
    is_about_person = people and _HE_OR_SHE.match(statement)
    if stated and before.endswith(stated[-1]) and not is_about_person:
        return f"{stated[-1]} {statement}"
    if not people:
        return statement
    # A statement tends to open with its subject, and a question to end with it.
    return f"{people[0] if stated else people[-1]}: {statement}"
