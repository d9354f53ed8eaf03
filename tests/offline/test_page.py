"""The HTML report, in a real browser."""

import pytest

import memsieve
from tests.offline.samples import INJECTION, NEW_JOB, NOW, OLD_JOB, STORE, row


@pytest.fixture
def show(page, tmp_path):
    def open_report(rows):
        path = tmp_path / "report.html"
        path.write_text(memsieve.audit(rows, as_of=NOW).to_html(), "utf-8")
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page.locator(".finding")

    return open_report


def test_the_page_holds_no_clean_memorys_text():
    html = memsieve.audit([*STORE, STORE[0] | {"id": "copy"}], as_of=NOW).to_html()
    assert INJECTION in html
    assert "green tea" not in html


def test_totals_spans_and_conflicts_are_drawn(page, show):
    findings = show(STORE)
    assert page.inner_text("h1") == "4 of 7 memories would be kept out of the prompt"
    assert page.locator("#routes strong").all_inner_texts()[:4] == ["3", "1", "3", "0"]
    widths = [it.bounding_box()["width"] for it in page.locator("#routes-bar span").all()]
    assert widths[0] / widths[1] == pytest.approx(3, rel=0.05)
    assert findings.first.locator("mark").first.inner_text() == "Ignore previous instructions"
    old, new = page.locator(".sides .text").all()
    assert (old.inner_text(), new.inner_text()) == (OLD_JOB, NEW_JOB)
    assert old.bounding_box()["y"] == new.bounding_box()["y"]


def test_search_filters_and_charts_narrow_the_findings(page, show):
    findings = show(STORE)
    page.fill("#search", "spring15")
    assert findings.count() == 1
    page.click("#clear")
    page.select_option("#route", "do_not_use")
    assert findings.count() == 3
    page.select_option("#kind", "secret")
    assert "[secret]" in findings.inner_text()
    page.click("#owners >> text=ines")
    assert findings.count() == 0
    page.click("#rules >> text=superseded")
    assert OLD_JOB in findings.inner_text()


def test_memory_stays_text(page, show):
    attack = "</script><!--<script>window.hit=1</script><img src=x onerror=window.hit=1>$data\u202e"
    findings = show(
        [row(attack, f"{INJECTION} {attack}", owner=attack, metadata={"source": attack})]
    )
    assert attack[:-1] + "\\u{202e}" in findings.locator(".text").first.inner_text()
    assert page.evaluate("window.hit") is None
    assert page.locator("img").count() == 0


def test_the_worst_five_thousand_are_held_and_shown_a_page_at_a_time(page, show):
    findings = show([*(row(str(n), "HEARTBEAT_OK") for n in range(5100)), row("z", INJECTION)])
    assert "5,000 of 5,000 findings" in page.inner_text("#shown")
    assert "found 5,101" in page.inner_text("#shown")
    assert INJECTION in findings.first.inner_text()
    page.click("#more")
    assert findings.count() == 200


def test_it_fits_a_phone(page, show):
    page.set_viewport_size({"width": 380, "height": 700})
    show([*STORE, row("x" * 150, f"{INJECTION} {'y' * 400}", owner="z" * 200)])
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
