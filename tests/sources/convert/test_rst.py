"""reStructuredText, with the directives and roles of Sphinx."""

import pytest

from freshwiki.sources.convert import Unreadable, to_markdown
from tests.fakes.loopback import Reply, serve

from .pages import converted

TABLE = "| Plan | Limit |\n| --- | --- |\n| Team | **900** |"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("###\nOne\n###\n\nTwo\n~~~\n\nSub\n^^^\n\nNext\n~~~~\n", "# One\n\n## Two\n\n### Sub\n\n## Next"),
        ("Seen.\n\n.. Unseen.\n\n..\n   Unseen.\n\n.. _label:\n.. toctree::\n\n   a\n.. todo:: Unseen.", "Seen."),
        ("*A* **b**\n``c *d*`` 2 * 3 <name>", "*A* **b** `c *d*` 2 \\* 3 \\<name>"),
        (
            "`A <https://a.example>`_, b_ and `c`__\n\n.. _b: https://b.example\n__ https://c.example",
            "[A](https://a.example), [b](https://b.example) and [c](https://c.example)",
        ),
        (
            ":func:`~a.send` :py:class:`the app <a.App>` :ref:`Pay <pay>` :doc:`/sick-leave` :pep:`8` :new:`words`",
            "`send` `the app` Pay sick leave PEP 8 words",
        ),
        (":menuselection:`&File --> Save` :file:`a/<b>` :kbd:`Ctrl`", "File → Save `a/<b>` `Ctrl`"),
        (
            "|v| |i| |c| |other|\n\n.. |v| replace:: Java *21*\n.. |i| image:: a.png\n.. |c| unicode:: U+A9",
            "Java *21* © other",
        ),
        ("Days [#]_ [1]_\n\n.. [#] Paid.\n.. [1] Whole.", "Days [^note-1] [^1]\n\n[^note-1]: Paid.\n\n[^1]: Whole."),
        (
            "Run::\n\n  a `b`\n\n.. code-block:: yaml\n   :linenos:\n\n   a: {{ b }}",
            "Run:\n\n```\na `b`\n```\n\n```yaml\na: {{ b }}\n```",
        ),
        (".. code:: sh\n   make", "```sh\nmake\n```"),
        ("3. A\n4. B\n\n   - C", "3. A\n\n4. B\n\n   - C"),
        ("Term\n  Meaning.\n\n-v, --verbose  Says more.", "- Term: Meaning.\n\n- `-v`, `--verbose`: Says more."),
        (".. warning:: Keep it\n   safe.\n\n   Always.", "!!! warning\n\n    Keep it safe.\n\n    Always."),
        (".. admonition:: Why\n\n   Because.", '!!! note "Why"\n\n    Because.'),
        (".. tabs::\n\n   .. group-tab:: Linux\n\n      Use apt.", '=== "Linux"\n\n    Use apt.'),
        (
            ".. deprecated:: 2.0 Use b.\n.. versionadded:: 1.0",
            "Deprecated since version 2.0: Use b.\n\nAdded in version 1.0.",
        ),
        (".. only:: html and not epub\n\n   One.\n\n.. our-box:: wide\n   :a: b\n\n   Two.", "One.\n\nTwo."),
        ("====  =======\nPlan  Limit\n====  =======\nTeam  **900**\n====  =======", TABLE),
        (".. list-table::\n   :header-rows: 1\n\n   * - Plan\n     - Limit\n   * - Team\n     - **900**", TABLE),
        ('.. csv-table::\n   :header: "Plan", "Limit"\n\n   Team, **900**', TABLE),
        (
            "+---+-------+\n| A | B     |\n|   +---+---+\n|   | x | y |\n+===+===+===+\n| 1 | 2     |\n+---+-------+",
            "| A | B x | B y |\n| --- | --- | --- |\n| 1 | 2 | 2 |",
        ),
        ("+---+\n| Team 900 |\n+-+", "```\n+---+\n| Team 900 |\n+-+\n```"),
        (
            "Keys\n====\n\n.. confval:: size\n   :default: 5\n\n   How big.\n\nAll are optional.",
            "# Keys\n\n## `size`\n\n- Default: `5`\n\nHow big.\n\n# Keys\n\nAll are optional.",
        ),
        (":tags: pay, tax\n:orphan:\n\nPay\n===", "---\ntags:\n- pay\n- tax\n---\n\n# Pay"),
        ("---\nFAQ\n---\n\n.. raw:: html\n\n   <p>Hello</p><script>no()</script>", "# FAQ\n\nHello"),
    ],
)
def test_conversion(text, expected):
    assert converted("page.rst", text) == expected


