"""The dashboard and /docs in real Chromium, against a real gunicorn."""

import os
import re
import secrets
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support import Server
from tests.web.chromium import CHROMIUM, needs_chromium

TOKEN = "a-long-secret"

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    server = Server(tmp_path_factory.mktemp("browser"), EBBNOTE_TOKEN=TOKEN, WEB_CONCURRENCY="2")
    try:
        yield server.wait()
    finally:
        server.stop()


@pytest.fixture
def notebook(request):
    return re.sub(r"\W", "-", request.node.name)[-60:].strip("_-")


@pytest.fixture
def call(server, notebook):
    def call(method, path, **body):
        headers = {"Authorization": f"Bearer {TOKEN}", "X-Notebook": notebook}
        response = server.request(method, path, json=body or None, headers=headers)
        assert response.status < 300, response.data
        return response.json()

    return call


@pytest.fixture
def open_page(browser, server, notebook):
    """A signed-in page in this test's notebook. A console error or a request to anywhere else fails the test."""
    troubles = []

    def open_page(expected_error=None, **options):
        def note_trouble(message):
            if message.type in ("error", "warning") and not (expected_error and expected_error in message.text):
                troubles.append(message.text)

        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.on("console", note_trouble)
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("request", lambda sent: sent.url.startswith((server.url, "data:")) or troubles.append(sent.url))
        page.goto(f"{server.url}/?notebook={notebook}")
        page.get_by_label("Token").fill(TOKEN)
        press(page, "Enter")
        return page

    with ExitStack() as contexts:
        yield open_page
    assert troubles == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(within, name, role="button"):
    target = within.get_by_role(role, name=name, exact=True)
    with target.page.expect_navigation():
        target.click()


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
def test_a_notes_life(open_page, call, has_script):
    page = open_page(java_script_enabled=has_script)
    expect(page.locator("pre").last).to_contain_text("curl http://127.0.0.1")
    text = "Staging listens on port 6543 <img src=x onerror=alert(1)>"
    for new in (text, "Maya likes green tea"):
        page.get_by_label("Add a note").fill(new)
        click(page, "Remember")

    page.get_by_label("Question").fill("Which ports?")
    click(page, "Search")
    assert page.locator(".note").first.locator("mark").all_inner_texts() == ["port"]
    click(page, text, "link")
    assert page.get_by_role("img", name="The forgetting curve").is_visible()
    for button in ("Review", "Pin", "Archive"):
        click(page, button)
    (note,) = call("GET", "/notes?archived=true")["notes"]
    assert (note["text"], note["review_count"], note["pinned"]) == (text, 1, True)

    click(page, "Restore")
    click(page, "Forget")
    click(page, "Cancel", "link")
    assert call("GET", "/notes")["total"] == 2
    click(page, "Forget")
    click(page, "Forget for good")
    assert [note["text"] for note in call("GET", "/notes?archived=any")["notes"]] == ["Maya likes green tea"]
    page.go_back()
    expect(page.get_by_role("heading")).to_have_text("Already forgotten")
    click(page, "Sign out")
    assert page.get_by_label("Token").is_visible()


def test_the_queue_is_worked_by_keyboard(open_page, call):
    for score, text in enumerate("FEDCBA"):
        call("POST", "/remember", text=text, score=score / 10, created="2025-01-01")
    page = open_page()
    click(page, "Review", "link")
    page.keyboard.type("jj")
    press(page, "r")
    expect(page.locator(".note:focus .text")).to_have_text("C")
    press(page, "a")
    press(page, "u")
    expect(page.locator(".note:focus .text")).to_have_text("C")
    press(page, "f")
    press(page, "y")
    expect(page.locator(".note:focus .text")).to_have_text("D")
    page.keyboard.type("xjx")
    press(page, "a")
    assert page.locator(".note .text").all_inner_texts() == ["A", "F"]
    page.get_by_label("Select all").check()
    click(page.locator("#bulk"), "Review")
    notes = call("GET", "/notes?archived=any&sort=newest")["notes"]
    assert [(n["text"], n["review_count"], n["archived"]) for n in notes] == [
        ("A", 1, False),
        ("B", 1, False),
        ("D", 0, True),
        ("E", 0, True),
        ("F", 1, False),
    ]


