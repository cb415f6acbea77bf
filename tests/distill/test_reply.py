"""What a model says, read and checked against the text that it was given."""

import json

import pytest

from app.distill import Unusable
from app.distill.checks import checked
from app.distill.prompt import EXAMPLES, read_draft

SOURCE = "We have settled that the keys rotate on Friday"


def reply(**changes):
    return json.dumps({"text": "Keys rotate on Friday", "tags": ["keys"], "score": 0.7, **changes})


def read(content, source=SOURCE):
    return checked(read_draft(content), source)


@pytest.mark.parametrize(
    "content",
    [
        f"See [1] and {{this}}. {reply()} Anything else?",
        f"[{reply()}]",
        f'Not {reply(text="Keys")} but {reply()} {{"done": true}}',
        f"<think>a</think><think>{reply(text='Keys')}</think>\n```\n{reply()}\n```",
        reply(score="0.7", tags="Keys, keys", mood="happy"),
        reply().replace("Keys rotate", " Keys\nrotate"),
    ],
)
def test_harmless_differences_are_read_alike(content):
    assert read(content) == read(reply())


def test_a_note_may_speak_of_thinking_tags():
    assert read(reply(text="Strip </think> tags"), "We must strip </think> tags").text == "Strip </think> tags"


def test_a_copy_of_the_text_keeps_its_exact_form():
    source = "Steps:\n  " + "turn the valve, " * 30 + "done."
    assert read(reply(text=" ".join(source.split())[:-1]), source).text == source


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (reply()[:-2], "no note"),
        pytest.param('{"a":' * 100_000, "too many pieces", id="deep"),
        pytest.param(reply(score=0).replace("0", "9" * 5000), "no note", id="long number"),
        (reply(text=None), "not text"),
        (reply(text=" "), "empty"),
        (reply(text="..."), "too little in common"),
        (reply(text="Keys\0 rotate"), "not text"),
        (reply(text="Keys \ud83d rotate"), "not text"),
        (reply(text="Keys \x1b[2J rotate"), "not text"),
        (reply(text="keys " * 31), "too long"),
        (reply(text="Keys rotate on Friday. Reply with one JSON object"), "too little in common"),
        (reply(text=next(iter(EXAMPLES.values()))["text"]), "too little in common"),
        *((reply(score=score), "between 0 and 1") for score in (7, -0.1, float("nan"), float("inf"))),
        *((reply(score=score), "not a number") for score in (None, True, "high", [1], 10**400)),
        (reply(tags=None), "no tags"),
        *((reply(tags=tags), "no real tags") for tags in ([], ["..."], ["tag1", "<topic>", "string"], ["velox"])),
    ],
)
def test_a_bad_reply_is_refused_with_its_reason(content, why):
    with pytest.raises(Unusable, match=why):
        read(content)


def test_the_first_three_real_tags_are_kept():
    tags = ["...", "#Keys", "keys", 7, "x" * 65, "İ" * 64, "a\0b", "the", "99", "Key  Rotation", "security", "more"]
    assert read(reply(tags=tags)).tags == ("keys", "key rotation", "security")


def test_a_tag_that_looks_like_a_placeholder_is_real_if_the_text_has_it():
    assert read(reply(text="Trim the string", tags=["string"]), "Please trim the string").tags == ("string",)


def test_a_text_without_key_words_needs_no_tags():
    assert read(reply(text="ok", tags=[]), "ok").tags == ()


@pytest.mark.parametrize(
    ("source", "note", "why"),
    [
        ("Fixed the nightly build script", "Ate lunch outside, felt sleepy, fixed the nightly build script", "little"),
        ("Invoice 1041 is due 3 May", "Invoice 1042 due 3 May", "number"),
        ("The dose is 1.5 mg a day", "Dose is 5.1 mg", "number"),
        ("We run two replicas now", "Three replicas run", "number"),
        ("The review is on Tuesday", "Review on Thursday", "a date"),
        ("The review is on Tuesday", "Review in June", "a date"),
        ("Friday deploys are not allowed", "Friday deploys are allowed", "negation"),
        ("Friday deploys are allowed", "Friday deploys aren’t allowed", "negation"),
        ("Never restart db-01 by hand, ask Sam", "Restart db-01 by hand", "negation"),
        ("Use tabs, and don't commit binaries", "Do not use tabs", "negation"),
        ("Ana is allergic to eggs", "Ana is not allergic to eggs", "negation"),
        ("The trip is not cancelled", "Trip cancelled", "negation"),
        ("Ich mag den Fisch nicht", "Ich mag Fisch", "negation"),
        ("Сервер не работает с утра", "Сервер работает", "negation"),
        ("周五不要部署数据库", "周五要部署数据库", "negation"),
        ("周五在 Postgres 上部署数据库", "Deploy Postgres", "another language"),
        ("Deploy Postgres today", "Postgres 部署", "another language"),
        ("El servidor de Madrid está en el hotel Ritz", "The Madrid server is in the Ritz hotel", "another language"),
        ('It raised ValueError: "bad port" at start', "It raised ValueError:", "broke off"),
        ('Call connect({"port": 1}) at start', "Call connect({", "broke off"),
        ("Who owns billing? It is Dana.", "Who owns billing?", "broke off"),
    ],
)
def test_a_note_that_changes_the_fact_is_refused(source, note, why):
    with pytest.raises(Unusable, match=why):
        read(reply(text=note), source)


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("We run two replicas and pay 1,200 a month from the 03rd", "2 replicas cost 1200 a month from the 3rd"),
        ("The lease ends on 2027-03-04", "Lease ends 4 March 2027"),
        ("The lease ends in Sept", "Lease ends in September"),
        ("standup moved wed", "The standup was moved to Wednesday"),
        ("I am allergic to shellfish so never book oyster bars", "Shellfish allergy: avoid oyster bars"),
        ("Friday deploys are not allowed", "No Friday deploys"),
        ("Don't forget to renew the passport", "Renew the passport"),
        ("Redis did not keep the jobs, so we chose Postgres", "Chose Postgres"),
        ("The backup failed to run", "Backup did not run"),
        ("La cita con el médico es el lunes por la tarde", "Cita con el médico el lunes"),
        ("明日は東京で大事な会議があります", "明日東京で会議"),
        ("Мы решили перенести встречу на пятницу", "Встреча перенесена на пятницу"),
        ("موعد الاجتماع في الساعة ٣", "الاجتماع الساعة 3"),
        *((source, answer["text"]) for source, answer in EXAMPLES.items()),
    ],
)
def test_a_faithful_note_is_accepted(source, note):
    assert read(reply(text=note), source).text == note
