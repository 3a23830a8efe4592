"""The command `review`, through the requests that its page makes."""

import json
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest
from helpers import CLEAN, cli, refusal, wait_for, write, write_trees
from review_helpers import TEXT, reviewing

import fwberkeley


@pytest.fixture
def text(tmp_path):
    return write(tmp_path / "text.txt", TEXT)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "review"


def exported(folder):
    records = [json.loads(line) for line in (folder / "trees.jsonl").read_text(encoding="utf-8").splitlines()]
    assert (folder / "trees.mrg").read_text(encoding="utf-8").splitlines() == [each["tree"] for each in records]
    return records


def test_accepted_trees_are_on_disk_in_order_and_survive_a_kill_with_their_history(text, folder):
    with reviewing(folder, text) as client:
        client.go(3), client.step("comment", text="查\n一下"), client.step("set_state", state="accepted")
        client.go(1), client.step("join_words", start=3, end=5), client.step("set_state", state="accepted")
        client.go(2), client.step("set_state", state="skipped")
        client.process.kill()
    first, second = exported(folder)
    assert first["words"][3] | {"tag": ""} == {"text": "阿托伐他汀钙片", "tag": "", "start": 6, "end": 13}
    assert (second["line"], second["words"][0]["start"], second["comment"]) == (2, 7, "查\n一下")
    assert fwberkeley.evaluate(folder / "trees.mrg", folder / "trees.jsonl").f1 == 100
    with reviewing(folder) as client:
        assert client.ask("status")["counts"] == {"new": 1, "edited": 0, "accepted": 2, "skipped": 1}
        client.undo_or_redo("undo"), client.undo_or_redo("undo")
        assert exported(folder) == [second]
        client.undo_or_redo("redo")
        assert exported(folder) == [first, second]
        client.step("tag", start=0, label="NR")
        assert exported(folder) == [second] and client.ask("status")["redo"] is None


def test_sentences_are_split_and_joined_in_place_and_undone(text, folder):
    with reviewing(folder, text) as client:
        original = client.texts()
        client.go(2), client.step("join_sentences"), client.step("join_sentences")
        client.step("split_sentence", start=7), client.step("split_sentence", start=1)
        assert client.texts()[1:] == ["他", "在学校看书。我们", "明天去北京。哥哥和妹妹来了。"]
        client.go(4), client.step("set_state", state="accepted")
        assert [word.get("line") for word in exported(folder)[0]["words"]] == [None] * 4 + [3] * 6
        assert client.step("join_sentences") == {"error": "This is the last sentence."}
        for _ in range(5):
            client.undo_or_redo("undo")
        assert client.texts() == original and client.go(4)["state"] == "new"


def test_the_list_is_sorted_filtered_and_searched(text, folder):
    with reviewing(folder, text) as client:
        wait_for(lambda: not client.ask("status")["unparsed"])
        trees = sorted(fwberkeley.parse("zh", text), key=lambda tree: tree.confidence)
        order, view = ["".join(tree.leaves()) for tree in trees], {"isLeastSureFirst": True}
        assert client.texts(**view) == order
        walk = [client.ask("show", key=client.sentence and client.sentence["key"], move="next", **view) for _ in order]
        assert [each["sentence"]["index"] for each in walk] == [0, 1, 2, 3]
        assert client.ask("show", key=client.sentence["key"], move="previous", **view)["sentence"]["index"] == 2
        client.go(4), client.step("comment", text="100%")
        assert (
            client.texts(states="edited")
            == client.texts(search="%")
            == client.texts(search="妹")
            == ["哥哥和妹妹来了。"]
        )


def test_a_step_on_what_another_tab_has_changed_is_refused(text, folder):
    with reviewing(folder, text) as client:
        stale = client.go(1)
        stale_undo = client.step("tag", start=0, label="NR")["status"]["undo"]["number"]
        latest = client.step("tag", start=0, label="PN")["sentence"]
        client.sentence = stale
        assert "has changed" in client.step("set_state", state="accepted")["error"]
        assert "Another tab" in client.ask("undo", number=stale_undo)["error"]
        assert client.go(1)["version"] == latest["version"] and exported(folder) == []


