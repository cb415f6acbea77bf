import pytest

from tests.support import Client


class Chat(Client):
    """A client with short ways to keep, read and search conversations."""

    def keep(self, *texts, source="chat", **fields):
        """The texts are the user's and the assistant's in turn."""
        messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
        return self.send(messages, source=source, **fields)

    def send(self, messages, source="chat", **fields):
        response = self.post("/conversations", json={"messages": messages, "source": source, **fields})
        assert response.status_code == 200, response.text
        return response.json

    def exchanges(self, source="chat"):
        found = self.get("/conversations", query_string={"source": source}).json["conversations"]
        return self.get(f"/conversations/{found[0]['id']}?limit=500").json["exchanges"] if found else []

    def said(self, source="chat"):
        return [(exchange["prompt"], exchange["reply"]) for exchange in self.exchanges(source)]

    def embed(self):
        self.service.backfill.finish_exchanges("default", lambda done, total: None)

    def found(self, q, **fields):
        response = self.post("/ask", json={"q": q, **fields})
        assert response.status_code == 200, response.text
        return response.json["exchanges"]

    def sources(self, q, **fields):
        return [exchange["source"] for exchange in self.found(q, **fields)]


@pytest.fixture
def chat(api):
    return Chat(api.app)


HISTORY = {
    "uploads": (
        "Uploads of large photos fail with 413 Request Entity Too Large",
        "nginx refuses bodies over 1 MB. I set client_max_body_size to 50m in deploy/nginx.conf, and they go through.",
    ),
    "cache": (
        "Should we keep the Redis cache in front of the catalogue?",
        "No. It served stale prices twice this month and saves only 4 ms a request, so I removed it.",
    ),
    "tests": (
        "The suite takes nine minutes, speed it up",
        "I added pytest-xdist and run it with --dist worksteal. It now takes under three minutes.",
    ),
    "login": (
        "TypeError: Cannot read properties of undefined (reading 'session') at middleware/auth.ts:41",
        "The cookie parser was registered after the guard. I moved it above, in server.ts.",
    ),
    "colours": ("Make the header teal, and keep the buttons square", "Done: the header is #008080 in theme.css."),
}


@pytest.fixture
def history(chat):
    for source, texts in HISTORY.items():
        chat.keep(*texts, source=source)
    chat.embed()
    return chat
