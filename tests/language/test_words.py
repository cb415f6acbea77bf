import unicodedata

import pytest

from app.domain.unicode import normalized
from app.embedding import passages
from app.language.words import terms
from app.language.written_words import written_words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deploying the services", "deploy service"),
        ("Crème brûlée", "creme brulee"),
        ("STRASSE Łódź", "straße lodz"),
        ("ＡＰＩ ｶﾀｶﾅ", "api カタカナ"),
        ("user_id", "user id"),
        ("клиентами", "клиент"),
        ("كَتَبَ", "كتب"),
    ],
)
def test_spellings_of_the_same_words_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_names_that_differ_by_a_sign_stay_apart():
    assert len({tuple(terms(name)) for name in ("C", "C++", "C#")}) == 3


def test_the_terms_that_postgresql_stores_have_not_changed():
    """If this fails, raise words.VERSION along with these numbers."""
    assert terms("Deploying C++ 東京") == [1226677373, 932074529, 357794086, 1225990519, 1215300687]


def test_ordinary_text_is_normalized_as_unicode_says_and_endless_marks_are_broken_up():
    text = "Tiếng Việt — שָׁלוֹם 한글"
    assert normalized("NFKD", text) == unicodedata.normalize("NFKD", text)
    assert max(map(len, normalized("NFKD", "\u0301\u0316" * 1000).split("\u034f"))) == 32


@pytest.mark.parametrize(
    "text", ["One. Two! " * 300, "word " * 900, "x" * 5000, "数据库" * 900, "🙂" * 900, "a\n" * 900]
)
def test_a_long_text_is_cut_into_small_parts_that_leave_nothing_out(text):
    parts = passages.split(text)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert max(len(part.encode()) for part in parts) <= 280


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Restart db-01, then .NET and C++.", ["Restart", "db-01", "then", ".NET", "and", "C++"]),
        ("Mail jo@example.org — café", ["Mail", "jo@example.org", "café"]),
        ("明日は東京でテスト", ["明日", "東京", "テスト"]),
    ],
)
def test_written_words_keep_their_case_and_identifiers_stay_whole(text, expected):
    assert written_words(text) == expected
