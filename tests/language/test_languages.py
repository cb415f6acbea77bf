import pytest

from app.language.languages import is_english, is_translation


@pytest.mark.parametrize(
    "text",
    [
        "",
        "MIT interview tomorrow 9am",
        "mit interview 9am",
        "LA trip",
        "El Paso flight 6am",
        "Dan likes tea",
        "Van MOT Thursday",
        "Dinner chez de la Cruz tomorrow",
        "Café Müller 9am",
        "soy milk only",
        "clear /usr/bin and src/de/en",
        "Zoë’s visit — 東京",
        "pnpm not npm 🙂🙂🙂",
    ],
)
def test_text_is_english_unless_it_clearly_is_not(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ich wohne in Graz",
        "Termin mit der Ärztin am Freitag",
        "Tengo una hija",
        "Mi hija vive en Madrid.",
        "Je suis allergique aux noix.",
        "Ik woon in Utrecht en mijn dochter is zeven.",
        "Jag bor i Lund.",
        "Mam alergię na orzechy.",
        "Saya alergi kacang.",
        "Tôi bị dị ứng với lạc.",
        "У меня аллергия.",
        "明日は歯医者 2026-12-17",
    ],
)
def test_common_words_or_letters_show_another_language(text):
    assert not is_english(text)


@pytest.mark.parametrize(
    ("source", "note", "expected"),
    [
        ("El servidor está en el hotel Ritz", "The server is at the Ritz hotel", True),
        ("The server is at the Ritz hotel", "El servidor está en el hotel Ritz", True),
        ("Deploy Postgres today", "Postgres 部署", True),
        ("El servidor está en el hotel Ritz", "servidor hotel Ritz", False),
        ("The review is on Tuesday", "Review Tuesday", False),
    ],
)
def test_a_note_in_another_language_than_its_source_is_a_translation(source, note, expected):
    assert is_translation(note, source) == expected


@pytest.mark.parametrize("text", ["Como trip 12 March", "de la Cruz call Friday 9am"])
def test_an_english_day_outweighs_a_foreign_name(text):
    assert is_english(text)
