"""Telling what a person typed from the code, logs and errors that they pasted."""

import re

# A block that is never closed runs to the end, which also keeps the time linear.
_FENCED_BLOCK = r"(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)"
_TAGGED_BLOCK = r"^[ \t]{0,8}<(?P<tag>[a-z][\w-]{0,40})(?: [^<>]{0,300})?(?<!/)>.*?(?:</(?P=tag)>|\Z)"
_COMMENT_BLOCK = r"<!--.*?(?:-->|\Z)"
_FRONT_MATTER = r"\A---\n.*?\n---$"
_BLOCK = re.compile("|".join([_FENCED_BLOCK, _TAGGED_BLOCK, _COMMENT_BLOCK, _FRONT_MATTER]), re.S | re.M | re.I)

_EMPHASIS = re.compile(r"</?(?:[biu]|em|strong|p)>|(?<![\w/*])\*\*(?=\w)|(?<=[^\s/*])\*\*(?![\w/*])", re.I)

_SYMBOL_FIRST = r"[$|+@{}<\[\])%➜─-╿]|//|/\*"  # a shell's prompt, a diff, a table, markup or a comment
_TIMESTAMP = r"\d[\d:/.T-]{6}|\w{3} +\d\d? \d\d:"
_STACK_FRAME = r"at \S+(?:[.(]\w| \(\S+:\d)|File \"|Traceback"
_LOG_LEVEL = r"npm [A-Z]|(?:npm |\w*)(?:ERR|WARN|INFO|DEBUG|TRACE|FAIL|FATAL|PASS(?:ED)?\b)"
_ERROR_LABEL = r"(?:Uncaught )?[\w.]*(?i:error|exception|warning|fatal|hint)\S{0,9}:"
_DECLARATION = r"(?:import|from|def|class|const|let|var|return) \S+(?: ?[=(]| import| from|:?$)"
_PASTED_STARTS = (_SYMBOL_FIRST, _TIMESTAMP, _STACK_FRAME, _LOG_LEVEL, _ERROR_LABEL, _DECLARATION)
_PASTED_LINE = re.compile(rf"\t| {{4}}|\s*(?:{'|'.join(_PASTED_STARTS)})")
_FILE_MENTIONS = re.compile(r"\A(?:@[^\s@(]+ +)+")  # how a prompt points at files
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"“'`]?[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?)\"”'`]{0,3}(?!\S)")
_LEAST_PLAIN = 0.5  # the share of a line's words


def without_blocks(text: str, gap: str = "\n") -> str:
    """The text with `gap` in place of each block of code or markup, and with bold and italic text as plain text."""
    return _BLOCK.sub(gap, _EMPHASIS.sub("", text))


def is_prose(line: str) -> bool:
    line = _FILE_MENTIONS.sub("", line)
    if not line.strip() or _PASTED_LINE.match(line) or line.rstrip().endswith((";", "{", "}")):
        return False
    is_mostly_words = len(_PLAIN_WORD.findall(line)) >= _LEAST_PLAIN * len(line.split())
    return is_mostly_words or not line.isascii() or line.endswith("?")
