"""The viewer as a user meets it: the real command, and a real browser."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support.browser import chromium, needs_chromium
from support.launching import COMMAND, environment, marketsim, study
from support.servers import KEYS, Act, ModelServer, decision

pytestmark = [pytest.mark.slow, needs_chromium]

HOSTILE = "</td></pre><script>alert(1)</script><img src=x onerror=alert(2)>{{ 7*7 }} \"' &amp; " + "w" * 150
THOUGHT = "<iframe src='/'></iframe>It must be true."


@pytest.fixture(scope="module")
def rumour(tmp_path_factory):
    """The shipped rumour study, with two seeds of a model that believes the news."""
    folder, sent = tmp_path_factory.mktemp("rumour"), {}

    def script(seen):
        mid, public = (
            float(re.search(rf"{label}: (\d+\.\d+)", seen.user)[1]) for label in ("Midpoint", "Public value")
        )
        order = {"action": "order", "side": "buy", "order_type": "limit", "quantity": 2, "limit_price": public}
        said = decision(seen, rationale=HOSTILE, **(order if public > 1.03 * mid else {}))
        sent[seen.user] = seen.system, f"\n{said}\r\n\u202e"
        summary = [{"type": "summary_text", "text": THOUGHT}]
        return Act(text=sent[seen.user][1], edit=lambda reply: reply["output"][0].update(summary=summary))

    with ModelServer(script) as server:
        settings = ["name=rumour", "seeds=2", "market.ticks=400", "llm.every=60", *server.overrides()[1:]]
        marketsim(folder, "run", "+design=rumour_openai", "adjust=false", *settings, **KEYS)
    marketsim(folder, "run", "+design=learning_to_forecast", "name=forecasts", "provider=mock", "seeds=1")
    marketsim(folder, "run", "+design=stress", "seeds=1", "only=[control,cap_04-selloff]")
    with served(folder) as address, chromium() as browser:
        yield SimpleNamespace(folder=folder, sent=sent, address=address, browser=browser)


@contextmanager
def served(folder):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    options = {"cwd": folder, "env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*COMMAND, "view", "--port", "0"], text=True, **options) as viewer:
        try:
            yield re.search(r"http://127.0.0.1:\d+", viewer.stdout.readline())[0]
        finally:
            viewer.send_signal(signal.SIGINT)
        assert (viewer.stdout.read(), viewer.wait()) == ("", 0)


@pytest.fixture
def open_page(rumour):
    """No page may ask another host, run what a model wrote, or log an error."""
    requests, events = [], []

    def opened(path, width=1280):
        page = rumour.browser.new_page(viewport={"width": width, "height": 800}, has_touch=width < 500)
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requests.append(request.url))
        for event in ("dialog", "pageerror", "console"):  # What the page's policy blocks reaches the console.
            page.on(event, lambda happened: events.append(happened))
        page.goto(path if path.startswith("http") else rumour.address + path)
        return settled(page)

    yield opened
    assert events == []
    assert [url for url in requests if not url.startswith(f"{rumour.address}/")] == []


def settled(page):
    page.wait_for_load_state()
    page.wait_for_selector('[aria-busy="true"], [data-figure]', state="detached")
    return page


def fill(page, selector, text):
    page.fill(selector, text)
    page.press(selector, "Tab")
    settled(page)


def test_from_the_rumours_effect_to_a_buyers_prompt_and_the_book(rumour, open_page):
    page = open_page("/")
    page.click("a:text-is('rumour')")
    page.click("a:text-is('amplification')")
    seed = int(settled(page).inner_text("#seeds tbody td"))
    page.click(f"a[aria-label='llm_up, seed {seed}']")
    page.wait_for_url("**/seed/*/")
    legend = settled(page).locator("#course .legendtext").all_text_contents()
    assert {"price in llm_up", "price in original_up", "value", "LLM buy orders", "rumour +10% at tick 300"} <= {
        *legend
    }

    fill(page, "#search [name=from]", "301")
    page.select_option("[name=side]", "buy")
    settled(page).click("#decisions tbody a")
    run = study(rumour.folder, "rumour").run("llm_up", seed)
    order = run.orders.query("tick > 300 and side == 'buy' and status != 'left_out'").iloc[0]
    assert order["tick"] <= 320
    assert order["filled_lots"] == 2
    shown = settled(page).inner_text("#decision")
    assert f"Slot {order['slot']} at tick {order['tick']}" in shown
    assert "2 filled at" in shown
    assert HOSTILE in shown
    assert THOUGHT in shown
    assert HOSTILE in page.inner_text("#decisions")
    assert page.locator("main :is(script, img, iframe)").count() == 0

    texts = {name: page.text_content(f"[data-text={name}]") for name in ("system", "user", "answer")}
    system, answer = rumour.sent[texts["user"]]
    assert "News at tick 300" in texts["user"]
    assert texts["system"] == system
    assert texts["answer"] == answer.replace("\r", r"\r").replace("\u202e", r"\u202e")
    plain = page.request.get(rumour.address + page.get_attribute("[data-text=answer] + p a", "href"))
    assert (plain.body(), plain.headers["content-type"]) == (answer.encode(), "text/plain; charset=utf-8")

    best = run.book(order["tick"]).groupby("side").first()
    assert f"end of tick {order['tick']}" in page.inner_text("#moment")
    for side, level in best.iterrows():
        assert page.inner_text(f"#moment .{side} tbody tr").split() == [f"{level['price']:.2f}", f"{level['lots']:.0f}"]
    assert page.locator("#trader .js-plotly-plot").count() == 3

    # A co-author's phone shows the same view from the URL alone.
    phone = open_page(page.url, width=390)
    for part in ("#decision", "#moment .ladder", "#decisions tbody"):
        assert phone.text_content(part) == page.text_content(part)
    assert (phone.input_value("[name=side]"), phone.input_value("[name=slot]")) == ("buy", str(order["slot"]))
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_zooming_stepping_and_going_back(open_page):
    page = open_page("/study/stress/cell/cap_04-selloff/seed/101/")
    assert {"halt", "margin calls", "selloff 15% at tick 300"} <= {*page.locator(".legendtext").all_text_contents()}

    def window():
        return settled(page).evaluate("document.querySelector('#course .chart').layout.xaxis.range")

    box = page.locator("#course .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 50, steps=5)
    page.mouse.up()
    page.wait_for_url("**from=*")
    assert window() == pytest.approx([240, 360], abs=3)
    page.click("text=Zoom in")
    assert window() == pytest.approx([270, 330], abs=3)
    page.go_back()
    page.wait_for_function("() => document.querySelector('[name=from]').value < 250")
    assert window() == pytest.approx([240, 360], abs=3)

    page.click("[aria-label='Next tick']")
    page.keyboard.press("ArrowRight")
    assert "end of tick 302" in settled(page).inner_text("#moment")
    box = page.locator("#course .nsewdrag").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 4, box["y"] + 50, delay=150)
    page.wait_for_url(lambda url: "tick=302" not in url)
    assert int(settled(page).input_value("[name=tick]")) == pytest.approx(270, abs=3)

    page.select_option("[name=versus]", "-")
    page.wait_for_url("**versus=-")
    assert "price in control" not in settled(page).locator(".legendtext").all_text_contents()
    assert window() == pytest.approx([240, 360], abs=3)
    page.go_back()
    page.wait_for_function("() => document.querySelector('[name=versus]').value === 'control'")
    assert "price in control" in settled(page).locator(".legendtext").all_text_contents()


def test_the_forecast_market(rumour, open_page):
    page = open_page("/study/forecasts/", width=390)
    page.click("#cells a")
    page.wait_for_url("**/seed/*/")
    fill(settled(page), "[type=number][name=tick]", "9")
    page.click("#moment a:has-text('4: llm')")
    run = study(rumour.folder, "forecasts").run("positive", 101)
    exchange = run.transcript(4).set_index("tick").loc[9]
    assert settled(page).text_content("[data-text=user]") == exchange["user"]
    assert json.loads(page.text_content("[data-text=answer]")) == json.loads(exchange["answer"])
    assert f"Price {run.periods['price'][8]:.2f}" in page.inner_text("#moment")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
