"""Answering one event: queue what was said, recall, and capture."""

import os
import time
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime

from ..api import UNASKED_RECALL, replies, text
from ..domain.errors import Forbidden
from ..domain.exchange import conversation_id
from ..domain.note import CAPTURED, NO_PROJECT
from ..domain.times import write_time
from ..language.keepable import Masking
from ..language.repeats import without_repeats
from ..mcp import agent_text
from ..user import exclusions, prompt_queue
from ..user.projects import project_of
from .event import Event, for_capture
from .sending import AgentsNotebook, discard_if_deleted
from .state import ConversationState, delete_old_states

_MOST_EXCLUDED = 900
_MOST_QUOTED = 2


class Hook:
    """Its output is filled in step by step, so that a capture which is cut short does not lose the recall."""

    def __init__(self, agent: str, event: Event, notebook: AgentsNotebook) -> None:
        self.context: list[str] = []  # lines for the model
        self.messages: list[str] = []  # and for the user
        self.needs_recall = False
        self.state = ConversationState.load(f"{agent} {event.source} {event.subagent}")
        self._agent, self._event, self._notebook = agent, event, notebook
        self._project = project_of(event.folders[0])
        self._question = ""
        self._queued = 0  # how many prompts this event has added to the queue
        self._earlier_prompt_time = self.state.prompt_time
        self._choices = notebook.place.agents.get(agent, {"capture": not notebook.place.agents})
        # A subagent's prompt was written by a model.
        if event.subagent or any(map(exclusions.is_excluded, event.folders)):
            self._choices = {}

    def queue(self, held: ExitStack) -> None:
        """It needs no notebook. The prompt is locked until `held` closes, so that it is not recalled to itself."""
        event = self._event
        if event.kind == "prompt" and event.prompt:
            self._queue_prompt(held)
        elif event.kind == "reply":
            self._queue_reply()
        elif event.trigger in ("compact", "manual") or event.name in ("PreCompact", "preCompact"):
            self.state.clear_context(event.transcript)
        elif event.kind == "start" and event.trigger != "resume":
            self.state = ConversationState(self.state.key, awaits_briefing=True)
            delete_old_states()
        self.state.save()
        if event.kind == "start":  # Gemini CLI drops the context after /clear, so the next prompt brings it
            self.needs_recall = (self._agent, event.trigger) != ("gemini", "clear")
        elif event.kind == "prompt":
            self.needs_recall = bool(self._question or self.state.awaits_briefing)

    def recall(self) -> None:
        if self._event.kind == "start" or self.state.awaits_briefing:
            self._brief()
        if self._question:
            self._ask()
        self.needs_recall = False

    def capture(self) -> None:
        source = self._event.source
        if not self._notebook.place.any_agent("llm"):
            for fields, reply in self._notebook.capture_waiting():
                if fields.get("source") == source:
                    self._show_saved(reply.notes)
                    self.state.seen += [note.id for note in reply.repeated if note.id not in self.state.seen]
                    self.context += agent_text.capture_lines(reply)
        elif self._earlier_prompt_time and source:
            # An LLM takes longer than a prompt may wait. So this shows what it has saved of the prompt before.
            since = {"source": source, "tag": CAPTURED, "since": _iso(self._earlier_prompt_time)}
            self._show_saved(self._notebook.call("GET /notes", since, replies.NotePage).notes)

    def _queue_prompt(self, held: ExitStack) -> None:
        event, state = self._event, self.state
        masking = state.masking
        # Until this prompt is kept, its reply must not be taken for that of the prompt before.
        state.masking = Masking(set(masking.hidden), withholds_reply=True, is_unanswered=True)
        state.save()
        self._question = masking.prompt(event.prompt)
        keeps_conversation = self._choices.get("conversations") and event.source
        if self._question:
            state.prompt_time = time.time_ns()
            if self._choices.get("capture"):
                typed = without_repeats(for_capture(event.typed), masking.hidden)
                fields = self._fields("user", typed) | {"distill": self._choices.get("llm", False)}
                held.enter_context(prompt_queue.add(prompt_queue.PROMPTS, state.prompt_time, fields))
                self._queued = 1
            if keeps_conversation:
                fields = self._fields("user", self._question)
                prompt_queue.add(prompt_queue.EXCHANGES, state.prompt_time, fields).close()
        if keeps_conversation:
            state.masking = masking
        elif self._choices.get("capture"):  # a later prompt may repeat a secret
            state.masking.hidden = masking.hidden

    def _queue_reply(self) -> None:
        """It is sent alone, and the notebook joins it to its prompt. So no copy of the prompt waits for it."""
        event, state = self._event, self.state
        if event.prompt and not state.prompt_time:  # Gemini CLI repeats the prompt, whose own event was missed
            with ExitStack() as held:
                self._queue_prompt(held)
        if not self._choices.get("conversations"):
            state.masking.is_unanswered = False
        elif reply := state.masking.reply(event.reply):
            fields = self._fields("assistant", reply)
            prompt_queue.add(prompt_queue.EXCHANGES, state.prompt_time, fields, f"_{time.time_ns()}").close()

    def _fields(self, role: str, content: str) -> dict[str, object]:
        about = {"source": self._event.source, "project": self._project, "created": _iso(self.state.prompt_time)}
        return {"messages": [{"role": role, "content": content}], "folders": self._event.folders, **about}

    def _brief(self) -> None:
        reply = self._notebook.call("GET /briefing", {"project": self._project or NO_PROJECT}, replies.Briefing)
        discard_if_deleted(reply, spared=self._queued)
        is_first = self.state.awaits_briefing
        reply.notes = [note for note in reply.notes if self._is_new(note.id)]
        reply.recent = [one for one in reply.recent if is_first and one.source != self._event.source]
        self.state.awaits_briefing = False
        if self._event.trigger == "fork":  # its context holds the briefing. The event does not name the parent.
            self.state.forked_from = reply.recent[0].source if reply.recent else ""
            return
        saves_unasked = is_first and self._choices.get("capture", False)
        self.context += agent_text.briefing_lines(reply, saves_unasked=saves_unasked)

    def _ask(self) -> None:
        source = self._event.source
        seen = self.state.seen[-_MOST_EXCLUDED:]
        excluded = [*seen, conversation_id(source)]
        # Without a transcript, nothing shows which exchanges a fork has inherited.
        if self.state.forked_from and not os.path.isfile(self._event.transcript):
            excluded.append(conversation_id(self.state.forked_from))
        asked = {"q": self._question, "project": self._project or NO_PROJECT, "exclude": excluded, **UNASKED_RECALL}
        try:
            reply = self._notebook.call("POST /ask", asked | {"review": True}, replies.AskReply)
        except Forbidden:  # the token may only read
            reply = self._notebook.call("POST /ask", asked, replies.AskReply)
        discard_if_deleted(reply, spared=self._queued)
        if self.state.compacted and source:  # what this conversation said before then has left the context
            earlier = asked | {"exclude": seen, "source": source, "until": write_time(self.state.compacted)}
            reply.exchanges = self._notebook.call("POST /ask", earlier, replies.AskReply).exchanges + reply.exchanges
        reply.notes = [note for note in reply.notes if self._is_new(note.id)]
        exchanges = [one for one in reply.exchanges if one.passage not in self._question][:_MOST_QUOTED]
        reply.exchanges = [one for one in exchanges if self._is_new(one.id, one.passage)]
        self.context += agent_text.recall_lines(reply)

    def _show_saved(self, notes: Iterable[replies.Note]) -> None:
        new = (note for note in notes if self._is_new(note.id))
        self.messages += [f"Ebbnote saved [{note.id}] {text.one_line(note.text, text.WIDTH)}" for note in new]

    def _is_new(self, id: str, passage: str = "") -> bool:
        """It then counts as seen."""
        if id in self.state.seen:
            return False
        self.state.seen.append(id)
        return not self.state.is_in_transcript(self._event.transcript, id, passage)


def _iso(nanoseconds: int) -> str:
    return write_time(datetime.fromtimestamp(nanoseconds / 1e9, UTC))
