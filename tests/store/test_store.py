"""The contract of app/store/__init__.py and app/search/candidates.py, which every store must keep."""

import itertools
import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from msgspec.structs import replace

from app.domain.curve import STATUSES, AsOf, NotebookSettings, decay, status
from app.domain.filters import EVERY_NOTE, Filter
from app.domain.note import KINDS, Doubt, Note, repeat_key, reviewed, to_json
from app.embedding.vectors import Passage, cosines
from app.language.words import note_terms, terms
from app.search.candidates import Best, Last, Probe, best, bm25, first_scores
from app.store import Count, Page

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)
AS_OF = AsOf(NOW)
LIVE = Filter()
TODAY, DAY = NOW.date(), timedelta(days=1)
# The zones at either end are on other days than UTC, and one is not a whole number of hours from it.
ZONES = [UTC, *map(ZoneInfo, ("Pacific/Kiritimati", "Etc/GMT+12", "Asia/Kathmandu"))]
CURVES = [AS_OF, *(AsOf(NOW, "adaptive", zone) for zone in ZONES)]
# For each order, what `sorted` puts notes in it by. Each takes a note, its place in the order of writing, and the time.
ORDERS = {
    "weakest": lambda one, place, as_of: (-decay(one, as_of), place),
    "newest": lambda one, place, as_of: (NOW - one.created, -place),
    "score": lambda one, place, as_of: (-one.score, -place),
    "core": lambda one, place, as_of: (-(one.core or 0), -place),
    "doubt": lambda one, place, as_of: (-(one.doubt_likelihood or 0), -place),
    "soonest": lambda one, place, as_of: (one.about, place),
}


def note(id, text=None, days=0.0, **fields):
    then = NOW - timedelta(days=days)
    times = {"created": then, "last_stated": then, "last_reviewed": then}
    return Note(id=id, text=text or f"Note {id}", **times | fields)


def direction(seed, width=384):
    vector = np.random.default_rng(seed).normal(size=width)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def passage(vector):
    exact = np.round(vector / np.abs(vector).max() * 127).astype(np.int8)
    return Passage(exact.tobytes(), np.packbits(exact > 0).tobytes() * 2)


def probe(question="", size=50, where=LIVE, vector=None, fill=False, fragment=None, answers=False, **options):
    asked = tuple(terms(question))
    share = 0.3 if vector is not None and asked else float(bool(asked))
    chosen = Best(where=where, size=size, idf=np.ones(len(asked), np.float32), vector=vector, word_share=share)
    last = [Last(where=where, size=size, containing=fragment)] if fill or fragment else []
    return Probe(best=[chosen], last=last, terms=asked, next_after="?" if answers else None, linked=where, **options)


def follows(candidates):
    """For each id, the candidate that comes directly before it in its source."""
    at = {one.position: id for id, one in candidates.items()}
    return {id: at.get(one.earlier[0]) if one.earlier else None for id, one in candidates.items()}


def put(notebook, *notes):
    """Each is a note, or a note and its passages."""
    with notebook.transaction() as transaction:
        for one in notes:
            transaction.put(*one if isinstance(one, tuple) else (one,))


def forget(notebook, *ids):
    with notebook.transaction() as transaction:
        for id in ids:
            transaction.delete(id)


def ids(notes):
    return [one.id for one in notes]


def found(notebook, *arguments, **options):
    candidates = notebook.candidates(probe(*arguments, **options))
    by_id = {candidate.note.id: candidate for candidate in candidates}
    assert len(by_id) == len(candidates)
    return by_id


def varied_notes(count):
    chance = random.Random(1)

    def varied(number):
        about = chance.choice([None, None, *(TODAY + days * DAY for days in (-30, -3, -2, -1, 0, 1, 7))])
        doubt = Doubt(chance.choice(["n1", "n2"]), chance.choice([0, 0.5, 0.9]), chance.choice([None, NOW, NOW - DAY]))
        return note(
            f"n{number}",
            days=chance.choice([-1, 0, 0.25, 0.5, 1, 3, 100, 900]),
            created=NOW - timedelta(days=chance.randrange(4)),
            score=chance.choice([0.0, 0.3, 0.5, 1.0]),
            stability=chance.choice([0.5, 1.0, 2.25]),
            category=chance.choice(["tech", "event", "general"]),
            source=chance.choice(["", "chat", "Chat"]),
            tags=tuple(chance.sample(["red", "green", "a b", "project:a", "project:a_b"], chance.randrange(4))),
            pinned=chance.random() < 0.1,
            archived=chance.random() < 0.3,
            replaced_by=chance.choice([None, "n1", "n2"]),
            kind=chance.choice(KINDS),
            about=about,
            ends=about and chance.choice([None, about + 2 * DAY]),
            metadata=chance.choice([{}, {"k": "v"}, {"k": "V", "n": 1}, {"n": True, "k": "v", "a:b": ["é", None]}]),
            core=chance.choice([None, 0, 0.25, 1]),
            doubt=chance.choice([None, doubt]),
            repeated_as=("one", "two")[: number % 3],
        )

    return list(map(varied, range(count)))


