"""Passwords: after a label, beside a user's name, near a mention of one, in a table, or by their look alone."""

import re
from collections.abc import Iterator
from itertools import chain

from .labels import ASSIGNED, IS, OF_WHAT, REST_OF_NAME, STATED, VALUE, is_literal
from .rule import Rule, Rules, SearchedText, comes_after, compiled
from .values import NAME_OF_NO_SECRET, holds_a_value, is_given, is_like_a_password, is_mixed, is_ordinary_word

_PASSWORD = """*password, *passwd, *passphrase, *passcode, *pwd, pw, psk, requirepass, storepass, keypass, dbpass,
    wifi pass, my pass, passwort, kennwort, mot de passe, *contraseña, senha, wachtwoord, *密码, *パスワード, *пароль"""
_SECURITY_ANSWER = "secret word, memorable word, security answer, secret answer, maiden name"
_CREDENTIALS = "login, logins, creds, credentials"
_LOGIN = f"{_CREDENTIALS}, log in, logs in, logged in, sign in, signed in, signin, account, username, wifi"
_PEOPLE = "user, admin, root"

_CLAUSE_END = r"""[.,;)"'。，] | \s{0,9}$ | [ ][-–—(] | [ ](?:and|but|so|for|if|btw|or|now|then|until|please|i)\b
    | (?<=\w{6})[ ](?:on|in|at|as|which|because|everywhere|this|last|today|yesterday
      |like|with|when|can|could|don't|do|lol)\b"""
_GIVING = r"""\b(?:with|using|use|enter|type|try)[ ](?:the[ ]|my[ ])? | \band[ ]the[ ] | \bwi-?fi[ ] | ^ENV[ ]\w*
    | \b(?:user|username|login|connect):?[ ]\S+\s(?:and[ ])?"""
_SETTING = r"\b(?:changed?|(?:re)?set)[ ](?:\S+[ ]){0,3}"
# The starts of words that follow "password" and are none, as in "password manager".
_NO_VALUE = r"""(?:manage|reset|field|hash|polic|prompt|input|change|strength|protect|auth|login|recovery|rule|require
    |valid|check|confirm|form|page|box|length|rotation|stor|file|vault|generator|support|grant|flow|feature|setting
    |column|again|below|above|instead|first|here|too|later|twice|everywhere|combination|security|encryption|expir)"""
_WORD_OF_A_PHRASE = r"(?!(?:the|not|too|and|for|with|\w+ed)\b)[a-z]{3,20}"
_PHRASE = rf"(?P<secret>{_WORD_OF_A_PHRASE}(?:[ ]{_WORD_OF_A_PHRASE}){{2,11}})(?=[.,;](?!\w)|[ ]?$)"
_NAME_OF_A_SECRET = r"(?=.*(?:[_.]|(?-i:[a-z][A-Z])))[a-z_.]*(?:pass|pwd|secret|token|key|hash|cred)[a-z_.]*!?"
_NO_VERSION = r"(?!\W{0,2}[a-z]+(?!123)\d{1,3}(?![\w!]))"  # such as Node20


def _is_password(found: re.Match[str]) -> bool:
    value = found["secret"]
    if is_literal(found):
        return is_given(value) and not (" " in value and "password" in value.lower())  # a form's label, or a message
    return is_given(value) and not (compiled(_NAME_OF_A_SECRET).fullmatch(value) or is_ordinary_word(value))


def _is_password_in_prose(found: re.Match[str]) -> bool:
    """A plain word is the password only if the clause ends with it."""
    is_word = re.search(r"\s[A-Za-z][a-z]*(?:['’-][a-z]+)?$", found[0]) and not found["quote"]
    return _is_password(found) and bool(not is_word or compiled(_CLAUSE_END).match(found.string, found.end()))


def _is_mixed_password(found: re.Match[str]) -> bool:
    return _is_password(found) and is_mixed(found["secret"])


def _is_phrase(found: re.Match[str]) -> bool:
    return not is_ordinary_word(found["secret"].split()[0])


def _is_like_a_password(found: re.Match[str]) -> bool:
    value, start = found["secret"], found.start("secret")
    return is_like_a_password(value) and not comes_after(NAME_OF_NO_SECRET, found.string, start)


