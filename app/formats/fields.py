"""A record's fields, whatever their letter case."""

from collections.abc import Mapping

Fields = dict[str, object]


def field_name(name: str) -> str:
    """What created_at, createdAt and "Created At" share."""
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


class Record:
    """Hands out each field once, so that those which nobody took can be reported."""

    def __init__(self, record: Mapping[str, object]) -> None:
        self._record = record
        self._names: dict[str, str] = {}
        for name in record:
            plain = field_name(name)
            self._names[plain if plain not in self._names else f"{name} (again)"] = name

    def take(self, *names: str) -> object:
        """The value of the first of these fields that is there and is not null."""
        for name in names:
            if name in self._names and (value := self._record[self._names.pop(name)]) is not None:
                return value
        return None

    def drop(self, *names: str) -> None:
        for name in names:
            self._names.pop(name, None)

    def rest(self) -> Fields:
        return {name: self._record[name] for name in self._names.values()}
