"""Who is looking at the dashboard, and whether the form that they sent is one of ours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from flask import Blueprint, g, request, url_for
from werkzeug.local import LocalProxy

from ...config import DEFAULT_NOTEBOOK, Grant
from ...domain.curve import AsOf
from ...domain.errors import Forbidden, Unauthorized
from ...operations import Operation
from ...service import OpenMemory
from .. import access, limits
from ..inputs import sent_form
from . import cookies

R = TypeVar("R")

# Each page and form is declared on one of these, which says who may use it.
readers = Blueprint("read", __name__)
writers = Blueprint("write", __name__)


@dataclass(frozen=True)
class Viewer:
    grant: Grant
    memory: OpenMemory

    @property
    def may_write(self) -> bool:
        return not self.grant.read_only

    @property
    def notebook(self) -> str | None:
        """The name that addresses must carry. The token's own notebook needs none."""
        return None if self.memory.name == (self.grant.notebook or DEFAULT_NOTEBOOK) else self.memory.name

    @property
    def server_url(self) -> str:
        scheme = "https" if cookies.is_https() else "http"
        return self.memory.settings.public_url or f"{scheme}://{request.host}{request.script_root}"

    @cached_property
    def as_of(self) -> AsOf:
        return self.memory.as_of()

    def call(self, operation: Operation[R], **fields: Any) -> R:
        return limits.call(self.memory, operation, fields)

    def href(self, endpoint: str, **values: Any) -> str:
        """An address in this notebook. Blank values are left out."""
        values.setdefault("notebook", self.notebook)
        return url_for(f"dashboard.{endpoint}", **{key: value for key, value in values.items() if value})


viewer = cast(Viewer, LocalProxy(lambda: g.viewer))  # of this request, once it is admitted


@readers.before_request
def _admit_reader() -> None:
    refuse_outsiders()
    grant = known_grant() if access.service.settings.grants else access.LOCAL_OWNER
    if grant is None:
        raise Unauthorized("You are signed out, so nothing was changed.")
    g.viewer = Viewer(grant, access.open_memory(grant))


@writers.before_request
def _admit_writer() -> None:
    _admit_reader()
    access.require_writer(viewer.grant)
    if request.method == "POST":
        require_form_key(sent_form().get("csrf"))


def known_grant() -> Grant | None:
    return access.bearer() or cookies.signed_in()


def refuse_outsiders() -> None:
    access.refuse_strangers()
    # A link on another site is allowed, since that site cannot read the page that opens.
    fetched_as = request.headers.get("Sec-Fetch-Mode", "navigate"), request.headers.get("Sec-Fetch-Dest", "document")
    is_link = request.method in ("GET", "HEAD") and fetched_as == ("navigate", "document")
    if not is_link or request.origin:
        access.refuse_foreign_pages()


def require_form_key(given: str | None) -> None:
    if not cookies.is_form_key(given):
        raise Forbidden("That page was out of date, or cookies are off, so nothing was changed. Try again.")
