"""What may be kept of a conversation. Hooks, imports and the service share these rules, and so agree on its text."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..domain.exchange import ConversationPart, Said, storable
from .privacy import asks_to_forget, is_off_the_record, is_only_a_mark, split_private, without_private
from .repeats import secret_fingerprints, without_repeats, word_fingerprints
from .secrets import without_secrets
from .wrappers import without_wrappers

MOST_CHARACTERS = 4000
CUT = "[…]"

# Local models put their thinking before the reply, in the same text.
_THINKING = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z))+", re.DOTALL)


class Masking(Struct):
    """Takes one conversation's messages in order, and gives what may be kept of each, or "" for nothing.

    What was masked once is masked wherever it is said again. A second pass over the result changes nothing.
    """

    hidden: set[str] = set()  # fingerprints of the secrets and private words so far
    withholds_reply: bool = True  # the reply would answer a prompt that was not kept
    is_unanswered: bool = False  # the next reply then answers the last prompt too, even after another

    def prompt(self, text: str) -> str:
        typed = without_wrappers(text)
        public, private = split_private(typed)
        is_kept_out = is_off_the_record(typed) or asks_to_forget(typed)
        self.hidden |= word_fingerprints(private)
        if self.hidden and not is_kept_out:  # a word that the user says openly is not private
            self.hidden -= word_fingerprints(public)
        kept = self._masked(public, _start_and_end)
        if is_kept_out:
            kept = ""
        self.withholds_reply = not kept or (self.withholds_reply and self.is_unanswered)
        self.is_unanswered = True
        return kept

    def reply(self, text: str) -> str:
        if not text:
            return ""
        self.is_unanswered = False
        answer = without_private(without_wrappers(_THINKING.sub("", text)))
        kept = self._masked(answer, _end)
        return "" if self.withholds_reply else kept

    def _masked(self, text: str, cut: Callable[[str], str]) -> str:
        """Secrets are found before the cut, which could part one from its label."""
        if secrets := secret_fingerprints(text):
            self.hidden |= secrets
            text = without_secrets(text)
        text = without_wrappers(text)
        while True:
            whole = text
            if len(text) > MOST_CHARACTERS:
                text = cut(text)
            text = without_repeats(text, self.hidden)
            if secrets or text != whole:  # what is left of a word may now look like a secret
                text = without_secrets(text)
            if len(text) <= MOST_CHARACTERS:
                return text


class KeepablePart(NamedTuple):
    part: ConversationPart
    left_out: int  # exchanges that were off the record, or asked to forget something
    cut: int


def keepable(prompt: str, reply: str = "") -> Said | None:
    """Of an exchange that is read alone. None if nothing is to be kept."""
    masking = Masking()
    kept = masking.prompt(prompt)
    return Said(kept, masking.reply(reply)) if kept else None


def keepable_part(part: ConversationPart) -> KeepablePart:
    masking = Masking()
    exchanges = []
    left_out = cut = 0
    for said in _with_marks_joined(part.exchanges):
        kept = Said(masking.prompt(said.prompt), masking.reply(said.reply), said.created)
        if not kept.prompt:
            left_out += 1
            continue
        exchanges.append(kept)
        if _was_cut(said.prompt, kept.prompt) or _was_cut(said.reply, kept.reply):
            cut += 1
    # A chat's title is often a model's summary of it, so it may tell what was left out.
    title = part.title or ""
    if left_out or is_off_the_record(title):
        title = ""
    title = without_secrets(without_repeats(without_private(title), masking.hidden))
    return KeepablePart(storable(replace(part, exchanges=exchanges, title=title)), left_out, cut)


def _with_marks_joined(exchanges: Iterable[Said]) -> list[Said]:
    """A message that says only "off the record", with no reply between, is about the one before or after it."""
    joined: list[Said] = []
    for said in exchanges:
        follows_unanswered = joined and not joined[-1].reply
        if follows_unanswered and (is_only_a_mark(joined[-1].prompt) or is_only_a_mark(said.prompt)):
            said = replace(said, prompt=f"{joined.pop().prompt}\n{said.prompt}")
        joined.append(said)
    return joined


def _was_cut(whole: str, kept: str) -> bool:
    return len(whole) > MOST_CHARACTERS and CUT in kept


def _start_and_end(prompt: str) -> str:
    """People write before and after what they paste."""
    half = (MOST_CHARACTERS - len(CUT) - 2) // 2
    return f"{prompt[:half]}\n{CUT}\n{prompt[-half:]}"


def _end(reply: str) -> str:
    room = MOST_CHARACTERS - len(CUT) - 1
    return f"{CUT} {reply[-room:]}"