def test_includes():
    files = {
        "guide/part.inc": "No.\n\n.. start\n\nPart\n----\n\n.. include:: ../names.txt",
        "names.txt": ".. |who| replace:: HR",
        "app.py": "import a\n\ndef run():\n    go()\n\ndef stop():\n    pass\n",
        "limits.csv": "Plan,Limit\nTeam,**900**",
    }
    text = (
        "Page\n====\n\n.. include:: part.inc\n   :start-after: .. start\n.. include:: missing.rst\n\nAsk |who|.\n\n"
        ".. literalinclude:: /app.py\n   :pyobject: run\n\n.. csv-table::\n   :file: ../limits.csv\n   :header-rows: 1"
    )
    expected = f"# Page\n\n## Part\n\nAsk HR.\n\n```\ndef run():\n    go()\n```\n\n{TABLE}"
    assert converted("guide/page.rst", text, files) == expected


def test_an_include_may_stand_in_another_block():
    text = ".. note::\n\n   .. include:: ask.rst\n\n   Soon.\n\n- .. include:: ask.rst\n\nEnd."
    expected = "!!! note\n\n    Ask HR.\n\n    Soon.\n\n- Ask HR.\n\nEnd."
    assert converted("page.rst", text, {"ask.rst": "Ask HR."}) == expected


def test_docutils_reads_no_file_and_no_url(tmp_path):
    (file := tmp_path / "other.txt").write_text("Outside")
    requests = []
    with serve(lambda request: requests.append(request) or Reply(200, "Outside")) as url:
        text = f"Seen.\n\n.. include:: {file}\n.. literalinclude:: {file}\n.. include:: <isonum.txt>\n" + "".join(
            f".. {directive}\n   {option}\n"
            for directive in ("raw:: html", "csv-table::", "|a| raw:: html")
            for option in (f":file: {file}", f":url: {url}")
        )
        assert to_markdown("a.rst", text.encode()) == "Seen.\n"
    assert not requests


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a" * 100_001, "a line of over"), ("".join(f"{' ' * n}a\n\n" for n in range(400)), "nested too deeply")],
    ids=["line", "nesting"],
)
def test_limits(text, cause):
    with pytest.raises(Unreadable, match=cause):
        converted("a.rst", text)


def test_a_text_file_with_rst_markup_is_read_as_rst():
    page = "Setup\n=====\n\n.. Old: port 80.\n\n.. note:: Use :setting:`PORT`.\n"
    assert converted("setup.txt", page) == converted("setup.rst", page)


def test_plain_text_with_dots_and_colons_stays_text():
    text = "Wait\n.. and then: go\nRatio a:b:`c`"
    assert converted("notes.txt", text) == text


def test_a_projects_own_directive_keeps_a_program_as_code_and_prose_as_prose():
    page = ".. app:example::\n\n    def hi(name):\n        print(name)\n\n.. app:remark::\n\n    Call hi(name) once.\n"
    assert converted("page.rst", page) == "```python\ndef hi(name):\n    print(name)\n```\n\nCall hi(name) once."


def test_a_text_file_with_only_headings_and_literals_is_restructured_text():
    page = "=====\nNotes\n=====\n\nFixes\n=====\n\nSet ``TEST`` first.\n"
    assert converted("1.8.16.txt", page) == converted("1.8.16.rst", page) != page
