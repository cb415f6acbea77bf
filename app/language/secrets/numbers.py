"""Card, bank and identity numbers, short codes, and what recovers an account."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mnemonic import Mnemonic

from ..words import STOP_WORDS
from .rule import Rule, Text
from .values import NAME_OF_NO_SECRET

_SHORTEST_PHRASE = 11  # of twelve words, the first or the last may be mistyped
_LISTED_RUN = re.compile(rb"\x01\x01++(?:\x00\x01++){0,2}")
_LINK = r"""(?:[ _-]?(?:numbers?|num|no\.?|nr|\#|codes?|id))?(?:[ ](?:for|to|of|on|at)(?:[ ][\w'’-]{1,30}){1,4}?)??
    (?:[ ](?:is|was|are|to)(?:[ ]now)?|['’]s)?[\s:=\#*"'`(-]{1,6}"""
_IDENTITY = """ssn, social, social security, social insurance, national insurance, national id, nino, ni,
    pan, sin, tin, ein, passport, drivers license, driver s license, driver s licence, driver license, driving licence,
    id card, tax id, identity card, tax number, tax file, itin, utr, tfn, nhs, medicare, aadhaar, aadhar, cpf, dni, nie,
    bsn, pesel, personnummer, steuer id, codice fiscale"""
_BANK = """iban, routing, sort code, bsb, aba, bank account, checking, checking account, savings, savings account, acct,
    current account, account number, account no, credit card, debit card, card number, card no, visa, amex"""
_LOCKS = "door, gate, alarm, safe, garage, lock, lockbox, keypad, entry, building, phone"
_CODES = f"{_LOCKS}, security, verification, access, unlock, 2fa, mfa, sms, one time, login, authenticator"
_DIGITS = r"(?P<secret>\d{2,8}(?:[ -]\d{1,4}){0,3}[\#*]?)(?!\w|\.\d)"
_CODE = r"(?=[a-z-]{0,20}\d|[a-z]{4,6}-[a-z]{4,6}\b)[a-z0-9]{4,}+(?:-[a-z0-9]{3,}+)*+"
_NEXT_IN_LIST = r"(?:[\s,;*`-]{1,9}(?:and[ ]|\d\d?[.)][ ]?)?)"


def _is_card(found: re.Match[str]) -> bool:
    """By Luhn's checksum, which one other number in ten also passes."""
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", found["secret"]))]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return total % 10 == 0


def _is_iban(found: re.Match[str]) -> bool:
    letters = found["secret"].replace(" ", "")
    return int("".join(str(int(letter, 36)) for letter in letters[4:] + letters[:4])) % 97 == 1


def _has_digits(least: int) -> Callable[[re.Match[str]], bool]:
    return lambda found: sum(map(str.isdigit, found["secret"])) >= least


RULES = (
    Rule(
        "#0000",
        r"""(?<![_./-])(?P<secret>3[0467]\d\d[ .-]?\d{6}[ .-]?\d{4,5} | (?:[3-6]\d|2[2-7])\d\d(?:[ .-]?\d{4}){3})
        (?![\w-]|\.\d)""",
        _is_card,
        not_after=NAME_OF_NO_SECRET,
    ),
    Rule("#aa00", r"(?P<secret>[a-z]{2}\d\d(?-i:(?:[ ]?[A-Z0-9]{4}){2,7}(?:[ ]?[A-Z0-9]{1,3})?))\b", _is_iban),
    # Social security numbers of the United States, and national insurance numbers of the United Kingdom.
    Rule("#000 00 0000", r"(?<!-)\d{3}-\d\d-\d{4}(?![\w-])", not_after=NAME_OF_NO_SECRET),
    Rule("#aa000000a, #aa 00 00 00 a", r"(?-i:[A-Z]{2}(?:[ ]?\d\d){3}[ ]?[A-D])\b", not_after=NAME_OF_NO_SECRET),
    Rule(
        f"{_IDENTITY}, {_BANK}",
        rf"""{_LINK}(?!\d{{4}}-\d\d-\d\d\b)(?P<secret>(?-i:[A-Z]{{1,2}}[ -])?[a-z]{{0,6}}\d[a-z0-9]{{0,30}}
        (?:[ .-](?-i:[A-Z]{{0,4}}\d[A-Z0-9]{{0,20}}|[A-Z]{{4}}\b)){{0,8}})""",
        lambda found: _has_digits(6)(found) or (_has_digits(4)(found) and len(found["secret"]) >= 9),
    ),
    Rule(
        "account",
        r"(?:[ ]is|:)?[ ]\#?(?P<secret>\d{8,17})\b",
        after=r"\b(?:wire|transfer|pay|send|deposit|bank|my)\b.*",
        not_after="aws.",
    ),
    Rule("pin, puk, cvv, cvv2, cvc, otp, combination, combo", rf"(?![ ]to[ ]\d){_LINK}{_DIGITS}", _has_digits(3)),
    Rule(_CODES, rf"[ _-]code{_LINK}{_DIGITS}", _has_digits(3)),
    Rule(_LOCKS, rf"(?:[ ]is|:)[ ]{_DIGITS}", _has_digits(3), after=r"code[ ](?:for|to)[ ](?:\w+[ ]){1,3}"),
    Rule(
        "recovery, backup, scratch",
        rf"""[ _-](?:codes?|keys?)\b[^\n:]{{0,40}}?[:\s]{_NEXT_IN_LIST}?
        (?P<secret>{_CODE}(?:{_NEXT_IN_LIST}{_CODE})*+)""",
        lambda found: len(found["secret"]) >= 8,
    ),
    Rule(
        "seed, recovery, backup, wallet, mnemonic",
        rf"""(?:[ _](?:phrase|words|seed)|(?<=seed)|(?<=mnemonic)){_LINK}
        (?P<secret>(?:(?!(?:the|and|for|with|that)\b)[a-z]{{3,9}}\b{_NEXT_IN_LIST}?){{8,25}}(?<=[a-z]))""",
    ),
    Rule("maiden name, security answer, secret answer", r"""(?:[ ]is|:)[ ]["']?(?P<secret>\w{3,40})"""),
)


def recovery_phrases(text: Text) -> Iterator[tuple[int, int]]:
    """The span of each run of words from the list that wallets use, of which two may be mistyped."""
    is_listed = bytes(map(_wallet_words().__contains__, filter(str.isalpha, text.words)))
    runs = [run.span() for run in _LISTED_RUN.finditer(is_listed) if len(run[0]) >= _SHORTEST_PHRASE]
    words = [word for word in re.finditer(r"\w+", text.spaced[1:]) if word[0].isalpha()] if runs else []
    for first, last in runs:
        start, end = words[first].start(), words[last - 1].end()
        if _is_phrase(text.lowered[start:end]):
            yield start, end


def _is_phrase(run: str) -> bool:
    """Prose has punctuation and small words, and an array of `true` and `false` has few different words."""
    words = re.split(r"""(?:[\s,"']|\d\d?[.):]?)+""", run)
    unlisted = set(words) - _wallet_words()
    if (
        unlisted & STOP_WORDS
        or len(STOP_WORDS.intersection(words)) > len(words) / 4
        or not all(map(str.isalpha, words))
    ):
        return False
    return len(set(words)) >= 8 or Mnemonic("english").check(" ".join(words))


@cache
def _wallet_words() -> frozenset[str]:
    return frozenset(Mnemonic("english").wordlist)
