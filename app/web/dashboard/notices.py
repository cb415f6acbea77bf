"""Saying what a form did, on the page that follows it."""

from collections.abc import Sequence
from typing import Any

from flask import redirect
from werkzeug import Response

from ...domain.errors import NotFound
from ...service import listing
from . import cookies
from .auth import Visit


def go(address: str, message: str, warnings: Sequence[str] = (), **about: Sequence[str]) -> Response:
    """`about` holds lists of ids: `undo` for a note to offer back, `new` and `similar` for one to offer replacing."""
    cookies.leave_notice({"message": message, "warnings": list(warnings), "about": about})
    return redirect(address, 303)


def waiting(visit: Visit) -> dict[str, Any]:
    if not (notice := cookies.take_notice()):
        return {}
    about = notice.pop("about")
    try:
        return notice | {role: listing.look_up(visit.memory, ids) for role, ids in about.items()}
    except NotFound:  # forgotten since, or the next page to open was in another notebook
        return notice
