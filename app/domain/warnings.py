"""Warnings that a program may act on. Any other warning is a plain sentence."""

from typing import Literal, Self

WarningCode = Literal["no_model", "no_llm", "no_notebook", "no_prompt", "pending", "secret"]


class CodedWarning(str):
    """A sentence with a code. It travels in any list of warnings, and the reply gives its code in `warning_codes`."""

    code: WarningCode

    def __new__(cls, code: WarningCode, sentence: str) -> Self:
        warning = super().__new__(cls, sentence)
        warning.code = code
        return warning
