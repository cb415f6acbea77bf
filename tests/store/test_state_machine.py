"""Random operations, restarts and clock jumps through two open services, against a plain model of the rules.

The suite runs a few fixed cases. EBBNOTE_TEST_EXAMPLES=2000 runs that many new ones.
"""

import math
import os
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from app.store.file import compactor
from tests.support import Clock, files_holding

NOTEBOOKS = ("default", "Default")
WORDS = ("wombat", "quokka", "numbat", "dingo", "galah", "bilby")
# Each pair's second is likely to put its first in doubt.
UPDATES = [("I live in Oslo", "I live in Bergen now"), ("My rent is 900 euros", "My rent is now 950 euros")]
FACTS = ("I am allergic to peanuts.", "My sister lives in Lisbon.")
FIRST_SETTINGS = {"curve": "adaptive", "tz": "UTC", "conversation_days": None}
PROJECT_OF = {"one": "shop", "two": "blog", "three": None}  # by source

sources = st.sampled_from(list(PROJECT_OF))
projects = st.sampled_from(list(PROJECT_OF.values()))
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
        "kind": st.sampled_from(["lasting", "plan", "passing"]),
        "about": st.sampled_from(["2026-06-16", "2026-06-18", "2026-08-01"]),
        "metadata": st.sampled_from([{}, {"k": "v"}, {"z": [1.5, None], "k": 1}]),
    },
)


