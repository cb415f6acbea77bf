"""Reading conversations, and the memories that come with them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import Invalid, TooLarge
from app.formats.folders import in_memory
from tests.formats.exports import MAY_3, chatgpt, claude_message, encoded, node, talk, zipped
from tests.formats.reading import exchanges, read_all


def read(content, name="", max_notes=None):
    return read_all(in_memory(encoded(content), name), max_notes=max_notes)[0]


def said(batches):
    transcripts = [transcript for batch in batches for transcript in batch.transcripts]
    return [
        (one.source, each.prompt, each.created and each.created.day) for one in transcripts for each in one.exchanges
    ]


def branched():
    conversation = chatgpt("c1", "Kept")
    conversation["mapping"] |= {
        "edited": node("0", "user", "Edited away"),
        "2": node("1", "assistant", "Thinking", kind="thoughts"),
        "3": node("2", "user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        "4": node("3", "assistant", "search()", recipient="web"),
        "5": node("4", "tool", "Results"),
        "6": node("5", "assistant", "Reply"),
        "7": node("6", "user", [{"asset_pointer": "file"}, "With a picture"], day=1, kind="multimodal_text"),
    }
    return conversation | {"current_node": "7"}


def with_memories(id):
    conversation = chatgpt(id, current_node="3")
    profile = "The user provided the following information.\nUser profile:\n```I am a nurse```"
    conversation["mapping"] |= {
        "1": node("0", "user", {"content_type": "user_editable_context", "user_profile": profile}),
        "2": node("1", "assistant", {"model_set_context": "1. [2025-01-15]. Has a cat\n\n2. [2025-01-16]. Is vegan"}),
        "3": node("2", "assistant", "Lives in Porto", recipient="bio"),
    }
    return conversation


CLAUDE = {
    "uuid": "c2",
    "name": "Tea",
    "chat_messages": [
        claude_message(1, 0, "human", "First", {"type": "injected_prompt_block", "text": "Platform"}),
        claude_message(2, 1, "assistant", "Reply", {"type": "thinking", "thinking": "Hm"}),
        claude_message(3, 2, "human", "Edited away"),
        claude_message(4, 2, "human", "Kept"),
    ],
}
CLAUDE_MEMORIES = {
    "conversations_memory": "**Work context**\n\nRuns a bakery.",
    "project_memories": {"p1": "The oven is gas."},
    "memory_files": [{"path": "/a.md", "content": "---\nname: Pets\n---\n- Has a cat", "updated_at": "2025-05-03"}],
}
CLAUDE_PROJECT = {"name": "Bakery", "prompt_template": "Use grams.", "docs": [{"filename": "a.txt", "content": "x"}]}
CODEX = [
    {"type": "session_meta", "payload": {"id": "s", "cwd": "/a"}},
    {"type": "response_item", "payload": {"role": "user", "content": [{"type": "input_text", "text": "a"}]}},
]
GEMINI = [
    {"sessionId": "s", "projectHash": "h"},
    {"id": "1", "type": "user", "content": [{"text": "a"}], "timestamp": "2025-05-03"},
    {"$set": {"messages": [{"id": "2", "type": "gemini", "content": "b"}]}},
    {"$rewindTo": "2"},
]


@pytest.mark.parametrize("current", ["7", None])
@pytest.mark.parametrize(
    "save",
    [
        lambda records: records,
        lambda records: json.dumps(records, indent=2).encode("utf-16"),
        lambda records: records[0],
    ],
)
def test_only_the_dialogue_of_chatgpts_kept_branch_is_read(save, current):
    batches = read(save([branched() | {"current_node": current}]))
    assert said(batches) == [("c1", "Kept", 3), ("c1", "With a picture", 4)]
    assert exchanges(*batches)[0] == ("Kept", "Reply")
    assert {batch.format for batch in batches} == {"chatgpt"}


@pytest.mark.parametrize(("lost", "days"), [("2", [3, 3, 5]), ("1", [4, 4, 5]), ("123", [1, 1, 1])])
def test_a_message_with_no_time_is_dated_by_its_neighbours_or_its_conversation(lost, days):
    conversation = chatgpt("c", "One", "Two", "Three", create_time=MAY_3 - 2 * 86_400)
    for id in lost:
        conversation["mapping"][id]["message"]["create_time"] = None
    assert [day for _, _, day in said(read([conversation]))] == days


def test_a_role_is_read_in_any_case():
    assert said(read(encoded([chatgpt("c", "Hi")]).replace(b'"user"', b'"User"'))) == [("c", "Hi", 3)]


def test_instructions_in_a_messages_metadata_are_notes():
    conversation, told = chatgpt("c", "Hi"), {"about_user_message": "I am a nurse", "about_model_message": "Be brief"}
    conversation["mapping"]["0"] = node(None, "system", "", metadata={"user_context_message_data": told})
    assert [note.text for note in read([conversation])[0].notes] == ["I am a nurse", "Be brief"]


def test_a_memory_that_was_saved_off_the_record_is_no_note():
    conversation = chatgpt("c", "Off the record: I am leaving Acme", current_node="2")
    conversation["mapping"]["2"] = node("1", "assistant", "Is leaving Acme", recipient="bio")
    assert read([conversation])[0].notes == []


def test_chatgpts_memories_and_instructions_are_notes_once():
    *_, batch = read([with_memories("a"), with_memories("b")])
    notes = [(note.text, note.created.day) for note in batch.notes]
    assert notes == [("I am a nurse", 3), ("Has a cat", 15), ("Is vegan", 16), ("Lives in Porto", 3)]
    assert "deleted" in batch.warnings[0]


def test_a_private_or_odd_conversation_is_counted_and_the_rest_are_read():
    batches = read([chatgpt("a", "Secret", is_do_not_remember=True), {"mapping": 3}, None, chatgpt("b", "Kept")])
    assert (said(batches), batches[-1].skipped) == ([("b", "Kept", 3)], 3)


@pytest.mark.parametrize("padding", range(65_300, 65_420, 7))
def test_half_an_emoji_is_dropped_and_whole_ones_are_kept(padding):
    text = "x" * padding + "🙂 \\ud83d " * 8
    assert said(read([chatgpt("a", text + "a\ud83dé b\ude00")]))[0][1] == text + "aé b"


def test_only_the_text_of_claudes_kept_branch_is_read():
    assert said(read([CLAUDE])) == [("c2", "First", 1), ("c2", "Kept", 4)]
    used_a_tool = claude_message(2, 1, "assistant", "Looking", {"type": "tool_use"}, {"type": "text", "text": "Found"})
    messages = [CLAUDE["chat_messages"][0], used_a_tool]
    assert exchanges(*read([CLAUDE | {"chat_messages": messages}])) == [("First", "Found")]
    older = {"uuid": "c3", "created_at": "2024-01-02", "chat_messages": [{"sender": "human", "text": "Old"}]}
    assert said(read([older])) == [("c3", "Old", 2)]


def test_claudes_memories_and_project_instructions_are_notes():
    for content in (CLAUDE_MEMORIES, [CLAUDE_MEMORIES]):
        (batch,) = read(content)
        assert [(note.text, str(note.created.date()), note.projects) for note in batch.notes] == [
            ("Pets: Has a cat", "2025-05-03", []),
            ("Work context: Runs a bakery.", "2025-05-02", []),
            ("The oven is gas.", "2025-05-02", ["p1"]),
        ]
    (batch,) = read(CLAUDE_PROJECT)
    assert (batch.notes[0].text, batch.notes[0].tags, batch.skipped) == ("Bakery: Use grams.", ("project:bakery",), 1)


@pytest.mark.parametrize("kind", [{}, {"type": "usr"}])
def test_a_prompt_in_a_transcript_is_known_by_its_role_whatever_its_type(kind):
    line = {"uuid": "u1", "parentUuid": None, "sessionId": "s1", "timestamp": "2025-05-03T09:00:00Z"}
    assert said(read(json.dumps(line | kind | {"message": {"role": "user", "content": "Hi"}}))) == [("s1", "Hi", 3)]


MESSAGES = [
    {"role": "system", "content": "Be brief"},
    {"role": "assistant", "content": "Hi"},
    {"Role": "User", "content": [{"type": "text", "text": "Thanks"}], "timestamp": "2025-05-03"},
]


@pytest.mark.parametrize(
    "content",
    [
        MESSAGES,
        {"model": "m", "messages": MESSAGES},
        [{"messages": MESSAGES}],
        "\n".join(map(json.dumps, MESSAGES)),
        json.dumps({"messages": MESSAGES[:2]}) + "\n" + json.dumps({"messages": MESSAGES[2:]}),
        "role,content,date\nassistant,Hi,\nuser,Thanks,2025-05-03",
    ],
)
def test_a_list_of_messages_is_a_conversation(content):
    batches = read(content, "chat")
    assert (said(batches), batches[0].notes) == ([("chat", "Thanks", 3)], [])


@pytest.mark.parametrize(
    "record",
    [
        {"memory": "Tea", "role": "user"},
        {"text": "Tea", "metadata": {"mapping": {}, "chat_messages": [], "parentUuid": 1}},
    ],
)
def test_notes_that_resemble_messages_are_still_notes(record):
    assert [note.text for note in read([record])[0].notes] == ["Tea"]


def test_an_export_that_is_cut_short_is_refused():
    with pytest.raises(Invalid, match=r"Line 1.*cut short"):
        read(encoded([chatgpt("a", "One"), chatgpt("b", "Two")])[:-40])


@pytest.mark.parametrize("texts", [[[[]] * 200_000], ["x" * 900_000] * 5])
def test_a_request_refuses_a_conversation_past_its_limits(texts):
    with pytest.raises(TooLarge, match="ebbnote import"):
        read([chatgpt("a", *texts)], max_notes=20_000)


def test_a_request_holds_only_what_is_kept_of_a_long_reply():
    messages = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because. " * 5000 + "The end."}]
    ((_, reply),) = exchanges(*read(messages, max_notes=10))
    assert (len(reply), reply.startswith("[…]"), reply.endswith("The end.")) == (4000, True, True)


def test_a_time_of_zero_and_citation_marks_are_not_kept():
    conversation = chatgpt("c", "Pack?", current_node="2")
    conversation["mapping"]["1"]["message"]["create_time"] = 0
    conversation["mapping"]["2"] = node("1", "assistant", "Socks \ue200cite\ue202turn0\ue201 and hats【4†source】")
    batches = read([conversation])
    assert (said(batches), exchanges(*batches)) == ([("c", "Pack?", 3)], [("Pack?", "Socks and hats")])


def test_claudes_undated_memories_are_older_than_its_conversations_and_projects():
    files = {
        "conversations.json": [CLAUDE | {"created_at": "2025-05-01"}],
        "projects.json": [{"uuid": "p", "name": "Shop", "prompt_template": "Use Go.", "created_at": "2025-02-02"}],
        "memories.json": [{"conversations_memory": "Lives in Turin."}],
    }
    dates = [str(note.created.date()) for batch in read(zipped(files)) for note in batch.notes]
    assert dates == ["2025-02-02", "2025-02-01"]


def changed(value, choose):
    """The value with one of its parts, at any depth, replaced."""
    if not isinstance(value, dict | list) or not value or not choose(st.integers(0, 5)):
        return choose(st.sampled_from([None, True, -1, 1e300, "", "0", "\0\ud83d", [], [[]], {}, {"a": 1}]))
    key = choose(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = changed(value[key], choose)
    return copy


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_odd_value_is_read_or_refused_in_words(data):
    files = [
        [branched(), with_memories("a")],
        [CLAUDE],
        [CLAUDE_MEMORIES, CLAUDE_PROJECT],
        talk("a", [{"type": "text", "text": "b"}], cwd="/a"),
        CODEX,
        GEMINI,
        MESSAGES,
    ]
    try:
        batches = read(json.dumps(changed(data.draw(st.sampled_from(files)), data.draw)))
    except Invalid:
        return
    assert all("\0" not in text and text.encode() for _, text, _ in said(batches))