def test_keys_follow_the_selection_and_spare_what_is_off_the_screen(open_page, call):
    call("POST", "/import", notes=[{"text": f"N{n}", "score": 1 - n / 50, "created": "2025-01-01"} for n in range(25)])
    page = open_page()
    click(page, "Review", "link")
    page.keyboard.type("jxjxj")
    press(page, "p")
    expect(page.locator(".note:focus .text")).to_have_text("N2")
    page.evaluate("scrollTo(0, 9999)")
    page.keyboard.press("a")
    expect(page.locator(".note:focus")).to_be_in_viewport()
    assert sorted(note["text"] for note in call("GET", "/notes?pinned=true")["notes"]) == ["N0", "N1"]
    press(page, "u")
    assert [call("GET", f"/notes?{only}=true")["total"] for only in ("pinned", "archived")] == [0, 0]


def test_a_doubt_is_settled_with_one_key(open_page, call):
    call("POST", "/remember", text="Staging listens on port 6543", created="2025-01-01")
    call("POST", "/remember", text="Staging now listens on port 7000")
    page = open_page()
    press(page, "1")
    assert page.locator(".note .text").all_inner_texts() == ["Staging now listens on port 7000"]
    press(page, "u")
    press(page, "2")
    assert (page.locator(".doubt").count(), page.locator(".note").count()) == (0, 2)


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
def test_typing_outlasts_other_buttons_until_it_is_saved(open_page, call, has_script):
    note = call("POST", "/remember", text="Tea is at four")["note"]
    page = open_page(java_script_enabled=has_script)
    page.get_by_label("Add a note").fill("Half a thought")
    page.get_by_label("Question").fill("tea")
    press(page, "Enter")
    assert page.url.split("?")[1].count("=") == 2  # the question and the notebook, and none of the typing
    expect(page.get_by_label("Add a note")).to_have_value("Half a thought")
    click(page, "Remember")
    expect(page.get_by_label("Add a note")).to_have_value("")

    click(page, "Tea is at four", "link")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Text").fill("Tea is at five")
    for button in ("Pin", "Forget"):
        click(page, button)
    click(page, "Cancel", "link" if has_script else "button")
    expect(page.get_by_label("Text")).to_have_value("Tea is at five")
    assert call("GET", f"/notes/{note['id']}")["note"]["text"] == "Tea is at four"
    click(page, "Save")
    saved = call("GET", f"/notes/{note['id']}")["note"]
    assert (saved["text"], saved["pinned"]) == ("Tea is at five", True)


def test_with_no_script_a_filter_does_not_become_a_field_of_the_new_note(open_page, call):
    call("POST", "/remember", text="Tea is at four")
    page = open_page(java_script_enabled=False)
    page.goto(f"{page.url}&project=shop&source=chat&pinned=true&kind=plan&category=tech")
    click(page, "Search")
    assert "project=shop" in page.url
    page.get_by_label("Add a note").fill("I like coffee")
    click(page, "Remember")
    note = call("GET", "/notes?sort=newest")["notes"][0]
    assert [note[name] for name in ("source", "pinned", "kind", "category")] == ["", False, "lasting", "general"]
    assert "project:shop" not in note["tags"]


def test_back_puts_no_saved_text_into_a_form(open_page, call):
    page = open_page()
    page.get_by_label("Add a note").fill("Gate code is 1111")
    click(page, "Remember")
    page.get_by_label("Add a note").fill("Half a thought")
    page.go_back()
    expect(page.get_by_label("Add a note")).to_have_value("Half a thought")

    click(page, "Gate code is 1111", "link")
    page.keyboard.press("e")
    page.get_by_label("Text").fill("Gate code is 2222")
    page.get_by_label("Category").select_option("tech")
    click(page, "Save")
    address = f"/notes/{call('GET', '/notes')['notes'][0]['id']}"
    call("PATCH", address, text="Gate code is 3333", category="general")
    page.go_back()
    page.keyboard.press("e")
    page.get_by_label("Importance").fill("0.9")
    page.reload()
    page.keyboard.press("e")
    press(page, "Control+Enter")
    saved = call("GET", address)["note"]
    assert (saved["text"], saved["category"], saved["score"]) == ("Gate code is 3333", "general", 0.9)


