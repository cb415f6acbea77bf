"""The one reader of JSON gives what the standard library gives, wherever its pieces end."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import Invalid
from app.formats import json_reader

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\\n🙂é', max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=3),
    max_leaves=6,
)
SEEDED = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def items(written, piece, huge=json_reader.HUGE):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_reader, "HUGE", huge)
        reader = json_reader.JsonReader(
            (written[at : at + piece] for at in range(0, len(written), piece)), is_chat=True
        )
        reader.peek()
        return [reader.value() for _ in reader.items("]")]


@SEEDED
@given(st.lists(VALUES, max_size=4), st.integers(1, 20), st.booleans(), st.sampled_from([None, 2]), st.data())
def test_a_list_is_read_whole_and_refused_when_cut(values, piece, is_ascii, indent, data):
    written = json.dumps(values, ensure_ascii=is_ascii, indent=indent)
    assert items(written, piece) == values
    with pytest.raises(Invalid, match="JSON is broken"):
        items(written[: data.draw(st.integers(1, len(written) - 1))], piece)


@SEEDED
@given(st.text('a"\\\n🙂', min_size=400, max_size=500), st.integers(1, 20), st.booleans())
def test_a_huge_string_is_dropped_and_what_follows_is_read(text, piece, is_ascii):
    written = json.dumps([{"a": text, "b": "kept"}, 1], ensure_ascii=is_ascii)
    assert items(written, piece, huge=30) == [{"a": "", "b": "kept"}, 1]