def test_only_the_page_itself_gets_in(text, folder):
    with reviewing(folder, text) as client:
        url = urlsplit(client.address)
        sockets = psutil.Process(client.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        status, _, headers = client.request("")
        assert status == 200 and "default-src 'self'" in headers["Content-Security-Policy"]
        assert client.request("api/status", "{}", Origin=f"http://{url.netloc}")[0] == 200
        for path in ("/", "/main.js", f"{url.path[:-2]}/", "/api/status"):
            status, content, _ = client.request(path)
            assert status == 403 and url.path[1:-1].encode() not in content
        for headers in (
            {"Host": "example.test"},
            {"Origin": "http://example.test"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
        ):
            assert client.request("api/status", "{}", **headers)[0] == client.request("", **headers)[0] == 403
        assert client.request("../review.json")[0] == 404
        assert client.request("api/step", "{}")[0] == 400 == client.request("api/step", "[")[0]
        assert "has no such" in (client.go(1) and client.step("tag", start=-1, label="NN"))["error"]


def test_the_same_input_is_not_read_twice_and_a_new_one_is_added(text, folder, tmp_path):
    trees = write_trees(tmp_path / "trees.mrg", CLEAN)
    with reviewing(folder, text) as client:
        client.go(1), client.step("set_state", state="accepted")
        assert "has review open" in refusal(cli("review", "zh", "-o", "review", cwd=tmp_path))
    write(folder / "trees.mrg", "(ROOT (NN 手写))\n")
    with reviewing(folder, text, trees, "--keep-trees") as client:
        wait_for(lambda: not client.ask("status")["isReading"])
        assert len(client.texts()) == 8 and client.go(5)["isByHand"] and client.tree == CLEAN[0]
    assert len(exported(folder)) == 1 and "手写" in (folder / "changed-1-trees.mrg").read_text(encoding="utf-8")
    assert "has changed since" in refusal(cli("review", "zh", write(text, f"{TEXT}好。\n"), "-o", folder))


def test_twin_files_both_count_and_the_dictionary_is_remembered(folder, tmp_path):
    twins, terms = [write(tmp_path / name, TEXT) for name in "ab"], write(tmp_path / "terms", "阿托伐他汀钙片\n")
    with reviewing(folder, *twins, "--dictionary", terms) as client:
        wait_for(lambda: len(client.texts()) == 8, 20)
    with reviewing(folder) as client:
        assert client.go(5) and "阿托伐他汀钙片" in client.tree


def test_a_failed_export_is_shown_and_tried_again_and_an_idle_step_changes_nothing(text, folder):
    with reviewing(folder, text) as client:
        (folder / "trees.mrg").unlink(), (folder / "trees.mrg" / "in the way").mkdir(parents=True), client.go(1)
        assert "out of date" in client.step("set_state", state="accepted")["status"]["exportFailure"]
        shutil.rmtree(folder / "trees.mrg")
        wait_for(lambda: not client.ask("status")["exportFailure"], 20)
        assert client.step("release_all")["sentence"]["state"] == "accepted" and len(exported(folder)) == 1


def test_an_input_that_was_read_in_part_is_finished_later(text, folder):
    with reviewing(folder, text) as client:
        whole = client.texts()
    with closing(sqlite3.connect(folder / "review.sqlite3")) as database:
        database.executescript("DELETE FROM listing WHERE number > 2; UPDATE sources SET count = 2, is_whole = 0")
    with reviewing(folder) as client:
        assert "not read to its end" in client.process.stderr.readline()
    with reviewing(folder, text) as client:
        wait_for(lambda: client.texts() == whole, 20)


@pytest.mark.parametrize(
    ("files", "input", "message"),
    [
        ({}, None, "no review in"),
        ({}, "\n\n", "has no text"),
        ({}, "<NP>书</NP>很好。\n", "the mark <NP>"),
        ({"trees.mrg": "mine"}, TEXT, "holds other files"),
        ({"review.json": '{"format_version": 2}'}, None, "has the format 2"),
        ({"review.json": '{"format_version": 1}', "trees.mrg": "mine"}, TEXT, "has lost its review.sqlite3"),
        ({"review.json": '{"format_version": 1}', "review.sqlite3": "damaged" * 99}, None, "not a database"),
    ],
)
def test_a_wrong_start_is_refused_and_changes_nothing(folder, tmp_path, files, input, message):
    for name, content in files.items():
        write(folder / name, content)
    inputs = [write(tmp_path / "text.txt", input)] if input else []
    assert message in refusal(cli("review", "zh", *inputs, "-o", folder, timeout=100))
    assert {each.name: each.read_text(encoding="utf-8") for each in folder.glob("[!.]*")} == files
