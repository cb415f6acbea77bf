"""Keys, tokens and passwords in free text, found by their issuer's format or by a label before them.

Every repeat in a pattern is bounded or cannot fail once entered, so the time is linear in the text.
"""

import re

from ...domain.note import Note, to_json

MASK = "[secret]"

# Issuers lengthen their keys, so the lengths are minimums.
_FORMATS = re.compile(
    r"""-----BEGIN[A-Z0-9 ]{1,30}PRIVATE\ KEY.*?(?:-----END[A-Z0-9 ]{1,40}-----|\Z)
    | (?<![A-Za-z0-9])(?:
        (?:sk-(?:ant|proj|svcacct|admin|or)-|github_pat_|glpat-|pypi-AgE|AIza|GOCSPX-|ya29\.)[\w-]{16,}
        | (?!sk(?:-[a-z]{1,12}|-\d{1,4}){1,8}(?![\w-]))  # words, as in sk-learn-pipelines-2024
          (?:sk-|xox[abeprs][-.]|xapp-)(?=[\w.-]{0,60}[0-9A-Z])[\w.-]{16,}(?<!\.)
        | (?:gh[pousr]|hf|npm|gsk|whsec|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{16}\w*
        | A[KS]IA[A-Z0-9]{16,}
        | SG\.[\w-]{16}[\w.-]*(?<!\.)
        | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*
        | hooks\.slack\.com/services/[\w/]{20,})""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_IN_URL = re.compile(r"(://[^\s/:@\[]{0,200}:)(?!\d+[/?#,]|[$<{*\[])[^\s@]{1,200}(?:@[^\s@.]{1,99}){0,3}(?=@)")
_IN_HEADER = re.compile(
    r"((?i:bearer|authorization\W{1,4}(?:basic|token)) +)(?=\S{0,60}(?:\d|[a-z][A-Z]))[\w.~+/=-]{12,}"
)
_LABEL = re.compile(
    r"""(?:(?P<password>pass(?:word|wd|phrase|code)|(?:\bp|_p)(?:wd?|in(?:\ code|\ number)?)|_pass)
        | (?P<token>token|secret|(?:api|access|secret|private|licen[cs]e|deploy|auth|signing)[ _-]?key|(?-i:_KEY))
        | \bkey)
    (?:(?:\ (?:for|to|of|on)(?:\ [\w.@'-]{1,40}){1,4}?)??
        (?P<link>["'*`]{0,2}\ {0,3}(?:=>|:=|[=:])\*{0,2}\s{0,3} | (?:\ is|\ was|['’]s)(?:\ now|\ still)?:?\ {1,3})
        | \ to\ | \ )
    (?=(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|“[^”\n]{1,200}”|\S{0,200}[^\s.,;:)?"']))""",
    re.VERBOSE | re.IGNORECASE,
)
# A variable, a path, a call or a placeholder says where a secret is, and not what it is.
_REFERENCE = re.compile(
    r"[<{\[%~/*…]|\$[{(A-Z]|\.[./e]|your|xxx|https?:|[A-Z]+(?:_[A-Z]+)+$|[a-z_.]+[(\[]|\w+\.env|1Password"
)
_ORDINARY = re.compile(
    r"\w+(?:ed|ing|ly|ble|less)|the|not|too|now|same|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|empty|blank"
    r"|null|none|true|false|set|reset|fine|safe|secure|secret|optional|mandatory|different|unknown|hidden|broken|lost"
    r"|forgotten|gone|old|new|here|there|what|that|this|him|her|them|you|str|string|text|good|bad|case-sensitive|login",
    re.IGNORECASE,
)
_HINT = re.compile("p(?:ass|w|in)|key|token|secret|bearer|authoriz|://")  # rules out most notes quickly
_CLAUSE_END = re.compile(r"[.,;)\"']|\s{0,9}(?:\n|\Z)| (?:and|but|so|for|if|btw)\b")
_REST_OF_VALUE = re.compile(r"[^\s.,;:)?\"']*")
_REST_OF_PHRASE = re.compile(r"[^\n.,;]*")


def has_secret(text: str) -> bool:
    return without_secrets(text) != text


def shows_secret(note: Note) -> bool:
    """In any field of a reply."""
    return any(map(has_secret, (*note.wordings, *note.tags, note.source, to_json(note.metadata))))


def without_secrets(text: str) -> str:
    """The text with MASK in place of each secret."""
    if not _HINT.search(text.lower()) and max(map(len, text.split()), default=0) < 16:
        return text
    text = _IN_HEADER.sub(rf"\1{MASK}", _IN_URL.sub(rf"\1{MASK}", _FORMATS.sub(MASK, text)))
    pieces, position = [], 0
    for label in _LABEL.finditer(text):
        if label.end() >= position and _is_secret(label):
            is_phrase = label[0].lower().startswith("passphrase") and label["value"].isalpha()
            rest = (_REST_OF_PHRASE if is_phrase else _REST_OF_VALUE).match(text, label.end("value"))
            pieces += [text[position : label.end()], MASK]
            position = rest.end() if rest and label["value"][-1] not in "\"'`”" else label.end("value")
    return "".join(pieces) + text[position:]


def _is_secret(label: re.Match[str]) -> bool:
    """The vaguer the label, the more the value must look like a secret."""
    value, name = label["value"].strip("\"'`“”"), (label["password"] or "").lower()
    if len(value) < 4 or _REFERENCE.match(value) or MASK[:-1] in value:
        return False
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_stated = label["link"] is not None
    if "pin" in name:
        return value.isdigit() and (is_stated or label[0].startswith("PIN"))
    if name and not is_stated:
        return is_mixed and len(value) >= 6
    if name:
        is_word = value == label["value"] and re.fullmatch(r"[A-Za-z][a-z]*(?:['’-][a-z]+)?", value)
        ends_clause = name == "passphrase" or _CLAUSE_END.match(label.string, label.end("value"))
        return not (value.isalpha() or is_word) or (not _ORDINARY.fullmatch(value) and bool(ends_clause or not is_word))
    if label["token"]:
        is_setting = "=" in (label["link"] or "") and label[0].isupper() and not _ORDINARY.fullmatch(value)
        is_random = is_mixed or len(re.findall("[a-z][A-Z]", value)) > 3
        return " " not in value and (is_setting or (is_random and len(value) >= (8 if is_stated else 16)))
    # A bare "key" is as often a cache's or a table's, and those are hashes, UUIDs and paths.
    return is_mixed and len(value) >= 20 and value.isalnum() and value not in (value.lower(), value.upper())


def secrets_in(text: str) -> list[str]:
    kept = without_secrets(text).split(MASK)
    found = re.fullmatch("(.*?)".join(map(re.escape, kept)), text, re.DOTALL) if len(kept) > 1 else None
    return [secret for secret in found.groups() if secret != MASK] if found else []
