"""A record's fields, however their names are spelt and whether or not their values are quoted."""

import math
import unicodedata
from collections.abc import Iterable, Mapping

LooseFields = dict[str, object]  # a record's values as its file has them, not yet checked

# Each status that makes a note archived.
OUTDATED = str.split("archived deleted deprecated inactive obsolete outdated rejected replaced superseded")


def field_name(name: str) -> str:
    """What created_at, createdAt and "Created At" share."""
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def keeping_repeats(pairs: Iterable[tuple[str, object]]) -> LooseFields:
    """A name that appears twice is renamed, so that its second value is reported as left out."""
    fields: LooseFields = {}
    for name, value in pairs:
        fields[f"{name} (again)" if name in fields else name] = value
    return fields


def as_text(value: object) -> str | None:
    """A string, or a number that lost its quotes."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return str(int(value) if value.is_integer() else value)
    return str(value) if type(value) is int else None


def as_list(value: object) -> list[object]:
    """A list, or a single value that stands for one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def stripped(value: object) -> str:
    return (as_text(value) or "").strip()


def keyword(text: str) -> str:
    """What true, "True." and the same in full-width letters share."""
    return unicodedata.normalize("NFKC", text[:100]).strip().removesuffix(".").lower()


class Record:
    """Hands out each field once, so that those which nobody took can be reported."""

    def __init__(self, record: Mapping[str, object]) -> None:
        self._record = record
        self.names: dict[str, str] = {}  # of those not yet taken: the name as it is spelt, by its `field_name`
        for name in record:
            plain = field_name(name)
            self.names[f"{name} (again)" if plain in self.names else plain] = name

    def take(self, *names: str) -> object:
        """The value of the first of these fields that is there and is not null."""
        for name in names:
            if name in self.names and (value := self._record[self.names.pop(name)]) is not None:
                return value
        return None

    def rest(self, *but: str) -> LooseFields:
        return {name: self._record[name] for plain, name in self.names.items() if plain not in but}
