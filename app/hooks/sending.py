"""Sending what waits in the queue to the notebook."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ..api import replies
from ..client.transport import Server
from ..domain.errors import Invalid, TooLarge, Unavailable
from ..user import prompt_queue
from ..user.place import Place

if TYPE_CHECKING:
    from ..mcp.tools import Call as OpenCall

Call = Callable[[str, Mapping[str, Any], Any], Any]  # a route, its fields, and the type of its reply

_ALWAYS_REFUSED = (Invalid, TooLarge)  # such a call is dropped, or it would hold up the others


@contextmanager
def connected(place: Place, patience: float, open_call: "OpenCall | None" = None) -> Iterator[Call]:
    """`open_call` is that of a process which has the notebook open already."""
    if place.server:
        yield Server(*place.server, place.notebook, patience).call
    elif open_call:
        from ..operations import GROUPS

        by_route = {operation.route: operation for group in GROUPS.values() for operation in group}
        yield lambda route, fields, _: open_call(by_route[route], fields)
    else:
        from ..client.callers import open_caller  # with a server, a hook takes half as long without these

        with closing(open_caller(place)) as caller, connected(place, patience, caller.call) as call:
            yield call


def keep_waiting(call: Call) -> None:
    for fields in prompt_queue.take(prompt_queue.EXCHANGES):
        with suppress(*_ALWAYS_REFUSED):
            call("POST /conversations", fields, replies.KeptConversation)


def capture_waiting(call: Call) -> Iterator[tuple[prompt_queue.Fields, replies.Captured]]:
    """A prompt waits until it has been judged with the model. Capturing it twice adds nothing."""
    fallback = None
    for fields in prompt_queue.take(prompt_queue.PROMPTS):
        with suppress(*_ALWAYS_REFUSED):
            reply = call("POST /capture", fields, replies.Captured)
            yield fields, reply
            if "no_model" in reply.warning_codes:
                raise Unavailable(" ".join(reply.warnings))
            if "no_llm" in reply.warning_codes:
                fallback = " ".join(reply.warnings)
    if fallback:  # they are captured, but `doctor` is to show the cause
        raise Unavailable(fallback)