_IN_PROSE = (
    Rule(f"{_PASSWORD}, {_SECURITY_ANSWER}", STATED + VALUE, _is_password_in_prose),
    Rule(_PASSWORD, rf"[ ](?!{_NO_VALUE})(?=\S{{5}}){VALUE}", _is_password_in_prose, after=_GIVING),
    Rule(_PASSWORD, f"{OF_WHAT}[ ]to[ ]{VALUE}", _is_password_in_prose, after=_SETTING),
    Rule(_PASSWORD, rf"(?:{OF_WHAT}{IS}|(?<=phrase)[ ](?!{_NO_VALUE})){_PHRASE}", _is_phrase),
    Rule("app password", r"[ ](?P<secret>[a-z]{4}(?:[ ][a-z]{4}){3})\b", _is_phrase),  # as Google shows one
    Rule("pass", rf"{OF_WHAT}{IS}(?=[a-z]\S{{5}}){VALUE}", _is_mixed_password, not_after=r"(?:tests?|specs?)[ ]"),
    Rule(_CREDENTIALS, OF_WHAT + IS + VALUE + r"(?=[.,]?\s*$)", _is_like_a_password),
    Rule("encrypted, protected, locked, unlock, decrypt", rf"(?:(?:[ ]it)?[ ]with)?[ ]{VALUE}", _is_like_a_password),
)
_IN_CODE = (
    Rule("*pass", REST_OF_NAME + ASSIGNED + VALUE, _is_password_in_prose, after=r"""[_"'-]|(?-i:[A-Z])"""),  # DB_PASS=x
    Rule(f"{_PASSWORD}, pass", f"[ ]{VALUE}", _is_password, after=r"\s-[a-z-]*"),  # --password x
    Rule("p, w", rf"[ :](?-i:(?=\S{{0,40}}[A-Z!@\#$%])){VALUE}", _is_like_a_password, after=r"\s[-/]"),  # -p x
    Rule("requirepass, redis cli auth", f"[ ]{VALUE}", _is_password),
    Rule("*password", rf"""(?:[ ]to)?[ (](?=["']){VALUE}""", _is_password),  # WITH PASSWORD 'x'
)
_AFTER_A_NAME = (
    Rule(_CREDENTIALS, rf"{OF_WHAT}{IS}[\w.@+-]{{1,60}}(?:[ ]/[ ]|[/:](?=\S{{0,60}}\d)){VALUE}", _is_password_in_prose),
    Rule("*auth, login, *credential", rf"""s?=?\(["'][^"'\n]{{1,60}}["'],[ ]?(?=["']){VALUE}""", _is_password),
    Rule("add user, adduser, create user, u", rf":?[ :]\S{{1,40}}[ ](?:[/-]?p:?[ :])?{VALUE}", _is_like_a_password),
    Rule("*/", rf"(?<=[ ]/)[ ](?=\S{{0,40}}\d){_NO_VERSION}{VALUE}", _is_like_a_password),  # ana / x
    Rule("admin, root", f"[/:]{_NO_VERSION}{VALUE}", _is_like_a_password, not_after="/"),
    Rule(
        "*@", rf"[\w-]{{1,60}}\.[a-z.]{{2,20}}[`*]{{0,2}}(?:[ ]?/[ ]?|:|,?[ ](?:and[ ])?){VALUE}", _is_like_a_password
    ),
    Rule("*:", r"(?P<secret>[^\s:@]{6,60})@[a-z][\w-]{1,60}[.:/]", _is_like_a_password),  # ana:x@example.org
    Rule("*:", r"(?P<secret>[^\s:@]{1,200})@tcp\(", holds_a_value),  # Go's address of a MySQL server
)
RULES = (*_IN_PROSE, *_IN_CODE, *_AFTER_A_NAME)

