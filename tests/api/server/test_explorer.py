"""`/graphql` in a browser that can reach nothing but the server."""

import pytest
from browser_fixtures import WIDTHS
from playwright.sync_api import expect
from served import client, on_loopback

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(demo_store):
    with on_loopback(demo_store.folder) as served:
        yield f"{served.rstrip('/')}/graphql"


def forgive_the_request_for_graphiql(page):
    assert [
        fault for fault in page.faults if "graphiql.min.js" not in fault and "ERR_FAILED" not in fault
    ] == []
    page.faults.clear()


@pytest.mark.parametrize("width", WIDTHS)
def test_it_answers_the_three_questions_and_finds_a_field_offline(page, address, demo_store, tmp_path, width):
    page.set_viewport_size({"width": WIDTHS[width], "height": 850})
    page.goto(address)
    page.get_by_role("button", name="Run").click()
    names = ["speakerSensitivity", "confidenceByCondition", "humanMachineCorrelation"]
    expect(page.locator("#answer h2")).to_have_text(names, timeout=60_000)
    (hardest,) = demo_store.sql("FROM speaker_sensitivity ORDER BY d_prime LIMIT 1")
    cells = page.locator("#answer tr").nth(1).locator("td").all_inner_texts()
    assert (cells[2], cells[-1]) == (hardest["speaker"], f"{hardest['d_prime']:.3f}")

    page.get_by_label("Search the schema").fill("poll generation")
    expect(page.locator("#fields summary > code")).to_have_text(["snapshot"], timeout=60_000)
    page.locator("#fields summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTHS[width]
    assert page.locator(".rows").evaluate_all("all => all.every(one => one.scrollWidth == one.clientWidth)")
    page.screenshot(path=tmp_path / "explorer.png", full_page=True)
    page.get_by_role("button", name="Write a query").click()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer th").first).to_have_text("generation", timeout=60_000)
    forgive_the_request_for_graphiql(page)


def test_a_mistake_is_shown_as_text_while_the_request_for_graphiql_hangs(page, address):
    page.route("**/graphiql.min.js", lambda route: None)
    page.goto(address)
    page.get_by_label("Query").fill("query ($study: String) { studies(study: $study) { totalCount } }")
    page.get_by_text("Variables", exact=True).click()
    page.get_by_label("Variables, as JSON").fill('{"study": "<b>demo"}')
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_have_text(
        "Line 1: There is no study '<b>demo'. Did you mean 'demo'?", timeout=60_000
    )


def test_the_page_waits_for_the_very_script_that_graphiql_needs(page, address, demo_store):
    page.goto(address)
    pinned = page.locator("#graphiql").evaluate("link => ({ ...link.dataset })")
    with client(demo_store.folder) as server:
        graphiql = server.get("/graphql?ide=graphiql").text
    assert pinned["src"].startswith("https://unpkg.com/graphiql@")
    assert pinned["integrity"].startswith("sha384-")
    assert pinned["src"] in graphiql and pinned["integrity"] in graphiql
    page.wait_for_load_state("networkidle")
    forgive_the_request_for_graphiql(page)
