"""The review page, in a real browser."""

import os
import shutil

import pytest
from helpers import cli, write
from playwright.sync_api import expect, sync_playwright
from review_helpers import TEXT, reviewing

RIGHT = "(VP (VV 反对) (NP (CP (IP (VP (VV 服用) (NP (NN 阿托伐他汀钙片)))) (DEC 的)) (NP (NN 建议))))"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        assert not os.environ.get("FWBERKELEY_REQUIRE_BROWSER"), "Chromium is not installed."
        pytest.skip("The review page's tests in a browser are left out, since Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def server(request, browser, tmp_path):
    with reviewing(tmp_path / "review", write(tmp_path / "text.txt", getattr(request, "param", TEXT))) as client:
        yield client


@pytest.fixture
def open_tab(browser, server):
    """A function that opens the page. No tab may raise an error, or ask another address for anything."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def opened():
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.address) or faults.append(request.url))
        page.goto(server.address)
        page.wait_for_selector("#keys button")
        return page

    yield opened
    context.close()
    assert faults == []


def press(page, keys):
    """Press each key, or type what stands in quotes and then Enter, and wait for the server's answer."""
    for key in keys.split():
        if key.startswith("'"):
            page.keyboard.type(key.strip("'"))
        page.keyboard.press("Enter" if key.startswith("'") else key)
        page.wait_for_selector("body[aria-busy=false]")


def accepted(tmp_path):
    return (tmp_path / "review" / "trees.mrg").read_text(encoding="utf-8")


@pytest.mark.parametrize("server", [TEXT + "医生建议服用阿托伐他汀钙片。\n"], indirect=True)
def test_a_text_becomes_a_treebank_and_a_model_by_keyboard_alone(open_tab, server, tmp_path):
    page = open_tab()
    expect(page.locator("#tree .doubtful.node").first).to_contain_text("%")
    press(page, f"ArrowRight ArrowRight {'Shift+ArrowRight ' * 4} p 'np'")
    expect(page.locator("#tree .locked.changed.selected")).to_have_text("NP")
    expect(page.locator("#changes ins")).to_contain_text(["DEC 的"])
    press(page, "ArrowLeft ArrowRight ArrowRight j t 'nn' a")
    assert RIGHT in accepted(tmp_path)
    expect(page.locator("#number")).to_have_text("Sentence 2")
    press(page, "ArrowRight ArrowRight s")
    touched = server.go(2)["version"]

    press(page, "Shift+L")
    expect(page.locator("#activity")).to_contain_text("has learnt", timeout=300_000)
    press(page, "/ '#5'")
    expect(page.locator("#words span")).to_contain_text(["阿托伐他汀钙片"])
    assert server.go(2)["version"] == touched
    assert RIGHT in cli("parse", tmp_path / "review" / "model", stdin=TEXT).stdout
    server.process.kill()
    server.process.wait()
    with reviewing(tmp_path / "review") as again:
        assert again.go(5) and "阿托伐他汀钙片" in again.tree


def test_brackets_are_relabelled_forbidden_locked_and_retyped(open_tab, tmp_path):
    page = open_tab()
    press(page, "] ArrowRight ArrowUp l 'odd'")
    expect(page.locator("#tree .locked")).to_have_text("ODD")
    press(page, "x")
    expect(page.locator("#forbidden button")).to_have_count(2)
    press(page, "u '1'")
    expect(page.locator("#forbidden button")).to_have_count(1)
    press(page, "Control+z z z")
    expect(page.locator("#tree .pp.node")).to_have_text("PP")
    press(page, "Shift+Z Shift+R")
    page.locator("#tree .pp.node").click()
    page.get_by_role("button", name="Lock").click()
    expect(page.locator("#tree .locked")).to_have_text("PP")
    page.locator("#words span").nth(0).drag_to(page.locator("#words span").nth(1))
    press(page, "p 'np'")
    expect(page.locator("#message")).to_contain_text("cross the locked PP 在学校")

    wanted = "(ROOT (A (B (C 他在) (D 学)) (B (B (E 校看书。)))))"
    press(page, "e")
    page.fill("#editor textarea", wanted[:-1])
    press(page, "Control+Enter")
    expect(page.locator("#editor .error")).to_contain_text("lacks a ')'")
    page.fill("#editor textarea", wanted)
    press(page, "Control+Enter a")
    assert accepted(tmp_path) == f"{wanted}\n"


def test_the_list_follows_splits_joins_states_and_the_filter(open_tab):
    page = open_tab()
    rows = page.locator("#rows .text")
    press(page, "n Shift+J")
    expect(rows.nth(1)).to_have_text("他在学校看书。我们明天去北京。")
    press(page, "ArrowRight Shift+S")
    expect(rows.nth(1)).to_have_text("他")
    press(page, "f")
    expect(rows).to_have_count(3)
    rows.nth(2).click()
    expect(page.locator("#number")).to_have_text("Sentence 4")
    press(page, "a")
    expect(page.locator("#progress")).to_have_text("1 of 4 accepted, 1 skipped")
    expect(page.locator("#number")).to_have_text("Sentence 2")


def test_a_key_that_is_typed_ahead_of_a_split_does_not_hit_another_word(open_tab):
    page = open_tab()
    send = "key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    page.evaluate(f"keys => keys.forEach({send})", ["s", "ArrowRight", "t"])
    press(page, "'nr'")
    expect(page.locator("#message")).to_contain_text("The words had changed")
    expect(page.locator("#tree .locked")).to_have_count(0)


def test_typing_with_an_input_method_takes_no_step(open_tab, server):
    page = open_tab()
    devtools = page.context.new_cdp_session(page)

    def key_while_composing(key):
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})

    key_while_composing("a")
    for opening, dialog in (("t", "#chooser"), ("/", "#search:focus"), ("c", "#editor")):
        press(page, opening)
        devtools.send("Input.imeSetComposition", {"text": "nan", "selectionStart": 3, "selectionEnd": 3})
        for key in ("n", "a", "Enter"):
            key_while_composing(key)
        devtools.send("Input.insertText", {"text": "难"})
        expect(page.locator(dialog)).to_be_visible()
        assert server.ask("status")["undo"] is None
        press(page, "Control+Enter" if opening == "c" else "Escape")
    expect(page.locator("#comment")).to_have_text("难")


