"""Conversations on the dashboard, as a browser with no script would use them."""

import html
import re
from datetime import timedelta

import pytest

from tests.conversations.conftest import HISTORY, Chat
from tests.hooks.conftest import User, context
from tests.support import bearer, eventually, file_store_only, files_holding
from tests.web.dashboard.test_dashboard import MARKUP, field, link, send, shown, upload


@pytest.fixture
def chat(api):
    return Chat(api.app)


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def said(page):
    assert page.status_code == 200, page.text
    return [words(text) for text in re.findall(r'<div class="said.*?<p dir="auto">(.*?)</p>', page.text, re.DOTALL)]


def titles(page):
    """The day headings and the conversations under them."""
    assert page.status_code == 200, page.text
    return re.findall(r'(?:<h2><time[^>]*>|<a class="text" href="/dashboard/conversations[^>]*>)(.*?)<', page.text)


def submit(api, page, action, **more):
    """Send the hidden fields of the page's last form with this action."""
    form = re.findall(f'<form[^>]*action="/dashboard/{action}".*?</form>', page.text, re.DOTALL)[-1]
    hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form)
    return send(api, action, **{name: html.unescape(value) for name, value in hidden} | more)


def test_conversations_are_listed_by_project_and_by_the_notebooks_days(chat):
    for title, project, created in [("A", "shop", "15T10:00"), ("B", "blog", "16T23:30"), ("C", "shop", "17T09:00")]:
        chat.keep(title, "Done", source=title, project=project, created=f"2026-06-{created}:00Z")
    assert titles(chat.get("/dashboard/conversations")) == ["Today", "C", "Yesterday", "B", "Mon 15 Jun", "A"]
    assert titles(chat.get("/")) == ["C", "B", "A"]
    send(chat, "settings", tz="Europe/Paris")
    page = chat.get("/dashboard/conversations")
    assert titles(page) == ["Today", "C", "B", "Mon 15 Jun", "A"]
    assert titles(chat.get(link(page, "shop"))) == ["Today", "C", "Mon 15 Jun", "A"]
    assert titles(chat.get("/dashboard/conversations?project=&since=&until=2026-06-16")) == ["Mon 15 Jun", "A"]
    assert ">From: " in chat.get("/dashboard/conversations?since=soon").text


@file_store_only
def test_paging_reaches_every_conversation_and_every_exchange(chat):
    for number in range(35):
        chat.keep(f"Topic {number}", source=str(number))
    first = chat.get("/dashboard/conversations")
    assert len({*titles(first), *titles(chat.get(link(first, "Next page")))}) == 35 + 1  # and the day

    texts = [f"{role} {number}" for number in range(50) for role in ("Prompt", "Reply")]
    chat.keep(*texts)
    middle = chat.get(f"/dashboard/conversations/{chat.exchanges()[25]['id']}")
    seen = said(middle)
    for label in ("Earlier", "Later"):
        seen += said(chat.get(link(middle, label)))
    assert set(seen) == set(texts)


def test_one_search_finds_notes_and_exchanges_apart_and_opens_at_the_match(chat):
    chat.remember("Uploads go to the photos bucket")
    filler = [f"{role} {number}" for number in range(30) for role in ("Prompt", "Reply")]
    chat.keep(*filler, HISTORY["uploads"][0], "I read the logs first. " * 60 + HISTORY["uploads"][1])
    chat.embed()
    page = chat.get("/?q=client_max_body_size for uploads")
    assert shown(page) == ["[Uploads] go to the photos bucket"]
    address = html.unescape(re.search(r'<section id="exchanges">.*?href="(.*?)"', page.text, re.DOTALL)[1])
    assert address.endswith("#match")
    opened = chat.get(address).text
    passage = re.search(r'<mark class="answer" id="match">(.*?)</p>', opened, re.DOTALL)[1]
    assert "<mark>client</mark>_<mark>max</mark>" in passage
    assert said(chat.get(address))[-1] == words(chat.said()[-1][1])
    assert 'id="exchanges"' not in chat.get("/?q=uploads&kind=plan").text


def test_a_note_is_made_from_an_exchange_and_leads_back_to_it(chat):
    chat.keep("Hello", "Hello", *HISTORY["cache"], project="shop", created="2026-05-01T10:00:00Z")
    exchange = chat.exchanges()[1]
    page = chat.get(f"/dashboard/exchanges/{exchange['id']}/note")
    assert f"{exchange['reply']}</textarea>" in chat.get(link(page, "Start from the reply")).text
    refused = submit(chat, page, "remember", text="x" * 20_001)
    assert (refused.status_code, "x</textarea>" in refused.text) == (400, True)
    page = submit(chat, page, "remember", text="Stale prices made us drop it", project="shop")
    (note,) = chat.get("/notes").json["notes"]
    assert (note["source"], note["created"], "project:shop" in note["tags"]) == ("chat", exchange["created"], True)
    assert link(page, "Where it was said").endswith(f"#exchange-{exchange['id']}")
    chat.post("/forget", json={"ids": [exchange["id"]]})
    assert link(chat.get(f"/dashboard/notes/{note['id']}"), "Where it was said") is None


