"""A hook's calls to the notebook, and sending it what waits in the queue."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..api import replies
from ..client.transport import Server
from ..domain.errors import Invalid, TooLarge, Unavailable
from ..user import prompt_queue
from ..user.place import Place
from .state import is_failing, unmade_mark

if TYPE_CHECKING:
    from ..client.callers import Caller

R = TypeVar("R")

_ALWAYS_REFUSED = (Invalid, TooLarge)  # such a call is dropped, or it would hold up the others


@dataclass
class AgentsNotebook:
    place: Place
    patience: float  # seconds, for a server
    caller: "Caller | None"  # of a process that has the notebook open. One that is opened here closes with the process.

    def call(self, route: str, fields: Mapping[str, Any], gives: type[R]) -> R:
        """By route, since importing the operations would double a hook's time with a server."""
        if server := self.place.server:
            return Server(*server, self.place.notebook, self.patience).call(route, fields, gives)
        from ..client.callers import open_caller
        from ..operations import GROUPS

        self.caller = self.caller or open_caller(self.place)
        operation = next(one for group in GROUPS.values() for one in group if one.route == route)
        return cast(R, self.caller.call(operation, fields))

    def keep_waiting(self) -> None:
        if is_failing():  # no recall has seen the notebook since these began to wait
            discard_if_deleted(self.call("GET /briefing", {}, replies.Briefing))
        for fields in prompt_queue.take(prompt_queue.EXCHANGES):
            with suppress(*_ALWAYS_REFUSED):
                self.call("POST /conversations", fields, replies.KeptConversation)

    def capture_waiting(self) -> Iterator[tuple[dict[str, Any], replies.Captured]]:
        """A prompt waits until it has been judged with the model. Capturing it twice adds nothing."""
        fallback = None
        for fields in prompt_queue.take(prompt_queue.PROMPTS):
            with suppress(*_ALWAYS_REFUSED):
                reply = self.call("POST /capture", fields, replies.Captured)
                yield fields, reply
                if "no_model" in reply.warning_codes:
                    raise Unavailable(" ".join(reply.warnings))
                if "no_llm" in reply.warning_codes:
                    fallback = " ".join(reply.warnings)
        if fallback:  # they are captured, but `doctor` is to show the cause
            raise Unavailable(fallback)


def discard_if_deleted(reply: replies.Warned, spared: int = 0) -> None:
    """Setup makes the notebook, so one that is missing was deleted, perhaps from another machine."""
    if "no_notebook" not in reply.warning_codes:
        unmade_mark().unlink(missing_ok=True)
    elif not unmade_mark().exists():
        prompt_queue.keep_newest(spared)