def written(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def projects_of(note):
    return {tag.removeprefix("project:") for tag in note["tags"] if tag.startswith("project:")}


class Machine(RuleBasedStateMachine):
    def __init__(self, open_api, clock, folder):
        super().__init__()
        self.open_api, self.clock, self.folder = open_api, clock, folder
        clock.now = Clock().now
        self.apis = [open_api(), open_api()]
        self.models = {name: {} for name in NOTEBOOKS}
        self.settings = {name: dict(FIRST_SETTINGS) for name in NOTEBOOKS}
        self.captured = {}  # the id for each notebook, source and fact
        self.exported = {}  # by id: for what is inferred, which the model does not foretell
        self.exchanges = {}  # as stored, by prompt
        self.name = NOTEBOOKS[0]
        self.ids = ["nosuchid"]
        self.said = {name: [] for name in NOTEBOOKS}  # every exchange in order, the forgotten ones too
        self.forgotten_captures = set()  # their keys in `captured`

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

    def is_adaptive(self):
        return self.settings[self.name]["curve"] == "adaptive"

    def decay(self, note):
        days, gain, (kind, about) = self.age(note), 1, map(self.exported[note["id"]].get, ("kind", "about"))
        if self.is_adaptive():
            gain = 3 if kind == "passing" or (kind == "plan" and about) else 180
            if kind == "plan" and about:
                local = self.now.astimezone(ZoneInfo(self.settings[self.name]["tz"])).replace(tzinfo=None)
                days = min(days, (local - datetime.fromisoformat(about) - timedelta(days=1)) / timedelta(days=1))
        return 0 if note["pinned"] else max(days, 0) / (note["stability"] * gain)

    def is_coming(self, note):
        kind, about = map(self.exported[note["id"]].get, ("kind", "about"))
        today = self.now.astimezone(ZoneInfo(self.settings[self.name]["tz"])).date()
        return kind == "plan" and about and about >= str(today)

    def band(self, note):
        strength = math.exp(-self.decay(note))
        return "active" if strength >= 0.7 else "decaying" if strength >= 0.3 else "fading"

    def live(self):
        return [note for note in self.notes.values() if not note["archived"]]

    def strengthen(self, note, at):
        note["stability"] = min(note["stability"] * 1.5, 36_500)
        note["review_count"] += 1
        note["last_reviewed"] = at

    def repeat_of(self, text, fields, at):
        for note in self.live():
            is_event = "event" in (fields.get("category"), note["category"])
            days = {fields.get("about"), note.get("about")} - {None}
            is_another_time = len(days) > 1 or (is_event and note["created"][:10] != at[:10])
            if note["text"].lower().rstrip(".") == text.lower().rstrip(".") and not is_another_time:
                return note
        return None

    def state_again(self, note, at):
        if at[:10] > note["last_reviewed"][:10]:
            self.strengthen(note, at)
        note |= {name: max(at, note[name]) for name in ("last_stated", "last_reviewed")}

    def succeed(self, old, new, shown):
        """The successor takes over the pin and the projects. What else it takes is not foretold here."""
        if old["replaced_by"] != new["id"]:
            assert projects_of(shown) == projects_of(old) | projects_of(new)
            new |= {name: shown[name] for name in ("tags", "score", "category")}
            new["pinned"] |= old["pinned"]
        old |= {"archived": True, "replaced_by": new["id"]}

    def add(self, id, text, at):
        self.ids.append(id)
        note = self.notes[id] = {"id": id, "text": text, "original": None, "tags": [], "score": 0.5, "metadata": {}}
        note |= {"category": "general", "source": "", "created": at, "last_stated": at, "last_reviewed": at}
        note |= {"review_count": 0, "stability": 1, "pinned": False, "archived": False, "replaced_by": None}
        return note

    @rule(
        handle=handles,
        word=words,
        shape=st.sampled_from([str, str.title, "{}.".format]),
        fields=described,
        days_ago=st.sampled_from([0, 0, 1, 40]),
        replaces=st.none() | places,
        project=projects,
    )
    def remember(self, handle, word, shape, fields, days_ago, replaces, project=None):
        at = written(self.clock.now - timedelta(days=days_ago))
        body = {"text": shape(word), "distill": False, **fields} | ({"created": at} if days_ago else {})
        body |= {"project": project} if project else {}
        note, old = self.repeat_of(word, fields, at), None
        if replaces is not None:
            body["replaces"] = self.id_at(replaces)
            old = self.notes.get(body["replaces"])
            if old is None or old is note or old["replaced_by"] not in (None, note and note["id"]):
                self.call(handle, "POST", "/remember", 409 if old else 404, json=body)
                return
        reply = self.call(handle, "POST", "/remember", 200 if note else 201, json=body)
        # A note of no project shows in all of them, and a repeat must not hide it.
        gains_project = project and (not note or projects_of(note))
        if note:
            self.state_again(note, at)
        else:
            note = self.add(reply["note"]["id"], body["text"], at)
        note |= fields | {"tags": list(dict.fromkeys(note["tags"] + fields.get("tags", [])))}
        if gains_project and project not in projects_of(note):
            note["tags"].insert(0, f"project:{project}")
        if old:
            self.succeed(old, note, reply["note"])
            note["pinned"] = fields.get("pinned", note["pinned"])
        assert reply["note"] | note == reply["note"]

    @rule(handle=handles, told=st.lists(words, min_size=2, max_size=4))
    def remember_several(self, handle, told):
        for word in told:
            self.remember(handle, word, str, {}, 0, None)

    @rule(handle=handles, update=st.sampled_from(UPDATES))
    def update_a_fact(self, handle, update):
        self.remember(handle, update[0], str, {}, 40, None)
        self.remember(1 - handle, update[1], str, {}, 0, None)

    @rule(handle=handles, fact=st.sampled_from(FACTS), source=st.sampled_from(["one", "two"]), dry_run=st.booleans())
    def capture(self, handle, fact, source, dry_run):
        body = {"messages": [{"role": "user", "content": fact}], "source": source, "dry_run": dry_run}
        reply = self.call(handle, "POST", "/capture", json=body)
        key, at = (self.name, source, fact), written(self.now)
        if key in self.forgotten_captures and self.captured[key] not in self.notes:
            assert reply["notes"] == reply["repeated"] == []
            return
        known, repeat = self.notes.get(self.captured.get(key)), self.repeat_of(fact, {}, at)
        assert [note["id"] for note in reply["repeated"]] == [note["id"] for note in (known, repeat) if note][:1]
        assert len(reply["notes"]) == (not (known or repeat))
        if repeat and not (known or dry_run):
            self.state_again(repeat, at)
            self.captured[key] = repeat["id"]
        for new in reply["notes"] * (not dry_run):
            assert "captured" in new["tags"]
            self.add(new["id"], fact, at).update(source=source, tags=new["tags"], score=new["score"])
            self.captured[key] = new["id"]

    @rule(handle=handles, old=places, new=places)
    def replace(self, handle, old, new):
        self.replace_ids(handle, self.id_at(old), self.id_at(new))

    def replace_ids(self, handle, old_id, new_id):
        old, new = self.notes.get(old_id), self.notes.get(new_id)
        is_refused = old and new and (old is new or new["archived"] or old["replaced_by"] not in (None, new_id))
        status = 404 if not (old and new) else 409 if is_refused else 200
        reply = self.call(handle, "POST", "/replace", status, json={"old": old_id, "new": new_id})
        if status == 200:
            self.succeed(old, new, reply["note"])

    @rule(handle=handles, both_hold=st.booleans())
    def settle_a_doubt(self, handle, both_hold):
        for doubt in self.call(handle, "GET", "/heartbeat")["doubts"][:1]:
            old = doubt["old"]["id"]
            if both_hold:
                self.act_on(handle, "review", [old])
            else:
                self.replace_ids(handle, old, doubt["new"]["id"])
            assert old not in [one["old"]["id"] for one in self.call(1 - handle, "GET", "/heartbeat")["doubts"]]

    @rule(handle=handles, curve=st.sampled_from(["classic", "adaptive"]), tz=st.sampled_from(["UTC", "Asia/Kathmandu"]))
    def change_settings(self, handle, curve, tz):
        self.settings[self.name] |= {"curve": curve, "tz": tz}
        assert self.call(handle, "PATCH", "/settings", json={"curve": curve, "tz": tz}) == self.settings[self.name]

    @rule(handle=handles, place=places, word=st.none() | words, fields=described)
    def edit(self, handle, place, word, fields):
        note = self.notes.get(id := self.id_at(place))
        fields = fields | ({"text": word} if word else {})
        self.call(handle, "PATCH", f"/notes/{id}", 200 if note else 404, json=fields)
        if note:
            if word not in (None, note["text"]):
                note["last_stated"] = max(note["last_stated"], written(self.now))
                if "tags" in self.exported[id]["inferred"]:  # they came from the old text
                    note["tags"] = [tag for tag in note["tags"] if tag.startswith(("captured", "project:"))]
            note |= fields

    @rule(handle=handles, verb=st.sampled_from(["review", "archive", "forget"]), at=st.lists(places, max_size=3))
    def in_bulk(self, handle, verb, at):
        self.act_on(handle, verb, [self.id_at(place) for place in at])

    def act_on(self, handle, verb, ids):
        if verb == "forget" and "nosuchid" not in ids and not self.notes.keys().isdisjoint(ids):
            # Beside forgotten ids, this may pass for the second try of a forget that was cut short.
            ids = [id for id in ids if id in self.notes]
        are_known = set(ids) <= set(self.notes)
        self.call(handle, "POST", f"/{verb}", 200 if are_known else 404, json={"ids": ids})
        for id in set(ids) if are_known else ():
            if verb == "review":
                self.strengthen(self.notes[id], written(self.now))
            elif verb == "archive":
                self.notes[id]["archived"] = True
            else:
                self.forget_note(id)

    def forget_note(self, id):
        heir = self.notes.pop(id)["replaced_by"]
        self.forgotten_captures |= {key for key, known in self.captured.items() if (key[0], known) == (self.name, id)}
        for note in self.notes.values():
            if note["replaced_by"] == id:
                note["replaced_by"] = None if heir == note["id"] else heir

    def kept(self, **fields):
        return [one for one in self.said[self.name] if one["is_kept"] and one | fields == one]

    def send(self, handle, source, exchanges):
        texts = [(role, one[part]) for one in exchanges for role, part in (("user", "prompt"), ("assistant", "reply"))]
        body = {"messages": [{"role": role, "content": text} for role, text in texts if text], "source": source}
        body |= {"project": PROJECT_OF[source]} if PROJECT_OF[source] else {}
        return self.call(handle, "POST", "/conversations", json=body)["added"]

    @rule(handle=handles, source=sources, word=words, is_answered=st.booleans(), sends_all=st.booleans())
    def say(self, handle, source, word, is_answered, sends_all):
        prompt = f"Where was the {word} on day {len(self.said[self.name])} of {NOTEBOOKS.index(self.name)}?"
        new = {"source": source, "prompt": prompt, "reply": "", "is_kept": True}
        self.said[self.name].append(new)
        earlier = [one for one in self.said[self.name] if one["source"] == source]
        assert self.send(handle, source, earlier if sends_all else [new]) == 1
        if is_answered:
            new["reply"] = f"It was beside a {WORDS[len(earlier) % len(WORDS)]}, I think."
            assert self.send(1 - handle, source, earlier if sends_all else [new]) == 1

    @precondition(lambda self: self.kept())
    @rule(handle=handles, place=places, is_whole=st.booleans())
    def forget_what_was_said(self, handle, place, is_whole):
        one = self.kept()[place % len(self.kept())]
        stored = self.exchanges[one["prompt"]]
        self.call(handle, "POST", "/forget", json={"ids": [stored["conversation" if is_whole else "id"]]})
        self.forget_exchanges(self.kept(source=one["source"]) if is_whole else [one])

    def forget_exchanges(self, exchanges):
        for one in exchanges:
            one["is_kept"] = False
            assert files_holding(self.folder, one["prompt"]) == []

    @rule(handle=handles, word=words, apply=st.booleans())
    def forget_mentions(self, handle, word, apply):
        reply = self.call(handle, "POST", "/forget", json={"mentioning": word.upper(), "apply": apply})
        ids = [id for id, note in self.notes.items() if word in f"{note['text']} {note['tags']}".lower()]
        exchanges = [one for one in self.kept() if word in one["prompt"] + one["reply"]]
        assert [note["id"] for note in reply["notes"]] == ids
        assert {one["prompt"] for one in reply["exchanges"]} == {one["prompt"] for one in exchanges}
        if apply:
            self.forget_exchanges(exchanges)
            for id in ids:
                self.forget_note(id)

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
        due = [note for note in due if self.exported[note["id"]]["kind"] != "lasting" and not self.is_coming(note)]
        assert {note["id"] for note in reply["notes"]} == {note["id"] for note in due}
        for note in due:
            note["archived"] = apply

    @rule(handle=handles, word=words, project=projects)
    def ask(self, handle, word, project):
        reply = self.call(handle, "GET", f"/ask?q={word}&top_k=100" + f"&project={project}" * bool(project))
        shown = [one for one in self.kept() if project in (None, PROJECT_OF[one["source"]])]
        assert {one["prompt"] for one in reply["exchanges"]} <= {one["prompt"] for one in shown}
        assert reply["exchanges"] or not any(word in one["prompt"] for one in shown)
        found = reply["notes"]
        live = {note["id"]: note for note in self.live() if not project or project in (projects_of(note) or [project])}
        assert all(note | live[note["id"]] == note for note in found)
        assert {id for id, note in live.items() if word in note["text"].lower()} <= {note["id"] for note in found}

    @rule(handle=handles)
    def heartbeat(self, handle):
        pulse = self.call(handle, "GET", "/heartbeat?limit=100")
        assert pulse["counts"] == {band: sum(self.band(n) == band for n in self.live()) for band in pulse["counts"]}
        doubts = {(id, note["doubt"]["by"]) for id, note in self.exported.items() if note.get("doubt")}
        assert {(doubt["old"]["id"], doubt["new"]["id"]) for doubt in pulse["doubts"]} == doubts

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
            expected = sorted(self.live(), key=lambda note: -self.decay(note))
        assert seen == [note["id"] for note in expected]

    @precondition(lambda self: len(self.notes) > 2)
    @rule(handle=handles, comes_back=st.booleans())
    def delete_the_notebook(self, handle, comes_back):
        backup = self.call(handle, "GET", "/export")
        assert self.call(handle, "DELETE", f"/notebooks/{self.name}")["deleted"] == len(self.notes)
        if comes_back:
            imported = [self.call(handle, "POST", "/import", json=backup)["imported"] for handle in (0, 1)]
            assert imported == [len(self.notes), 0]
            assert self.call(handle, "GET", "/export")["notes"] == backup["notes"]
            self.apis[handle].service.backfill.finish(self.name)
        else:
            self.notes.clear()
            self.forget_exchanges(self.kept())
            self.said[self.name].clear()
            self.forgotten_captures = {key for key in self.forgotten_captures if key[0] != self.name}
            self.settings[self.name] = dict(FIRST_SETTINGS)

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
        self.exported = {note["id"]: note for note in exported}
        for old in (note for note in exported if note.get("doubt")):
            new = self.exported[old["doubt"]["by"]]
            assert (old is new, old["archived"], new["archived"]) == (False, False, False)
        assert self.call(handle, "GET", "/settings") == self.settings[self.name]
        stats = self.call(handle, "GET", "/stats")
        live = len(self.live())
        assert (stats["notes"], stats["archived"]) == (live, len(self.notes) - live)
        assert stats["pending"] <= stats["exchanges"] == len(self.kept())
        self.exchanges = {}
        for conversation in self.call(handle, "GET", "/conversations")["conversations"]:
            source = conversation["source"]
            stored = self.call(handle, "GET", f"/conversations/{conversation['id']}?limit=100")["exchanges"]
            expected = [(one["prompt"], one["reply"], PROJECT_OF[source]) for one in self.kept(source=source)]
            assert [(one["prompt"], one["reply"], one["project"]) for one in stored] == expected != []
            self.exchanges |= {one["prompt"]: one for one in stored}

    @invariant()
    def the_first_service_agrees(self):
        """The second looks only now and then, so that it often has much to catch up on."""
        self.compare(0)


def test_both_stores_behave_as_the_model(open_api, clock, tmp_path, monkeypatch):
    examples = int(os.environ.get("EBBNOTE_TEST_EXAMPLES", 0))
    monkeypatch.setattr(compactor, "DELAY", 0.05 if examples else 3600)  # a long run also races the compactor

    run_state_machine_as_test(
        lambda: Machine(open_api, clock, tmp_path),
        settings=settings(
            max_examples=examples or 10,
            stateful_step_count=40,
            derandomize=not examples,
            database=None,
            phases=[Phase.generate],  # shrinking a failure takes many minutes
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