def in_order(notes, order, as_of):
    return [one for _, one in sorted(enumerate(notes), key=lambda pair: ORDERS[order](pair[1], pair[0], as_of))]


def all_pages(notebook, where, order, as_of, limit):
    pages = [notebook.page(where, order, as_of, limit)]
    while pages[-1].next:
        pages.append(notebook.page(where, order, as_of, limit, pages[-1].next))
    return pages


SEARCH_FILTERS = [
    LIVE,
    EVERY_NOTE,
    Filter(archived=True),
    Filter(tags=("red",)),
    Filter(tags=("a b", "green"), archived=None),
    Filter(tags=("re",)),
    Filter(tags=("'{\"%s\\\0",)),
    Filter(category="event"),
    Filter(since=NOW - DAY),
    Filter(since=NOW - 2 * DAY, until=NOW - 2 * DAY),
    *(Filter(kinds=frozenset(kinds)) for kinds in ([], ["lasting"], ["plan", "passing"])),
    *(Filter(pinned=pinned) for pinned in (True, False)),
    *(Filter(source=source) for source in ("", "chat", "cha", "\0")),
    *(Filter(meta=pairs) for pairs in [("k:v",), ("k:v", "n:true"), ("n:1",), ('a:b:["é",null]',), ("k:",)]),
    *(Filter(project=name) for name in ("a", "a_b", "a%", "\0")),
    *(Filter(exclude=frozenset(excluded)) for excluded in ([], ["n0", "n3", "n4", "N5", "unknown", "\0"])),
    LIVE.plans(TODAY, TODAY + DAY),
    Filter(project="a", exclude=frozenset(["n7"]), tags=("red",), min_score=0.3),
]
FILTERS = [
    *SEARCH_FILTERS,
    Filter(min_score=0.3, max_score=0.5),
    Filter(max_score=0.0),
    Filter(begins_by=TODAY),
    Filter(ends_from=TODAY),
    *(Filter(min_core=least) for least in (0, 0.25)),
    *(Filter(is_classified=is_classified, archived=None) for is_classified in (True, False)),
    Filter(stated_since=NOW - DAY),
    Filter(reviewed_until=NOW - DAY),
    Filter(replaced_by=frozenset({"n1", "unknown"}), archived=None),
    Filter(replaced_by=frozenset()),
    *(Filter(doubted_by=frozenset(newer), archived=None) for newer in ([], ["n2", "unknown"])),
    *(Filter(min_doubt=least) for least in (0, 0.5)),
    Filter(doubted_since=NOW),
    *(Filter(repeated_as=frozenset([id, "other"]), archived=None) for id in ("two", "unknown")),
    *(Filter(band=(band, replace(as_of, now=NOW + DAY / 24))) for band in STATUSES for as_of in CURVES[:3]),
]


@pytest.fixture
def notebook(store):
    return store.notebook("default")


def test_a_missing_notebook_reads_as_empty_and_stays_missing(store, notebook):
    assert notebook.get(["a"]) == {}
    assert list(notebook.scan(EVERY_NOTE)) == notebook.repeats(["a"]) == notebook.pending(5) == []
    assert notebook.count() == Count(0, 0)
    assert notebook.count_pending() == 0
    assert notebook.page(LIVE, "newest", AS_OF, 5) == Page([], 0)
    assert notebook.bands(LIVE, AS_OF, 5) == {band: Page([], 0) for band in STATUSES}
    statistics = notebook.statistics(terms("apple pear"))
    assert (statistics.notes, list(statistics.holders)) == (0, [0, 0])
    assert found(notebook, "apple", vector=direction(1), fill=True, fragment="app", answers=True) == {}
    forget(notebook, "a")
    notebook.put_passages([(note("a"), [passage(direction(1))])])
    assert notebook.settings() is None
    assert store.notebooks() == {}
    assert store.delete("default") == 0


def test_settings_make_a_notebook_and_last_until_it_is_deleted(store, notebook, open_store):
    other, chosen = open_store().notebook("default"), NotebookSettings("adaptive", "Asia/Kathmandu")
    assert other.settings() is None
    with notebook.transaction() as transaction:
        assert transaction.settings() is None
        transaction.put_settings(chosen)
    assert other.settings() == other.statistics([]).settings == chosen
    assert store.notebooks() == {}
    put(other, note("a"))
    put(store.notebook("plain"), note("a"))
    forget(other, "a")
    assert (notebook.settings(), store.notebook("plain").settings()) == (chosen, NotebookSettings())
    with other.transaction() as transaction:
        assert transaction.settings() == chosen
        transaction.put(note("b"))
        transaction.put_settings(NotebookSettings("classic", "Europe/Oslo"))
    assert open_store().notebook("default").settings() == NotebookSettings("classic", "Europe/Oslo")
    assert store.delete("default") == 1
    assert other.settings() is None


