"""What is forgotten leaves every file, and does not return unless the user brings it back."""

import random

from app.language.words import terms
from tests.support import file_store_only, files_holding, refused


def capture(chat, text, **fields):
    return chat.post("/capture", json={"messages": [{"role": "user", "content": text}], **fields}).json["notes"]


def test_an_erased_exchange_or_conversation_is_not_kept_again(history, tmp_path):
    texts = ("My walrus is ill", "Poor walrus.", "continue", "Call the vet.")
    id = history.keep(*texts, title="Walrus care")["conversation"]["id"]
    first = history.exchanges()[0]["id"]
    assert history.post("/forget", json={"ids": [first]}).json["forgotten"] == [first]
    assert history.keep(*texts)["added"] == history.keep(texts[0])["added"] == 0
    assert history.said() == [texts[2:]]

    assert history.delete(f"/conversations/{id}").json["forgotten"] == [id]
    assert history.keep(*texts, title="Walrus care")["conversation"] is None
    assert history.found("walrus") == files_holding(tmp_path, "alrus") == []
    refused(history.delete(f"/conversations/{id}"), 404)
    assert history.keep("continue", "Anew.", title="Walrus care")["conversation"]["title"] == "continue"
    assert history.keep(*texts, source="another")["added"] == 2


def test_a_forgotten_prompt_takes_its_late_reply_with_it(chat, clock):
    chat.keep("My walrus is ill", created="2026-06-17T11:00:00Z")
    chat.delete(f"/forget/{chat.exchanges()[0]['id']}")
    assert chat.keep("My walrus is ill", "Poor walrus.")["added"] == 0
    assert chat.keep("My walrus is ill", "Poor walrus!", created="2026-06-17T11:00:01Z")["added"] == 0
    clock.advance(days=1)
    assert chat.keep("My walrus is ill", "Again?", created="2026-06-18T11:00:00Z")["added"] == 1


def test_one_unknown_id_fails_them_all(history):
    note, exchange = history.remember("I live in Porto"), history.exchanges("cache")[0]
    refused(history.post("/forget", json={"ids": [note["id"], exchange["id"], "unknown"]}), 404)
    assert (history.listed(), history.exchanges("cache")) == (["I live in Porto"], [exchange])
    for body in ({}, {"ids": [note["id"]], "mentioning": "Porto"}, {"mentioning": "?!"}):
        refused(history.post("/forget", json=body), 400)


def test_forgetting_a_note_takes_its_sentence_out_of_exchanges_and_titles(chat, tmp_path):
    texts = ("Hi. i owe  Zebulon money! Plan my week", "Planned.", "Thanks", "Remember the money that you owe Zebulon.")
    chat.keep(*texts, title="I owe Zebulon money, and more")
    warnings = chat.delete(f"/forget/{chat.remember('I owe Zebulon money.')['id']}").json["warnings"]
    assert ["mentioning" in warning for warning in warnings] == [True]
    kept = chat.keep(*texts, title="I owe Zebulon money, and more")
    assert (kept["added"], kept["conversation"]["title"]) == (0, "[forgotten], and more")
    assert chat.said() == [("Hi. [forgotten]! Plan my week", "Planned."), texts[2:]]
    assert files_holding(tmp_path, "Zebulon money") == []


def test_a_note_of_one_word_is_taken_out_only_where_it_is_a_sentence(chat):
    chat.keep("Tabs. Close the other tabs")
    chat.delete(f"/forget/{chat.remember('Tabs')['id']}")
    assert chat.said() == [("[forgotten]. Close the other tabs", "")]


def test_mentioning_lists_and_with_apply_erases_all_that_holds_the_words(history, tmp_path):
    old = history.remember("Zoë lives in Porto")
    history.remember("She lives in Faro", replaces=old["id"], tags=["zoë"])
    history.remember("Zoetropes are fun")
    texts = ("Plan dinner", "ZOE's favourite is fish.", "Plan lunch", "Soup.")
    history.keep(*texts, title="Meals with Zoë")
    listed = history.post("/forget", json={"mentioning": "zoë"}).json
    assert (listed["counts"], listed["applied"]) == ({"notes": 2, "exchanges": 1, "titles": 1}, False)
    assert len(history.said()) == len(history.listed()) == 2

    erased = history.post("/forget", json={"mentioning": "zoë", "apply": True}).json
    assert (erased["exchanges"], erased["applied"]) == (listed["exchanges"], True)
    assert history.keep(*texts, title="Meals with Zoë")["conversation"]["title"] == "Plan lunch"
    assert (history.said(), history.listed(archived="any")) == ([texts[2:]], ["Zoetropes are fun"])
    assert [files_holding(tmp_path, word) for word in ("Zoë", "zoë", "ZOE")] == [[]] * 3


def test_a_forgotten_note_returns_only_when_it_is_said_anew(chat, clock):
    said = "I am allergic to peanuts."
    (note,) = capture(chat, said, source="chat", created="2026-06-01")
    chat.delete(f"/forget/{note['id']}")
    assert capture(chat, said, source="chat") == capture(chat, said, source="chat", created="2026-06-01") == []
    assert capture(chat, said, source="older", created="2026-05-01") == []
    clock.advance(hours=1)
    assert len(capture(chat, said, source="chat", created="2026-06-17T12:30:00Z")) == 1


