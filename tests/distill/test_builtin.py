import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.distill import distill_builtin as distill
from app.domain.note import MAX_TAG, clean_tags


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("Staging Postgres listens on port 6543", ("staging", "postgres", "listens")),
        ("Restart db-01 when the C++ build is done.", ("restart", "db-01", "c++")),
        ("We moved the old billing service from C# on .NET to Node.js", ("c#", ".net", "node.js")),
        ("It isn't in user_id", ("user_id",)),
        ("See https://me:hunter2@www.example.org/a/b?token=Secret99", ("example.org",)),
        ("tea, Tea and TEA at 10am", ("tea", "10am")),
        ("La reunio\u0301n con el cliente es el jueves", ("reunión", "cliente", "jueves")),
        ("Встреча с Анной в Москве", ("встреча", "анной", "москве")),
        ("明日は東京で会議", ("明日", "東京", "会議")),
        ("周五部署数据库", ("周五", "部署", "数据库")),
        ("서울에서 회의", ("서울", "회의")),
        ("दिल्ली में बैठक है", ("दिल्ली", "बैठक")),
        ("ok", ()),
        ("🥜 42 ...", ()),
        ("x" * (MAX_TAG + 1), ()),
    ],
)
def test_key_words_become_tags(text, tags):
    assert distill(text).tags == tags


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("Staging listens on port 6543", 0.5),
        ("The mustard is nevertheless late due to rain", 0.5),
        ("URGENT: the disk is full", 0.9),
        ("Never deploy on Fridays", 0.8),
        ("We chose Postgres", 0.7),
        ("The typo is not\nurgent", 0.3),
        ("Maybe try the blue one", 0.3),
        ("OK, thanks!", 0.1),
        ("No dogs in the office", 0.5),
    ],
)
def test_plain_cues_set_the_score(text, score):
    assert distill(text).score == score


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("İaB1_-.+#@ é東ー서\u0301", max_size=150))
def test_any_text_keeps_its_wording_and_gets_valid_tags(text):
    result = distill(text)
    assert (result.text, result.distiller, result.warnings) == (text, "builtin", ())
    assert result.tags == clean_tags(result.tags)
    assert len(result.tags) <= 3
    assert all(len(tag) <= MAX_TAG for tag in result.tags)


def test_a_pasted_article_is_not_scored_by_its_words():
    article = "The bridge was critical to the town, and was never closed in winter. " * 12
    assert distill(article).score == 0.5
