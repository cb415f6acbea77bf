"""Templates to pages. Every value is escaped, and nothing is ever marked safe."""

import shlex
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from flask import Response, g, request, url_for
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...api.text import counted, tokens
from ...domain.curve import STATUSES
from ...domain.note import CATEGORIES, KINDS
from ...domain.times import write_time
from ...mcp.agent_text import prompt_context, start_context
from .. import access
from . import cookies, forms, highlight, wording

PAGE = 30  # rows of a list


def render(template: str, status: int = 200, **values: Any) -> Response:
    notice = cookies.notice()
    always: dict[str, Any] = {
        "viewer": g.get("viewer"),
        "notebook": request.args.get("notebook"),
        "csrf": cookies.form_key,
        "here": here(),
        "can_sign_out": cookies.signed_in() is not None,
        "relative": partial(wording.relative, now=access.service.clock()),
        "notice": notice,
        "draft": notice.get("draft", {}),
    }
    page = _templates().get_template(f"{template}.html").render(always | values)
    # An error may quote a file or a path that is not valid Unicode.
    return Response(page.encode(errors="replace"), notice.get("status", status))


def here() -> str:
    """The address for a form on this page to come back to. A page that answered a form cannot be fetched again."""
    if request.method != "GET":
        return ""
    query = quote(request.query_string, safe="%&=+/:@,;?!$'()*")
    return f"{quote(request.root_path + request.path)}?{query}".removesuffix("?")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(excerpt=highlight.excerpt, difference=highlight.difference, mention=highlight.mention)
    templates.globals.update(FIELDS=forms.FIELDS, CATEGORIES=CATEGORIES, KINDS=KINDS, STATUSES=STATUSES)
    templates.globals.update(url_for=url_for, start_context=start_context, prompt_context=prompt_context, tokens=tokens)
    templates.filters.update(counted=counted, moment=wording.moment, day=wording.day, label=wording.label)
    templates.filters.update(number="{:,}".format, iso=write_time, shell=shlex.quote)
    return templates
