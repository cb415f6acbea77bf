"""Small exports in the shapes that ChatGPT, Claude and Claude Code write."""

import io
import json
import zipfile

MAY_3 = 1746230400


def node(parent, role, text, *, day=0, kind="text", **more):
    content = (
        text if isinstance(text, dict) else {"content_type": kind, "parts": text if isinstance(text, list) else [text]}
    )
    message = {"author": {"role": role}, "create_time": MAY_3 + day * 86_400.5, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | more}


def chatgpt(id, *texts, **more):
    """One branch, in which the user says each text a day after the last."""
    mapping = {"0": {"parent": None, "message": None}}
    mapping |= {str(day + 1): node(str(day), "user", text, day=day) for day, text in enumerate(texts)}
    return {"title": None, "create_time": MAY_3, "mapping": mapping, "current_node": str(len(texts)), "id": id, **more}


def claude_message(id, parent, sender, text, *blocks):
    content = [{"type": "text", "text": text}, *blocks]
    time = f"2025-05-{id:02}T09:00:00.000000Z"
    return {
        "uuid": f"m{id}",
        "parent_message_uuid": f"m{parent}",
        "sender": sender,
        "text": "all",
        "content": content,
        "created_at": time,
    }


def line(id, parent, role, content, **more):
    time = f"2025-05-{id:02}T09:00:00.000Z"
    start = {
        "parentUuid": parent and f"u{parent}",
        "sessionId": "s1",
        "type": role,
        "uuid": f"u{id}",
        "timestamp": time,
    }
    return start | {"message": {"role": role, "content": content}} | more


def encoded(content):
    if isinstance(content, str):
        return content.encode()
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return output.getvalue()


def talk(*contents, **more):
    """A transcript of Claude Code's in which the user and the assistant speak in turn, a day apart."""
    roles = ("user", "assistant")
    return [line(at + 1, at or None, roles[at % 2], content, **more) for at, content in enumerate(contents)]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()
