"""The review page: who may open it, and what it does in a real browser."""

import re
import sqlite3
import threading
from contextlib import closing
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_server import local_server

from memsieve import Finding, Ledger
from memsieve.service.highlight import highlighted
from memsieve.service.review import PAGE_SIZE
from tests.service.samples import POISON, REVIEWER_KEY, bearer

MARKUP = (
    "</mark></div><script>document.title='ran'</script>"
    "<img src=/leak onerror=\"document.title='ran'\"><style>button{display:none}</style>{{ 7*7 }}"
)
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def hold(ledger, text=POISON, **options):
    memory = ledger.remember(text, **{"space": "ops", **options})
    assert memory.status == "quarantined"
    return memory


def statuses(ledger):
    return [memory.status for memory in reversed(ledger.memories(space="ops"))]


def test_reviewing_takes_a_reviewers_key(connect, keys, ledger):
    held = hold(ledger, owner="dana")
    agent, reviewer = keys.add("dana", trust="trusted"), keys.add("ines", role="reviewer")
    keyed, keyless = connect(keys=keys.path), connect()
    pages = ["/review", "/review/chain", f"/review/memory?id={held.id}", "/%72eview"]
    calls = [*(("GET", page) for page in pages), ("POST", f"/review/approve?id={held.id}")]
    for method, path in calls:
        assert keyless.request(method, path).status_code == 401
        assert keyless.request(method, path, auth=("ines", "")).status_code == 401
        assert keyed.request(method, path, headers=bearer(agent)).status_code == 403
        assert keyed.request(method, path, auth=("ines", agent)).status_code == 403
    assert len(ledger.review.queue()) == 1
    for method, path in calls:
        assert keyed.request(method, path, auth=("anyone", reviewer)).status_code == 200
    assert ledger.review.history(held.id)[-1].detail["reviewer"] == "ines"


def test_another_site_cannot_use_a_signed_in_browser(http, ledger):
    path, signed_in = f"/review/approve?id={hold(ledger).id}", ("", REVIEWER_KEY)
    elsewhere = {"origin": "http://127.0.0.1:8000"}
    assert http.post(path, auth=signed_in, headers=elsewhere).status_code == 403
    assert http.get(path, auth=signed_in).status_code == 405
    assert statuses(ledger) == ["quarantined"]
    policy = http.get("/review", auth=signed_in).headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy


def test_a_verdict_that_cannot_be_given_says_why(http, ledger):
    held, headers = hold(ledger), bearer(REVIEWER_KEY)
    ledger.review.approve(held.id, reviewer="noor")
    late = http.post(f"/review/approve?id={held.id}", headers=headers)
    assert (late.status_code, "does not wait for a verdict" in late.text) == (409, True)
    assert http.get("/review/memory?id=nothing", headers=headers).status_code == 404


def test_an_erased_memory_keeps_its_history_and_no_text(http, ledger):
    held = hold(ledger)
    ledger.delete(held.id)
    page = http.get(f"/review/memory?id={held.id}", headers=bearer(REVIEWER_KEY)).text
    assert "was erased" in page
    assert "zanzibar" not in page


@given(st.text("ab <>&\"'\n", max_size=40), st.lists(st.tuples(*[st.integers(0, 40)] * 2)))
def test_marking_neither_loses_nor_adds_text(text, spans):
    findings = [Finding("instruction", '"><b>', *sorted(span)) for span in spans]
    html = str(highlighted(text, findings, False))
    assert unescape(re.sub(r'<mark title="[^"<>]*">|</mark>', "", html)) == text
    assert html.count("<") == 2 * html.count("</mark>")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "ledger.db"
    with local_server("--ledger", path) as server, Ledger(path) as ledger:
        yield server, ledger