def test_every_field_comes_back_as_it_was_put(notebook, open_store):
    awkward = '\'); DROP TABLE x; -- %s %(name)s \\x00 \\u0000 "{a,b}" \t\r\n\u2028 周五 🧠 e\u0301'
    notes = [
        note("plain"),
        Note(
            id="A.b_c~d-9",
            text=awkward,
            original=awkward * 300,
            tags=("null", "a,b", '"', "\\", "{}", "🧠" * 64),
            score=0.1 + 0.2,
            category="person",
            source="".join(chr(0x20000 + number * 83) for number in range(500)),
            created=datetime(2, 1, 1, tzinfo=UTC),
            last_stated=datetime(9998, 12, 31, 23, 59, 59, tzinfo=UTC),
            last_reviewed=datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC),
            review_count=2**31 - 1,
            stability=1e-9,
            pinned=True,
            archived=True,
            replaced_by="plain",
            stated_ms=999,
            kind="plan",
            about=date(2, 1, 1),
            ends=date(9998, 12, 31),
            metadata={"z": 1, "a": [1.0, True, None, 1e300, 10**30, -0.0], "": {"b": {}, "a": awkward}},
            inferred=("tags",),
            core=1 / 3,
            doubt=Doubt("plain", 0.1 + 0.2, NOW),
            confirmed=NOW - DAY,
            repeated_as=("null", "b"),
        ),
        note("zeros", kind="passing", inferred=(), core=0.0, score=0.0, doubt=Doubt("unknown", 0.0)),
    ]
    put(notebook, *notes)
    stored = list(open_store().notebook("default").scan(EVERY_NOTE))
    assert stored == notes
    assert to_json(stored[1].metadata) == to_json(notes[1].metadata)  # equality overlooks order, and 1 against 1.0
    assert {one.created.tzinfo for one in stored} | {stored[1].confirmed.tzinfo, stored[1].doubt.stated.tzinfo} == {UTC}
    put(notebook, note("A.b_c~d-9"), changed := replace(notes[1], id="plain"))
    assert list(notebook.scan(EVERY_NOTE))[:2] == [changed, note("A.b_c~d-9")]
    assert [one.note for one in found(notebook, "drop", where=EVERY_NOTE).values()] == [changed]


def test_any_string_may_be_asked_for(notebook):
    put(notebook, note("abc"))
    odd = ["", "ABC", "ab%", "a\0", "\ud800", "x" * 10_000, "NULL", "'"]
    assert list(notebook.get([*odd, "abc", "abc"])) == ["abc"]
    assert notebook.get([]) == {}
    forget(notebook, *odd)
    assert notebook.count() == Count(1, 0)


def test_a_change_keeps_its_place_and_a_note_put_again_goes_last(notebook):
    put(notebook, note("c"), note("a"), note("b"))
    put(notebook, note("d"), note("a", "Reworded"))
    forget(notebook, "c")
    put(notebook, note("c"))
    assert ids(notebook.scan(LIVE)) == ["a", "b", "d", "c"]
    assert notebook.get(["a"])["a"].text == "Reworded"


def test_the_last_word_on_an_id_in_a_transaction_stands(notebook):
    put(notebook, note("kept"), note("gone"))
    with notebook.transaction() as transaction:
        transaction.put(note("twice", "First"), [passage(direction(1))])
        transaction.put(note("twice", "Second"))
        transaction.put(note("never"))
        transaction.delete("never")
        transaction.put(note("gone", "Changed"))
        transaction.delete("gone")
        transaction.delete("kept")
        transaction.put(note("kept", "Back"))
    assert {one.id: one.text for one in notebook.scan(LIVE)} == {"kept": "Back", "twice": "Second"}
    assert notebook.count() == Count(2, 0)
    assert notebook.count_pending() == 2


def test_an_exception_commits_nothing(store, notebook):
    put(notebook, note("a"))

    def fail(target):
        with target.transaction() as transaction:
            transaction.delete("a")
            transaction.put(note("b"))
            transaction.put_settings(NotebookSettings("adaptive"))
            raise KeyError("mine")

    for target in (notebook, store.notebook("new")):
        with pytest.raises(KeyError, match="mine"):
            fail(target)
    put(notebook, note("c"))
    assert ids(notebook.scan(LIVE)) == ["a", "c"]
    assert store.notebooks() == {"default": 2}
    assert (notebook.settings(), store.notebook("new").settings()) == (NotebookSettings(), None)


@pytest.mark.parametrize("announced", [{}, {"ids": ["a", "b", "z", "\0"], "keys": ["tea at five", "note c", "\0"]}])
def test_a_transaction_reads_what_was_committed(notebook, announced):
    put(notebook, note("a", "Tea at five"), note("b", archived=True, doubt=Doubt("a", 1)), note("c"))
    with notebook.transaction(**announced) as transaction:
        assert list(transaction.get(["b", "z"])) == ["b"]
        assert set(transaction.get(["a", "c"])) == {"a", "c"}
        assert ids(transaction.scan(Filter(archived=None, doubted_by=frozenset("a")))) == ["b"]
        assert ids(transaction.scan(EVERY_NOTE)) == ["a", "b", "c"]
        assert ids(transaction.repeats([repeat_key("tea at five.")])) == ["a"]


