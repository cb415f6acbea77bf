"""A large notebook is filtered and ordered from a table. The contract's notebooks are small, so here it runs again."""

import pytest
from msgspec.structs import replace

from app.domain.filters import EVERY_NOTE
from app.store.file.listing import Listing
from tests.store.test_store import (  # noqa: F401
    AS_OF,
    FILTERS,
    ORDERS,
    forget,
    ids,
    note,
    notebook,
    put,
    test_a_place_outlives_its_note,
    test_a_plan_fades_from_the_end_of_its_last_day_in_the_zone,
    test_bands_lead_with_the_highest_scores,
    test_bands_part_at_the_very_second,
    test_filters_mean_the_same_in_every_read,
    test_pages_join_up_in_order,
    test_projects_are_those_of_live_notes,
    test_repeats_are_live_notes_by_either_wording,
    varied_notes,
)
from tests.support import file_store_only

pytestmark = file_store_only


@pytest.fixture(autouse=True)
def _never_small(monkeypatch):
    monkeypatch.setattr("app.store.file.notebook.SMALL_NOTES", -1)


def test_a_table_follows_changes_and_picks_the_first_of_many(notebook):  # noqa: F811
    notes = varied_notes(900)
    put(notebook, *notes[:600])
    assert ids(notebook.scan(FILTERS[0]))
    put(notebook, *(replace(new, id=old.id) for old, new in zip(notes[:600:2], notes[600:], strict=True)))
    forget(notebook, *ids(notes[:600:7]))
    put(notebook, replace(notes[0], id="n1"), note("last"))
    state = notebook.files.state
    table, decoded = state.table, Listing(state.contents)
    for where in FILTERS:
        assert table.rows(where) == decoded.rows(where), where
    assert table.bands(EVERY_NOTE, AS_OF, 2) == decoded.bands(EVERY_NOTE, AS_OF, 2)
    for order in ORDERS:
        assert table.page(EVERY_NOTE, order, AS_OF, 3, None) == decoded.page(EVERY_NOTE, order, AS_OF, 3, None)


def test_metadata_may_hold_an_integer_of_any_size(notebook, open_store):  # noqa: F811
    put(notebook, large := note("a", metadata={"n": 10**30}))
    assert list(notebook.scan(replace(EVERY_NOTE, meta=(f"n:{10**30}",)))) == [large]
    assert open_store().notebook("default").get(["a"]) == {"a": large}
