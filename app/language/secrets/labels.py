"""The ways in which a label is joined to its value, in code and in prose. Rules are made of these patterns."""

import re

from .rule import comes_after

# The rest of a variable's name, as in DB_PASSWORD_PROD, unless it names something else, as in PASSWORD_MIN_LENGTH.
_OTHER_THING = r"""(?:file|path|dir|url|uri|name|id|arn|ref|length|len|min|max|ttl|expir[a-z]*|timeout|type|header|field
    |label|error|message|hint|policy|regex|pattern|rounds|count|limit|size|enabled|required|reset|input|prefix|at|hash
    |algorithm|encryption|authentication|method|provider|domain|endpoint|version|store|manager|stdin)(?![a-z])"""
REST_OF_NAME = rf"\d?(?:[_-](?!{_OTHER_THING})[a-z0-9]{{1,20}}){{0,3}}"
ASSIGNED = r"""(?: \\?["'*`\]]{0,2}[ \t]{0,20}(?:=>|:=|[=:：])\*{0,2}[ \t]{0,20}(?:\r?\n(?=[^\s=]{1,200}\r?$))?
    | (?-i:(?<=[A-Z]))["'],[ ]?(?=["'])  # define('NAME', 'value')
    | >(?=[^<\s]{1,200}</)               # <name>value</name>
    | "?,?\s{1,20}"?value"?[=:][ ]?)     # name: NAME, value: value
    """
OF_WHAT = r"""(?: [ ](?:for|to|of|on|at|in|from|that|i|i['’]m|we|you|they)(?:[ ][\w.@'’/`*-]{1,40}){1,6}?
    | [ ]\([^()\n]{1,40}\) | [,:][ ](?:it|mine))??"""
IS = r"""(?: (?:[ ](?:is|was|has[ ]been|got))?(?:[ ]now)?[ ](?:set|reset|changed|rotated|updated)[ ]to:?[ ]
    | (?:[ ](?:is|was|are|be|used[ ]to[ ]be|remains|ist|est|es)|['’]s)(?:[ ](?:now|still|just|actually|always))?
      [:,]?\s{1,3} | [ ]?[:=是は][ ]{0,3} | [ ](?:[-–—→]|->)[ ])"""
STATED = rf"(?:{REST_OF_NAME}{ASSIGNED}|{OF_WHAT}{IS})"

_QUOTED = r"""[^\n]{1,200}?(?=\\?["'`”’](?!\w)|\*\*)"""
_NEXT_FIELD = r"""[;&,][\w-]{1,30}[ ]?\w{0,9}=|</|["'`][,;)}\]>]"""
_UNQUOTED = rf"""(?!it['’]s[ ])(?:(?!{_NEXT_FIELD})[^\s。，]){{1,200}}(?<![.,;:)?"'`}}\]])"""
VALUE = rf"""(?P<quote>\\?["'`“‘]|\*\*)?(?P<secret>(?(quote){_QUOTED}|{_UNQUOTED}))"""


def is_literal(found: re.Match[str]) -> bool:
    """Whether a VALUE is in quotes, or after `NAME=`. Elsewhere in code, a bare word is a variable."""
    if found["quote"]:
        return found["quote"] not in ("`", "**")
    return comes_after(r"(?-i:[A-Z0-9]=)", found.string, found.start("secret"))
