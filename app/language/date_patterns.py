"""The ways in which English writes a day or a period. Their named groups are what dates.py reads."""

from .vocabulary import MONTH_NUMBERS, NUMERALS, WEEKDAY, WEEKDAY_NUMBERS, any_of

AMOUNTS = {word: n for n, word in enumerate(NUMERALS)} | {"a": 1, "an": 1, "couple": 2}
NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "day after tomorrow": 2, "tomorrow": 1}
NEAR_DAYS |= dict.fromkeys(["tmrw", "tmr", "tomoz", "tommorow", "tommorrow", "tomorow"], 1)
NEAR_DAYS |= dict.fromkeys(["today", "tonight", "tonite", "eod", "this morning", "this afternoon", "this evening"], 0)
HOLIDAYS = {"christmas eve": "24 dec", "christmas day": "25 dec", "boxing day": "26 dec", "halloween": "31 oct"}
HOLIDAYS |= {"new years eve": "31 dec", "nye": "31 dec", "new years day": "1 jan", "valentines day": "14 feb"}

# What follows a date in a sentence, and does not follow "the 3rd" in "the 3rd floor", or the verbs "may" and "sat".
_ENDS = (
    r"(?= ?(?:[^\w\s'’]|$|\d)|\s(?:at|from|to|for|in|on|with|and|or|so|but|until|till|through|is|if|i|we|by|after"
    r"|before|about|around|morning|afternoon|evening|night|instead|because|as|then)\b)"
)
_MAY = rf"(?<=\w[ -])(?-i:May)|(?<=in )may|may(?! \d\d? (?!at|to|is|in|for)[a-z]){_ENDS}"  # and not the verb
_MONTH = rf"(?P<month>{any_of(MONTH_NUMBERS.keys() - {'may'})}|{_MAY})\b"
# These are other words too. They are days after a word such as "on", with a capital, or before a number.
_SAT_OR_SUN = (
    rf"(?:(?<=on |by |to )|(?<=this |next |last ))(?:mon|wed|sat|sun){_ENDS}"
    rf"|(?<!^)(?<!the )(?-i:Mon|Wed|Sat|Sun){_ENDS}|(?:mon|wed|sat|sun)(?= \d)"
)
_WEEKDAY = rf"(?P<weekday>{any_of(WEEKDAY_NUMBERS.keys() - {'mon', 'wed', 'sat', 'sun'})}|{_SAT_OR_SUN})\b(?!-\d)"
_ON = rf"(?:{WEEKDAY}\.?,? )?(?:the )?"
TO = r"(?: ?[-–—] ?| (?:to|until|till?|through|thru) )"
_NO_TIME = r"(?![:.]\d| ?[ap]m\b| ?%)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_LAST_DAY = rf"(?:(?:{TO}| and | & ){_ON}(?P<last>\d\d?)(?:st|nd|rd|th)?\b{_NO_TIME})?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_AMOUNT = rf"(?:a )?(?P<amount>\d{{1,4}}|few|{any_of(AMOUNTS)})(?: of)?"
_UNIT = r"(?P<unit>day|night|week|fortnight|month|year)s?"
_WHICH = r"(?P<which>this coming|this|coming|next|last|previous)"
_PART = r"(?P<part>early|mid|late|(?:start|beginning|middle|end)(?= of))(?: of)?[ -]"
_IN = r"(?:in|during|since|throughout|by|for|until|(?:week|half) of) "
_LED = r"(?:(?=[a-z])|(?<=on |by )|(?<=due ))"  # "the 2nd" and "by 2nd" are days, and "came 2nd" is not
_SLASHED = r"(?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)(?![/%]| (?:of|cups?|inch))"

YEAR_FIRST = rf"{_ON}{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T[\d:]+Z?)?"
YEAR_LAST = rf"{_ON}(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>20\d\d|(?<=/)\d\d)"
SLASHED_AFTER_ON = rf"(?:on|by|due|until|till|before|(?={WEEKDAY})) ?{_ON}{_SLASHED}"
SLASHED_BEFORE_TIME = rf"{_SLASHED}(?=,? (?:at|@) ?\d|,? \d\d?(?::\d\d| ?[ap]m))"
DAY_THEN_MONTH = rf"{_ON}{_DAY}{_LAST_DAY}(?: of |[ -])?{_MONTH}(?:\.?(?:, ?|[ -]){_YEAR})?"
MONTH_THEN_DAY = rf"{_ON}{_MONTH}\.? (?:the )?{_DAY}{_NO_TIME}{_LAST_DAY}(?:(?:, ?| ){_YEAR})?"
MONTH_AND_YEAR = rf"(?<!\d )(?:{_PART})?{_MONTH}[.,]? (?:of )?{_YEAR}"
MONTH_ALONE = rf"(?:{_PART}|{_WHICH} |{_IN}){_MONTH}(?!['’]|[.,]? (?:of |the )?\d)"
ORDINAL_ALONE = rf"{_LED}{_ON}{_DAY}(?<!\d){_LAST_DAY}(?: of {_WHICH} month|{_ENDS})"
YEAR_ALONE = rf"(?:in|during|since|throughout|early|late|mid|of)[ -]{_YEAR}(?![-.:/]\d)"
HOLIDAY = f"(?P<name>{any_of(HOLIDAYS)})".replace("s", "['’]?s")  # with or without its apostrophe
NEAR_DAY = rf"(?:the )?(?P<name>{any_of(NEAR_DAYS)})"
WEEKDAY_ALONE = rf"(?:{_WHICH} )?{_WEEKDAY}(?! of\b| (?:morning|afternoon|evening|night)s)"
WEEKDAY_THEN_WEEK = rf"{_WEEKDAY},? (?:of )?{_WHICH} (?P<week>week)"
WEEK_THEN_WEEKDAY = rf"{_WHICH} (?P<week>week),? (?:on )?{_WEEKDAY}"
WEEKEND = rf"(?:{_WHICH}|(?:at|over|on|for) the) (?P<weekday>weekend)(?! of\b)"
WEEKS_FROM_WEEKDAY = rf"{_AMOUNT} (?P<unit>week|fortnight)s? (?:on|from) {_WEEKDAY}"
FRIDAY_WEEK = rf"{_WEEKDAY} (?:(?P<unit>week|fortnight){_ENDS})"
IN_SOME_DAYS = rf"in {_AMOUNT} {_UNIT}(?! from| on \w+day| today)"
SOME_DAYS_FROM_NOW = rf"{_AMOUNT} {_UNIT} (?:from now|(?:from )?(?:today|(?P<tomorrow>tomorrow)))"
SOME_DAYS_AGO = rf"{_AMOUNT} {_UNIT} ago"
LAST_FEW_DAYS = rf"(?P<which>last|past|next|coming) {_AMOUNT} {_UNIT}"
IN_THE_LAST_WEEK = rf"(?:(?:in|over|during|within) the |(?=past))(?P<which>last|past|next) {_UNIT}(?! of\b)"
NEXT_WEEK = rf"(?:{_PART})?(?<!the ){_WHICH} (?P<unit>week|month|year)(?! of\b)"
END_OF_WEEK = r"(?P<part>end) of (?:the )?(?P<unit>day|week|month|year)"
MONTH_END_OR_AFTER_NEXT = r"(?P<unit>week|month)(?:[ -](?P<part>end)\b(?<!week.end)| (?P<after_next>after) next)"
DURATION = rf"\bfor {_AMOUNT} (?P<unit>day|night|week|fortnight)s?\b(?! off|['’])"