def test_back_shows_no_tick_filter_or_prompt_that_belongs_to_another_page(open_page, call):
    call("POST", "/import", notes=[{"text": f"N{n}", "created": "2025-01-01"} for n in range(4)])
    page = open_page()
    page.get_by_label("Kind of note").focus()
    press(page, "ArrowDown")
    expect(page.get_by_label("Kind of note")).to_be_focused()
    page.go_back()
    expect(page.get_by_label("Kind of note")).to_have_value("")
    with page.expect_navigation():
        page.get_by_label("Band", exact=True).select_option("fading")
    page.keyboard.press("j")
    expect(page.locator(".note:focus")).to_have_count(1)

    click(page, "Review", "link")
    page.keyboard.type("jxjx")
    press(page, "a")
    page.go_back()
    expect(page.locator("#bulk output")).to_have_text("0 selected")

    click(page, "Briefing", "link")
    for prompt in ("What is for dinner?", "Which port is it?"):
        page.get_by_label("Try a prompt").fill(prompt)
        click(page, "Try it")
    page.go_back()
    expect(page.get_by_label("Try a prompt")).to_have_value("What is for dinner?")
    page.get_by_label("Try a prompt").fill(too_long_for_an_address := " ".join(["dinner"] * 550))
    click(page, "Try it")
    page.reload()
    expect(page.get_by_label("Try a prompt")).to_have_value(too_long_for_an_address)


def test_what_is_typed_while_a_note_is_being_saved_is_kept(open_page, call):
    page = open_page()
    page.get_by_label("Add a note").fill("The first note")
    page.evaluate("""addEventListener("submit", () => setTimeout(() => {
        document.getElementById("new").value = "The next note";
        document.getElementById("new").dispatchEvent(new Event("input", { bubbles: true }));
    }))""")
    page.route("**/dashboard/remember*", lambda route: (time.sleep(0.3), route.continue_()))
    click(page, "Remember")
    assert call("GET", "/notes")["notes"][0]["text"] == "The first note"
    expect(page.get_by_label("Add a note")).to_have_value("The next note")


def test_a_slow_forgetting_shows_that_it_is_under_way_and_cannot_be_sent_again(open_page, call):
    call("POST", "/remember", text="Tea is at four")
    page = open_page()
    click(page.locator(".note"), "Forget")
    page.route("**/dashboard/forget*", lambda route: route.fulfill(status=204))  # the page stays, as if still waiting
    page.keyboard.press("y")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("button", name="Forget for good")).to_have_count(0)


def test_saving_an_untouched_form_changes_nothing(open_page, call):
    text = "\n  One\r\ntwo\rthree\x85\x0c\u2028 &amp; </textarea> 🌊\n\n"
    fields = {"tags": ["a,b", "[c", '"d"'], "score": 1e-7, "source": " two\nlines\t", "pinned": True}
    note = call("POST", "/remember", text=text, created="2025-01-01", distill=False, **fields)["note"]
    page = open_page()
    page.keyboard.press("j")
    press(page, "Enter")
    page.keyboard.press("e")
    press(page, "Control+Enter")
    assert page.get_by_role("status").inner_text() == "Nothing was changed."
    page.keyboard.press("e")
    page.get_by_label("Category").select_option("tech")
    click(page, "Save")
    assert call("GET", f"/notes/{note['id']}")["note"] == note | {"category": "tech"}


def test_a_download_can_be_uploaded_to_another_notebook(open_page, call, tmp_path):
    call("POST", "/remember", text="Tea is at four")
    page = open_page()
    click(page, "Import & export", "link")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    download.value.save_as(tmp_path / "notes.json")
    page.get_by_title("Switch notebook").click()
    page.get_by_label("Name").fill("auth0|1+2@home")
    click(page, "Open")
    click(page, "import the zip", "link")
    page.get_by_label("Import a file").set_input_files(tmp_path / "notes.json")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#report")).to_contain_text("Would import 1 note")
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.locator("#report")).to_contain_text("Imported 1 note")
    page.reload()
    expect(page.locator("#report")).to_be_empty()
    assert {one["name"]: one["notes"] for one in call("GET", "/notebooks")["notebooks"]}["auth0|1+2@home"] == 1
    click(page, "Notes", "link")
    assert page.locator(".note .text").all_inner_texts() == ["Tea is at four"]


