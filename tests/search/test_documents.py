"""A pasted article beside the user's own facts."""

import pytest

from tests.support import texts

OWN = {
    "I drink two espressos before work": "How much coffee do I drink?",
    "I sleep about six hours": "How long do I sleep?",
    "I'm allergic to hazelnuts": "What allergy do I have?",
}
ARTICLE = """Always go to bed at the same hour. That is the first rule of good sleep, and most adults now need eight
hours of it. Coffee is the commonest enemy: those who drink it after noon sleep less, and two espressos stay in the
blood for half a day. Never drink coffee on an empty stomach. Researchers who followed four thousand office workers
found that the ones who had switched to tea slept longer and reported fewer headaches. An allergy can also spoil the
night, and people who are allergic to dust or pollen should wash their bedding weekly. Remember that you must keep the
bedroom cool and dark. A short walk after dinner helps more than any pill, the authors conclude."""


@pytest.fixture
def api(api):
    for text in OWN:
        api.remember(text, created="2026-03-01")
    return api


def test_own_facts_lead_and_the_article_is_still_found(api):
    api.remember(ARTICLE)
    assert [api.ask(question)[0] for question in OWN.values()] == list(OWN)
    assert api.ask("What did the study of office workers find?")[0] == ARTICLE


def test_it_raises_no_doubt(api):
    assert api.post("/remember", json={"text": ARTICLE}).json["doubts"] == []
    assert api.post("/remember", json={"text": "The bedroom must now be kept warm"}).json["doubts"] == []


@pytest.mark.parametrize("pinned", [False, True])
def test_it_is_in_a_briefing_only_when_pinned(api, pinned):
    api.remember(ARTICLE, project="blog", pinned=pinned)
    assert (ARTICLE in texts(api.get("/briefing?project=blog"))) == pinned


def test_a_short_paste_in_the_first_person_neither_doubts_a_fact_nor_leads_it(api):
    post = (
        "Espresso changed my mornings. I used to drink filter coffee, but now I drink a ristretto, and I tell everyone "
        "to try one. Grind the beans just before you brew. Never store them in the fridge. A good machine costs less "
        "than a year of cafe visits, and cleaning it takes five minutes a week. Most people drink far too much coffee, "
        "and would be happier with one good cup."
    )
    assert api.post("/remember", json={"text": post}).json["doubts"] == []
    assert api.ask("What do I drink in the morning?")[:2] == ["I drink two espressos before work", post]


@pytest.mark.parametrize("form", ["Night Notes\nBy Ida Roe\n\n{aside}\n\n{article}", "{article}\n\n{aside}"])
def test_an_article_whose_author_says_i_is_not_the_users_own(api, form):
    article = form.format(
        aside="I gave up espresso last year. I sleep nine hours. Never nap.", article=f"{ARTICLE} {ARTICLE}"
    )
    assert api.remember(article)["score"] == 0.5
    assert article not in texts(api.get("/briefing"))
    assert [api.ask(question)[0] for question in OWN.values()] == list(OWN)


def test_a_long_note_about_oneself_is_ones_own(api):
    about = " ".join(
        f"I live in Cork, and my shift number {number} at the glassworks suits me." for number in range(16)
    )
    assert api.remember(about)["text"] in texts(api.get("/briefing"))
