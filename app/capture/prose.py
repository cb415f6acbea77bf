"""The sentences of a message that its writer typed: no wrappers, code, logs, quotations, role play or secrets."""

import re

from ..language.secrets import MASK, without_secrets

# These bound the work for one message. Its wrappers and code blocks do not count.
MAX_CHARACTERS, MAX_SENTENCES, LONGEST_SENTENCE = 50_000, 60, 500

# What hosts put around the user's own words.
_USER_TAG = re.compile(
    r"""</?user[_-](?:query|message|request|prompt)> | \A.*?\#\#\ My\ request\ for\ \w+: | \A[@/][\w-]+[,:]?[ ]
    | \A\[(?:Telegram|WhatsApp|Discord|Slack|Signal)[^\]]{0,200}\]""",
    re.VERBOSE | re.DOTALL,
)
# A block that is never closed runs to the end, which also keeps the time linear.
_BLOCK = re.compile(
    r"""(?:^[ \t]{0,8}<|<(?=[a-z]{1,20}[-_]))([a-z][\w-]{0,40})(?:\ [^<>]{0,300})?(?<!/)>.*?(?:</\1>|\Z)
    | (```|~~~|\"\"\").*?(?:\2|\Z) | <!--.*?(?:-->|\Z) | \[[a-z0-9]{8}\]\ \(\d{4}-[^\n]*
    | ^(?:This\ session\ is\ being\ continued|Caveat:\ The\ messages|Base\ directory\ for\ this\ skill).*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_QUOTATION = re.compile(r"""(?<!\w)(?:["“][^"“”]{1,3000}["”]|['‘](?:[^'‘’\n]|['’](?=\w)){1,600}+['’])""")
_WRAPPED_LINE = re.compile(r"\n(?<=[^\n]{60}[a-z,]\n)(?=[a-z])")
_NOT_PROSE = re.compile(
    r"""^(?:\t|\ {4}|\s*(?:[>$#|+@{}<\[%]|//|/\*|\d[\d:/.T-]{6}|(?:npm\ |\w*)(?:ERR|WARN|INFO|DEBUG|FAIL|FATAL)
        | (?i:\w*(?:error|exception|warning)|fatal|hint|user|assistant|system|human|ai):)) | [;{}]\s*$""",
    re.VERBOSE,
)
# What follows is someone else's text, or made up.
_PASTE = re.compile(
    r"""\b(?:(?:translate|proofread|summari[sz]e|rewrite|reword|rephrase|paraphrase|polish|reply|respond|e-?mail|letter
        |message|text|draft|article|post|(?<!code\ )review|essay|story|poem|bio|paragraph|sentence|transcript|ticket
        |issue|comment|says?|(?<!\bi\ )said|wrote|writes|reads|sent|following|below)\b[^.:?!\n]{0,40}|this):(?!\S|\s*¤)
    | \b(?:translate|proofread|summari[sz]e|rewrite|reply\ to)\ (?:this|the\ following)\b
    | ^(?:dear\ \w|(?:from|subject):|-+\ ?forwarded|(?:hi|hello)\ (?!claude|there)\w+,$)
    | (?:^|(?<=[.!?,]\ ))(?:let's\ say|(?:let's\ )?(?:pretend|imagine|suppose|role-?play))\b(?![^.!]*\?)""",
    re.VERBOSE | re.IGNORECASE,
)
# The user asks for nothing in this message to be kept.
_OFF_THE_RECORD = re.compile(
    r"""\boff\ the\ record\b | \bkeep\ (?:this|that|it)\ (?:between\ us|to\ yourself|out\ of\ (?:your\ )?memory)
    | (?<!\bi\ )(?:\bdon['’]?t|\bdo\ not|\bnever|\bno\ need\ to)
      \ (?:remember|memori[sz]e|(?:save|store|record|note|keep)\ (?:any\ of\ )?(?:this|that)(?:[,.:;]|$|\ but))
    | (?<!n['’]t\ )(?<!nt\ )(?<!not\ )(?<!never\ )(?<!\bi\ )\bforget\ (?:what|that|about|everything|i|my)\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
OWN_WORDS = re.compile(r"(?i)\b(?:remember|about me|should know|my (?:rules|preferences)|conventions|for future)\b")
_ASIDE = re.compile(r"(?i)(?:btw|by the way|anyway|unrelated|separately|for (?:the )?future)\b")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]|[a-z]\))\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?…])(?<!\b(?:Dr|Mr|St|Ms|vs)\.)(?<!Mrs\.|.\.[a-z]\.|. [A-Z]\.) |(?<=[。！？])")


def sentences(message: str) -> list[str]:
    text = _BLOCK.sub("\n¤\n", _USER_TAG.sub("\n", message.replace("\r\n", "\n")))  # ¤ marks what was taken out
    text = without_secrets(text[:MAX_CHARACTERS] + "¤" * (len(text) > MAX_CHARACTERS)).replace(MASK, "¤")
    text = _QUOTATION.sub(lambda quote: "¤." if quote[0].count(" ") > 3 else quote[0], text)
    if _OFF_THE_RECORD.search(text):
        return []
    found, is_pasted, is_own_list = list[str](), False, False
    for raw in _WRAPPED_LINE.sub(" ", re.sub(r":\s*\n¤", ": ¤", text)).splitlines():
        item = _LIST_ITEM.match(raw)
        line = " ".join(raw[item.end() if item else 0 :].split())
        if not line or _NOT_PROSE.search(line if item else raw) or (is_pasted and not _ASIDE.match(line)):
            continue
        is_own_list = is_own_list if item else bool(OWN_WORDS.search(line))
        paste = None if is_own_list else _PASTE.search(line.replace("’", "'"))
        is_pasted = paste is not None
        # Most lists are the requirements of one task.
        if not item or is_own_list or re.match(r"(?i)(?:i|my)\b", line):
            found += _SENTENCE_END.split(line[: paste.start()] + "¤" if paste else line)
    return [each for each in found if 0 < len(each) <= LONGEST_SENTENCE and "¤" not in each][:MAX_SENTENCES]
