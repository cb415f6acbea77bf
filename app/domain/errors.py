"""Failures that a user can act on. Each entry point translates them once."""

import logging
import traceback


class EbbnoteError(Exception):
    """The message names the cause and the cure, and is safe to show to the caller."""

    code = "error"
    status = 500


class Invalid(EbbnoteError):
    code = "invalid"
    status = 400

    def __init__(self, message: str, fields: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.fields = fields or {}

    @classmethod
    def of_fields(cls, fields: dict[str, list[str]]) -> "Invalid":
        return cls(" ".join(f"{name}: {' '.join(causes)}" for name, causes in fields.items()), fields)


class Unauthorized(EbbnoteError):
    code = "unauthorized"
    status = 401


class Forbidden(EbbnoteError):
    code = "forbidden"
    status = 403


class NotFound(EbbnoteError):
    code = "not_found"
    status = 404


class Conflict(EbbnoteError):
    code = "conflict"
    status = 409


class TooLarge(EbbnoteError):
    code = "too_large"
    status = 413


class RateLimited(EbbnoteError):
    code = "rate_limited"
    status = 429


class Unavailable(EbbnoteError):
    """The store cannot be used now. Trying again later may work."""

    code = "unavailable"
    status = 503
    retry_after = 5


class Damaged(Unavailable):
    """What is stored cannot be read, and is left untouched until a person repairs it."""

    code = "damaged"
    retry_after = 60


class DiskFull(EbbnoteError):
    code = "disk_full"
    status = 507


class BadSetting(EbbnoteError):
    """Stops start-up. The message names the variable."""

    code = "bad_setting"


def error_with(code: str, message: str, fields: dict[str, list[str]] | None) -> EbbnoteError:
    """The error that a server's reply stands for."""
    kinds: list[type[EbbnoteError]] = [Damaged, *EbbnoteError.__subclasses__()]
    kind = next((kind for kind in kinds if kind.code == code), EbbnoteError)
    error = Invalid(message, fields) if kind is Invalid else kind(message)
    error.code = code
    return error


def unexpected(error: BaseException) -> EbbnoteError:
    """Log a bug by its kind and place. Its message is left out, since that may quote a note."""
    place = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).error("Unexpected %s:\n%s", type(error).__name__, place)
    return EbbnoteError("Ebbnote met a fault of its own, and its log says where. The change may not have been made.")
