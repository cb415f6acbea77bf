"""A small model-labelled set guards the ranking as a whole. The benchmarks measure it on public data."""

import json

from tests.support import ROOT

SET = json.loads((ROOT / "tests/fixtures/ranking.json").read_text())


def test_updates_lead_and_look_alikes_stay_apart(api):
    for age, created in (("old", "2026-02-17"), ("new", "2026-05-17")):
        for pair in SET["changed"] + SET["lookalike"]:
            api.remember(pair[age], created=created)
    stale = [pair for pair in SET["changed"] if api.ask(pair["question"])[0] != pair["new"]]
    confused = [pair for pair in SET["lookalike"] if api.ask(pair["question"])[0] != pair["old"]]
    assert len(stale) <= 3, stale
    assert len(confused) <= 1, confused


def test_paraphrases_are_found_and_off_topic_questions_get_nothing(api):
    for pair in SET["paraphrased"]:
        api.remember(pair["note"])
    missed = [pair for pair in SET["paraphrased"] if pair["note"] not in api.ask(pair["question"])]
    answered = [question for question in SET["offtopic"] if api.ask(question)]
    assert len(missed) <= 3, missed
    assert len(answered) <= 2, answered


def test_a_later_note_on_another_subject_is_not_taken_for_an_update(api):
    for age, created in (("old", "2026-02-17"), ("new", "2026-05-17")):
        for pair in SET["changed"]:
            api.remember(pair[age], created=created)
    for one, other in (("Newts", "Toads"), ("Seals", "Dolphins")):
        api.remember(f"{one} were not heard at West Reservoir", created="2026-02-17")
        api.remember(f"{other} were not heard at West Reservoir", created="2026-05-17")
        assert api.ask(f"Were {one.lower()} heard at West Reservoir?")[0].startswith(one)


def test_a_later_note_on_another_aspect_seldom_leads(api):
    pairs = [
        ("The kiln is in the back shed", "The kiln is inspected by Harrow Gas", "Where is the kiln?"),
        ("The choir is led by Ottilie", "The choir now starts at 8pm", "Who conducts the choir?"),
        ("The canoe cost 600 pounds", "The canoe is now painted green", "How much did we pay for the canoe?"),
        ("The linter is written in Rust", "The linter now has a cache", "What language is the linter in?"),
        ("The mooring fee is due in April", "The mooring fee is paid by cheque", "When is the mooring fee due?"),
    ]
    for older, newer, _ in pairs:
        api.remember(older, created="2026-02-17")
        api.remember(newer, created="2026-05-17")
    confused = [question for older, _, question in pairs if api.ask(question)[0] != older]
    assert len(confused) <= 1, confused