def test_a_captured_note_leads_to_where_it_was_said(chat):
    chat.keep("Hello", "Hello", "I am allergic to peanuts.", "Noted.")
    messages = [{"role": "user", "content": "I am allergic to peanuts."}]
    (note,) = chat.post("/capture", json={"messages": messages, "source": "chat"}).json["notes"]
    for address in ("/", f"/dashboard/notes/{note['id']}"):
        assert link(chat.get(address), "Where it was said").endswith(f"#exchange-{chat.exchanges()[1]['id']}")


def test_a_note_leads_to_the_users_own_words_however_often_the_replies_repeat_them(chat):
    echoes = [text for number in range(30) for text in (f"Step {number}", "I keep money in integer cents, as told.")]
    chat.keep("Keep money in integer cents.", "Noted.", *echoes)
    said, other = (chat.remember(text, source="chat") for text in ("Money is in integer cents", "The header is teal"))
    links = [link(chat.get(f"/dashboard/notes/{note['id']}"), "Where it was said") for note in (said, other)]
    assert (links[0].endswith(f"#exchange-{chat.exchanges()[0]['id']}"), links[1]) == (True, None)


def test_an_exchange_and_a_conversation_are_forgotten_after_seeing_them(chat):
    chat.keep(*HISTORY["cache"], *HISTORY["tests"], *HISTORY["colours"])
    kept, ticked = (chat.remember(text, source="chat") for text in ("Buttons are square", "The header is teal"))
    page = chat.get(f"/dashboard/conversations/{chat.exchanges()[0]['id']}/forget")
    assert (said(page), len(chat.said())) == (list(HISTORY["cache"]), 3)
    page = submit(chat, page, "forget", sure="true")
    assert ("Forgot 1 exchange." in page.text, said(page)) == (True, [*HISTORY["tests"], *HISTORY["colours"]])

    page = chat.get(link(page, "Forget the conversation"))
    assert all(text in page.text for text in (HISTORY["tests"][0], HISTORY["colours"][0], ticked["text"]))
    after = submit(chat, page, "forget", sure="true", ids=[field(page, "ids"), ticked["id"]])
    assert ("Forgot 1 note, 1 conversation." in after.text, chat.said(), chat.listed()) == (True, [], [kept["text"]])
    assert "already forgotten" in submit(chat, page, "forget", sure="true").text


def test_all_that_mentions_a_name_goes_only_as_it_was_shown(chat, tmp_path):
    chat.remember("Ann likes sailing")
    chat.remember("Planning is on Mondays")
    chat.keep("What shall I cook while planning?", "ANN would like a curry.", *HISTORY["tests"])
    page = send(chat, "mentions", mentioning="Ann")
    assert (re.findall("<mark>(.*?)</mark>", page.text), field(page, "seen")) == (["Ann", "ANN"], "1 note, 1 exchange")
    chat.remember("Call Ann")
    page = submit(chat, page, "mentions")
    assert (page.status_code, len(chat.listed())) == (409, 3)
    page = submit(chat, page, "mentions")
    assert ("Forgot 2 notes, 1 exchange." in page.text, "Ann" in page.text + page.request.url) == (True, False)
    assert (chat.listed(), chat.said()) == (["Planning is on Mondays"], [HISTORY["tests"]])
    assert files_holding(tmp_path, "curry") == []
    assert "Nothing mentions it" in send(chat, "mentions", mentioning="Ann").text
    assert ">Word or phrase: " in send(chat, "mentions", mentioning="?").text


def test_a_project_is_chosen_and_shows_its_own_notes(chat):
    chat.remember("Money is integer cents", project="shop")
    chat.remember("Posts are in Markdown", project="blog")
    chat.keep(*HISTORY["tests"], project="tools")
    page = chat.get("/dashboard/briefing?project=shop")
    assert re.findall(r'<option value="(\w+)"', page.text) == ["blog", "shop", "tools"]
    assert "integer cents" in page.text.partition("This project’s notes")[2]
    assert "Markdown" not in page.text


@file_store_only
def test_an_import_counts_its_conversations_and_can_leave_them_out(chat):
    chat.keep(*HISTORY["cache"])
    backup = chat.get("/dashboard/export").data
    assert "Nothing new" in upload(chat, backup, notebook="copy", conversations="false").text
    assert "0 notes, and 1 exchange of 1 conversation." in upload(chat, backup, notebook="copy").text
    assert "0 notes, 1 conversation" in chat.get("/dashboard/notebooks").text


def test_settings_show_the_size_and_ask_before_a_limit_erases(chat, clock):
    chat.keep(*HISTORY["cache"], source="old", created=(clock.now - timedelta(days=40)).isoformat())
    chat.keep(*HISTORY["tests"])
    page = words(chat.get("/dashboard/settings").text)
    assert re.search(r"2 conversations, with 2 exchanges: [1-9][\d.]* (kB|Bytes) .* kept for ever", page)
    assert "kept for 60 days" in send(chat, "settings/conversations", conversation_days="60").text
    page = send(chat, "settings/conversations", conversation_days="30")
    assert ("from 1 conversation" in words(page.text), len(chat.said("old"))) == (True, 1)
    submit(chat, page, "settings/conversations", sure="true")
    assert (chat.said("old"), chat.said()) == ([], [HISTORY["tests"]])
    assert ">Days to keep: " in send(chat, "settings/conversations", conversation_days="0", back="/").text
    send(chat, "settings/conversations", conversation_days="")
    assert chat.get("/settings").json["conversation_days"] is None


