"""Templates to pages. Every value is escaped, and nothing is ever marked safe."""

import shlex
from functools import cache, partial
from pathlib import Path
from typing import Any

from flask import Response, g, request, url_for
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...api.text import counted, tokens
from ...domain.curve import STATUSES
from ...domain.note import CATEGORIES, KINDS
from ...domain.times import write_time
from ...mcp.agent_text import prompt_context, start_context
from .. import access
from . import auth, cookies, forms, highlight, wording


def render(template: str, status: int = 200, **values: Any) -> Response:
    notice = values.pop("notice", {})
    always: dict[str, Any] = {
        "viewer": g.get("viewer"),
        "notebook": request.args.get("notebook"),
        "csrf": cookies.form_key,
        "here": auth.here(),
        "can_sign_out": cookies.signed_in() is not None,
        "relative": partial(wording.relative, now=access.service().clock()),
        "notice": notice,
        "draft": notice.get("draft", {}),
    }
    page = _templates().get_template(f"{template}.html").render(always | values)
    # A refused form is shown again as it came, and it may have been refused for not being valid Unicode.
    return Response(page.encode(errors="replace"), notice.get("status", status))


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
    templates.globals.update(
        url_for=url_for, FIELDS=forms.FIELDS, CATEGORIES=CATEGORIES, KINDS=KINDS, STATUSES=STATUSES
    )
    templates.globals.update(start_context=start_context, prompt_context=prompt_context, tokens=tokens)
    templates.filters.update(counted=counted, moment=wording.moment, day=wording.day, label=wording.label)
    templates.filters.update(number="{:,}".format, iso=write_time, shell=shlex.quote)
    return templates
