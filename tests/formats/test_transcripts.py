"""Reading the transcripts of Claude Code, Codex and Gemini CLI."""

import json
import re
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import pytest
from msgspec.structs import astuple

from app.domain.errors import Invalid
from app.formats.history import earlier_conversations
from app.language.keepable import keepable
from app.user.exclusions import save_excluded, skip_conversation
from tests.formats.exports import json_lines, line, talk
from tests.formats.reading import exchanges, read_all

RECORDED = Path(__file__).parent / "recorded"
AGENTS = ["claude", "codex", "gemini"]
TOOL_CALL = [{"type": "tool_use", "name": "Bash", "input": {}}]


def tool_output(text):
    return [{"tool_use_id": "t", "type": "tool_result", "content": text}]


def kept(batches):
    return {
        transcript.source: [astuple(keepable(*pair))[:2] for pair in exchanges(batch)]
        for batch in batches
        for transcript in batch.transcripts
    }


@pytest.mark.parametrize("agent", AGENTS)
def test_a_real_transcript_gives_what_the_hooks_were_given(agent):
    given = {}
    for event in map(json.loads, (RECORDED / f"{agent}-hook-events.jsonl").read_text().splitlines()):
        pairs = given.setdefault(event["session_id"], [])
        if event["hook_event_name"] in ("UserPromptSubmit", "BeforeAgent"):
            pairs.append(astuple(keepable(event["prompt"]))[:2])
        else:  # Gemini CLI joins the remarks between its tool calls to the reply
            reply = event.get("last_assistant_message") or event["prompt_response"].split("Now the other.\n")[-1]
            pairs[-1] = astuple(keepable(pairs[-1][0], reply))[:2]
    if agent == "gemini":  # it rewinds a prompt that was interrupted
        given = {source: pairs for source, pairs in given.items() if pairs[-1][1]}
    batches, _ = read_all(RECORDED / agent)
    assert kept(batches) == given
    transcripts = [transcript for batch in batches for transcript in batch.transcripts]
    assert {(one.project, str(one.exchanges[0].created.date())) for one in transcripts} == {("shop", "2026-12-29")}
    assert earlier_conversations(agent, RECORDED / agent).total == 4


@pytest.mark.parametrize("agent", AGENTS)
def test_an_excluded_folder_and_a_run_with_the_hooks_off_stay_out(agent):
    source, *others = kept(read_all(RECORDED / agent)[0])
    skip_conversation(source)
    assert list(kept(read_all(RECORDED / agent)[0])) == others
    save_excluded({"/home/ann/shop": None})
    batches, warnings = read_all(RECORDED / agent)
    assert (kept(batches), "Left out 4 conversations" in warnings) == ({}, True)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_transcript_that_is_torn_anywhere_gives_a_start_of_its_exchanges(agent):
    path = max((RECORDED / agent).rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    data = path.read_bytes()
    whole = [prompt for prompt, _ in exchanges(*read_all(data)[0])]
    for cut in range(len(data) // 3, len(data), 307):
        batches, warnings = read_all(data[:cut])
        prompts = [prompt for prompt, _ in exchanges(*batches)]
        assert prompts == whole[: len(prompts)]
        assert "1 line" in warnings or data[:cut].rstrip().endswith(b"}")


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: "\n".join(json.dumps(json.loads(line), indent=2) for line in text.splitlines()).encode(),
        lambda text: f"[{text.strip()}]".replace("}\n{", "},{").encode(),
    ],
)
def test_a_transcript_reads_the_same_however_it_was_saved(agent, save):
    for path in (RECORDED / agent).rglob("*.jsonl"):
        assert kept(read_all(save(path.read_text()))[0]) == kept(read_all(path.read_bytes())[0])


