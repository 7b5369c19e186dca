import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.sources.convert import Unreadable, to_markdown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["", "£45", "Congés", "It’s 5 €", "Größe: 5 m²", "½ day", "Ærø – “São João”\nZoë"])
def test_short_text_as_windows_saves_it(text, encoding, caplog):
    assert to_markdown("a.md", text.replace("\n", "\r\n").encode(encoding)) == text
    assert caplog.records == []


def test_excels_unicode_text():
    saved = "\ufeffName\tDays\r\n休暇\t25\r\n".encode("utf-16-be")
    assert to_markdown("a.tsv", saved) == "| Name | Days |\n| --- | --- |\n| 休暇 | 25 |\n"


@given(st.text(st.characters(codec="utf-8", min_codepoint=128)))
def test_utf_8_is_never_read_as_anything_else(text):
    text = f'x <?xml encoding="koi8-r"?> Ã© 한 {text}'
    assert to_markdown("a.txt", text.encode()) == text


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(b"Text."),
        random.Random(1).randbytes(200).replace(b"\0", b"x"),
        "No byte-order mark".encode("utf-16-le"),
        "Cut short".encode("utf-16")[:-1],
        "年に25日。".encode("shift_jis"),
        "Отпуск: 28 дней".encode("cp1251"),
    ],
    ids=["gzip", "noise", "utf-16", "cut", "shift_jis", "cp1251"],
)
def test_other_bytes_are_refused(data, caplog):
    with pytest.raises(Unreadable, match="Save it as UTF-8"):
        to_markdown("a.txt", data)
    assert caplog.records == []
