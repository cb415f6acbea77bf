"""The sentences of a message that its writer typed: no wrappers, code, logs, quotations, role play or secrets."""

import re
from collections.abc import Iterator

from .privacy import asks_to_forget, is_off_the_record, without_private
from .prose import is_output, is_prose, without_blocks
from .secrets import MASK, without_secrets
from .sentences import sentences
from .vocabulary import FIRST_PERSON, MYSELF
from .wrappers import without_wrappers

# These bound the work for one message. Its wrappers and code blocks do not count.
MAX_CHARACTERS, MAX_SENTENCES, LONGEST_SENTENCE = 50_000, 60, 500
_GAP = "¤"  # stands where something was taken out. A sentence with a gap is not whole, and is dropped.

_COMMAND_OR_MENTIONS = re.compile(r"\A(?:/[\w:-]+ +|@[^\s@]+[,:]? +)+")
_LONG_QUOTATION = re.compile(r"""(?<!\w)(?:["“][^"“”]{1,3000}["”]|['‘](?:[^'‘’\n]|['’](?=\w)){1,600}+['’])""")
_WRAPPED_LINE = re.compile(r"\n(?<=[^\n]{60}[a-z,]\n)(?=[a-z])")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]|[a-z]\))\s+")
_QUOTED_LINE = re.compile(r"(?i)\s*(?:>|(?:user|assistant|system|human|ai):)")

# Each of these says that the rest of the message is someone else's text, or made up.
_INTRODUCTION = r"""\b(?:(?:translate|proofread|summari[sz]e|rewrite|reword|rephrase|paraphrase|polish|reply|respond
    |e-?mail|letter|message|text|draft|article|post|(?<!code\ )review|essay|story|poem|bio|paragraph|sentence|transcript
    |ticket|issue|comment|readme|docs|documentation|guide|tutorial|says?|(?<!\bi\ )said|wrote|writes|reads|sent|pasted?
    |following|below|error|output|logs?|here['’]?s|here\ is)\b[^:?!\n]{0,40}(?<!\.\ )|this)\ ?:(?!\S|\s*¤)"""
_TEXT_TO_WORK_ON = r"\b(?:translate|proofread|summari[sz]e|rewrite|reply\ to)\ (?:this|the\ following)\b"
_LETTER = r"^(?:dear\ \w|(?:from|subject):|-+\ ?forwarded|(?:hi|hello)\ (?!claude|there)\w+,$)"
_DOCUMENT = r"(?:readme(?:\.md)?|docs|documentation|wiki|guide|manual|instructions|article|website|blog)"
_SOURCE = rf"from\ (?:the|their|its|this)\ (?:\w+\ )?{_DOCUMENT}"
_NAMED_PASTE = rf"""(?:\b(?:here['’]?s|here\ is|this)\ (?:\w+\ ){{0,3}}{_DOCUMENT}|^{_SOURCE})\W*$
    |\bi\ (?:copied|pasted)\ (?:this|the\ following)\b"""
_HEADING = r"^\#{1,6}\ "
_ROLE_PLAY = r"(?:^|(?<=[.!?,]\ ))(?:let['’]s\ say|(?:let['’]s\ )?(?:pretend|imagine|suppose|role-?play))\b(?![^.!]*\?)"
_MADE_UP_DATA = r"""\b(?:persona|(?:test|fake|dummy|mock|sample|example|demo|seed|placeholder|fictional)
    \ (?:user|account|customer|profile|person|patient|record|input|data|bio))s?\b
    (?=[^:\n]{0,40}:|[^\n]{0,60}\b(?:my\ name|i['’]?m|i\ am|i\ live)\b)"""
