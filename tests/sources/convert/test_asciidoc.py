"""AsciiDoc, as Asciidoctor and Antora read it."""

import pytest

from .pages import converted

TABLE = "| Plan | Limit |\n| --- | --- |\n| Team | **900** |"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "= Pay\nDana Lee <d@example.com>\nv1.0, 2020-01-01\n:toc:\n\n[[a]]\n== Tax\nText.",
            "# Pay\n\n## Tax\n\nText.",
        ),
        ("= Pay\nIt is monthly.", "# Pay\n\nIt is monthly."),
        ("Pay\n===\n\nBonus\n-----\nText.", "# Pay\n\n## Bonus\n\nText."),
        ("One\n// no\ntwo.\n\n////\nno\n\nno\n////\n\n[comment]\nno\n\nimage::a.png[]\n\n<<<", "One two."),
        (":v: 1\n:w: {v}.5\n\n{v} {w} \\{v} {other} `+{v}+`\n\n:v: 2\n{v}", "1 1.5 {v} {other} `{v}`\n\n2"),
        (
            ":a: 3\nifdef::a[]\nA\nendif::[]\nifdef::b[]\nno\nendif::[]\n"
            "ifndef::b[B]\nifeval::[{a} > 20]\nno\nendif::[]",
            "A B",
        ),
        (
            "*a* _b_ **c**d `e *f*` #g# [.line-through]#h# a_b_c 2 * 3 C++",
            "**a** *b* **c**d `e *f*` g ~~h~~ a_b_c 2 \\* 3 C++",
        ),
        (
            "https://a.example[A^] link:b.html[B] xref:c.adoc[C] <<d,D>> <<e>>\n\n[#e]\n== E e",
            "[A](https://a.example) B C D E e\n\n## E e",
        ),
        ("kbd:[Ctrl+C] btn:[OK] menu:File[Save] daysfootnote:[Paid.]", "`Ctrl+C` OK File > Save days (Paid.)"),
        (":v: 1\n.Build\n[source,sh]\n----\n// {v}\n== a\n----", "**Build**\n\n```sh\n// {v}\n== a\n```"),
        (':v: 1\n[source,subs="+attributes"]\n----\n{v}\n----\n\n  $ make', "```\n1\n```\n\n```\n$ make\n```"),
        ("WARNING: Keep it\nsafe.", "!!! warning\n\n    Keep it safe."),
        (".Why\n[TIP]\n====\nA.\n\nB.\n====", '!!! tip "Why"\n\n    A.\n\n    B.'),
        ("* A\n** B\n* [x] C\n\nText.", "- A\n  - B\n- [x] C\n\nText."),
        (". A\n+\n----\nmake\n----\n\n. B\n.. C", "1. A\n\n   ```\n   make\n   ```\n\n2. B\n   1. C"),
        ("CPU:: Two.\n-v::\n--verbose::\n  Says more.", "- CPU: Two.\n- -v, --verbose: Says more."),
        (
            "[tabs]\n====\nLinux::\n+\n--\nUse apt.\n--\nMac:: Use brew.\n====",
            '=== "Linux"\n\n    Use apt.\n\n=== "Mac"\n\n    Use brew.',
        ),
        ("|===\n|Plan |Limit\n\n|Team\n|*900*\n|===", TABLE),
        ('[%header,cols="2*"]\n|===\n|Plan\n|Limit\ns|Team a|*900*\n|===', TABLE),
        (",===\nPlan,Limit\n\nTeam,*900*\n,===", TABLE),
        (
            "|===\n|a|b|c\n.2+|d 2+|e\n|f |g \\| h\n|===",
            "|  |  |  |\n| --- | --- | --- |\n| a | b | c |\n| d | e | e |\n| d | f | g \\| h |",
        ),
        ("= Pay\n:keywords: wages, tax", "---\nkeywords:\n- wages\n- tax\n---\n\n# Pay"),
        ("---\ntags: [a]\n---\n____\nSaid.\n____", "---\ntags: [a]\n---\n\n> Said."),
    ],
)
def test_conversion(text, expected):
    assert converted("page.adoc", text) == expected


def test_includes():
    files = {
        "hr/pages/names.adoc": ":who: HR",
        "hr/partials/ask.adoc": "= Ask\n\nAsk {who}.",
        "ROOT/examples/app.py": "no()\n# tag::run[]\ngo()\n# end::run[]\n",
    }
    text = (
        "include::names.adoc[]\ninclude::missing.adoc[]\ninclude::partial$ask.adoc[leveloffset=+1]\n\n"
        "----\ninclude::ROOT:example$app.py[tag=run]\ninclude::ROOT:example$app.py[lines=3..3]\n----"
    )
    assert converted("hr/pages/page.adoc", text, files) == "## Ask\n\nAsk HR.\n\n```\ngo()\ngo()\n```"