@pytest.mark.parametrize("server", ["他 说 <img/src=x> 和 &amp; 。\n"], indirect=True)
def test_text_stays_text(open_tab):
    page = open_tab()
    press(page, "c '<b>注</b>' Control+Enter p '<U>'")
    expect(page.locator("#tree .word")).to_contain_text(["<img/src=x>", "&amp;"])
    expect(page.locator("#tree .locked")).to_have_text("<U>")
    expect(page.locator("#rows")).to_contain_text("<b>注</b>")
    assert page.locator("main :is(img, b, i, u), nav :is(img, b, i, u)").count() == 0


def test_a_second_tab_overwrites_nothing_unseen_and_a_lost_server_is_shown(open_tab, server, tmp_path):
    first, second = open_tab(), open_tab()
    press(second, "c")  # a tab does not reload under an open dialog
    second.fill("#editor textarea", "我的话")
    press(first, "c '先说' Control+Enter")
    press(second, "Control+Enter")
    expect(second.locator("#editor .error")).to_contain_text("has changed")
    expect(second.locator("#comment")).to_have_text("先说")
    expect(second.locator("#editor textarea")).to_have_value("我的话")
    press(second, "Control+Enter")
    expect(first.locator("#comment")).to_have_text("我的话")

    server.process.kill()
    expect(first.locator("#lost")).to_be_visible()
    press(first, "a")
    assert accepted(tmp_path) == ""


@pytest.mark.parametrize("server", ["他 在 学校 看 书 ， " * 13 + "好 。\n" + "他 来 了 。\n" * 3000], indirect=True)
def test_a_long_tree_stays_legible_and_a_long_list_is_drawn_in_part(open_tab):
    page = open_tab()
    page.locator("#words span").last.click()
    word = page.locator("#tree .word").last
    expect(word).to_be_in_viewport(ratio=1)
    assert word.bounding_box()["height"] >= 15 and page.locator("#tree .word").count() == 80
    expect(page.locator("#total")).to_have_text("3,001")
    page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    expect(page.locator("#rows .row").last).to_contain_text("3001")
    assert page.locator("#rows .row").count() < 50
