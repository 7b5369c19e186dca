import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshwiki.sources.convert import Unreadable, to_markdown
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.shown import shown_around
from freshwiki.sources.protocol import Document

from .programs import PROGRAMS


def page_of(name, text):
    return Page("docs", Document(name, name, to_markdown(name, text.encode()), "", None, ""))


def names(page):
    return [section.headings[0].strip("`") for section in page.sections[1:]]


def assert_quotes_are_the_files_own(name, text):
    page = page_of(name, text)
    assert Quote(page, 0, len(page.text)).text == text
    for section in range(len(page.sections)):
        for unit in page.units(section):
            key = Quote(page, unit.start, unit.end)
            assert key in page.locate(key.text) or len(page.locate(key.text)) > 1
            for quote in (key, shown_around(key).quote):
                first, last = quote.lines
                assert quote.text in "\n".join(text.split("\n")[first - 1 : last])


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_file_is_cut_at_its_definitions_or_keys(name):
    text, headings = PROGRAMS[name]
    assert names(page_of(name, text)) == headings
    assert_quotes_are_the_files_own(name, text)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(list(PROGRAMS)), st.data())
def test_a_damaged_file_is_still_read_whole(name, data):
    text = PROGRAMS[name][0]
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.sampled_from(["", "\n", "{", "]", '"', "\n# `a` #\n", "é", "\n```\n", "<!--", ": ", "\t"]))
    assert_quotes_are_the_files_own(name, text[:start] + damage + text[start + data.draw(st.integers(0, 20)) :])


def test_comments_and_decorators_belong_to_the_definition_below():
    page = page_of("a.py", PROGRAMS["a.py"][0])
    for excerpt, heading in [
        ("Seconds", "TIMEOUT"),
        ("How long", "TIMEOUT"),
        ("cache", "größe"),
        ("Sums", "Cart.total"),
    ]:
        assert page.locate(excerpt)[0].headings == (f"`{heading}`",)


@pytest.mark.parametrize("indent", [2, None])
def test_a_long_value_is_cut_further_and_keeps_the_name_of_its_endpoint(indent):
    def endpoint(summary, size):
        limit = {"name": "limit", "description": "The size of a page. " * 4, "default": size}
        return {"get": {"summary": summary, "description": "Words. " * 150, "parameters": [limit]}}

    text = json.dumps(
        {"paths": {"/o": endpoint("List orders", 20), "/i": endpoint("List invoices", 75)}}, indent=indent
    )
    (quote,) = page_of("api.json", text).locate('"default": 75')
    assert quote.headings == ("`paths./i.get.parameters (List invoices)`",)
    assert quote.lines[0] == text[: text.index('"default": 75')].count("\n") + 1
    assert_quotes_are_the_files_own("api.json", text)


def test_an_excerpt_is_found_across_headings():
    text = "def a():\n    return 1\n\ndef b():\n    return 2"
    (quote,) = page_of("a.py", f"import os\n{text}\n").locate(text)
    assert (quote.text, quote.lines) == (text, (2, 6))


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("return 1", "return 10", True),
        ("import os", "import os, re", True),
        ("return 1", "# This function is deprecated.\n    return 1", True),
        ("x = 2", "x = 3", False),
    ],
)
def test_only_an_edit_to_its_own_definition_changes_a_fingerprint(old, new, is_same):
    text = "import os\n\ndef a():\n    return 1\n\ndef b():\n    x = 2\n    return x\n"
    before, after = (page_of("a.py", form).locate("return x")[0] for form in (text, text.replace(old, new)))
    assert (before.fingerprint == after.fingerprint) == is_same
    assert not after.is_outdated


def test_a_long_definition_is_shown_by_its_signature_its_docstring_and_the_key():
    steps = "".join(f"    step_{number} = work({number})\n" for number in range(300))
    page = page_of("a.py", f'def run(job):\n    """Runs a job."""\n\n{steps}')
    (code,) = shown_around(page.locate("step_200 = work(200)")[0]).lines
    assert code == '```\ndef run(job):\n    """Runs a job."""\n…\n    step_200 = work(200)\n…\n```'


def test_a_long_class_names_its_methods():
    methods = "".join(f"    def {name}(self):\n" + "        self.work()\n" * 100 for name in ("_check", "add"))
    page = page_of("a.py", f"class Cart:\n{methods}")
    lines = shown_around(page.locate("class Cart")[0]).lines
    assert lines == ("```\nclass Cart:\n```", "More in this section: `add`; `_check`")


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}).encode()


def test_a_notebook_gives_its_prose_its_code_and_short_outputs():
    outputs = [
        {"name": "stdout", "text": ["10%\r\x1b[32m100%\x1b[0m\n"]},
        {"name": "stderr", "text": "A warning"},
        {"data": {"text/plain": ["0.12"], "application/json": {"a": 1}}},
        {"data": {"text/plain": "<Axes: >"}},
        {"data": {"text/plain": "A chart", "image/png": "AAAA"}},
        {"ename": "KeyError", "traceback": ["Oops"]},
    ]
    data = notebook(
        {"cell_type": "markdown", "source": ["# Churn\n", "It is low.![plot](data:image/png;base64,AAAA)\n```\nopen"]},
        {"cell_type": "code", "source": "# A comment\nrate()", "outputs": outputs, "execution_count": 3},
        {"cell_type": "code", "source": "log()", "outputs": [{"name": "stdout", "text": "line\n" * 1000}]},
        {"cell_type": "raw", "source": "\\newpage"},
    )
    assert to_markdown("a.ipynb", data) == (
        "# Churn\nIt is low.\n```\nopen\n```\n\n```python\n# A comment\nrate()\n```\n\n"
        "Output:\n\n```\n100%\n0.12\n```\n\n```python\nlog()\n```\n"
    )


@pytest.mark.parametrize("data", [b"<<<<<<< HEAD", b'{"worksheets": []}', b'{"cells": [{"source": 1}]}'])
def test_a_damaged_notebook_says_what_to_do(data):
    with pytest.raises(Unreadable, match="Open it in Jupyter"):
        to_markdown("a.ipynb", data)