def test_a_file_that_changed_after_its_dry_run_is_named_as_the_cause(open_page, call, tmp_path):
    (file := tmp_path / "notes.md").write_text("- Tea is at four\n")
    page = open_page(expected_error="ERR_UPLOAD_FILE_CHANGED")
    click(page, "Import & export", "link")
    page.get_by_label("Import a file").set_input_files(file)
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#report")).to_contain_text("Would import 1 note")
    file.write_text("- Tea is at five now\n")
    os.utime(file, (0, time.time() + 5))
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#report")).to_contain_text("The file was changed or moved")
    assert call("GET", "/notes")["total"] == 0


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
def test_a_page_that_follows_a_button_ignores_the_rest_of_a_double_click(open_page, call, has_script):
    call("POST", "/import", notes=[{"text": f"N{n}"} for n in range(3)])
    page = open_page(java_script_enabled=has_script)
    # Animations stand still, so the second click is in time however slow this machine is.
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    click(page.locator(".note").first, "Archive")
    box = page.locator(".note").first.get_by_role("button", name="Archive").bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.reload()
    assert call("GET", "/notes")["total"] == 2


def test_a_save_does_not_clash_with_the_users_own_buttons(open_page, call):
    call("POST", "/remember", text="Staging listens on port 6543", tags=["infra"], score=0.9, created="2025-01-01")
    note = call("POST", "/remember", text="Staging now listens on port 7000")["note"]
    page = open_page()
    click(page.locator(".notes"), note["text"], "link")
    page.keyboard.press("e")
    page.get_by_label("Tags").fill("staging")
    for button in ("Pin", "Review", "Replace", "Archive", "Save"):
        click(page, button)
    assert call("GET", f"/notes/{note['id']}")["note"]["tags"] == ["staging"]


def test_signing_out_erases_the_drafts_of_every_tab(open_page):
    first = open_page()
    address, shown, away = first.url, first.context.new_page(), first.context.new_page()
    for tab in (first, shown, away):
        tab.goto(address)
        tab.get_by_label("Add a note").fill("Half a secret")
    away.goto("about:blank")
    click(first, "Sign out")
    expect(shown.get_by_label("Add a note")).to_have_count(0)
    first.get_by_label("Token").fill(TOKEN)
    press(first, "Enter")
    for tab in (first, shown, away):
        tab.goto(address)
        expect(tab.get_by_label("Add a note")).to_have_value("")


@pytest.mark.parametrize("draft", ["Half a secret", secrets.token_hex(5000)], ids=["short", "too long for a cookie"])
def test_back_shows_no_draft_after_signing_out_with_no_script(open_page, call, draft):
    call("POST", "/remember", text="Tea is at four")
    page = open_page(java_script_enabled=False, expected_error="ERR_CACHE_MISS")
    page.get_by_label("Add a note").fill(draft)
    click(page.locator(".note"), "Pin")
    expect(page.locator("textarea")).to_have_value(draft)
    click(page, "Sign out")
    for _ in range(2):
        with suppress(Error):  # the browser has no copy of a page that answered a form
            page.go_back()
        expect(page.locator("textarea")).to_have_count(0)


def test_a_notebook_on_utc_is_offered_the_browsers_zone(open_page, call):
    assert not open_page(timezone_id="UTC").locator("#zone-offer").is_visible()
    page = open_page(timezone_id="Asia/Tokyo")
    page.get_by_role("button", name="Keep UTC").click()
    page.reload()
    assert not page.locator("#zone-offer").is_visible()
    click(open_page(timezone_id="Europe/Lisbon"), "Use Europe/Lisbon")
    assert call("GET", "/settings")["tz"] == "Europe/Lisbon"


PHONE = {"viewport": {"width": 320, "height": 568}, "color_scheme": "dark"}


def keep(server, source, *texts, **fields):
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    assert (
        server.request("POST", "/conversations", json={"source": source, "messages": messages} | fields).status == 200
    )


