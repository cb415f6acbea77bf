"""The optional part of a request, and what is dropped when a provider refuses some of it."""

import re
from collections.abc import Mapping
from typing import Any

Parameters = Mapping[str, Any]

# Far more than a note needs, since a model's reasoning counts against it.
_MAX_TOKENS = 2048

# What may be dropped, by the words that name it in a complaint. These only tune the reply. Any other parameter stays,
# refused or not, since it may be the user's rule on where notes can be sent.
_TUNING = {
    "response_format": r"response[_ ]?(?:format|schema)|json[_ ](?:schema|object|mode)|structured[_ -]outputs?",
    "max_tokens": r"max_tokens|max_?output_?tokens",
    "max_completion_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "reasoning_effort": "reasoning[_.]effort",
    "reasoning_format": "reasoning_format",
    "thinking": "thinking",
}


def first_parameters(extra: Parameters, schema: object) -> Parameters:
    """The user's extra fields win, and a null removes one of ours. No temperature: many models refuse any."""
    form = {"type": "json_schema", "json_schema": {"name": "note", "strict": True, "schema": schema}}
    ours = {"response_format": form, "max_tokens": None if "max_completion_tokens" in extra else _MAX_TOKENS}
    return {name: value for name, value in {**ours, **extra}.items() if value is not None}


def adapted(parameters: Parameters, complaints: list[str]) -> Parameters:
    """Rename or drop the first tuning parameter that each complaint names."""
    rest = dict(parameters)
    for complaint in complaints:
        named = (name for name in _TUNING if name in rest and re.search(rf"(?i)\b(?:{_TUNING[name]})\b", complaint))
        if name := next(named, None):
            value = rest.pop(name)
            if name == "max_tokens" and "max_completion_tokens" in complaint:
                rest.setdefault("max_completion_tokens", value)
    return rest
