import pytest

from app.language.prompts import own_sentences

ASKED = "Where is the spare key?"


@pytest.mark.parametrize(
    "wrapped",
    [
        f"<system-reminder>\nToday is 3 May.\n</system-reminder>\n{ASKED}",
        f"{ASKED} <system-reminder>Be brief.</system-reminder>",
        f"<user_info>Linux</user_info><user_query>{ASKED}</user_query>",
        f'Sender (untrusted metadata):\n```json\n{{"name": "Ann"}}\n```\n\n[Mon 2026-02-16 10:00 UTC] {ASKED}',
        f"[Telegram Ann id:12] {ASKED}\n[message_id: 4]",
        f"From: Ann\r\nChannel: #home\r\nDate: Friday\r\n\r\n{ASKED}",
        f"Current time: Friday 15:00\nUser: {ASKED}",
        f"# Context from my IDE setup:\n## Open tabs:\n- keys.py\n## My request for Codex:\n{ASKED}",
        f"{ASKED}\n```\nls -l\n```\n2026-02-16 10:00:01 INFO started\n    at main (a.js:3)",
    ],
)
def test_wrappers_code_and_logs_are_left_out(wrapped):
    assert own_sentences(wrapped) == [ASKED]


@pytest.mark.parametrize("text", ["<my-button> is broken", "Sprint 7: Week 2", "[CLS]", "Dr. Lee? Or not", "{"])
def test_a_short_question_is_kept_whatever_it_looks_like(text):
    assert own_sentences(text) == [text]


def test_a_pasted_errors_own_line_is_kept():
    prompt = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: width\nwhat now'
    assert own_sentences(prompt) == ["KeyError: width", "what now"]