def test_only_what_the_user_typed_and_the_final_reply_are_read():
    lines = [
        {"type": "file-history-snapshot", "snapshot": {}},
        line(1, None, "user", "Typed"),
        line(2, 1, "assistant", "Let me look."),
        line(3, 2, "assistant", TOOL_CALL),
        line(4, 3, "user", tool_output("ls")),
        line(5, 4, "user", "A skill's text", isMeta=True),
        line(6, None, "system", "Compacted", logicalParentUuid="u5"),
        line(7, 6, "user", "Summary", isCompactSummary=True),
        line(8, 7, "assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Final"}]),
        line(9, 8, "user", "<task-notification>Done</task-notification>"),
        line(10, 9, "assistant", "The task is done."),
        line(11, 10, "user", "Rewound"),
        line(12, 10, "user", "<command-name>/clear</command-name>"),
        line(13, 12, "user", "Stopped"),
        line(14, 13, "assistant", "Half a rep"),
        line(15, 14, "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        line(16, 15, "attachment", "", attachment={"type": "queued_command", "prompt": "Queued"}),
        line(17, 99, "assistant", "Reply"),
        line(18, None, "user", "A subagent's task", isSidechain=True),
    ]
    assert exchanges(*read_all(json_lines(lines))[0]) == [
        ("Typed", "Final"),
        ("Typed", "The task is done."),
        ("Stopped", ""),
        ("Queued", "Reply"),
    ]


def test_a_fork_leaves_the_lines_that_it_copied_to_their_own_conversation():
    lines = [each | {"sessionId": "fork"} for each in talk("One", "a", "Two", "b")]
    lines[:2] = [each | {"forkedFrom": {"sessionId": "first"}} for each in lines[:2]]
    (batch,) = read_all(json_lines(lines))[0]
    assert [(one.source, one.exchanges[0].prompt) for one in batch.transcripts] == [("first", "One"), ("fork", "Two")]


def test_a_reply_is_not_kept_when_its_prompt_is_broken():
    data = json_lines(talk("One", "a", "Off the record", "b", "Three", "c"))
    batches, warnings = read_all(re.sub(rb"Off the record.*", b"Off th", data))
    assert (exchanges(*batches), "1 line" in warnings) == ([("One", "a"), ("Three", "c")], True)


@pytest.mark.parametrize("where", ["output", "call", "picture", "gemini"])
def test_a_huge_text_costs_only_itself_and_little_memory(tmp_path, where):
    huge, lines = 'a "line" 🙂\n' * 2_000_000, talk("One", TOOL_CALL, tool_output("ls"), "a", "Two", "b")
    if where == "gemini":
        messages = [{"type": "user", "content": "One"}, {"type": "gemini", "toolCalls": [{"result": huge}]}]
        messages += [
            {"type": kind, "content": text} for kind, text in [("gemini", "a"), ("user", "Two"), ("gemini", "b")]
        ]
        data = json.dumps({"sessionId": "s", "projectHash": "h", "messages": messages}, indent=2).encode()
    else:
        place, content = {
            "output": (2, tool_output(huge)),
            "call": (1, [TOOL_CALL[0] | {"input": {"content": huge}}]),
            "picture": (0, [{"type": "image", "source": {"data": huge}}, {"type": "text", "text": "One"}]),
        }[where]
        lines[place]["message"]["content"] = content
        data = json_lines(lines)
    (path := tmp_path / "session.jsonl").write_bytes(data)
    tracemalloc.start()
    try:
        batches, warnings = read_all(path)
        assert tracemalloc.get_traced_memory()[1] < len(data) / 4
    finally:
        tracemalloc.stop()
    assert (exchanges(*batches), "1 text of over a million" in warnings) == ([("One", "a"), ("Two", "b")], True)


