"""The optional part of a request, and how it gives way to a provider that refuses some of it."""

import re
from collections.abc import Mapping
from typing import Any

from .prompt import SCHEMA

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


def first_parameters(extra: Parameters) -> Parameters:
    """The user's extra fields win, and a null removes one of ours. No temperature: many models refuse any."""
    ours: dict[str, Any] = {
        "response_format": {"type": "json_schema", "json_schema": {"name": "note", "strict": True, "schema": SCHEMA}}
    }
    if "max_completion_tokens" not in extra:
        ours["max_tokens"] = _MAX_TOKENS
    return {name: value for name, value in {**ours, **extra}.items() if value is not None}


def adapted(parameters: Parameters, complaint: str) -> Parameters | None:
    """Rename or drop the parameter that the complaint names. None if it names none that we can do without."""
    for name, mention in _TUNING.items():
        if name in parameters and re.search(rf"\b(?:{mention})\b", complaint, re.IGNORECASE):
            rest = {other: value for other, value in parameters.items() if other != name}
            if name == "max_tokens" and "max_completion_tokens" in complaint:
                return {"max_completion_tokens": parameters[name], **rest}
            return rest
    return None