def test_another_store_sees_each_commit(notebook, open_store):
    other = open_store().notebook("default")
    assert found(other, "walrus") == {}
    put(notebook, (note("a", "A walrus"), [passage(direction(1))]))
    assert list(found(other, "walrus")) == list(found(other, vector=direction(1))) == ["a"]
    forget(notebook, "a")
    assert other.get(["a"]) == found(other, "walrus", vector=direction(1)) == {}


def test_writers_of_one_notebook_take_turns(notebook, open_store):
    put(notebook, note("a"))
    notebooks = [notebook, open_store().notebook("default")]

    def review(number):
        with notebooks[number % 2].transaction() as transaction:
            transaction.put(reviewed(transaction.get(["a"])["a"], NOW))
            transaction.put(note(f"n{number}"))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(review, range(30)))
    assert notebook.get(["a"])["a"].review_count == 30
    assert notebook.count() == Count(31, 0)


def test_a_writer_does_not_hold_up_another_notebook(store):
    with store.notebook("one").transaction() as transaction:
        transaction.put(note("a"))
        other = threading.Thread(target=put, args=[store.notebook("two"), note("b")])
        other.start()
        other.join()
    assert store.notebooks() == {"one": 1, "two": 1}


def test_a_scan_is_one_view(notebook):
    notes = [note(f"n{number}") for number in range(1100)]
    put(notebook, *notes)
    scan = notebook.scan(LIVE)
    first = next(scan)
    forget(notebook, "n1099")
    put(notebook, note("n1050", "Reworded"), note("late"))
    assert [first, *scan] == notes


def test_every_field_of_a_filter_is_tried_here():
    tried = {name for where in FILTERS for name in Filter.__struct_fields__ if getattr(where, name) not in (None, ())}
    assert tried == set(Filter.__struct_fields__)


def test_filters_mean_the_same_in_every_read(notebook):
    notes = varied_notes(120)
    # Each note has had other values, which no index may keep.
    put(notebook, *(replace(one, id=f"n{number}", text="Before") for number, one in enumerate(notes[::-1])))
    assert notebook.page(LIVE, "weakest", AS_OF, 1).total
    put(notebook, *((one, [passage(direction(number))]) for number, one in enumerate(notes)))
    for where in FILTERS:
        matching = list(filter(where.matches, notes))
        expected = ids(matching)
        assert ids(notebook.scan(where)) == expected, where
        page = notebook.page(where, "weakest", AS_OF, 3)
        assert (page.notes, page.total) == (in_order(matching, "weakest", AS_OF)[:3], len(expected)), where
        assert notebook.page(where, "newest", AS_OF, 0) == Page([], len(expected)), where
        assert sum(page.total for page in notebook.bands(where, AS_OF, 1).values()) == len(expected), where
    for where in SEARCH_FILTERS:
        expected = set(ids(filter(where.matches, notes)))
        for options in ({"question": "note"}, {"vector": direction(0)}, {"fill": True}, {"fragment": "ote"}):
            assert set(found(notebook, size=200, where=where, **options)) == expected, (where, options)


def test_repeats_are_live_notes_by_either_wording(notebook):
    put(
        notebook,
        note("reworded", "Short", original="Tea  at five."),
        note("archived", "Tea at five", archived=True),
        note("both", "Tea at five", original="tea at five"),
        note("case", "Tea at Five"),
        note("other", "Coffee"),
    )
    assert ids(notebook.repeats([repeat_key("Coffee"), repeat_key("Tea at five")])) == ["reworded", "both", "other"]
    put(notebook, note("both", "Changed"))
    forget(notebook, "reworded")
    assert notebook.repeats([repeat_key("Tea at five")]) == notebook.repeats([]) == []


def test_texts_with_one_checksum_are_not_repeats(notebook):
    put(notebook, note("a", "plumless"))
    assert notebook.repeats(["buckeroo"]) == []


def test_counts_follow_archiving_restoring_and_forgetting(notebook):
    put(notebook, note("a"), note("b"), note("c", archived=True))
    assert notebook.count() == Count(2, 1)
    put(notebook, note("a", archived=True), note("b", archived=True), note("c"))
    assert notebook.count() == Count(1, 2)
    forget(notebook, "a", "c", "unknown")
    assert notebook.count() == Count(0, 1)


@pytest.mark.parametrize("order", ORDERS)
def test_pages_join_up_in_order(notebook, order):
    notes = varied_notes(90)
    put(notebook, *notes)
    for where in (EVERY_NOTE, Filter(kinds=frozenset(["plan", "passing"]))):
        where = replace(where, ends_from=TODAY - 30 * DAY) if order == "soonest" else where
        for as_of in CURVES if order == "weakest" else CURVES[:1]:
            expected = in_order(filter(where.matches, notes), order, as_of)
            pages = all_pages(notebook, where, order, as_of, 6)
            assert [one for page in pages for one in page.notes] == expected, (where, as_of)
            assert [page.total for page in pages] == [len(expected)] * math.ceil(len(expected) / 6)