_WRITE = r"^(?:please\ )?(?:create|add|write|generate|insert|fill|seed|print|type|enter|mock|register|simulate)\ "
_CONTENT_TO_WRITE = rf"{_WRITE}[^:.?!\n]{{1,60}}:(?!\S)"
_MADE_UP_NAME = rf"(?:{_WRITE}[^.?!\n]{{1,60}}|\b(?:like|where|such\ as|says?)\ )\b(?:my\ name\ is|with\ name)\b"
_VOICE_TO_WRITE_IN = rf"""{_WRITE}(?:an?|some|the)\ (?:[\w-]+\ ){{0,2}}
    (?:bio|biography|testimonial|blurb|monologue|diary\ entry|about\ (?:page|section))s?
    (?=[.,]|\ (?:for|of|about|as|from)\b)(?![^.]*\b(?:me|my)\b)"""
_NOT_OWN = [_INTRODUCTION, _NAMED_PASTE, _TEXT_TO_WORK_ON, _LETTER, _HEADING, _ROLE_PLAY]
_NOT_OWN += [_MADE_UP_DATA, _CONTENT_TO_WRITE, _MADE_UP_NAME, _VOICE_TO_WRITE_IN]
_PASTE = re.compile("|".join(_NOT_OWN), re.VERBOSE | re.IGNORECASE)
# This says so of all that came before it.
_PASTE_ABOVE = re.compile(rf"(?ix)\A(?s:.*)\b(?:that|this|above)(?:['’]s|\ is|\ was|\ comes)\ (?:\w+\ )?{_SOURCE}")
_UNDERLINED_HEADING = re.compile(r"(?m)^(.+)\n={3,}$")
# After a paste, this is the user speaking again.
_ASIDE = re.compile(r"(?i)(?:btw|by the way|anyway|unrelated|separately|from now on|for (?:the )?future)\b")
_INTRODUCES_OWN_FACTS = re.compile(
    r"(?i)\b(?:remember|about me|should know|(?:my|our) (?:rules|preferences)|conventions|for future|your memory)\b"
)


def typed_sentences(message: str) -> list[str]:
    """There are none if the message asks not to be kept."""
    text = without_wrappers(message).replace("\r\n", "\n")
    if is_off_the_record(text) or asks_to_forget(text):
        return []
    text = without_blocks(_COMMAND_OR_MENTIONS.sub("", without_private(text)), f"\n{_GAP}\n")
    if len(text) > MAX_CHARACTERS:
        text = text[:MAX_CHARACTERS] + _GAP
    text = without_secrets(text).replace(MASK, _GAP)
    text = _LONG_QUOTATION.sub(lambda quote: f"{_GAP}." if quote[0].count(" ") > 3 else quote[0], text)
    text = _UNDERLINED_HEADING.sub(r"# \1", _PASTE_ABOVE.sub(_GAP, text))
    text = _WRAPPED_LINE.sub(" ", re.sub(rf":\s*\n{_GAP}", f": {_GAP}", text))
    found = [sentence for line in _own_lines(text) for sentence in sentences(line)]
    whole = [sentence for sentence in found if len(sentence) <= LONGEST_SENTENCE and _GAP not in sentence]
    return whole[:MAX_SENTENCES]


def introduces_own_facts(lead_in: str) -> bool:
    return bool(_INTRODUCES_OWN_FACTS.search(lead_in))


def _own_lines(text: str) -> Iterator[str]:
    is_pasted = is_own_list = is_in_output = False
    lines = text.splitlines()
    for number, raw in enumerate(lines, 1):
        # A program's output may read like prose, and runs to a blank line. People often type the last line after it.
        if not raw.strip() or number == len(lines):
            is_in_output = False
        elif not is_in_output:
            is_in_output = is_output(raw)
        item = _LIST_ITEM.match(raw)
        line = " ".join(raw[item.end() if item else 0 :].split())
        is_others = is_pasted or (is_in_output and not re.match(FIRST_PERSON, line, re.I))
        if is_others and not _ASIDE.match(line):
            continue
        if not is_prose(line if item else raw) or _QUOTED_LINE.match(raw):
            continue
        if not item:
            is_own_list = introduces_own_facts(line.partition(":")[0])
        paste = None if is_own_list else _PASTE.search(line)
        is_pasted = paste is not None
        # Most lists are the requirements of one task.
        if not item or is_own_list or re.match(MYSELF, line, re.I):
            yield line[: paste.start()] + _GAP if paste else line