def test_an_unreadable_file_costs_only_itself_among_transcripts(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"parentUu')
    with pytest.raises(Invalid, match=r"a\.jsonl: Line 1"):
        read_all(tmp_path)
    (tmp_path / "b.jsonl").write_bytes(json_lines(talk("One", "a")))
    (tmp_path / "c.jsonl").write_bytes(bytes(range(1, 256)))
    batches, warnings = read_all(tmp_path)
    assert (exchanges(*batches), "Left out 2 files that could not be read" in warnings) == ([("One", "a")], True)


@pytest.mark.parametrize(
    ("agent", "other", "named"),
    [
        ("claude", "todos/a.json", ""),
        ("claude", "projects/-home-ann-shop/e931bda8-7443-4fd2-b812-4fca7ecc2d76/session-memory/a.json", "projects"),
        ("codex", "history.jsonl", ""),
        ("gemini", "tmp/shop/checkpoint-a.json", ""),
        ("gemini", "tmp/shop/tool-outputs/a.txt", "tmp"),
        ("gemini", "tmp/other/checkpoint-a.json", "tmp"),
    ],
)
def test_the_other_files_in_an_agents_folder_are_passed_over(tmp_path, agent, other, named):
    folder = shutil.copytree(RECORDED / agent, tmp_path / agent)
    (folder / other).parent.mkdir(parents=True, exist_ok=True)
    (folder / other).write_text('[{"text": "Not a note"}]')
    batches, _ = read_all(folder / named)
    assert ([batch.notes for batch in batches], len(kept(batches)) >= 3) == ([[]] * 4, True)


def test_geminis_folder_is_found_by_its_hash_or_else_is_a_project_of_its_own(tmp_path):
    folder = shutil.copytree(RECORDED / "gemini", tmp_path / "gemini")
    for lost, project in [("tmp/shop/.project_root", "shop"), ("projects.json", "gemini-")]:
        (folder / lost).unlink()
        assert read_all(folder)[0][0].transcripts[0].project.startswith(project)
    save_excluded({"/home/ann/shop": None})
    assert kept(read_all(folder)[0]) == {}


def test_claude_codes_own_memory_of_a_project_keeps_to_that_project(tmp_path):
    (repository := tmp_path / "my.work" / "web-shop").mkdir(parents=True)
    (tmp_path / "my.work" / "web").mkdir()
    subprocess.run(["git", "init", "-q", repository], check=True)
    memory = tmp_path / "projects" / re.sub("[^A-Za-z0-9]", "-", str(repository.resolve())) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("- Uses pnpm")
    assert read_all(tmp_path / "projects")[0][0].notes[0].projects == ["web-shop"]
    save_excluded({str(repository.resolve()): None})
    assert read_all(tmp_path / "projects")[0] == []


@pytest.mark.parametrize(
    "lines",
    [
        [{"type": "queue-operation", "operation": "enqueue", "sessionId": "s", "content": "Off the record: Globex"}],
        [{"parentUuid": None, "type": "system", "uuid": "u1", "content": "<command-name>/resume</command-name>"}],
    ],
)
def test_a_transcript_in_which_nothing_was_said_gives_no_notes(lines):
    (batch,) = read_all(json_lines(lines))[0]
    assert (batch.format, batch.notes, batch.transcripts) == ("claude-code", [], [])


def test_a_notice_of_background_work_adds_no_exchange_unless_it_is_answered():
    notice = "<task-notification>Done</task-notification>"
    lines = talk("Build it", TOOL_CALL, notice, "Built.", notice, TOOL_CALL, "Next", "Yes.")
    assert exchanges(*read_all(json_lines(lines))[0]) == [("Build it", "Built."), ("Next", "Yes.")]


@pytest.mark.parametrize(
    ("reason", "reply"),
    [("tool_use", ""), (None, "a"), ("end_turn", "a")],
)
def test_a_text_that_the_agent_is_still_working_after_is_no_reply(reason, reply):
    prompt, last = talk("One", "a")
    last["message"]["stop_reason"] = reason
    assert exchanges(*read_all(json_lines([prompt, last]))[0]) == [("One", reply)]


def test_a_broken_first_line_costs_only_itself():
    batches, warnings = read_all(b'{"type":"us\n' + json_lines(talk("One", "a")))
    assert (exchanges(*batches), "1 line" in warnings) == ([("One", "a")], True)


def test_the_hosts_own_commands_and_errors_are_not_kept():
    lines = [
        line(1, None, "user", "<command-name>/model</command-name><command-args>opus</command-args>"),
        line(2, 1, "user", "<local-command-stdout>Set</local-command-stdout>"),
        line(3, 2, "user", "One"),
        line(4, 3, "assistant", "API Error: 529", isApiErrorMessage=True),
    ]
    assert exchanges(*read_all(json_lines(lines))[0]) == [("One", "")]


def test_a_turn_that_codex_rolled_back_is_not_kept():
    said = [("user", "One"), ("assistant", "a"), ("user", "Undone"), ("assistant", "b")]
    lines = [{"type": "response_item", "payload": {"role": role, "content": text}} for role, text in said]
    lines.append({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}})
    assert exchanges(*read_all(json_lines(lines))[0]) == [("One", "a")]