@pytest.mark.parametrize("order", ORDERS)
def test_a_place_outlives_its_note(notebook, order):
    rest = ["d", "e"] if order in ("weakest", "soonest") else ["b", "a"]
    put(notebook, *(note(id, days=1, about=TODAY) for id in "abcde"))
    place = notebook.page(LIVE, order, AS_OF, 3).next
    put(notebook, note("c", days=1, last_reviewed=NOW + timedelta(days=1), archived=True))
    assert ids(notebook.page(LIVE, order, AS_OF, 3, place).notes) == rest
    forget(notebook, "c")
    assert ids(notebook.page(LIVE, order, AS_OF, 3, place).notes) == rest
    forget(notebook, *rest)
    assert notebook.page(LIVE, order, AS_OF, 3, place) == Page([], 2)


@pytest.mark.parametrize("limit", [0, 4, 500])
def test_bands_lead_with_the_highest_scores(notebook, limit):
    notes = [*varied_notes(150), note("ancient", days=700_000, stability=1e-6)]
    put(notebook, *notes)
    for as_of, where in itertools.product(CURVES, (LIVE, LIVE.of_kinds("lasting"), Filter(min_score=0.3))):
        ranked = sorted(in_order(filter(where.matches, notes), "weakest", as_of), key=lambda one: -one.score)
        members = {band: [one for one in ranked if status(one, as_of) == band] for band in STATUSES}
        assert all(members.values())
        expected = {band: Page(all[:limit], len(all)) for band, all in members.items()}
        assert notebook.bands(where, as_of, limit) == expected, (as_of, where)


def test_bands_part_at_the_very_second(notebook):
    edges = [math.floor(-math.log(strength) * 86_400) for strength in (0.7, 0.3)]
    ages = [edge + step for edge in edges for step in (0, 1)]
    put(notebook, *(note(id, days=age / 86_400) for id, age in zip("abcd", ages, strict=True)))
    bands = notebook.bands(LIVE, AS_OF, 5)
    assert [ids(bands[band].notes) for band in STATUSES] == [["a"], ["c", "b"], ["d"]]


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_a_plan_fades_from_the_end_of_its_last_day_in_the_zone(notebook, zone):
    plans = [note("day", about=TODAY), note("span", about=TODAY - DAY, ends=TODAY), note("undated")]
    put(notebook, *(replace(one, kind="plan", last_reviewed=NOW - 9 * DAY) for one in plans))
    midnight = datetime.combine(TODAY + DAY, datetime.min.time(), zone).astimezone(UTC)
    last_active = midnight + timedelta(seconds=math.floor(-math.log(0.7) * 3 * 86_400))
    for now, decaying in ((midnight, []), (last_active, []), (last_active + timedelta(seconds=1), ["day", "span"])):
        bands = notebook.bands(LIVE, AsOf(now, "adaptive", zone), 5)
        assert (ids(bands["decaying"].notes), bands["active"].total) == (decaying, 3 - len(decaying))


def test_statistics_count_holders_in_all_wordings_and_tags(notebook):
    put(
        notebook,
        note("a", "Apples, apple and pears"),
        note("b", "Plum", original="An apple", archived=True),
        note("c", "The", tags=("pear",)),
    )
    statistics = notebook.statistics(terms("pear walrus apple plum apple"))
    assert (statistics.notes, statistics.mean_length, list(statistics.holders)) == (3, 2, [2, 0, 2, 1, 2])
    assert list(notebook.statistics([]).holders) == []


def test_words_stay_right_through_many_changes(notebook):
    chance, vocabulary, notes = random.Random(2), ["apple", "pear", "plum", "fig", "lime", "the"], {}
    for changes in (1500, 40, 1, 300, 1):
        with notebook.transaction() as transaction:
            for id in (f"n{number}" for number in chance.sample(range(1600), changes)):
                if id in notes and chance.random() < 0.4:
                    transaction.delete(notes.pop(id).id)
                else:
                    notes[id] = note(id, " ".join(chance.choices(vocabulary, k=chance.randint(1, 4))))
                    transaction.put(notes[id])
    held = {id: note_terms(one) for id, one in notes.items()}
    asked = terms("apple pear plum fig lime")
    statistics = notebook.statistics(asked)
    assert list(statistics.holders) == [sum(term in its for its in held.values()) for term in asked]
    assert statistics.mean_length == pytest.approx(sum(map(len, held.values())) / len(notes))
    assert set(found(notebook, "fig", size=2000)) == {id for id, its in held.items() if asked[3] in its}