@file_store_only
def test_what_was_said_stays_text_on_every_page(chat):
    chat.keep(f"Harbour {MARKUP}", f"Harbour {MARKUP}", source=MARKUP, project=MARKUP, title=MARKUP)
    (exchange,) = chat.exchanges(MARKUP)
    addresses = [
        "/",
        "/?q=harbour",
        "/dashboard/conversations",
        f"/dashboard/conversations/{exchange['id']}?q=harbour",
        f"/dashboard/conversations/{exchange['id']}/forget",
        f"/dashboard/conversations/{exchange['conversation']}/forget",
        f"/dashboard/exchanges/{exchange['id']}/note",
        "/dashboard/briefing",
    ]
    for page in [*map(chat.get, addresses), send(chat, "mentions", mentioning="harbour")]:
        assert ("{{7*7}}" in page.text, "<script>" in page.text) == (True, False), page.request.url


@pytest.mark.parametrize("sees", [False, True])
def test_a_read_token_sees_conversations_only_if_it_was_given_them(api, chat, open_api, sees):
    chat.keep("I am allergic to peanuts. Any wombat recipes?", "No wombat recipes.", project="wombats")
    messages = [{"role": "user", "content": "I am allergic to peanuts."}]
    (note,) = chat.post("/capture", json={"messages": messages, "source": "chat"}).json["notes"]
    id = chat.exchanges()[0]["id"]
    reader = open_api(EBBNOTE_TOKEN="owner", EBBNOTE_TOKENS="default:reader:read" + ":conversations" * sees)
    pages = ["/", "/?q=recipes", f"/dashboard/notes/{note['id']}", "/dashboard/export"]
    pages += [f"/dashboard/{path}" for path in ("conversations", f"conversations/{id}", "briefing?prompt=recipes")]
    for address in pages:
        page = reader.get(address, headers=bearer("reader")).text
        assert ("wombat" in page or id in page) == sees, address
        assert not re.search("Forget|Make a note", page), address
    assert ("1 exchange" in reader.get("/dashboard/settings", headers=bearer("reader")).text) == sees
    for path in ("mentions", f"conversations/{id}/forget", f"exchanges/{id}/note"):
        assert reader.get(f"/dashboard/{path}", headers=bearer("reader")).status_code == 403


@file_store_only
def test_notes_can_be_used_while_the_conversations_file_is_damaged(chat, open_api, tmp_path):
    chat.keep(*HISTORY["tests"])
    note = chat.remember("The suite takes nine minutes", source="chat", tags=["captured"])
    (file,) = tmp_path.glob("*.conversations")
    file.write_bytes(b"not a database" * 1000)
    api = open_api()
    for address in ("/", "/?q=suite", "/dashboard/settings"):
        page = api.get(address)
        assert (page.status_code, file.name in page.text) == (200, True), address
    assert {api.get(f"/dashboard/{path}").status_code for path in ("briefing", f"notes/{note['id']}")} == {200}
    assert api.get("/dashboard/conversations").status_code == 503


@pytest.mark.parametrize("project", ["shop", ""])
def test_the_briefing_page_shows_word_for_word_what_the_hooks_give(start_server, tmp_path, project):
    server = start_server()
    user = User(tmp_path)
    user.run("setup", "claude", EBBNOTE_SERVER=server.url)
    for text, fields in [
        ("I am allergic to peanuts <b>", {"pinned": True}),
        ("Always keep money in integer cents", {"project": "shop", "pinned": True}),
        ("Posts are always in Markdown", {"project": "blog", "pinned": True}),
        ("The Redis cache listens on port 6543", {"project": project or None, "score": 0.1, "created": "2025-01-01"}),
    ]:
        server.request("POST", "/remember", json={"text": text} | fields)
    messages = [
        {"role": role, "content": text} for role, text in zip(("user", "assistant"), HISTORY["cache"], strict=True)
    ]
    server.request("POST", "/conversations", json={"source": "old", "project": project or None, "messages": messages})
    eventually(lambda: not server.request("GET", "/stats").json()["pending"])

    prompt = "Why did we remove the Redis cache, and which port did it listen on?"
    page = server.request("GET", "/dashboard/briefing", fields={"project": project, "prompt": prompt}).data.decode()
    blocks = re.findall(r'<div class="lines">(.*?)</div>', page, re.DOTALL)
    shown = [html.unescape(re.sub("<[^>]*>", "", block)).strip() for block in blocks]

    folder = str(user.repository if project else user.home)
    start = context(user.event("SessionStart", source="startup", cwd=folder))
    assert shown == [start, context(user.says(prompt, cwd=folder))]
    assert ("integer cents" in start, "Markdown" in start) == (project == "shop", False)
