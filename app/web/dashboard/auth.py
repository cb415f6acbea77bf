"""Who is looking at the dashboard, and whether the form that they sent is one of ours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from flask import g, request, url_for

from ...config import DEFAULT_NOTEBOOK, Grant
from ...domain.curve import AsOf
from ...domain.errors import Forbidden, Unauthorized
from ...service import OpenMemory
from .. import access, inputs
from . import cookies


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

    def href(self, endpoint: str, **values: Any) -> str:
        """An address in this notebook. Blank values are left out."""
        values.setdefault("notebook", self.notebook)
        return url_for(f"dashboard.{endpoint}", **{key: value for key, value in values.items() if value})


def authenticate(*, to_write: bool = False) -> Viewer:
    refuse_outsiders()
    grant = known_grant() if access.service().settings.grants else access.LOCAL_OWNER
    if grant is None:
        raise Unauthorized("You are signed out, so nothing was changed.")
    viewer = g.viewer = Viewer(grant, access.open_memory(grant))
    if to_write:
        access.require_writer(grant)
    return viewer


def authenticate_writer() -> tuple[Viewer, dict[str, Any]]:
    viewer = authenticate(to_write=True)
    require_form_key(sent_form().get("csrf"))
    return viewer, sent_form()


def known_grant() -> Grant | None:
    return access.bearer() or cookies.signed_in()


def refuse_outsiders() -> None:
    access.refuse_strangers()
    # A link on another site is allowed, since that site cannot read the page that opens.
    is_link = request.method in ("GET", "HEAD") and request.headers.get("Sec-Fetch-Dest", "document") == "document"
    if not (is_link and request.headers.get("Sec-Fetch-Mode", "navigate") == "navigate") or request.origin:
        access.refuse_foreign_pages()


def sent_form() -> dict[str, Any]:
    if "form" not in g:
        g.form = inputs.body_fields()
    return dict(g.form)


def require_form_key(given: object) -> None:
    if not cookies.is_form_key(given):
        raise Forbidden("That page was out of date, or cookies are off, so nothing was changed. Try again.")


def here() -> str:
    """The address for a form on this page to come back to. A page that answered a form cannot be fetched again."""
    query = quote(request.query_string, safe="%&=+/:@,;?!$'()*")
    return f"{quote(request.script_root + request.path)}?{query}".removesuffix("?") if request.method == "GET" else ""


def way_back(given: object) -> str:
    """The address that a form or a link named, unless it leads off the dashboard. Otherwise the notebook's home."""
    root, address = url_for("dashboard.home.page"), given if isinstance(given, str) else ""
    path = address.partition("?")[0]
    # A browser would follow these out of the dashboard.
    has_dots = ".." in path.lower().replace("%2e", ".").replace("\\", "/").split("/")
    is_ours = path == root or path.startswith(f"{root}dashboard/")
    if is_ours and address.isascii() and address.isprintable() and not has_dots:
        return address
    return url_for("dashboard.home.page", notebook=request.args.get("notebook"))