def test_a_candidate_carries_what_ranking_needs(notebook):
    parts = [passage(direction(seed)) for seed in range(6)]
    put(notebook, (note("long", "Apples and an apple", tags=("pear", "fig")), parts), note("bare", "A pear"))
    candidates = found(notebook, "apple plum pear", vector=direction(4))
    long, bare = candidates["long"], candidates["bare"]
    assert (list(long.counts), long.length, long.part, long.passage) == ([2, 0, 1], 4, 4, parts[4])
    assert (list(bare.counts), bare.length, bare.part, bare.passage) == ([0, 0, 1], 1, 0, None)
    assert long.position < bare.position
    assert long.note == notebook.get(["long"])["long"]


@pytest.mark.parametrize(("width", "count"), [(384, 5), (16, 1), (1024, 5), (384, 200)])
def test_a_candidate_has_its_tokens_or_their_matches(notebook, width, count):
    own, asked = (np.array([direction(seed, width) for seed in seeds]) for seeds in (range(40), range(38, 38 + count)))
    stored = Passage(passage(own[0]).vector, np.packbits(own > 0).tobytes())
    put(notebook, (note("a"), [passage(own[1]), stored]), note("bare"))
    candidates = found(notebook, "note", vector=own[0], tokens=asked)
    assert candidates["bare"].matches is candidates["bare"].passage is None
    if candidates["a"].matches is None:
        assert candidates["a"].passage == stored
    else:
        assert candidates["a"].passage.vector == stored.vector
        exact = (np.sign(own) @ asked.T).max(axis=0) / math.sqrt(width)
        assert candidates["a"].matches == pytest.approx(exact, abs=0.25 / math.sqrt(width))


def test_a_store_never_overlooks_its_backlog(notebook):
    put(notebook, (note("a"), [passage(direction(1))]))
    assert notebook.statistics([]).has_backlog
    put(notebook, note("a", "Reworded", core=0.0))
    assert notebook.statistics([]).has_backlog


def test_candidates_are_the_best_by_first_scores(notebook):
    chance, vocabulary = random.Random(3), ["apple", "pear", "plum", "fig", "lime", "kiwi", "date", "yam"]
    notes = [note(f"n{n}", " ".join(chance.choices(vocabulary, k=chance.randint(1, 9)))) for n in range(40)]
    passages = [passage(direction(seed) + direction(0) * chance.random()) for seed in range(1, 41)]
    put(notebook, *((one, [its]) for one, its in zip(notes, passages, strict=True)))
    chosen = Best(where=LIVE, size=15, idf=np.array([0.5, 2], np.float32), vector=direction(0), word_share=0.3)
    asked = Probe(best=[chosen], terms=tuple(terms("fig yam")), mean_length=5.0)
    counts = np.array([[note_terms(one).count(term) for term in asked.terms] for one in notes], np.float32)
    by_words = bm25(chosen.idf, counts, np.array([len(note_terms(one)) for one in notes], np.float32), 5.0)
    scores = first_scores(0.3, by_words, cosines([one.vector for one in passages], chosen.vector))
    assert {one.note.id for one in notebook.candidates(asked)} == {notes[place].id for place in best(scores, 15)}


def test_among_equals_the_last_written_are_chosen(notebook):
    put(notebook, *(note(f"n{number}", f"Invoice {number}") for number in range(100, 200)))
    assert set(found(notebook, "invoice", size=3)) == {"n197", "n198", "n199"}


def test_a_note_that_shares_nothing_is_no_candidate(notebook):
    put(notebook, note("a", "Apple"), note("b", "Pear"))
    assert list(found(notebook, "apple", vector=direction(1))) == ["a"]
    assert found(notebook) == {}


@pytest.mark.parametrize("question", ["", "apple"])
@pytest.mark.parametrize("with_vector", [False, True])
def test_a_selective_filter_still_fills_the_result(notebook, question, with_vector):
    wanted = [
        (note(f"rare{n}", "An apple among other fruit", tags=("rare",)), [passage(direction(n))]) for n in range(1, 8)
    ]
    closer = [(note(f"n{n}", "Apple"), [passage(direction(0) + direction(n) / 2)]) for n in range(10, 310)]
    put(notebook, *wanted, *closer)
    options = {"vector": direction(0)} if with_vector else {"fill": not question}
    candidates = found(notebook, question, size=5, where=Filter(tags=("rare",)), **options)
    assert [id[:4] for id in candidates] == ["rare"] * 5


def test_one_long_note_does_not_crowd_out_the_others(notebook):
    near = [passage(direction(0) + direction(seed) / 2) for seed in range(100, 250)]
    put(notebook, (note("long"), near), *((note(f"n{n}"), [passage(direction(n))]) for n in range(1, 30)))
    candidates = found(notebook, size=5, vector=direction(0))
    assert len(candidates) == 5
    assert "long" in candidates


def test_the_last_written_can_be_selected(notebook):
    put(notebook, note("a", "Apple"), note("b"), note("c"), note("d", "Apple"), note("e", archived=True))
    assert set(found(notebook, "apple", size=2, fill=True)) == {"a", "c", "d"}
    assert set(found(notebook, size=2, fill=True)) == {"c", "d"}


