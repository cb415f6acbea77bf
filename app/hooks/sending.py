"""Sending what waits in the queue to the notebook."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..api import replies
from ..client.transport import Server
from ..domain.errors import Invalid, TooLarge, Unavailable
from ..user import prompt_queue
from ..user.place import Place
from .state import is_failing, unmade_mark

if TYPE_CHECKING:
    from ..mcp.tools import Call

# A route, its fields, and the type of its reply. Importing the operations would double a hook's time with a server.
Request = Callable[[str, Mapping[str, Any], Any], Any]

_ALWAYS_REFUSED = (Invalid, TooLarge)  # such a request is dropped, or it would hold up the others


def connect(place: Place, patience: float, call: "Call | None") -> Request:
    """`call` is that of a process which has the notebook open. One that is opened here closes with the process."""
    if place.server:
        return Server(*place.server, place.notebook, patience).call
    from ..client.callers import open_caller
    from ..operations import GROUPS

    by_route = {operation.route: operation for group in GROUPS.values() for operation in group}
    local = call or open_caller(place).call
    return lambda route, fields, _: local(by_route[route], fields)


def discard_if_deleted(reply: replies.Warned, spared: int = 0) -> None:
    """Setup makes the notebook, so one that is missing was deleted, perhaps from another machine."""
    if "no_notebook" not in reply.warning_codes:
        unmade_mark().unlink(missing_ok=True)
    elif not unmade_mark().exists():
        prompt_queue.keep_newest(spared)


def keep_waiting(request: Request) -> None:
    if is_failing():  # no recall has seen the notebook since these began to wait
        discard_if_deleted(request("GET /briefing", {}, replies.Briefing))
    for fields in prompt_queue.take(prompt_queue.EXCHANGES):
        with suppress(*_ALWAYS_REFUSED):
            request("POST /conversations", fields, replies.KeptConversation)


def capture_waiting(request: Request) -> Iterator[tuple[prompt_queue.Fields, replies.Captured]]:
    """A prompt waits until it has been judged with the model. Capturing it twice adds nothing."""
    fallback = None
    for fields in prompt_queue.take(prompt_queue.PROMPTS):
        with suppress(*_ALWAYS_REFUSED):
            reply = request("POST /capture", fields, replies.Captured)
            yield fields, reply
            if "no_model" in reply.warning_codes:
                raise Unavailable(" ".join(reply.warnings))
            if "no_llm" in reply.warning_codes:
                fallback = " ".join(reply.warnings)
    if fallback:  # they are captured, but `doctor` is to show the cause
        raise Unavailable(fallback)
