"""Random operations, restarts and clock jumps through two open services, against a plain model of the rules.

The suite runs a few fixed cases. EBBNOTE_TEST_EXAMPLES=2000 runs that many new ones.
"""

import math
import os
from datetime import datetime, timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from app.store.file import compactor
from tests.support import Clock

NOTEBOOKS = ("default", "Default")
WORDS = ("wombat", "quokka", "numbat", "dingo", "galah", "bilby")

handles = st.integers(0, 1)
words = st.sampled_from(WORDS)
# A place among all ids that the test has seen, so that some are forgotten, and some belong to the other notebook.
places = st.integers(0, 30)
described = st.fixed_dictionaries(
    {},
    optional={
        "tags": st.sampled_from([[], ["a"], ["b", "a"]]),
        "score": st.sampled_from([0.1, 0.5, 0.9]),
        "category": st.sampled_from(["tech", "event"]),
        "pinned": st.booleans(),
    },
)


def written(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Machine(RuleBasedStateMachine):
    def __init__(self, open_api, clock):
        super().__init__()
        self.open_api, self.clock = open_api, clock
        clock.now = Clock().now
        self.apis = [open_api(), open_api()]
        self.models = {name: {} for name in NOTEBOOKS}
        self.name = NOTEBOOKS[0]
        self.ids = ["nosuchid"]

    def teardown(self):
        for name in NOTEBOOKS:
            self.apis[0].delete(f"/notebooks/{name}")
        for api in self.apis:
            api.service.close()

    @property
    def notes(self):
        return self.models[self.name]

    def call(self, handle, method, path, status=200, **options):
        self.now = self.clock.now = self.clock.now.replace(microsecond=0)
        response = self.apis[handle].open(path, method=method, headers={"X-Notebook": self.name}, **options)
        assert response.status_code == status, response.text
        return response.json

    def id_at(self, place):
        """Mostly one that exists."""
        ids = list(self.notes) if self.notes and place < 26 else self.ids
        return ids[place % len(ids)]

    def age(self, note):
        return (self.now - datetime.fromisoformat(note["last_reviewed"])) / timedelta(days=1)

    def band(self, note):
        strength = 1 if note["pinned"] else math.exp(-max(self.age(note), 0) / note["stability"])
        return "active" if strength >= 0.7 else "decaying" if strength >= 0.3 else "fading"

    def live(self):
        return [note for note in self.notes.values() if not note["archived"]]

    def strengthen(self, note, at):
        note["stability"] = min(note["stability"] * 1.5, 36_500)
        note["review_count"] += 1
        note["last_reviewed"] = at

    def repeat_of(self, word, category, at):
        for note in self.live():
            is_event = "event" in (category, note["category"])
            if note["text"].lower().rstrip(".") == word and not (is_event and note["created"][:10] != at[:10]):
                return note
        return None

    @rule(
        handle=handles,
        word=words,
        shape=st.sampled_from([str, str.title, "{}.".format]),
        fields=described,
        days_ago=st.sampled_from([0, 0, 1, 40]),
        replaces=st.none() | places,
    )
    def remember(self, handle, word, shape, fields, days_ago, replaces):
        at = written(self.clock.now - timedelta(days=days_ago))
        body = {"text": shape(word), "distill": False, **fields} | ({"created": at} if days_ago else {})
        note, old = self.repeat_of(word, fields.get("category"), at), None
        if replaces is not None:
            body["replaces"] = self.id_at(replaces)
            old = self.notes.get(body["replaces"])
            if old is None or old is note or old["replaced_by"] not in (None, note and note["id"]):
                self.call(handle, "POST", "/remember", 409 if old else 404, json=body)
                return
        reply = self.call(handle, "POST", "/remember", 200 if note else 201, json=body)
        if note:
            if at[:10] > note["last_reviewed"][:10]:
                self.strengthen(note, at)
            note |= {name: max(at, note[name]) for name in ("last_stated", "last_reviewed")}
        else:
            self.ids.append(id := reply["note"]["id"])
            note = self.notes[id] = {"id": id, "text": body["text"], "original": None, "tags": [], "score": 0.5}
            note |= {"category": "general", "source": "", "created": at, "last_stated": at, "last_reviewed": at}
            note |= {"review_count": 0, "stability": 1, "pinned": False, "archived": False, "replaced_by": None}
        note |= fields
        if old:
            old |= {"archived": True, "replaced_by": note["id"]}
        assert reply["note"] | note == reply["note"]

    @rule(handle=handles, told=st.lists(words, min_size=2, max_size=4))
    def remember_several(self, handle, told):
        for word in told:
            self.remember(handle, word, str, {}, 0, None)

    @rule(handle=handles, place=places, word=st.none() | words, fields=described)
    def edit(self, handle, place, word, fields):
        note = self.notes.get(id := self.id_at(place))
        fields = fields | ({"text": word} if word else {})
        self.call(handle, "PATCH", f"/notes/{id}", 200 if note else 404, json=fields)
        if note:
            if word not in (None, note["text"]):
                note["last_stated"] = max(note["last_stated"], written(self.now))
            note |= fields

    @rule(handle=handles, verb=st.sampled_from(["review", "archive", "forget"]), at=st.lists(places, max_size=3))
    def in_bulk(self, handle, verb, at):
        ids = [self.id_at(place) for place in at]
        are_known = set(ids) <= set(self.notes)
        self.call(handle, "POST", f"/{verb}", 200 if are_known else 404, json={"ids": ids})
        for id in set(ids) if are_known else ():
            if verb == "review":
                self.strengthen(self.notes[id], written(self.now))
            elif verb == "archive":
                self.notes[id]["archived"] = True
            else:
                heir = self.notes.pop(id)["replaced_by"]
                for note in self.notes.values():
                    if note["replaced_by"] == id:
                        note["replaced_by"] = None if heir == note["id"] else heir

    @rule(handle=handles, place=places)
    def restore(self, handle, place):
        note = self.notes.get(id := self.id_at(place))
        self.call(handle, "POST", f"/restore/{id}", 200 if note else 404)
        if note:
            note |= {"archived": False, "replaced_by": None}

    @rule(handle=handles, place=places)
    def archive_and_think_again(self, handle, place):
        self.in_bulk(handle, "archive", [place])
        self.restore(1 - handle, place)

    @rule(handle=handles, days=st.sampled_from([0, 30]), apply=st.booleans())
    def tidy(self, handle, days, apply):
        reply = self.call(handle, "POST", "/tidy", json={"days": days, "apply": apply})
        due = [n for n in self.live() if self.band(n) == "fading" and self.age(n) >= days and n["score"] <= 0.5]
        assert {note["id"] for note in reply["notes"]} == {note["id"] for note in due}
        for note in due:
            note["archived"] = apply

    @rule(handle=handles, word=words)
    def ask(self, handle, word):
        found = self.call(handle, "GET", f"/ask?q={word}&top_k=100")["notes"]
        live = {note["id"]: note for note in self.live()}
        assert all(note | live[note["id"]] == note for note in found)
        assert {id for id, note in live.items() if word in note["text"].lower()} <= {note["id"] for note in found}

    @rule(handle=handles)
    def heartbeat(self, handle):
        counts = self.call(handle, "GET", "/heartbeat")["counts"]
        assert counts == {band: sum(self.band(note) == band for note in self.live()) for band in counts}

    @rule(handle=handles, sort=st.sampled_from(["weakest", "newest"]))
    def page_through(self, handle, sort):
        seen, query = [], {"sort": sort, "limit": 2}
        while query.get("cursor", "") is not None:
            page = self.call(handle := 1 - handle, "GET", "/notes", query_string=query)
            seen += [note["id"] for note in page["notes"]]
            query["cursor"] = page["next"]
        if sort == "newest":
            expected = sorted(self.live(), key=lambda note: note["created"])[::-1]
        else:
            expected = sorted(self.live(), key=lambda n: 0 if n["pinned"] else -max(self.age(n), 0) / n["stability"])
        assert seen == [note["id"] for note in expected]

    @precondition(lambda self: len(self.notes) > 2)
    @rule(handle=handles, comes_back=st.booleans())
    def delete_the_notebook(self, handle, comes_back):
        backup = self.call(handle, "GET", "/export")
        assert self.call(handle, "DELETE", f"/notebooks/{self.name}") == {"deleted": len(self.notes)}
        if comes_back:
            imported = [self.call(handle, "POST", "/import", json=backup)["imported"] for handle in (0, 1)]
            assert imported == [len(self.notes), 0]
            self.apis[handle].service.backfill.finish(self.name)
        else:
            self.notes.clear()

    @rule()
    def turn_to_the_other_notebook(self):
        self.name = NOTEBOOKS[self.name == NOTEBOOKS[0]]

    @rule(hours=st.sampled_from([0.01, 9, 13, 30, 1000, -0.01, -30, -1000]))
    def jump(self, hours):
        self.clock.advance(hours=hours)

    @rule(handle=handles, is_clean=st.booleans())
    def restart(self, handle, is_clean):
        service = self.apis[handle].service
        if not is_clean and service.store.kind == "file":
            service.store._compactor._due.clear()  # as after a kill, the journal stays
        service.close()
        self.apis[handle] = self.open_api()

    @rule(handle=handles)
    def compare(self, handle):
        exported = self.call(handle, "GET", "/export")["notes"]
        assert [note | model for note, model in zip(exported, self.notes.values(), strict=True)] == exported
        stats = self.call(handle, "GET", "/stats")
        live = len(self.live())
        assert (stats["notes"], stats["archived"], stats["pending"]) == (live, len(self.notes) - live, 0)

    @invariant()
    def the_first_service_agrees(self):
        """The second looks only now and then, so that it often has much to catch up on."""
        self.compare(0)


def test_both_stores_behave_as_the_model(open_api, clock, monkeypatch):
    examples = int(os.environ.get("EBBNOTE_TEST_EXAMPLES", 0))
    monkeypatch.setattr(compactor, "DELAY", 0.05 if examples else 3600)  # a long run also races the compactor

    run_state_machine_as_test(
        lambda: Machine(open_api, clock),
        settings=settings(
            max_examples=examples or 10,
            stateful_step_count=40,
            derandomize=not examples,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