def test_each_selection_has_its_own_filter_vector_and_passage(notebook):
    parts = [passage(direction(3)), passage(direction(2))]
    put(notebook, (note("a"), [passage(direction(1))]), (note("b", archived=True), parts), note("c", tags=("red",)))
    put(notebook, (note("d"), [passage(direction(2))]), note("e", tags=("blue",)), note("f"))
    nearest = [Best(where=Filter(archived=bool(n)), size=1, vector=direction(n + 1)) for n in range(2)]
    last = [Last(where=Filter(tags=(tag,)), size=1) for tag in ("red", "blue")]
    candidates = notebook.candidates(Probe(best=nearest, last=last))
    assert {one.note.id: one.part for one in candidates} == {"a": 0, "b": 1, "c": 0, "e": 0}


def test_successors_are_followed_and_brought_if_they_pass_the_filter(notebook):
    put(notebook, note("a", "Walrus", archived=True, replaced_by="b"), note("b", archived=True, replaced_by="c"))
    put(notebook, note("c"), note("loop", "Walrus", archived=True, replaced_by="loop"))
    asked = replace(probe("walrus", where=EVERY_NOTE, successors=True), linked=LIVE)
    successors = {one.note.id: list(one.successors) for one in notebook.candidates(asked)}
    assert (set(successors), successors["a"]) == ({"a", "c", "loop"}, ["b", "c"])


def test_a_doubt_leads_to_a_successor_too(notebook):
    put(notebook, note("a", "Walrus", archived=True, replaced_by="b"), note("b", doubt=Doubt("c", 1)), note("c"))
    candidates = found(notebook, "walrus", where=EVERY_NOTE, successors=True)
    assert (set(candidates), list(candidates["a"].successors)) == ({"a", "b", "c"}, ["b", "c"])
    assert list(found(notebook, "walrus", where=EVERY_NOTE)) == ["a"]


def test_a_fragment_brings_the_last_notes_that_contain_it(notebook):
    put(
        notebook,
        note("first", "postgres"),
        (note("text", "PostgreSQL"), [passage(direction(1)), passage(direction(2))]),
        note("original", "Database", original="PÓSTGRES"),
        note("tag", "Database", tags=("postgres",)),
        note("source", "Database", source="postgres"),
        note("archived", "postgres", archived=True),
        note("signs", '100% "sure"'),
    )
    assert set(found(notebook, size=3, fragment="stgre")) == {"text", "original", "tag"}
    assert list(found(notebook, fragment="%")) == list(found(notebook, fragment='"sure')) == ["signs"]
    assert found(notebook, fragment="p_st") == found(notebook, fragment="\0") == {}


def test_answers_follow_their_questions_within_a_source(notebook):
    parts = [passage(direction(1)), passage(direction(2))]
    put(
        notebook,
        (note("question", "Which walrus?", source="chat"), [passage(direction(2))]),
        note("between", source="other"),
        note("forgotten", source="chat"),
        (note("answer", "That one?", source="chat"), [parts[0], passage(direction(2) + direction(3) * 9)]),
        note("later", source="chat"),
        note("statement", "A walrus.", source="talk"),
        note("after-statement", source="talk"),
        note("sourceless", "A walrus?"),
        note("after-sourceless"),
        note("hidden-question", "Any walrus?", source="hidden"),
        note("hidden", source="hidden", archived=True),
        note("after-hidden", source="hidden"),
        note("last", "One more walrus?", source="talk"),
    )
    forget(notebook, "forgotten")
    matching = {"question", "statement", "sourceless", "hidden-question", "last"}
    assert set(found(notebook, "walrus")) == matching
    candidates = found(notebook, "walrus", answers=True)
    assert follows(candidates) == dict.fromkeys(matching) | {"answer": "question"}
    by_meaning = found(notebook, size=1, vector=direction(2), answers=True)
    assert (set(by_meaning), by_meaning["answer"].part) == ({"question", "answer"}, 1)


def test_an_answer_that_is_a_candidate_anyway_is_marked(notebook):
    put(notebook, note("question", "Which walrus?", source="chat"), note("answer", "This walrus", source="chat"))
    assert follows(found(notebook, "walrus", answers=True))["answer"] == "question"


def test_passages_last_until_the_wording_changes(notebook):
    vector = direction(1)
    put(notebook, *((note(id), [passage(vector)]) for id in "abcd"))
    put(
        notebook,
        note("a", tags=("new",), score=1.0),
        note("b", "Reworded"),
        note("c", original="Added"),
        (note("d", "Reworded"), [passage(direction(2))]),
    )
    assert ids(notebook.pending(10)) == ["b", "c"]
    assert {id: one.passage for id, one in found(notebook, vector=vector).items()} == {
        "a": passage(vector),
        "d": passage(direction(2)),
    }


