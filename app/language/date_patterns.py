"""The ways in which English writes a day or a period. Their named groups are what dates.py reads."""

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
AMOUNTS = {word: n for n, word in enumerate(NUMERALS)} | {"a": 1, "an": 1, "couple": 2}
NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "day after tomorrow": 2, "tomorrow": 1}
NEAR_DAYS |= dict.fromkeys(["tmrw", "tmr", "tomoz", "tommorow", "tommorrow", "tomorow"], 1)
NEAR_DAYS |= dict.fromkeys(["today", "tonight", "tonite", "eod", "this morning", "this afternoon", "this evening"], 0)
HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "boxing day": (12, 26), "halloween": (10, 31)}
HOLIDAYS |= {"new year's eve": (12, 31), "nye": (12, 31), "new year's day": (1, 1), "valentine's day": (2, 14)}

# What follows a date in a sentence, and does not follow "the 3rd" in "the 3rd floor", or the verbs "may" and "sat".
_ENDS = (
    r"(?= ?(?:[^\w\s'’]|$|\d)|\s(?:at|from|to|for|in|on|with|and|or|so|but|until|till|through|is|if|i|we|by|after"
    r"|before|about|around|morning|afternoon|evening|night|instead|because|as|then)\b)"
)
_MONTH = (
    rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS if name != 'may')}|sept"
    rf"|(?<=\w[ -])(?-i:May)|(?<=in )may|may(?! \d\d? (?!at|to|is|in|for)[a-z]){_ENDS})\b"
)
_WEEKDAY = (
    rf"(?P<weekday>{'|'.join(WEEKDAYS)}|tues?|weds|thu(?:rs?)?|fri"
    rf"|(?:(?<=on |by |to )|(?<=this |next |last ))(?:mon|wed|sat|sun){_ENDS}"
    rf"|(?<!^)(?<!the )(?-i:Mon|Wed|Sat|Sun){_ENDS}|(?:mon|wed|sat|sun)(?= \d))\b(?!-\d)"
)
_ON = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|day|sday|nesday|rsday|urday)?\.?,? )?(?:the )?"
TO = r"(?: ?[-–—] ?| (?:to|until|till?|through|thru) )"
_NO_TIME = r"(?![:.]\d| ?[ap]m\b| ?%)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_LAST_DAY = rf"(?:(?:{TO}| and | & ){_ON}(?P<last>\d\d?)(?:st|nd|rd|th)?\b{_NO_TIME})?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
AMOUNT = rf"(?:a )?(?P<amount>\d{{1,4}}|few|{'|'.join(AMOUNTS)})(?: of)?"
_UNIT = r"(?P<unit>day|night|week|fortnight|month|year)s?"
_WHICH = r"(?P<which>this coming|this|coming|next|last|previous)"
_PART = r"(?P<part>early|mid|late|(?:start|beginning|middle|end)(?= of))(?: of)?[ -]"
_IN = r"(?:in|during|since|throughout|by|for|until|(?:week|half) of) "
_LED = r"(?:(?=[a-z])|(?<=on |by )|(?<=due ))"  # "the 2nd" and "by 2nd" are days, and "came 2nd" is not
_SLASHED = r"(?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)(?![/%]| (?:of|cups?|inch))"

YEAR_FIRST = rf"{_ON}{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T[\d:]+Z?)?"
YEAR_LAST = rf"{_ON}(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>20\d\d|(?<=/)\d\d)"
SLASHED_AFTER_ON = rf"(?:on|by|due|until|till|before|(?=mon|tue|wed|thu|fri|sat|sun)) ?{_ON}{_SLASHED}"
SLASHED_BEFORE_TIME = rf"{_SLASHED}(?=,? (?:at|@) ?\d|,? \d\d?(?::\d\d| ?[ap]m))"
DAY_THEN_MONTH = rf"{_ON}{_DAY}{_LAST_DAY}(?: of |[ -])?{_MONTH}(?:\.?(?:, ?|[ -]){_YEAR})?"
MONTH_THEN_DAY = rf"{_ON}{_MONTH}\.? (?:the )?{_DAY}{_NO_TIME}{_LAST_DAY}(?:(?:, ?| ){_YEAR})?"
MONTH_AND_YEAR = rf"(?<!\d )(?:{_PART})?{_MONTH}[.,]? (?:of )?{_YEAR}"
MONTH_ALONE = rf"(?:{_PART}|{_WHICH} |{_IN}){_MONTH}(?!['’]|[.,]? (?:of |the )?\d)"
ORDINAL_ALONE = rf"{_LED}{_ON}{_DAY}(?<!\d){_LAST_DAY}(?: of {_WHICH} month|{_ENDS})"
YEAR_ALONE = rf"(?:in|during|since|throughout|early|late|mid|of)[ -]{_YEAR}(?![-.:/]\d)"
HOLIDAY = f"(?P<name>{'|'.join(HOLIDAYS)})".replace("'", "['’]?")
NEAR_DAY = rf"(?:the )?(?P<near>{'|'.join(NEAR_DAYS)})"
WEEKDAY_ALONE = rf"(?:{_WHICH} )?{_WEEKDAY}(?! of\b| (?:morning|afternoon|evening|night)s)"
WEEKDAY_THEN_WEEK = rf"{_WEEKDAY},? (?:of )?{_WHICH} (?P<week>week)"
WEEK_THEN_WEEKDAY = rf"{_WHICH} (?P<week>week),? (?:on )?{_WEEKDAY}"
WEEKEND = rf"(?:{_WHICH}|(?:at|over|on|for) the) (?P<weekday>weekend)(?! of\b)"
WEEKS_FROM_WEEKDAY = rf"{AMOUNT} (?P<unit>week|fortnight)s? (?:on|from) {_WEEKDAY}"
FRIDAY_WEEK = rf"{_WEEKDAY} (?:(?P<unit>week|fortnight){_ENDS})"
IN_SOME_DAYS = rf"in {AMOUNT} {_UNIT}(?! from| on \w+day| today)"
SOME_DAYS_FROM_NOW = rf"{AMOUNT} {_UNIT} (?:from now|(?:from )?(?:today|(?P<tomorrow>tomorrow)))"
SOME_DAYS_AGO = rf"{AMOUNT} {_UNIT} ago"
LAST_FEW_DAYS = rf"(?P<which>last|past|next|coming) {AMOUNT} {_UNIT}"
IN_THE_LAST_WEEK = rf"(?:(?:in|over|during|within) the |(?=past))(?P<which>last|past|next) {_UNIT}(?! of\b)"
NEXT_WEEK = rf"(?:{_PART})?(?<!the ){_WHICH} (?P<unit>week|month|year)(?! of\b)"
END_OF_WEEK = r"(?P<part>end) of (?:the )?(?P<unit>day|week|month|year)"
MONTH_END_OR_AFTER_NEXT = r"(?P<unit>week|month)(?:[ -](?P<part>end)\b(?<!week.end)| (?P<after>after) next)"
DURATION = rf"\bfor {AMOUNT} (?P<unit>day|night|week|fortnight)s?\b(?! off|['’])"
