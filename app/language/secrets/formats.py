"""Secrets that are known by their own form, or by their place in a URL, a header or a command line."""

import re

from .rule import LONG_RUN, Rule
from .values import NAME_OF_NO_SECRET, holds_a_value, is_hex, is_random

_ARGUMENT = r"""["']?(?P<secret>(?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')|[^\s"'`]{0,200}[^\s"'`.,;)])"""
_PREFIX_OF_AN_ID = re.compile(
    r"""(?:sha\d+|req|msg|toolu|call|chatcmpl|resp|run|asst|thread|file|org|proj|user|cus|sub|pi|pm|ch|in|evt|price
    |prod|acct|txn|cs|dpl|prj|team|pk)[_-](?!.*secret) | 01[0-9A-Z]{24}$ | 1Z[0-9A-Z]{16}$ | c[a-z0-9]{24}$
    | bc1 | Qm\w{44}$""",
    re.VERBOSE,
)


def _is_random_and_no_id(found: re.Match[str]) -> bool:
    value = found["secret"]
    if not is_random(value):
        return False
    is_path = re.search(r"(?:^|/)[a-z_-]{3,}/", value)
    return not (is_path or is_hex(re.split("[_-]", value)[-1]) or _PREFIX_OF_AN_ID.match(value))


def _option(programs: str, option: str) -> Rule:
    """The same letter is a port or a path to other programs."""
    return Rule(programs, rf"(?=[ ])(?:[^\n|;]|\\\n){{0,200}}?[ ](?-i:{option}){_ARGUMENT}", holds_a_value)


# Issuers lengthen their keys, so the lengths are minimums.
_ISSUED_KEYS = (
    Rule("*-----begin", r"[A-Z0-9 ]{1,30}PRIVATE[ ]KEY(?s:.*?)(?:-----END[A-Z0-9 ]{1,40}-----|\Z)"),
    Rule("sk ant, sk proj, sk svcacct, sk or, github pat, glpat, gocspx, ya29, hvs", r"[-_.][\w-]{16,}"),
    Rule(
        "sk, xoxa, xoxb, xoxe, xoxp, xoxr, xoxs, xapp",
        r"""(?-i:(?!(?:-[a-z]{1,12}|-\d{1,4}){1,8}(?![\w-]))  # words, as in sk-learn-pipelines-2024
        -(?=[\w.-]{0,60}[0-9A-Z])[\w.-]{16,}(?<!\.))""",
    ),
    Rule(
        "ghp, gho, ghu, ghs, ghr, hf, npm, gsk, whsec, sk live, sk test, rk live, rk test, shpat, dop v1, sbp, lin api",
        r"_[a-z0-9]{16}\w*",
    ),
    Rule("pypi", r"-AgE[\w-]{16,}"),
    Rule("sg", r"\.[\w-]{16}[\w.-]*(?<!\.)", lambda found: is_random(found[0])),
    Rule(
        LONG_RUN,
        r"""(?-i:AIza[\w-]{16,} | A[KS]IA[A-Z0-9]{16,} | (?:key-|dapi|SK)[0-9a-f]{32}\b | [0-9a-f]{32}-us\d\d?\b
        | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]* | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})""",
    ),
    Rule(  # in groups, as a product's licence is
        LONG_RUN,
        r"(?-i:(?=.{0,20}[G-Z])(?P<secret>(?:(?=[A-Za-z-]{0,9}\d)[A-Za-z0-9]{4,6}-){3,8}[A-Za-z0-9]{4,6}))(?![\w-])",
        lambda found: is_random(found["secret"].replace("-", "")),
        not_after=NAME_OF_NO_SECRET,
    ),
    Rule("#00000000", r"\d{8,10}:AA[\w-]{30,}"),
    Rule("hooks slack com, discord com api webhooks, discordapp com api webhooks", r"/[\w/-]{20,}"),
    Rule(
        LONG_RUN,
        r"""(?<![\\@%])(?=[a-z_/+-]*+\d|[a-z]{24})  # not a part of a URL or of a file's name, and not just words
        (?P<secret>[\w+][\w+/-]{15,}+={0,2}+)(?![\\@%]|\.\w|(?<==)\w)""",
        _is_random_and_no_id,
        not_after=rf"{NAME_OF_NO_SECRET}|/\S*\.",
    ),
)
_IN_ADDRESSES = (
    Rule("*://", r"[^\s/:@\[]{0,200}:(?!\d+[/?\#,])(?P<secret>[^\s@]{1,200}(?:@[^\s@.]{1,99}){0,3})@", holds_a_value),
    Rule("*://", r"(?P<secret>\w{20,200})@"),
    Rule("sqlplus, oracle thin", r"[ :]\w{1,40}/(?P<secret>[^\s@]{1,200})", holds_a_value),
    Rule("5432", r":[\w*-]{1,63}:[\w-]{1,63}:(?P<secret>\S+)", holds_a_value),  # a line of .pgpass
    Rule("bearer", r"[ ]+(?-i:(?=\S{0,60}(?:\d|[a-z][A-Z])))(?P<secret>[\w.~+/=-]{12,})"),
    Rule("authorization", r"""["']?:[ ]["']?(?:basic|token|bot)[ ](?P<secret>[\w.~+/=-]{8,})""", holds_a_value),
    Rule("cookie", r"""["']?:[ ]["']?[\w.-]{1,60}=(?P<secret>[^\s"'`]{12}[^\n"'`]*)""", holds_a_value),
)
_IN_COMMANDS = (
    _option("mysql, mysqldump, mysqladmin, mariadb, 7z, 7za, rar, unrar", "-p"),
    _option("sshpass, mongo, mongosh, mongodump, mongorestore, login, cqlsh", "-p[ ]?"),
    _option("sqlcmd, bcp, zip, unzip, mosquitto pub, mosquitto sub, ipmitool", "-P[ ]"),
    _option("redis cli, valkey cli", "-a[ ]"),
    _option("ldapsearch, ldapadd, ldapmodify, add generic password", "-w[ ]"),
    _option("ssh keygen", "-[NP][ ]"),
    _option("openssl", "(?:-k[ ]|pass:)"),
    _option("curl, http, wget, lftp", r"""(?:-u|--user|-a|--auth)[ =]?["']?[^\s:,]{1,99}[:,](?!//)"""),
    _option("smbclient, rpcclient", r"-U[ ]?[^\s%]{1,99}%"),
    _option("htpasswd", r"-\w{0,4}b\w{0,4}[ ](?:\S{1,200}[ ]){1,2}"),
    Rule("net user", rf"[ ]\S{{1,60}}[ ]{_ARGUMENT}", holds_a_value),
    Rule("convertto securestring", rf"[ ](?:-String[ ])?{_ARGUMENT}", holds_a_value),
    Rule("identified", rf"[ ](?:with[ ]\w{{1,40}}[ ])?by[ ](?=[\"']){_ARGUMENT}", holds_a_value),
    Rule(
        "echo, printf",
        rf"""[ ](?:-n[ ])?(?:["']?\w{{1,32}}:)?{_ARGUMENT}["']?[ ]?\|
        [^\n|]{{0,200}}?(?:sudo[ ](?-i:-S)|chpasswd|-stdin)""",
        holds_a_value,
    ),
)
RULES = (*_ISSUED_KEYS, *_IN_ADDRESSES, *_IN_COMMANDS)