def test_a_conversation_is_found_noted_and_forgotten_by_keyboard_on_a_phone(browser, start_server, store_env):
    server = start_server(**store_env)
    filler = [f"Step {number}\n" * 20 for number in range(50)]
    keep(server, "one", *filler, "Uploads fail", "W" * 500 + "\n" * 40 + "I raised the nginx limit.", project="p" * 50)
    keep(server, "two", "Plan a trip with Maya", "Lisbon is warm.")
    with browser.new_context(**PHONE) as context:
        page = context.new_page()

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") == 320

        page.goto(f"{server.url}/dashboard/conversations")
        assert fits()
        page.keyboard.type("/nginx limit")
        press(page, "Enter")
        expect(page.locator("#exchanges .text").first).to_be_in_viewport()
        expect(page.locator(".tally")).to_contain_text("No notes")
        page.keyboard.press("j")
        press(page, "o")
        expect(page.locator("mark", has_text="nginx").last).to_be_in_viewport()
        expect(page.locator(".opened")).to_be_focused()
        assert fits()

        press(page, "n")
        assert fits()
        page.get_by_label("Make a note").fill("The upload limit is 50 MB")
        press(page, "Control+Enter")
        press(page, "w")
        expect(page.locator(".opened")).to_be_focused()
        press(page, "f")
        assert fits()
        press(page, "y")
        expect(page.get_by_role("status")).to_contain_text("Forgot 1 exchange")
        expect(page.get_by_role("status")).to_be_in_viewport()
        press(page, "F")
        expect(page.get_by_role("button", name="Forget for good")).to_be_in_viewport(ratio=1)
        press(page, "y")
        assert page.locator(".conversation .text").all_inner_texts() == ["Plan a trip with Maya"]

        click(page, "Forget everything that mentions…", "link")
        page.get_by_label("Forget everything").fill("maya")
        press(page, "Enter")
        assert fits()
        press(page, "y")
    stats = server.request("GET", "/stats").json()
    assert (stats["notes"], stats["exchanges"]) == (1, 0)


@pytest.mark.parametrize("query", ["q=tea", "q=tea&kind=lasting&source=chat", "tag=drink"])
def test_on_a_phone_the_results_start_in_view(open_page, call, query):
    call("POST", "/remember", text="I like green tea", tags=["drink"], source="chat", kind="lasting")
    page = open_page(**PHONE)
    page.goto(f"{page.url}&{query}")
    expect(page.locator(".note .text")).to_be_in_viewport(ratio=1)


def test_no_page_is_wider_than_a_small_phone(open_page, call, server, notebook):
    note = call("POST", "/remember", text="W" * 900, tags=["w" * 64], source="W" * 400, created="2025-01-01")["note"]
    page = open_page(viewport={"width": 320, "height": 640}, color_scheme="dark")
    for path in (
        "/",
        *(
            f"/dashboard/{name}"
            for name in ("review", "briefing", "settings", "move", "notebooks", f"notes/{note['id']}")
        ),
    ):
        page.goto(f"{server.url}{path}?notebook={notebook}")
        page.keyboard.press("e")
        for box in page.locator("textarea").all():
            box.fill("W" * 200)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        boxes = [link.bounding_box() for link in page.get_by_label("Pages").get_by_role("link").all()]
        assert min(right["x"] - left["x"] - left["width"] for left, right in pairwise(boxes)) >= 8, path
        sizes = "all => all.filter(one => one.checkVisibility()).map(one => one.getBoundingClientRect().height)"
        assert min(page.locator("nav a, summary, select, button:not([aria-hidden])").evaluate_all(sizes)) >= 44, path


def test_the_api_reference_needs_nothing_from_outside_and_its_example_works(open_page, server):
    page = open_page()
    click(page, "API reference", "link")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(TOKEN)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".btn-done").click()
    page.locator("[data-path='/remember']").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"{server.url}/remember") as sent:
        page.get_by_role("button", name="Execute").click()
    assert sent.value.status == 201


@pytest.fixture
def foreign_site():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        yield site.server_port
        site.shutdown()


# Another port of the same host counts as the same site, and so is sent the cookie.
@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"], ids=["other site", "other port"])
def test_a_foreign_page_gets_a_link_and_no_more(open_page, call, server, foreign_site, host):
    call("POST", "/remember", text="A private matter")
    ours = open_page()
    form = ours.locator("form.card")
    action, csrf = form.get_attribute("action"), form.locator("[name=csrf]").get_attribute("value")
    page = ours.context.new_page()
    markup = f"""<a href="{ours.url}">Open</a> <iframe src="{ours.url}"></iframe>
        <form method="post" action="{server.url}{action}">
        <input name="csrf" value="{csrf}"><input name="text" value="Planted"><button>Send</button></form>"""

    page.goto(f"http://{host}:{foreign_site}")
    page.set_content(markup)
    assert "private" not in page.frames[1].content()
    fetch = "url => fetch(url, {credentials: 'include'}).then(() => 'read', () => 'refused')"
    assert page.evaluate(fetch, ours.url) == "refused"
    click(page, "Send")
    assert "other web pages are refused" in page.get_by_role("alert").inner_text()
    assert call("GET", "/notes")["total"] == 1

    page.goto(f"http://{host}:{foreign_site}")
    page.set_content(markup)
    click(page, "Open", "link")
    assert page.locator(".note .text").all_inner_texts() == ["A private matter"]
