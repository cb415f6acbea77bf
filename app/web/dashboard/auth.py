"""Who is looking at the dashboard, and whether the form that they sent is one of ours."""

from dataclasses import dataclass
from typing import Any

from flask import g, request, url_for

from ...config import DEFAULT_NOTEBOOK, Grant
from ...domain.errors import Forbidden, Unauthorized
from ...service import Memory
from .. import access, inputs
from . import cookies


@dataclass(frozen=True)
class Visit:
    grant: Grant
    memory: Memory

    @property
    def may_write(self) -> bool:
        return not self.grant.read_only

    def href(self, endpoint: str, **values: Any) -> str:
        """An address in this notebook. Blank values are left out."""
        name = self.memory.name
        values.setdefault("notebook", None if name == (self.grant.notebook or DEFAULT_NOTEBOOK) else name)
        return url_for(f"dashboard.{endpoint}", **{key: value for key, value in values.items() if value})


def admit() -> Visit:
    refuse_outsiders()
    grant = known_grant() if access.service().settings.grants else access.LOCAL_OWNER
    if grant is None:
        raise Unauthorized("You are signed out, so nothing was changed. Sign in, then try again.")
    visit = g.visit = Visit(grant, access.open_memory(grant))
    return visit


def admit_writer() -> tuple[Visit, dict[str, Any]]:
    visit = admit()
    access.require_writer(visit.grant)
    return visit, own_form()


def known_grant() -> Grant | None:
    return access.bearer() or cookies.signed_in()


def refuse_outsiders() -> None:
    access.refuse_strangers()
    # Another site may send the user here, but gets no sight of what opens.
    is_link = request.method in ("GET", "HEAD") and request.headers.get("Sec-Fetch-Dest", "document") == "document"
    if not (is_link and request.headers.get("Sec-Fetch-Mode", "navigate") == "navigate") or request.origin:
        access.refuse_foreign_pages()


def own_form() -> dict[str, Any]:
    form = inputs.body_fields()
    require_form_key(form.pop("csrf", None))
    return form


def require_form_key(given: object) -> None:
    if not cookies.is_form_key(given):
        raise Forbidden("This form is out of date, or cookies are off. Go back, load the page again and retry.")


def here() -> str:
    """The address for a form on this page to come back to. A page that answered a form cannot be fetched again."""
    return request.full_path.removesuffix("?") if request.method == "GET" else ""


def local_path(given: object, otherwise: str) -> str:
    """A way back that a form or a link named, unless it leads off the dashboard."""
    is_plain = isinstance(given, str) and given.isascii() and given.isprintable()
    return str(given) if is_plain and f"{given}?".startswith(("/?", "/dashboard/")) else otherwise
