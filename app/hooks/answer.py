"""Answering one event: queue what was said, recall, and capture."""

import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime

from ..api import UNASKED_RECALL, replies, text
from ..domain.errors import Forbidden
from ..domain.exchange import conversation_id
from ..domain.note import CAPTURED, PROJECT
from ..domain.times import write_time
from ..language.keepable import hidden_in, keepable
from ..mcp import agent_text
from ..user import exclusions, prompt_queue
from ..user.place import Place
from ..user.projects import project_of
from .event import Event, for_capture
from .sending import Call, capture_waiting
from .state import ConversationState, delete_old_states

_MOST_EXCLUDED = 900


def are_hooks_off(env: Mapping[str, str]) -> bool:
    return env.get("EBBNOTE_HOOKS", "").strip().lower() in ("off", "0", "false", "no")


def is_ignored(agent: str, event: Event, place: Place, env: Mapping[str, str]) -> bool:
    if are_hooks_off(env):
        exclusions.skip_conversation(event.source)
        return True
    # Cursor runs Claude Code's hooks beside its own.
    return agent == "claude" and bool(env.get("CURSOR_VERSION")) and "cursor" in place.agents


class Hook:
    """Its output is filled in step by step, so that a capture which is cut short does not lose the recall."""

    def __init__(self, agent: str, event: Event, place: Place) -> None:
        self.context: list[str] = []  # lines for the model
        self.messages: list[str] = []  # and for the user
        self.has_recalled = False
        self.state = ConversationState.load(f"{agent} {event.source} {event.subagent}")
        self._agent, self._event, self._place = agent, event, place
        self._project = project_of(event.folders[0])
        self._question = ""
        self._earlier_prompt_time = self.state.prompt_time
        self._choices = place.agents.get(agent, {"capture": not place.agents})
        # A subagent's prompt was written by a model.
        if event.subagent or any(map(exclusions.is_excluded, event.folders)):
            self._choices = {}

    def queue(self, held: ExitStack) -> None:
        """It needs no notebook. Until `held` closes no other process sends the prompt, to be recalled to itself."""
        event, state = self._event, self.state
        if event.kind == "prompt" and event.prompt:
            state.hidden = None
            state.save()  # whatever goes wrong next, the reply is not taken for the last prompt's
            self._queue_prompt(held)
        elif event.kind == "reply":
            self._queue_reply(held)
        elif event.trigger in ("compact", "manual") or event.name in ("PreCompact", "preCompact"):
            state.clear_context(event.transcript)
        elif event.kind == "start" and event.trigger != "resume":
            self.state = state = ConversationState(state.key, awaits_briefing=True)
            delete_old_states()
        state.save()

    def needs_recall(self) -> bool:
        if self._event.kind == "start":  # Gemini CLI drops the context after /clear, so the next prompt brings it
            return (self._agent, self._event.trigger) != ("gemini", "clear")
        return self._event.kind == "prompt" and bool(self._question or self.state.awaits_briefing)

    def recall(self, call: Call) -> None:
        if self._event.kind == "start" or self.state.awaits_briefing:
            self._brief(call)
        if self._question:
            self._ask(call)
        self.has_recalled = True

    def capture(self, call: Call) -> None:
        if self._place.any_agent("llm"):  # an LLM takes longer than a prompt may wait, so it reads them afterwards
            if self._earlier_prompt_time and self._event.source:
                since = {"source": self._event.source, "tag": CAPTURED, "since": _iso(self._earlier_prompt_time)}
                self._show_saved(call("GET /notes", since, replies.NotePage).notes)
            return
        for fields, reply in capture_waiting(call):
            if fields.get("source") == self._event.source:
                self._show_saved(reply.notes)
                self.state.seen += [note.id for note in reply.repeated if note.id not in self.state.seen]
                self.context += agent_text.capture_lines(reply)

    def _queue_prompt(self, held: ExitStack) -> None:
        event, state = self._event, self.state
        if not (kept := keepable(event.prompt)):
            return
        self._question, state.prompt_time = kept.prompt, time.time_ns()
        if self._choices.get("capture"):
            fields = self._fields("user", for_capture(event.typed)) | {"distill": self._choices.get("llm", False)}
            held.enter_context(prompt_queue.adding(prompt_queue.PROMPTS, state.prompt_time, fields))
        if self._choices.get("conversations") and event.source:
            fields = self._fields("user", kept.prompt)
            held.enter_context(prompt_queue.adding(prompt_queue.EXCHANGES, state.prompt_time, fields))
            state.hidden = hidden_in(event.prompt)

    def _queue_reply(self, held: ExitStack) -> None:
        """It is sent alone, and the notebook joins it to its prompt. So no copy of the prompt waits for it."""
        event, state = self._event, self.state
        if event.prompt and not state.prompt_time:  # Gemini CLI repeats the prompt, whose own event was missed
            self._queue_prompt(held)
        if state.hidden is None or not self._choices.get("conversations"):
            return
        if (kept := keepable("The prompt was kept already.", event.reply, state.hidden)) and kept.reply:
            fields, suffix = self._fields("assistant", kept.reply), f"_{time.time_ns()}"
            held.enter_context(prompt_queue.adding(prompt_queue.EXCHANGES, state.prompt_time, fields, suffix))
        # A prompt can get a second reply, such as when a background task ends. Fingerprints are not kept for that.
        state.hidden = None if state.hidden else []

    def _fields(self, role: str, content: str) -> prompt_queue.Fields:
        about = {"source": self._event.source, "project": self._project, "created": _iso(self.state.prompt_time)}
        return {"messages": [{"role": role, "content": content}], **about}

    def _brief(self, call: Call) -> None:
        reply = call("GET /briefing", {"project": self._project or agent_text.NO_PROJECT}, replies.Briefing)
        _discard_queue_if_deleted(reply)
        is_first = self.state.awaits_briefing
        reply.notes = [note for note in reply.notes if self._is_new(note.id)]
        reply.recent = [one for one in reply.recent if is_first and one.source != self._event.source]
        self.context += agent_text.briefing_lines(reply, saves_unasked=is_first and bool(self._choices.get("capture")))
        self.state.awaits_briefing = False

    def _ask(self, call: Call) -> None:
        source, compacted = self._event.source, self.state.compacted
        excluded = [*self.state.seen[-_MOST_EXCLUDED:], *([] if compacted else [conversation_id(source)])]
        asked = {"q": self._question, "project": self._project, "exclude": excluded, **UNASKED_RECALL}
        try:
            reply = call("POST /ask", asked | {"review": True}, replies.AskReply)
        except Forbidden:  # the token may only read
            reply = call("POST /ask", asked, replies.AskReply)
        _discard_queue_if_deleted(reply)
        notes = [note for note in reply.notes if self._project or not any(t.startswith(PROJECT) for t in note.tags)]
        exchanges = [one for one in reply.exchanges if one.source != source or (compacted and one.created < compacted)]
        reply.notes = [note for note in notes if self._is_new(note.id)]
        reply.exchanges = [one for one in exchanges if self._is_new(one.id)]
        self.context += agent_text.recall_lines(reply)

    def _show_saved(self, notes: Iterable[replies.Note]) -> None:
        new = (note for note in notes if self._is_new(note.id))
        self.messages += [f"Ebbnote saved [{note.id}] {text.one_line(note.text, text.WIDTH)}" for note in new]

    def _is_new(self, id: str) -> bool:
        """It then counts as seen."""
        is_new = not self.state.has_seen(id, self._event.transcript)
        self.state.seen += [] if id in self.state.seen else [id]
        return is_new


def _discard_queue_if_deleted(reply: replies.Warned) -> None:
    """Setup makes the notebook, so one that is missing was deleted, perhaps from another machine."""
    if "no_notebook" in reply.warning_codes:
        for kind in (prompt_queue.PROMPTS, prompt_queue.EXCHANGES):
            list(prompt_queue.take(kind))


def _iso(nanoseconds: int) -> str:
    return write_time(datetime.fromtimestamp(nanoseconds / 1e9, UTC))
