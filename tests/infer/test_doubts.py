"""None of these pairs is among the examples that the rule was fitted on."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from app.domain.curve import AsOf
from app.domain.note import new_note
from app.infer.doubts import Compared, doubts
from app.service.classify import classified

START = datetime(2026, 12, 14, 9, tzinfo=UTC)


@pytest.fixture
def told(model):
    def told(text, after=timedelta()):
        note = new_note(text, START + after, 1)
        passage = model.get().passages(note)[0]
        note = classified(model, replace(note, inferred=("kind", "about")), [passage], AsOf(note.created))
        return Compared(note, passage)

    return told


def doubted(new, *near, use_model=True):
    return [note.text for note, _ in doubts(new if use_model else Compared(new.note), near)]


@pytest.mark.parametrize("after", [timedelta(seconds=1), timedelta(days=1)])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Ghent.", "I moved to Antwerp."),
        ("I live in Ghent.", "I live in Antwerp."),
        ("The staging database is on port 5433.", "The staging database is on port 6543."),
        ("We use Yarn for packages.", "We switched from Yarn to Bun."),
        ("The website uses Hugo.", "The website uses Astro."),
        ("My landlord is Mr Achebe.", "My landlord is Ms Duarte."),
        ("I'm allergic to walnuts.", "User has a walnut allergy."),
        ("Optician on Thursday at 4.", "Optician moved to Friday at 2."),
        ("The editorial meeting is on Mondays at 10.", "We moved the editors' catch-up to Thursday afternoons."),
        ("The budget review is on Mondays at 10.", "Budget review moved to Thursday at 2."),
        ("Zofia lives in Lublin.", "Zofia has relocated to Madrid."),
        ("Our diagrams are drawn in Visio.", "Switched to Excalidraw for diagrams."),
    ],
)
def test_an_update_or_a_restatement_is_a_doubt_from_either_side(told, old, new, after):
    older, newer = told(old), told(new, after)
    assert doubted(newer, older, told("The cat is called Pickle.")) == [old]
    assert doubted(older, newer) == [new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ida's birthday is 3 May.", "Noel's birthday is 9 August."),
        ("The blue server is in rack 4.", "The green server is in rack 9."),
        ("I live in Ghent.", "The printer takes A3 paper."),
        ("Invoice 2207 was paid by transfer.", "Invoice 2208 was paid by transfer."),
        ("Our boiler is serviced by Harker, every October.", "Gran's boiler is serviced by Lumley, every October."),
        ("Note 7", "Note 8"),
        ("Fact number 7 about the garden", "Fact number 8 about the garden"),
        ("Thirty days", "Twenty-nine days"),
        ("Optician tomorrow at 4.", "Optician tomorrow at 4."),
        ("Feeling tired today.", "Feeling very tired today."),
        ("Kim: How is the new job going?", "Kim: How is the job going now?"),
    ],
)
@pytest.mark.parametrize("use_model", [True, False])
def test_notes_that_both_hold_are_no_doubt(told, old, new, use_model):
    assert doubted(told(new, timedelta(days=1)), told(old), use_model=use_model) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The east lift is serviced by Otis.", "The west lift is now serviced by Kone."),
        ("My brother lives in Derby.", "My sister moved to Bath."),
        ("I live in Derby.", "My mother lives in Bath."),
        ("Lou's lunch order: falafel, no onion.", "My lunch order: ramen with an egg."),
        ("My dentist is Dr Amin.", "Lou's dentist is Dr Berg."),
        ("Host web-3 has 8 cores.", "Host web-4 was upgraded to 16 cores."),
        ("The ferns need feeding weekly.", "The orchid needs feeding monthly."),
        ("Release notes for the Kestrel app", "Release notes for the Osprey app"),
        ("The gate code is 3318.", "The gate was rehung by a joiner."),
        ("I am allergic to latex.", "I am allergic to lidocaine."),
        ("Dogs are not allowed on the terrace.", "Bicycles are not allowed on the terrace."),
        ("Leo is allergic to eggs.", "Mia is allergic to eggs."),
        ("The boiler cover for our flat is with Emberline.", "The boiler cover for Gran's is with Hearthwise."),
        ("I play the oboe.", "I now play the bassoon as well."),
    ],
)
def test_a_look_alike_is_no_doubt_however_much_later_it_is_told(told, old, new):
    assert doubted(told(new, timedelta(days=90)), told(old)) == []


@pytest.mark.parametrize("use_model", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I have a walnut allergy.", "I now have a latex allergy."),
        ("I'm allergic to tree nuts.", "I'm allergic to tree pollen."),
        ("Allergies: codeine", "Allergies: wasp stings"),
        ("I'm lactose intolerant.", "I'm gluten intolerant."),
        ("User has a severe allergy to eggs.", "User has a severe mustard allergy."),
    ],
)
def test_an_allergy_is_never_outdated_by_another(told, old, new, use_model):
    assert doubted(told(new, timedelta(days=90)), told(old), use_model=use_model) == []


@pytest.mark.parametrize("after", [timedelta(seconds=1), timedelta(days=90)])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Swifts were not seen at Mill Lake", "kids' swimming was moved to Sunday"),
        ("The kiln takes nine hours to cool.", "We switched to a cheaper broadband deal."),
        ("The orchard has twelve pear trees.", "My nephew has moved to Aberdeen."),
    ],
)
def test_a_change_to_something_unrelated_is_no_doubt_in_a_small_notebook(told, old, new, after):
    assert doubted(told(new, after), told(old)) == []


def test_a_finished_plan_cannot_be_moved(told):
    assert doubted(told("Optician moved to Friday at 2.", timedelta(days=20)), told("Optician on Thursday at 4.")) == []


def test_words_alone_find_a_new_value(told):
    old, new = told("The gym locker code is 1188."), told("The gym locker code is 7302.", timedelta(days=30))
    assert doubted(new, old, use_model=False) == [old.note.text]
    assert doubted(new, Compared(old.note)) == [old.note.text]


def test_a_note_does_not_doubt_itself(told):
    note = told("I live in Ghent.")
    assert doubted(note, note) == doubted(note) == []


@pytest.mark.parametrize("use_model", [True, False])
def test_a_fact_that_is_told_again_after_its_update_forms_a_doubt_with_it(told, use_model):
    first, update = told("I work at Initech"), told("I now work at Hooli", timedelta(days=90))
    again = first._replace(note=replace(first.note, last_stated=START + timedelta(days=91)))
    assert doubted(again, update, use_model=use_model) == [update.note.text]


def test_an_allergy_beside_another_fact_is_doubted_only_by_news_of_it(told):
    old = told("Ines is vegan and her son is allergic to sesame.")
    assert doubted(told("Ines is no longer vegan.", timedelta(days=30)), old) == []
    assert doubted(told("Ines's son is no longer allergic to sesame.", timedelta(days=30)), old) == [old.note.text]


@pytest.mark.parametrize(
    ("project", "is_doubt"), [("project:shop", True), ("project:blog", False), ("captured", False)]
)
def test_a_note_of_one_project_does_not_outdate_that_of_another(told, project, is_doubt):
    old, new = told("The website uses Hugo."), told("The website uses Astro.", timedelta(days=30))
    old, new = (
        one._replace(note=replace(one.note, tags=(tag,))) for one, tag in ((old, "project:shop"), (new, project))
    )
    assert bool(doubted(new, old)) == is_doubt


@pytest.mark.parametrize("use_model", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "is_doubt"),
    [
        ("I like cocoa", "I like lemonade", False),
        ("User enjoys hiking.", "User loves kayaking.", False),
        ("I don't eat veal", "I don't eat squid", False),
        ("Ida speaks Czech", "Ida speaks Slovak", False),
        ("I like cocoa", "I don't like cocoa any more", True),
        ("I like my toast burnt", "I like my toast pale", True),
    ],
)
def test_tastes_add_up_unless_they_are_about_one_thing(told, old, new, is_doubt, use_model):
    assert bool(doubted(told(new, timedelta(days=30)), told(old), use_model=use_model)) == is_doubt


@pytest.mark.parametrize(
    ("old", "new", "is_doubt"),
    [
        ("I take 5 mg of amlodipine daily", "I take 40 mg of pravastatin daily", False),
        ("Ida takes naproxen 250mg at night", "Ida takes melatonin 3mg at night", False),
        ("I eat muesli in the morning", "I eat soup in the evening", False),
        ("My favourite river is the Wye", "My favourite hill is the Wrekin", False),
        ("I take 5 mg of amlodipine daily", "I take 10 mg of amlodipine daily", True),
        ("My favourite river is the Wye", "My favourite river is the Tay", True),
    ],
)
def test_another_medicine_habit_or_favourite_is_no_update(told, old, new, is_doubt):
    assert bool(doubted(told(new, timedelta(days=30)), told(old))) == is_doubt
