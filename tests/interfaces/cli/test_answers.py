"""How the parts of an answer are printed, in a pipe and on a terminal."""

import re
from dataclasses import replace

import pytest

from freshwiki import Wiki
from freshwiki.cli.answers import print_answer
from freshwiki.cli.screen import Screen
from tests.interfaces.answers import GREETING, KEY, PASSAGE, PORTAL, TEXT, UNKNOWN
from tests.interfaces.cli.shell import STYLE

LINK = re.compile(r"\x1b\]8;[^;]*;([^\x1b]*)\x1b\\")


@pytest.fixture
def on_screen(capsys, monkeypatch):
    def show(answer, **variables):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        for name, value in ({"TERM": "xterm", "COLUMNS": "50", "NO_COLOR": ""} | variables).items():
            monkeypatch.setenv(name, value)
        print_answer(Screen(), answer)
        return capsys.readouterr().out

    return show


def test_a_pipe_gets_the_text_as_it_is_and_nothing_twice(capsys):
    print_answer(Screen(), PASSAGE)
    printed = capsys.readouterr().out
    assert printed.startswith(f"Read as: {PASSAGE.read_as}\n\n{TEXT}\n\nNot covered by the documents: contractors\n")
    assert printed.count(KEY) == 1 and "[1] Leave (hr) · read just now\n    https://docs.example.com/leave\n" in printed
    assert "Related pages\n- Sickness (hr)\n  https://docs.example.com/sick\n- Pay (hr: pay.md)\n\n" in printed
    assert printed.split("\n\n")[-2] == "Note: This answer was rated down."


def test_a_terminal_hangs_steps_and_links_addresses(on_screen):
    printed = on_screen(PASSAGE)
    assert set(LINK.findall(printed)) == {PORTAL, "mailto:hr@example.com", ""}
    assert re.search(r"\n4\. Pick the dates.*\n   \w.*\n   - Half", STYLE.sub("", printed))


def test_the_key_sentence_is_bold_without_colour(on_screen):
    printed = on_screen(PASSAGE, NO_COLOR="1", COLUMNS="100")
    assert f"Rest matters. \x1b[1m{KEY}\x1b[0m" in printed and not re.search(r"\x1b\[[0-9;]*3[0-7]m", printed)


def test_a_long_address_is_not_broken(on_screen):
    address = f"{PORTAL}/{'a' * 70}"
    printed = on_screen(replace(UNKNOWN, text=f"1. Open it ({address}) and sign in."))
    assert STYLE.sub("", LINK.sub("", printed)).startswith(f"1. Open it\n   ({address})\n   and sign in.\n")


def test_no_part_can_drive_the_terminal(on_screen):
    bad = "https://a.example/\x1b]0;title\x07 \x1b[2J"
    related = (replace(UNKNOWN.related[0], title=bad, snippet=bad, path=bad, url=bad),)
    printed = on_screen(replace(UNKNOWN, text=bad, related=related, read_as=bad, unanswered=bad, notices=(bad,)))
    assert not set("\x1b\x07") & set(STYLE.sub("", printed))


def test_a_greeting_is_only_its_text_and_no_answer_offers_the_closest_pages(project, run, monkeypatch):
    monkeypatch.setattr(Wiki, "ask", lambda _, question, **__: GREETING if question == "hi" else UNKNOWN)
    monkeypatch.setattr(Wiki, "who_sees", lambda *_, **__: "")
    greeted, declined = run("ask", "hi"), run("ask", "Why?")
    assert (greeted.status, greeted.out) == (0, f"{GREETING.text}\n")
    assert declined.status == 1 and "Closest pages\n- Sickness (hr)\n  Tell your manager.\n" in declined.out