_PASSWORD_MENTIONS = Rules(Rule(_PASSWORD, "s?(?![a-z])"), Rule("pass", r"(?![ ][a-z]{1,5}[ ])"))
_LOGIN_MENTIONS = Rules(
    Rule(f"{_LOGIN}, {_PEOPLE}", r"(?![ ](?:page|form|screen|button|flow|table))(?=.{0,99}?[\d!@\#$%^&*])")
)
_REST_OF_SENTENCE = r"(?:[^\n.?]|[.?](?=\S)){0,80}\S{0,60}"
_WORD = r"""["'`(]?(?P<secret>[^\s/:,;"'`()]{5,60}[^\s/:,;"'`().?])(?![^\s,;"'`).?])"""
_WORD_BEFORE = rf"(?<!\S){_WORD}\S?[ ](?:(?:is|as|for)[ ]|\()(?:\w+[ ]){{0,4}}\Z"
_WORD_AFTER = rf"(?<!user)(?<!username)(?<![ ][io]n)[\s:]{_WORD}"  # not a user's name, or "fails on iPhone14"
_SECOND_OF_A_PAIR = rf"(?:[ ](?:/|key|p:)[ ]|(?<![\w/:.@-])/?[\w.@-]+[/:]){_WORD}"
_SYMBOL_IN_A_WORD = re.compile(r"[!@#$%^&*](?<=[A-Za-z0-9].)(?:(?=[A-Za-z0-9])|(?<=\d.))")
_STRONG_PASSWORD = r"""(?<![^\s:="'`(])(?-i:(?=\S{0,40}\d)(?=\S{0,40}[A-Z])(?=\S{0,40}[a-z]))
    (?![a-z]+[@\#]\d\d?\b)  # React@18
    (?P<secret>[\w!@\#$%^&*+-]{8,40})(?![^\s"'`.,;)]|\.\w)"""
_TABLE = r"(?:^[ ]*\|.*\n?){3,}"
_HEADING = r"[ *]*+(?:\w+[ ])?password[ *]*"
_CELL = r"[ `*]*+(?P<secret>[^\s`*|]{4,200})[ `*]*+\|"


def unlabelled(text: SearchedText) -> Iterator[tuple[int, int]]:
    """The spans of passwords that no label points at."""
    candidates = {found.span("secret"): found for found in chain(_near_a_mention(text), _strong(text.text))}
    yield from (span for span, found in candidates.items() if _is_like_a_password(found))
    for cell in _in_tables(text.text) if "password" in text.lowered else ():
        if holds_a_value(cell):
            yield cell.span("secret")


def _near_a_mention(text: SearchedText) -> Iterator[re.Match[str]]:
    for start, end in _PASSWORD_MENTIONS.spans(text):
        yield from compiled(_WORD_BEFORE).finditer(text.text, max(start - 80, 0), start)
        yield from _later_in_sentence(_WORD_AFTER, text.text, end)
    for start, end in _LOGIN_MENTIONS.spans(text):
        yield from _later_in_sentence(_SECOND_OF_A_PAIR, text.text, end)
        if text.lowered[start:end] not in _PEOPLE:
            yield from _later_in_sentence(rf"[ ](?:with|and|using)[ ]{_WORD}", text.text, end)


def _later_in_sentence(pattern: str, text: str, start: int) -> Iterator[re.Match[str]]:
    rest = compiled(_REST_OF_SENTENCE).match(text, start)
    return compiled(pattern).finditer(text, start, rest.end() if rest else start)


def _strong(text: str) -> Iterator[re.Match[str]]:
    """Words that have capitals, small letters, digits and symbols."""
    for symbol in _SYMBOL_IN_A_WORD.finditer(text):
        words = compiled(_STRONG_PASSWORD).finditer(text, max(symbol.start() - 40, 0), symbol.end() + 42)
        yield from (word for word in words if word.start() <= symbol.start() < word.end())


def _in_tables(text: str) -> Iterator[re.Match[str]]:
    """The cells under the heading "Password" in Markdown's tables."""
    for table in compiled(_TABLE).finditer(text):
        headings, _, *rows = re.compile(".+").finditer(text, *table.span())
        columns = {n for n, heading in enumerate(headings[0].split("|")) if compiled(_HEADING).fullmatch(heading)}
        for row in rows:
            for n, bar in enumerate(re.compile(r"\|").finditer(text, *row.span()), start=1):
                if n in columns and (cell := compiled(_CELL).match(text, bar.end())):
                    yield cell
