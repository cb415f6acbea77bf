"""Telling what a person typed from the code, logs and errors that they pasted."""

import re

from .sentences import sentences

# A block that is never closed runs to the end, which also keeps the time linear.
_FENCED_BLOCK = r"(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)"
_TAGGED_BLOCK = r"^[ \t]{0,8}<(?P<tag>[a-z][\w-]{0,40})(?: [^<>]{0,300})?(?<!/)>.*?(?:</(?P=tag)>|\Z)"
_COMMENT_BLOCK = r"<!--.*?(?:-->|\Z)"
_FRONT_MATTER = r"\A---\n.*?\n---$"
_BLOCK = re.compile("|".join([_FENCED_BLOCK, _TAGGED_BLOCK, _COMMENT_BLOCK, _FRONT_MATTER]), re.S | re.M | re.I)

_INLINE_TAG = r"</?(?:[biu]|em|strong|code|mark|p|span(?: [^<>]{0,100})?)>"
_STARS = r"(?<![\w/*])\*{2,3}(?=\w)|(?<=[^\s/*])\*{2,3}(?![\w/*])"
_EMPHASIS = re.compile(f"{_INLINE_TAG}|{_STARS}", re.I)
_LINE_BREAK_TAG = re.compile(r"<br ?/?>|</p>(?=<p>)", re.I)

_SYMBOL_FIRST = r"[$|+@{}<\[\])%➜─-╿]|//|/\*"  # a diff, a table, markup or a comment
_TIMESTAMP = r"\d[\d:/.T-]{6}|\w{3} +\d\d? \d\d:"
_STACK_FRAME = r"at \S+(?:[.(]\w| \(\S+:\d)|File \"|Traceback"
_LOG_LEVEL = r"(?:npm|error|warning) [A-Z]|(?:npm |\w*)(?:ERR|WARN|INFO|DEBUG|TRACE|FAIL|FATAL|PASS(?:ED)?\b)"
_ERROR_LABEL = r"(?:Uncaught )?[\w.]*(?i:error|exception|warning|fatal|hint)\S{0,9}:"
_DECLARATION = r"(?:import|from|def|class|const|let|var|return) \S+(?: ?[=(]| import| from|:?$)"
_SHELL_PROMPT = r"[$➜❯] |\(\S+\) [$➜❯]|[\w.-]++@[\w.-]++[: ]\S* ?[$%] |PS [A-Z]:"
_PLACE_IN_FILE = r"\S+\.\w+[:(]\d+[:,]\d"  # how compilers and linters start a line
_OUTPUT_STARTS = "|".join([_TIMESTAMP, _STACK_FRAME, _LOG_LEVEL, _ERROR_LABEL, _SHELL_PROMPT, _PLACE_IN_FILE])
_OUTPUT_START = re.compile(rf"\s*(?:{_OUTPUT_STARTS})")
# A linter's rule, or one of Node's codes, ends the line.
_ERROR_CODE = re.compile(r"[ (/](?:no-[a-z]+-[a-z-]+|no-[a-z]+(?=\))|ERR_[A-Z_]+)\)?$")
_ENOUGH_TO_TELL = 200  # characters at either end of a line
_CODE_LINE = re.compile(rf"\t| {{4}}|\s*(?:{_SYMBOL_FIRST}|{_DECLARATION})")
_FILE_MENTIONS = re.compile(r"\A(?:@[^\s@(]+ +)+")  # how a prompt points at files
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"“'`]?[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?)\"”'`]{0,3}(?!\S)")
_LEAST_PLAIN = 0.5  # the share of a line's words

_SHORTEST_DOCUMENT, _LONGEST_OWN = 600, 2500  # characters
_LONGEST_WRITE_UP = 1000  # characters. One's own account of a meeting or a call is seldom longer, and seldom says "I".
_SHARE_ABOUT_SELF = 1 / 3  # of a longer text's sentences. An article's author may say "I" too, but only in a few.
_SELF_MENTION = re.compile(r"\b(?:I|[Mm]y|[Mm]e|User)\b")


def without_blocks(text: str, gap: str = "\n") -> str:
    """The text with `gap` in place of each block of code or markup, and with bold and italic text as plain text."""
    return _BLOCK.sub(gap, _EMPHASIS.sub("", _LINE_BREAK_TAG.sub("\n", text)))


def is_document(text: str) -> bool:
    """Whether a note is an article, a README or a log that was pasted, and not what the user said of themselves."""
    if not _SHORTEST_DOCUMENT <= len(text) <= _LONGEST_OWN:
        return len(text) > _LONGEST_OWN
    if len(text) <= _LONGEST_WRITE_UP:
        return not _SELF_MENTION.search(text)
    is_about_self = [bool(_SELF_MENTION.search(sentence)) for sentence in sentences(text)]
    return sum(is_about_self) < _SHARE_ABOUT_SELF * len(is_about_self)


def is_output(line: str) -> bool:
    return bool(_OUTPUT_START.match(line, 0, _ENOUGH_TO_TELL) or _ERROR_CODE.search(line[-_ENOUGH_TO_TELL:]))


def is_prose(line: str) -> bool:
    line = _FILE_MENTIONS.sub("", line)
    if not line.strip() or _CODE_LINE.match(line) or is_output(line) or line.rstrip().endswith((";", "{", "}")):
        return False
    is_mostly_words = len(_PLAIN_WORD.findall(line)) >= _LEAST_PLAIN * len(line.split())
    return is_mostly_words or not line.isascii() or line.endswith("?")
