"""What a value looks like: a secret, a name that stands for one, or a word of the sentence."""

import re

from .rule import compiled

# A variable, a path, a call or a placeholder says where a secret is, and not what it is.
_REFERENCE = r"""[<{\[(~/*…•\\=>|-] | \$[{(] | [$%][A-Za-z_:]+[0-9%]?$ | \.[./e] | (?i:your|xxx|1password$)
    | \w+:// | \w+\.[\w.]+\( | [A-Z]+(?:_[A-Z0-9]+)+$ | [A-Za-z_.]+[(\[<] | [A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?$
    | .*(?:\.\.\.|…|\*\*\*|xxxx)$"""
# Types, constants and the defaults that everyone knows.
_NO_SECRET = """null none nil undefined true false yes str string text varchar int number bool boolean any bytes await
    new self this value required optional redacted hidden empty password passwd pass secret token key changeme example
    test dummy placeholder default unchanged admin root user postgres mysql guest include write read"""
# What people say about a password, in the place where they might give it.
_SAID_OF_A_PASSWORD = """the not too now same wrong correct incorrect valid invalid weak strong long short blank set
    reset fine safe secure insecure mandatory different unknown broken lost forgotten gone old here there what that him
    her them you good bad login right okay sent kept shown case-sensitive plaintext plain public private unique random
    absent present unset also still just never always from with for and but only both like use default something
    somewhere nothing whatever either neither about over under inside case longer shorter important bcrypt argon known
    given taken written chosen stolen part one two very much more less all our their its his it you continue proceed"""
_NOT_A_VALUE = frozenset(_NO_SECRET.split())
_ORDINARY = frozenset(_SAID_OF_A_PASSWORD.split())

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_READABLE = re.compile(r"(?=[A-Za-z]?[a-z]{0,2}[aeiouy]|[AEIOU])[A-Za-z][a-z]{2,}")
_TECHNICAL_TERM = r"""(?:sha|md|aes|rsa|[hre]s|utf|base|argon|pbkdf|oauth|auth|u?int|float|ipv|ed|x|win|windows|python
    |wpa|fido|pkcs|rfc|iso|cve|error|line|port|v)\d | \d+(?:[a-z]{1,10}|x\d+)$
    | (?:issue|bug|(?-i:[a-z/@-]+|[A-Z]+))[@\#](?!123)\d{1,3}$ | .*\D\$\d$ | .*@\w+\.[a-z]"""
# What is called one of these is made to be shown.
NAME_OF_NO_SECRET = r"""
    (?: (?<![a-z])(?:u?u?ids?|ulid|cuid|guid|sid|sha-?\d*|md5|rev|ref|tag|run|job|pod|ssh-\w+|nistp\d+|vin|head)
      | (?-i:Ids?|ID)|hash|checksum|digest|commit|revision|integrity|nonce|fingerprint|public|publishable|address|trace
      | etag|base64|request|build|version|branch|order|tracking|invoice|serial|reference|ticket|video|cursor|file
      | folder|name|slug|container|image|blob|parent|nanoid|event|span|transaction|expected|actual|track)
    (?:[ ](?:of|for)(?:[ ]\S+){1,3})? (?:\W{1,6}(?:is|was|key|number|no|it)){0,2} \W{0,6}"""


def is_given(value: str) -> bool:
    """Whether this could be the secret itself."""
    is_placeholder = value.lower() in _NOT_A_VALUE or re.match(_REFERENCE, value, re.VERBOSE) or "[secret" in value
    return len(value) >= 3 and not is_placeholder and any(map(str.isalnum, value))


def holds_a_value(found: re.Match[str]) -> bool:
    return is_given(found["secret"])


def is_ordinary_word(value: str) -> bool:
    word = value.lower()
    return word in _ORDINARY or (
        word.replace("-", "").isalpha() and bool(re.search("(?:ed|ing|[^f]ly|ble|less)$", word))
    )


def is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def is_hex(value: str) -> bool:
    return bool(re.fullmatch(r"(?:0x)?[0-9a-f-]+", value, re.IGNORECASE))


def is_random(value: str) -> bool:
    """Random text changes between capitals, small letters and digits every few characters, and spells no words."""
    letters = "".join(run for run in re.split(r"[^A-Za-z0-9]", value) if len(run) >= 6)
    if len(letters) < 12 or (letters.isalpha() and len(letters) < 24):
        return False
    pieces = len(_PIECE.findall(letters))
    if letters in (letters.lower(), letters.upper()):
        return pieces >= max(5, len(letters) / 5)
    spelt = sum(map(len, _READABLE.findall(letters)))
    return pieces >= len(letters) / 3.5 and spelt < 0.62 * len(letters)


def is_like_a_password(value: str) -> bool:
    """As people make them up: `hunter2`, `Summer2024!`, `P@ssword`. Not `sha256`, `user_id2` or `getUser2`."""
    if len(value) < 6 or not is_given(value) or compiled(_TECHNICAL_TERM).match(value) or is_hex(value):
        return False
    if re.search(r"[!@#$%^&*+]\w|\d[!@#$%^&*]", value):
        return not re.search(r"[/()=`]|\*\*|%[2-7][0-9A-F]|^[#@!][a-z-]+$|\.[a-z]{2}", value)
    if re.fullmatch(r"\w+(?:-\w+){2,}", value) and len(re.findall(r"\d[-a-zA-Z]|[a-z][A-Z]", value)) > 3:
        return value not in (value.lower(), value.upper())  # from a password manager
    is_identifier = len(_READABLE.findall(value)) > 1 and not re.search(r"\d\d$|\d[a-z]|!", value)
    return value.rstrip("!").isalnum() and is_mixed(value) and not is_identifier
