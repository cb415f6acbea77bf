"""The words that several rules know. tests/language/test_vocabulary.py has examples.

A plural name is a collection of words. A singular name is a pattern, to be used in a larger one. All are in lower case.
The fitted rules read most of them, so refit those after a change: benchmarks/training/README.md says how.
"""

import re
from collections.abc import Iterable


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for any one of them. It tries the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(phrases, key=len, reverse=True)))})"


NUMERALS = str.split("zero one two three four five six seven eight nine ten eleven twelve")
MONTHS = str.split("january february march april may june july august september october november december")
WEEKDAYS = str.split("monday tuesday wednesday thursday friday saturday sunday")

# Each spelling, with the number that datetime gives it: January is 1, and Monday is 0.
MONTH_NUMBERS = {spelling: number for number, name in enumerate(MONTHS, 1) for spelling in (name, name[:3])}
MONTH_NUMBERS |= {"sept": 9}
WEEKDAY_NUMBERS = {spelling: number for number, name in enumerate(WEEKDAYS) for spelling in (name, name[:3])}
WEEKDAY_NUMBERS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
MONTH = any_of(MONTH_NUMBERS)
WEEKDAY = any_of(WEEKDAY_NUMBERS)

MYSELF = r"(?:i|im|ive|me|my)\b"
FIRST_PERSON = rf"(?:{MYSELF}|we\b|our\b)"

# Commas part the people. The words between two commas may name the same one.
_HOUSEHOLD = "wife husband partner boyfriend girlfriend, son, daughter, kids children"
_OTHERS = """mother mum mom, father dad, parents, sister, brother, twin twins, aunt, uncle, cousin, niece, nephew,
    grandma grandmother gran, grandpa grandfather grandad, friend, neighbour neighbor, colleague coworker,
    flatmate roommate"""
HOUSEHOLD_MEMBER = any_of(_HOUSEHOLD.replace(",", "").split())
# Each word, with the first word for the same person: "mum" gives "mother".
RELATIVES = {word: same[0] for same in map(str.split, f"{_HOUSEHOLD},{_OTHERS}".split(",")) for word in same}

# These match parts of words, and so also "Allergie" and "alergia".
ALLERGY = "al+erg"
HEALTH = (
    f"(?:{ALLERGY}|anaphyla|intoleran|diabet|asthma|epilep|co?eliac|arthritis|migraines|dyslexi"
    r"|chronic|disorder|pregnan|\bdeaf\b|vegan|vegetarian|pescatarian)"
)

TOOLS = str.split(
    """npm pnpm yarn bun npx uv pip poetry conda venv virtualenv pipx cargo maven gradle nvm homebrew brew docker
    podman kubernetes terraform git github gitlab powershell bash zsh wsl windows linux ubuntu debian mac macos macbook
    python typescript javascript rust golang java kotlin swift dotnet php ruby node deno react vue svelte angular nextjs
    tailwind shadcn bootstrap django flask fastapi rails laravel flutter vite webpack pytest unittest jest vitest
    playwright cypress eslint prettier biome ruff mypy postgres postgresql mysql sqlite mongodb redis prisma drizzle
    supabase firebase vercel netlify aws azure gcp vscode vim neovim xcode tabs express fastify axios lodash redux zod
    flake8 pylint mocha junit mariadb nginx"""
)

NOT_WORDS = str.split(
    """no not never cannot none nobody nothing nunca jamais pas não nicht nie niemals kein keine keinen niet geen
    не нет нельзя никогда لا لم لن ليس नहीं"""
)

_IRREGULAR_PAST = """agreed ate bought broke built came chose did fell felt found gave got had hit made met put ran
    said saw sent slept spoke told took went were woke wrote"""
PAST_VERB = rf"(?:\w+[^e\W]ed|{any_of(_IRREGULAR_PAST.split())})"  # not "need" or "red"
# These verbs as often tell of what is still to come: "booked for Friday", "put the bins out", "I've got a test".
_ARRANGING = r"(?:(?:re)?(?:booked|scheduled)|planned|supposed|needed|moved|pushed|postponed|closed|put|hit)\b"
_HAVE_GOT = r"(?:(?<=ve\s)|(?<=has\s)|(?<=have\si\s)|(?<=have\swe\s))got\b"
PAST_TENSE = rf"\b(?!{_ARRANGING}|{_HAVE_GOT})(?:was|{PAST_VERB})\b"