def test_pending_notes_are_filled_in(notebook):
    put(notebook, note("a"), note("b", archived=True), note("c"), note("d"), (note("e"), [passage(direction(9))]))
    assert (notebook.count_pending(), len(notebook.pending(3))) == (4, 3)
    embedded = [(one, [passage(direction(1))]) for one in notebook.pending(10)]
    put(notebook, note("c", "Reworded"), note("a", score=1.0))
    forget(notebook, "d")
    notebook.put_passages(embedded)
    notebook.put_passages(embedded)
    assert (notebook.count_pending(), ids(notebook.pending(10))) == (1, ["c"])
    assert set(found(notebook, vector=direction(1), where=EVERY_NOTE)) == {"a", "b", "e"}
    assert notebook.get(["a"])["a"].score == 1


@pytest.mark.parametrize("width", [16, 384, 1024])
def test_another_model_starts_afresh(notebook, open_store, width):
    put(notebook, *((note(f"n{n}", "Apple"), [passage(direction(n))]) for n in range(60)))
    other = open_store(model="other-model").notebook("default")
    assert other.count_pending() == 60
    assert found(other, vector=direction(1, width)) == {}
    assert {one.passage for one in found(other, "apple", vector=direction(1, width)).values()} == {None}
    other.put_passages([(one, [passage(direction(int(one.id[1:]), width))]) for one in other.pending(100)])
    assert other.count_pending() == 0
    assert found(other, size=1, vector=direction(7, width))["n7"].passage == passage(direction(7, width))


def test_a_store_with_no_model_leaves_vectors_sound(notebook, open_store):
    put(notebook, *((note(id, "Apple"), [passage(direction(1))]) for id in "ab"))
    plain = open_store(model=None).notebook("default")
    put(plain, note("a", "Apple", pinned=True), note("b", "Apples galore"))
    assert {id: one.passage for id, one in found(plain, "apple").items()} == {"a": None, "b": None}
    assert ids(notebook.pending(5)) == ["b"]


def test_nothing_crosses_between_notebooks(store):
    names = ["user", "User", "user1", "user_"]
    for name in names:
        shared = note("same", f"Apple? {name.encode().hex()}", source="chat")
        put(store.notebook(name), (shared, [passage(direction(1))]))
    put(store.notebook("user1"), note("extra", "Apple", source="chat"), note("more", archived=True))
    forget(store.notebook("User"), "same", "extra")
    user = store.notebook("user")
    assert user.get(["extra"]) == {}
    assert user.repeats(["apple"]) == user.pending(5) == []
    assert [one.text for one in user.scan(EVERY_NOTE)] == ["Apple? 75736572"]
    assert (user.statistics([]).notes, list(user.statistics(terms("apple")).holders)) == (1, [1])
    assert list(found(user, "apple", vector=direction(1), fragment="app", fill=True, answers=True)) == ["same"]
    assert user.page(EVERY_NOTE, "newest", AS_OF, 5).total == user.bands(EVERY_NOTE, AS_OF, 5)["active"].total == 1
    assert list(store.notebooks().items()) == [("user", 1), ("user1", 2), ("user_", 1)]


def test_notebooks_are_listed_in_the_order_of_names(store):
    for name in ("b", "a.b", "B", "a", "1"):
        put(store.notebook(name), note("a", archived=name == "a"))
    assert list(store.notebooks().items()) == [("1", 1), ("B", 1), ("a", 0), ("a.b", 1), ("b", 1)]


def test_deleting_a_notebook_leaves_nothing_of_it(store, open_store):
    for name in ("one", "two"):
        put(store.notebook(name), (note("a", "Apple"), [passage(direction(1))]), note("b", archived=True))
    other = open_store().notebook("one")
    assert list(found(other, "apple")) == ["a"]
    assert store.delete("one") == 2
    assert store.notebooks() == {"two": 1}
    put(other, note("a", "Apple"))
    assert found(other, vector=direction(1)) == {}
    assert list(other.statistics(terms("apple")).holders) == [1]
    assert list(found(store.notebook("two"), vector=direction(1))) == ["a"]


def test_a_new_notebook_has_the_adaptive_curve_and_keeps_every_setting(notebook, open_store):
    put(notebook, note("a"))
    assert notebook.settings() == NotebookSettings("adaptive")
    for settings in (NotebookSettings("classic", "Asia/Tokyo", 30), NotebookSettings("classic")):
        with notebook.transaction() as changes:
            changes.put_settings(settings)
        put(notebook, note("b"))
        assert open_store().notebook("default").settings() == settings


def test_projects_are_those_of_live_notes(notebook):
    both, gone = ("project:shop", "tea", "project:blog"), ("project:old",)
    assert notebook.projects() == set()
    put(notebook, note("a", tags=both), note("b", tags=both[:1]), note("c", tags=gone, archived=True), note("d"))
    assert notebook.projects() == {"shop", "blog"}


def test_a_token_is_spent_once_and_remembered_until_it_has_expired(store, open_store):
    assert [one.spend("a", 1000, 500) for one in (store, store, open_store())] == [True, False, False]
    assert (store.spend("b", 1000, 500), store.spend("a", 1000, 1060), store.spend("a", 1000, 2000)) == (
        True,
        False,
        True,
    )
