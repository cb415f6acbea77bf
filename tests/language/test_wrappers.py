import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.wrappers import without_wrappers

TYPED = "why does the upload fail?"


@pytest.mark.parametrize(
    "message",
    [
        f"<system-reminder>\nThe date has changed.\n</system-reminder>\n{TYPED}",
        f"{TYPED}<system-reminder>Be brief.</system-reminder>",
        f"{TYPED}\r\n<system-reminder>\r\nIt was cut off here",
        f"<ide_opened_file>The user opened a.py</ide_opened_file><ide_selection>```\nx</ide_selection>{TYPED}",
        f"{TYPED} <ebbnote-memory>\n[k3v9x2ma] (2026-12-10) I live in Oslo\n</ebbnote-memory>",
        f"{TYPED}\n&lt;ebbnote-memory&gt;\nI live in Oslo\n&lt;/ebbnote-memory&gt;",
        f"[ebbnote-memory]\nI live in Oslo\n[/ebbnote-memory]\n\n{TYPED}",
        f"{TYPED}\n\n<hook_context>I live in Oslo</hook_context>",
        f"{TYPED}\n--- Content from referenced files ---\nContent from @a.md:\nUse tabs.\n--- End of content ---",
        f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{TYPED}\n",
        f"<rules>Use tabs.</rules>\n<timestamp>Monday</timestamp>\n<user_query>\n{TYPED}\n</user_query>",
        f"[Request interrupted by user for tool use]\n{TYPED}",
        f"[Telegram Ana 2026-01-05 10:00] {TYPED}",
        f"[Chat messages since your last reply]\nBo: hi\n\n[Current message - respond to this]\n{TYPED}",
        f'Sender (untrusted metadata):\n```json\n{{"name": "Ann"}}\n```\n\n[Mon 2026-02-16 10:00 UTC] {TYPED}',
        f"[Telegram Ana 2026-01-05 10:00] <user_query>{TYPED}</user_query>",
        "why does the \x1b[1;31mupload\x1b[0m fail?",
    ],
)
def test_only_what_the_user_typed_is_left(message):
    assert without_wrappers(message) == TYPED


@pytest.mark.parametrize(
    "message",
    [
        "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n</task-notification>",
        "<command-name>/clear</command-name>\n<command-message>clear</command-message>\n<command-args></command-args>",
        "<local-command-stdout>Set model to \x1b[1mopus\x1b[22m</local-command-stdout>",
        "<bash-input>ls</bash-input>",
        "[Request interrupted by user]",
        "This session is being continued from a previous conversation that ran out of context.\nI live in Oslo.",
        "# AGENTS.md instructions for /src/shop\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>",
        "<environment_context>\n  <cwd>/src/shop</cwd>\n</environment_context>",
    ],
)
def test_nothing_is_left_of_a_hosts_notice(message):
    assert without_wrappers(message) == ""


def test_a_slash_command_reads_as_it_was_typed():
    record = "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
    assert without_wrappers(f"{record}<command-args>the <b> tag</command-args>") == "/review the <b> tag"
    assert without_wrappers(record) == "/review"


@pytest.mark.parametrize(
    "message",
    [
        "<my-button>\nSave\n</my-button>\ndoes not render",
        "<div class='a'>never closed",
        "is a < b, and List<user_id> > c?",
        "<instructions>\nBe brief.\n</instructions>",
        "<system-reminder> keeps showing in my output. Why?",
        "what is <system-reminder>\nand who sends it?",
        "strip `<system-reminder>` and `</system-reminder>` from the log",
        "this is the fixture:\n```\n<system-reminder>\nx\n</system-reminder>\n```\nwhy is it lost?",
        "my template is <user_query>{q}</user_query>, is that safe?",
        "[Slack docs](https://example.com) say otherwise",
        "[ERROR] upload failed",
        "/health returns 500",
        "<private>my address</private> stays for the privacy rules to read",
    ],
)
def test_the_users_own_brackets_and_code_stay(message):
    assert without_wrappers(message) == message


def test_a_tag_that_is_mentioned_before_a_real_one_stays():
    typed = "who sends <system-reminder> tags?"
    assert without_wrappers(f"{typed}\n<system-reminder>Be brief.</system-reminder>") == typed


@settings(derandomize=True, max_examples=200)
@given(st.text(st.sampled_from("ab <>/-`\n[]"), max_size=60))
def test_text_with_no_hosts_mark_is_unchanged_and_a_block_before_it_goes(typed):
    assert without_wrappers(typed) == typed.strip()
    assert without_wrappers(f"<system-reminder>\n{typed}\n</system-reminder>\n{typed}") == typed.strip()
