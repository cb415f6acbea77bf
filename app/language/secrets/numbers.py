"""Card, bank and identity numbers, short codes, and what recovers an account."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mnemonic import Mnemonic

from ..words import STOP_WORDS
from .labels import OF_WHAT
from .rule import Rule, SearchedText
from .values import NAME_OF_NO_SECRET

_SHORTEST_PHRASE = 11  # of twelve words, one may be mistyped
_LISTED_RUN = re.compile(rb"\x01\x01++(?:\x00\x01++)?")
_NUMBERING_WORD_OR_MARK = r"""\d+[.):]?|[a-z]+|[^\s,"']"""
_LINK = rf"""(?:[ _-]?(?:numbers?|num|no|nr|\#|codes?|id) | ,[ ](?:\w+[ ]){{1,2}}number)?\.??{OF_WHAT}
    (?:[ ](?:is|was|are|to)|['’]s)?(?:[ ](?:now|just|still))?[\s:=\#*"'`(-]{{1,6}}"""
_IDENTITY = """ssn, social, social security, social insurance, national insurance, national id, nino, ni,
    pan, sin, tin, ein, passport, drivers license, driver s license, driver s licence, driver license, driving licence,
    id card, tax id, identity card, tax number, tax file, itin, utr, tfn, nhs, medicare, aadhaar, aadhar, cpf, dni, nie,
    my id number, license number, licence number, bsn, pesel, insurance, insurance member, personnummer, steuer id,
    codice fiscale"""
_BANK = """iban, routing, sort code, bsb, aba, bank account, checking, checking account, savings, savings account, acct,
    current account, a c no, account number, account no, credit card, debit card, card number, card no, visa, amex"""
_PINS = "pin, passcode, puk, cvv, cvv2, cvc, digits on the back, otp, 2fa, combination, combo, keypad, lockbox"
_LOCK = r"\b(?:door|gate|alarm|safe|garage|padlock|my[ ]phone|(?:my|the)[ ]building)\b"
_KIND_OF_CODE = rf"""{_LOCK}.* | \b(?:lock|entry|building|phone|security|verification|access|unlock|mfa|sms|one.time
    |login|authenticator|recovery|backup)[ _-]"""
_DIGITS = r"(?P<secret>\d{1,8}(?:[ -]\d{1,4}){0,3}[\#*]?)(?![\w%]|\.\d)"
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
    # The security code that follows a card's expiry.
    Rule("#00 00", r"\d\d/\d{2,4},?[ ](?P<secret>\d{3,4})\b", after=r"\d{4},?[ ](?:exp\w*\W+)?"),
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
        after=r"\b(?:wire|transfer|pay|send|routing|deposit|bank|my)\b.*",
        not_after="aws.",
    ),
    Rule(_PINS, rf"(?![ ]to[ ]\d){_LINK}{_DIGITS}", _has_digits(3)),
    Rule("code", _LINK + _DIGITS, _has_digits(3), after=_KIND_OF_CODE, not_after="(?:status|error|exit|zip)[ ]"),
    Rule("code", rf"(?=[ ](?:for|to)[ ].{{0,30}}{_LOCK}){_LINK}{_DIGITS}", _has_digits(3)),
    Rule(
        "recovery, backup, scratch, bitlocker",
        rf"""[ _-](?:codes?|keys?)\b[^\n:]{{0,40}}?[:\s]{_NEXT_IN_LIST}?
        (?P<secret>{_CODE}(?:{_NEXT_IN_LIST}{_CODE})*+)""",
        lambda found: len(found["secret"]) >= 6,
    ),
    Rule(
        "seed, mnemonic, recovery phrase, backup phrase, recovery words, wallet words, 12 words, 24 words",
        rf"""(?:[ _](?:phrase|words))?{_LINK}
        (?P<secret>(?:(?!(?:the|and|for|with|that)\b)[a-z]{{3,9}}\b{_NEXT_IN_LIST}?){{8,25}}(?<=[a-z]))""",
    ),
    # As an authenticator's key is shown.
    Rule("key, secret", rf"{_LINK}(?P<secret>(?=[a-z ]{{0,20}}\d)[a-z2-7]{{4}}(?:[ ][a-z2-7]{{4}}){{3,15}})\b"),
)


def recovery_phrases(text: SearchedText) -> Iterator[tuple[int, int]]:
    """The span of each run of words from the list that wallets use, of which one may be mistyped."""
    listed = _wallet_words()
    if not _long_runs(bytes(map(listed.__contains__, filter(str.isalpha, text.words)))):  # quick, and rules out most
        return
    pieces = [piece for piece in re.finditer(_NUMBERING_WORD_OR_MARK, text.lowered) if not piece[0][0].isdigit()]
    words = [piece[0] for piece in pieces]
    kinds = bytes(1 if word in listed else 2 if word in STOP_WORDS or not word.isalpha() else 0 for word in words)
    for first, last in _long_runs(kinds):
        if _is_phrase(words[first:last]):
            yield pieces[first].start(), pieces[last - 1].end()


def _long_runs(kinds: bytes) -> list[tuple[int, int]]:
    """A byte for each word: 1 if it is listed, 0 if it may be a mistyped one, and 2 if it ends a run."""
    return [run.span() for run in _LISTED_RUN.finditer(kinds) if sum(run[0]) >= _SHORTEST_PHRASE]


def _is_phrase(words: list[str]) -> bool:
    """Prose has many small words, and an array of `true` and `false` has few different ones."""
    return len(set(words) - STOP_WORDS) >= 9 or Mnemonic("english").check(" ".join(words[-12:]))


@cache
def _wallet_words() -> frozenset[str]:
    return frozenset(Mnemonic("english").wordlist)