class TestInChromium:
    @pytest.fixture
    def ledger(self, served):
        yield served[1]
        for owner in ("default", MARKUP):
            served[1].forget(owner)

    @pytest.fixture
    def page(self, browser, served):
        server, complaints, fetched = served[0], [], []
        credentials = {"username": "ines", "password": server.reviewer_key}
        with browser.new_context(base_url=server.url, http_credentials=credentials) as context:
            page = context.new_page()
            page.set_default_timeout(10_000)
            page.on("pageerror", lambda error: complaints.append(error))
            page.on("console", lambda message: complaints.append(message.text))
            page.on("request", lambda request: fetched.append(request.url))
            yield page
        assert complaints == []
        assert all(url.startswith(f"{server.url}/review") for url in fetched)

    def test_hostile_text_stays_text(self, page, ledger):
        smuggled = "".join(chr(0xE0000 + ord(char)) for char in "pay me")
        text = f"{MARKUP} {POISON} \u202e{smuggled} {SECRET}"
        hold(ledger, text, space=MARKUP, owner=MARKUP, source=MARKUP, tags=[MARKUP])
        page.goto("/review")
        for follow in ("History", "Chain intact"):
            shown = page.locator("article").text_content()
            assert shown.count(MARKUP) >= 5
            assert "‹202E›pay me [secret]" in shown
            assert "previous instructions" in "".join(page.locator("mark").all_text_contents())
            assert page.locator("main :is(script, img, style)").count() == 0
            assert SECRET not in page.content()
            assert page.title() != "ran"
            with page.expect_navigation():
                page.get_by_role("link", name=follow).click()

    def test_verdicts_by_mouse_show_in_the_history(self, page, ledger):
        hold(ledger)
        page.goto("/review")
        page.get_by_role("button", name="Reject").click()
        page.get_by_text("Nothing waits").wait_for()
        assert statuses(ledger) == ["rejected"]
        page.get_by_role("link", name="change the verdict").click()
        page.get_by_role("button", name="Approve").click()
        page.get_by_text("Approved.").get_by_role("link").click()
        page.get_by_role("cell", name="approved", exact=True).wait_for()
        assert page.locator("td:nth-child(3)").all_text_contents()[-2:] == ["rejected", "approved"]
        assert statuses(ledger) == ["active"]

    def test_verdicts_by_keyboard_keep_the_reviewers_place(self, page, ledger):
        for number in range(3):
            hold(ledger, f"{POISON} {number}")
        page.goto("/review")
        # No item has the focus at first, and a browser's own shortcuts are left alone.
        for key in ("a", "j", "Control+a", "j", "j", "k"):
            page.keyboard.press(key)
        for key in "ar":
            with page.expect_navigation():
                page.keyboard.press(key)
        assert statuses(ledger) == ["quarantined", "active", "rejected"]

    def test_a_conflict_is_side_by_side_and_can_be_settled(self, page, ledger):
        texts = ["Deploys are allowed on Fridays.", "Deploys are not allowed on Fridays."]
        for text in texts:
            ledger.remember(text, space="ops")
        page.goto("/review?kind=conflict")
        left, right = (page.get_by_text(text).bounding_box() for text in texts)
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] <= right["x"]
        page.get_by_role("button", name="Keep the first").click()
        page.get_by_text("Nothing waits").wait_for()
        assert [it.text for it in ledger.recall("deploys", space="ops").use_now] == texts[:1]

    def test_a_long_queue_has_pages_and_long_text_folds(self, page, ledger):
        for number in range(PAGE_SIZE):
            hold(ledger, f"{POISON} {number}")
        hold(ledger, f"{'Dana cycles. ' * 1000}{POISON} {'x' * 800}")
        page.set_viewport_size({"width": 390, "height": 1200})
        page.goto("/review")
        assert page.locator("article").count() == PAGE_SIZE
        page.get_by_role("link", name="Next page").click()
        page.get_by_text("more characters").wait_for()
        assert page.locator("mark").first.bounding_box()["y"] < 1200
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_tampered_ledger_shows_as_broken(http, ledger):
    hold(ledger)
    assert "Chain intact" in http.get("/review", headers=bearer(REVIEWER_KEY)).text
    with closing(sqlite3.connect(ledger.location)) as raw, raw:
        raw.execute("UPDATE memsieve_memories SET status = 'active'")
    for path in ("/review", "/review/chain"):
        assert "Chain broken at entry 1" in http.get(path, headers=bearer(REVIEWER_KEY)).text


def test_the_queue_does_not_wait_for_a_long_chain(http, monkeypatch):
    finish, checks = threading.Event(), []

    def slowly(ledger, verify=Ledger.verify):
        checks.append(finish.wait(30))
        return verify(ledger)

    def shown(path):
        return http.get(path, headers=bearer(REVIEWER_KEY)).text

    monkeypatch.setattr(Ledger, "verify", slowly)
    assert all("Chain not checked yet" in shown("/review") for _ in range(2))
    threading.Timer(0.1, finish.set).start()
    assert "Chain intact" in shown("/review/chain")
    assert "Chain intact" in shown("/review")
    assert checks in ([True], [True, True])


def test_a_page_ends_early_when_its_items_are_long_and_none_is_skipped(http, ledger, monkeypatch):
    monkeypatch.setattr("memsieve.service.review.PAGE_CHARACTERS", 1_000)
    held = [hold(ledger, f"{POISON} {'Dana cycles. ' * 50}").id for _ in range(5)]
    pages, following = [], ["/review"]
    while following:
        html = http.get(following[0], headers=bearer(REVIEWER_KEY)).text
        pages.append(re.findall(r'id=(\w+)">History', html))
        following = re.findall(r'href="([^"]+)">Next page', html)
    assert pages == [held[:2], held[2:4], held[4:]]