def test_no_note_is_drawn_from_a_forgotten_exchange(chat):
    chat.delete(f"/conversations/{chat.keep('I am allergic to peanuts.', 'Noted.')['conversation']['id']}")
    assert capture(chat, "I am allergic to peanuts.", source="chat") == []
    assert len(capture(chat, "I am allergic to peanuts.", source="another")) == 1


@file_store_only
def test_neither_the_words_nor_their_terms_stay_in_a_file_that_has_been_much_rewritten(chat, tmp_path):
    chance = random.Random(1)
    for number in range(60):
        prompt = f"unique{number}word " + "filler " * chance.randrange(200)
        chat.keep(prompt)
        chat.keep(prompt, "reply " * chance.randrange(1, 200))
    (term,), path = terms("unique30word"), tmp_path / "memory.json.conversations"
    assert str(term)[3:].encode() in path.read_bytes()
    chat.post("/forget", json={"ids": [exchange["id"] for exchange in chat.exchanges()[::2]]})
    assert [number for number in range(60) if files_holding(tmp_path, f"unique{number}word")] == [*range(1, 60, 2)]
    assert str(term)[3:].encode() not in path.read_bytes()


def test_a_prompt_that_arrives_late_loses_the_sentence_of_a_forgotten_note(history):
    history.delete(f"/forget/{history.remember('I owe Zebulon money')['id']}")
    history.keep("Hello. i owe Zebulon money! Plan my week.", "Planned.", created="2026-06-01")
    history.keep("I owe Zebulon money.", created="2026-06-18")
    assert history.said() == [("Hello. [forgotten]! Plan my week.", "Planned."), ("I owe Zebulon money.", "")]


def test_what_was_said_before_a_phrase_was_forgotten_stays_out_when_it_arrives_late(history, clock, tmp_path):
    history.post("/forget", json={"mentioning": "Aunt Philippa", "apply": True})
    late = {"source": "late", "created": "2026-06-01"}
    history.keep("I live with aunt PHILIPPA.", "Noted.", "An aunt called", "Good.", title="Aunt Philippa", **late)
    assert history.said("late") == [("An aunt called", "Good.")]
    assert capture(history, "I live with my aunt Philippa.", **late) == files_holding(tmp_path, "hilippa") == []
    assert history.keep("Aunt Philippa is back.", source="anew", created=clock().isoformat())["added"] == 1


def test_a_source_in_words_can_mention_someone_and_an_id_cannot(chat):
    chat.remember("She hates the sea", source="call with Zenobia")
    chat.keep("Hello", "Hi.", source="gift for Zenobia")
    chat.keep("Hello", "Hi.", source="zenobia:1")
    reply = chat.post("/forget", json={"mentioning": "Zenobia", "apply": True}).json
    assert [one["source"] for one in reply["notes"] + reply["exchanges"]] == ["call with Zenobia", "gift for Zenobia"]


@file_store_only
def test_forgetting_in_a_notebook_of_notes_alone_makes_no_conversations_file(chat, tmp_path):
    chat.remember("Zenobia hates the sea")
    assert chat.post("/forget", json={"mentioning": "Zenobia", "apply": True}).json["forgotten"]
    assert list(tmp_path.glob("*.conversations")) == []


def test_a_mention_is_found_wherever_passages_are_cut(chat):
    for shift in range(0, 24, 2):
        chat.keep(
            "/path" * 78 + "/" * shift + "/Zenobia" + "/path" * 80, "天" * (395 + shift // 2) + "张伟" + "天" * 400
        )
    chat.keep("The Who played")
    for phrase, count in (("zenobia", 12), ("张伟", 12), ("the who", 1)):
        assert len(chat.post("/forget", json={"mentioning": phrase}).json["exchanges"]) == count


def test_a_forgotten_mention_does_not_return_with_a_longer_reply(chat):
    chat.keep("Tell me about Zorblat", "Let me look.")
    chat.post("/forget", json={"mentioning": "Zorblat", "apply": True})
    assert chat.keep("Tell me about Zorblat", "Let me look. It is a drug.")["added"] == 0


def test_an_expired_exchange_does_not_pass_for_new_when_it_is_sent_without_its_time(chat):
    chat.keep("Old", "Yes.", created="2026-01-01")
    chat.patch("/settings", json={"conversation_days": 20})
    chat.keep("Old", "Yes.", "New", "Yes.")
    assert chat.said() == [("New", "Yes.")]
    chat.patch("/settings", json={"conversation_days": None})
    assert chat.keep("Old", "Yes.", created="2026-01-01")["added"] == 1


def test_a_backup_brings_back_a_forgotten_sentence(chat):
    note = chat.remember("I am allergic to shellfish")
    chat.keep("I am allergic to shellfish. Dinner ideas?", "Pasta.")
    backup, before = chat.get("/export").data, chat.said()
    chat.delete(f"/forget/{note['id']}")
    assert chat.said() != before
    chat.post("/import", data=backup)
    assert chat.said() == before


def test_the_reply_that_reports_a_forgetting_is_not_kept(history, clock, tmp_path):
    now = clock().isoformat()
    history.keep("yes", created=now)
    history.post("/forget", json={"mentioning": "Hesper", "apply": True})
    history.send([{"role": "assistant", "content": "Everything about Hesper is erased."}], created=now)
    assert files_holding(tmp_path, "Hesper") == []
    assert history.keep("Hesper is back", "Hesper, noted.", created=now)["added"] == 1
