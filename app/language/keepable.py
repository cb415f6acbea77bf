"""What may be kept of one exchange. Hooks, imports and the service all apply these rules, so they agree on its text."""

import re
import zlib
from collections.abc import Callable, Collection
from itertools import accumulate
from typing import NamedTuple

from .privacy import asks_to_forget, is_off_the_record, split_private, without_private
from .secrets import MASK, secrets_in, without_secrets
from .words import STOP_WORDS
from .wrappers import without_wrappers

MOST_CHARACTERS = 4000
CUT, PRIVATE = "[…]", "[private]"

# Local models put their thinking before the reply, in the same text.
_THINKING = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z))+", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
# Scripts without spaces have no word boundaries, so a repeat may start at any letter outside ASCII.
_UNIT = re.compile(r"\[secret\]|\[private\]|([A-Za-z0-9]+|[^\W_])[!@#$%^&]*")


class Keepable(NamedTuple):
    prompt: str
    reply: str
    was_cut: bool


def keepable(prompt: str, reply: str = "", hidden: Collection[str] = ()) -> Keepable | None:
    """None if nothing is to be kept. The kept prompt does not depend on the reply, and a second pass changes nothing.

    A caller that no longer has the prompt as it was typed passes the kept one, and what `hidden_in` gave for it.
    """
    typed = without_wrappers(prompt)
    if is_off_the_record(typed) or asks_to_forget(typed):
        return None
    public, private = split_private(typed)
    secrets = _secret_fingerprints(public)
    kept_prompt, prompt_was_cut = _kept(public, secrets, set(), _start_and_end)
    if not kept_prompt:
        return None
    answer = without_private(without_wrappers(_THINKING.sub("", reply)))
    from_prompt = {*hidden, *secrets, *_private_fingerprints(public, private)}
    kept_reply, reply_was_cut = _kept(answer, _secret_fingerprints(answer), from_prompt, _end)
    return Keepable(kept_prompt, kept_reply, prompt_was_cut or reply_was_cut)


def hidden_in(prompt: str) -> list[str]:
    """Fingerprints of the prompt's secrets and private words, by which a reply's repeats of them are found.

    Each is a length and 20 bits. That cannot give back a key, but it can confirm a guess at a word or a PIN, so keep
    them private, and only until the reply has come.
    """
    public, private = split_private(without_wrappers(prompt))
    return sorted(_secret_fingerprints(public) | _private_fingerprints(public, private))


def _kept(text: str, secrets: set[str], hidden: set[str], cut: Callable[[str], str]) -> tuple[str, bool]:
    text, was_cut = without_wrappers(without_secrets(text) if secrets else text), False
    while True:
        if len(text) > MOST_CHARACTERS:
            text, was_cut = cut(text), True
        if was_cut or secrets or hidden:  # what a cut leaves of a word may look like a secret
            text = without_secrets(_without_repeats(text, secrets | hidden))
        if len(text) <= MOST_CHARACTERS:
            return text, was_cut


def _secret_fingerprints(text: str) -> set[str]:
    """Of each secret, and of its long parts, since a key is often repeated without its prefix."""
    found = set()
    for secret in secrets_in(text):
        words = _WORD.findall(secret.lower())
        found |= {_fingerprint(MASK, piece) for piece in ("".join(words), *(word for word in words if len(word) >= 12))}
    return found


def _private_fingerprints(public: str, private: str) -> set[str]:
    """A reply rewords what it repeats, so each word counts that was said only in private."""
    words = set(_WORD.findall(private.lower())) - STOP_WORDS
    words -= set(_WORD.findall(public.lower())) if words else set()
    return {_fingerprint(PRIVATE, word) for word in words}


def _fingerprint(mask: str, letters: str) -> str:
    return f"{mask} {len(letters)} {zlib.crc32(letters.encode()) & 0xFFFFF:05x}"


def _without_repeats(text: str, hidden: set[str]) -> str:
    """Only letters and digits are compared, so a repeat is found in another case or with other punctuation."""
    shapes = sorted({(int(size), mask) for mask, size, _ in map(str.split, hidden) if int(size) > 1}, reverse=True)
    units = [unit for unit in _UNIT.finditer(text) if unit[1]] if shapes else []
    letters = "".join(unit[1].lower() for unit in units)
    starts = list(accumulate((len(unit[1].lower()) for unit in units), initial=0))
    ends = {offset: unit.end() for offset, unit in zip(starts[1:], units, strict=True)}
    pieces, position = [], 0
    for unit, start in zip(units, starts, strict=False):
        for size, mask in shapes if unit.start() >= position else ():
            if start + size in ends and _fingerprint(mask, letters[start : start + size]) in hidden:
                pieces += [text[position : unit.start()], mask]
                position = ends[start + size]
                break
    return "".join(pieces) + text[position:]


def _start_and_end(prompt: str) -> str:
    """People write before and after what they paste."""
    half = (MOST_CHARACTERS - len(CUT) - 2) // 2
    return f"{prompt[:half]}\n{CUT}\n{prompt[-half:]}"


def _end(reply: str) -> str:
    return f"{CUT} {reply[-(MOST_CHARACTERS - len(CUT) - 1) :]}"
