"""The Markdown of docs sites, as its readers see it."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshwiki.sources.convert import Unreadable, to_markdown

from .pages import converted

WARNING = "!!! warning\n\n    Keep it safe."
TITLED = '!!! warning "Take care"\n\n    Keep it safe.'
TABS = '=== "Linux"\n\n    Use apt.\n\n=== "Windows"\n\n    Use winget.'


@pytest.mark.parametrize(
    "text",
    [
        "Run `{% raw %}` or ``a ` {{< b >}}``, and `%%c%%`.",
        "```yaml\nos: ${{ matrix.os }}\n{% if a %}\n:::note\n:::\n[[x]]\n```",
        "1. Step\n\n   ~~~\n   {{ site.a }}\n   ~~~\n\n> ```\n> {% b %}\n> ```",
        "An example:\n\n    {% if user %}\n    {{ site.name }}\n\nThe end.",
        '!!! note "Kept"\n\n    Text.\n\n        {% code %}\n\n=== "Tab"\n\n    Text.\n\n> [!NOTE]\n> Kept.',
        "<pre>{% a %}</pre> <code>{{ site.b }}</code> <!-- {% c %} --> $$ {{ site.d }} $$",
        "Dear {{first_name}}, use ${{ secrets.TOKEN }} and {{resolve:ssm:name}}.",
        "Press <Enter>. A List<String> and <Error><Code>5</Code></Error>.",
        "See [[1]](https://example.com), [[tool.uv.index]], [[ -f x ]], [[1, 2]] and a[[0]].",
        "It is 100%% sure, and 50%% done. Replace %%NAME%% here.\n\n%%time\n\nis a magic.",
        "## One {#one}\n\n## Two {#two}\n\nA set {a, b}, std:::x, and file:/// here.\n\n/// A doc comment",
        "---\ntitle: '{{ site.name }} {% x %}'\n---\n\nimport duties are due.\n\n\\{% escaped %}",
    ],
)
def test_code_and_ordinary_markdown_stay_as_they_are(text):
    assert converted("page.md", text) == text
    assert converted("page.md", f"{text}\n\n{{#- Unseen. #}}") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":::warning\nKeep it safe.\n:::", WARNING),
        (":::warning[Take care]\n\nKeep it safe.\n\n:::", TITLED),
        ("::: warning Take care\nKeep it safe.\n:::", TITLED),
        (":::{warning}\n:class: wide\nKeep it safe.\n:::", WARNING),
        ('::: {.callout-warning title="Take care"}\nKeep it safe.\n:::', TITLED),
        (":::warning Keep it safe. :::", WARNING),
        ("/// warning | Take care\nKeep it safe.\n///", TITLED),
        ("{{< hint warning >}}\nKeep it safe.\n{{< /hint >}}", WARNING),
        ('{{% alert title="Take care" color="warning" %}}\n    Keep it safe.\n{{% /alert %}}', TITLED),
        ('{% hint style="warning" %}\nKeep it safe.\n{% endhint %}', WARNING),
        ("{% include warning.html content='Keep it safe.' %}", WARNING),
        (
            '{% capture a %}Keep it safe.{% endcapture %}\n{% include "alert.html"\n level:"warning"'
            ' heading:"Take care" content:a %}',
            TITLED,
        ),
        ("{: .warning }\nKeep it safe.", WARNING),
        ("> Keep it safe.\n{: .warning}", WARNING),
        ('<Admonition type="warning" title="Take care">\n  Keep it safe.\n</Admonition>', TITLED),
        ("Before.\n:::warning\nKeep it safe.\n:::\nAfter.", f"Before.\n\n{WARNING}\n\nAfter."),
        (
            "1. Go.\n\n   :::tip\n   ```\n   a: {{ b }}\n   ```\n   :::\n2. Stop.",
            "1. Go.\n\n   !!! tip\n\n       ```\n       a: {{ b }}\n       ```\n\n2. Stop.",
        ),
        ("::::note\n:::tip\nA.\n:::\n::::", "!!! note\n\n    !!! tip\n\n        A."),
        (":::note\n## Heading\nText.\n:::", "**Note**\n\n## Heading\nText."),
        ("> :::tip\n> A.\n> :::", "> !!! tip\n> \n>     A."),
    ],
)
def test_a_callout_keeps_its_kind(text, expected):
    assert converted("page.md", text) == expected


@pytest.mark.parametrize(
    "text",
    [
        'import Tabs from \'@theme/Tabs\';\n\n<Tabs groupId="os">\n  <TabItem value="l" label="Linux" default>\n\n'
        '    Use apt.\n\n  </TabItem>\n  <TabItem value="w" label="Windows">Use winget.</TabItem>\n</Tabs>',
        "<Tabs values={[\n{label: 'Linux', value: 'l'},\n{label: 'Windows', value: 'w'}]}>\n"
        '<TabItem value="l">\nUse apt.\n</TabItem>\n<TabItem value="w">\nUse winget.\n</TabItem>\n</Tabs>',
        '{{< tabs "os" >}}\n{{< tab "Linux" >}} Use apt. {{< /tab >}}\n{{% tab name="Windows" %}}\nUse winget.\n'
        "{{% /tab %}}\n{{< /tabs >}}",
        '{% tabs %}\n{% tab title="Linux" %}\nUse apt.\n{% endtab %}\n\n'
        "{% tab os Windows %}\nUse winget.\n{% endtab %}\n{% endtabs %}",
        "/// tab | Linux\nUse apt.\n///\n\n/// tab | Windows\nUse winget.\n///",
    ],
)
def test_a_tab_keeps_its_label(text):
    assert converted("page.md", text) == TABS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A{% comment %} no {% x %}{% endcomment %}{# no #}{{/* no */}}{% # no %}{::comment}no{:/} B", "A B"),
        ("A{{< comment >}}no{{< /comment >}} %%no%%, B\n\n%%\nno\n\nno\n%%", "A , B"),
        (
            'Ask in {% slack_channel "people-ops" %} or {% slack_channel "a" "Team A" %}.',
            "Ask in people-ops or Team A.",
        ),
        ('See [leave]({% page "/leave/" %}) and [pay]({{ site.baseurl }}/pay).', "See [leave]() and [pay](/pay)."),
        ('[a]({{< ref "a" >}}) [b]({% link b.md %}) [c]({{ "/c" | url }})', "[a]() [b]() [c](/c)"),
        ('{% link "https://example.com" "the form" %}', "[the form](https://example.com)"),
        ('A {{< glossary_tooltip text="Pod" term_id="pod" >}} runs.{{< youtube w7Ft2ymGmfc >}}', "A Pod runs."),
        ('{{< figure src="a.png" caption="The desk" >}}{% image "a/b.png" %}', "The desk"),
        ("{% assign days = 25 %}{% set who = 'Staff' %}{{ who | upcase }} get {{ days }}.", "Staff get 25."),
        ("{% assign a = 'x' %}{% if a == 'y' %}1{% elsif a %}2{% else %}3{% endif %}", "2"),
        ("{% note text=\"Ask {% channel 'help' %}.\" %}", "!!! note\n\n    Ask help."),
        ('[a][b]\n\n[b]: {% page "/b/" %}', "[a][b]\n\n[b]: <>"),
        ('<div>\n</div>\n\n    <p>{% channel "help" %}</p>', "<div>\n</div>\n\n    <p>help</p>"),
        ("Use v{{< skew currentVersion -1 >}}.", "Use v."),
        ('{{< tab name="A" codelang="sh" >}}\nls *\n{{< /tab >}}', '=== "A"\n\n    ```sh\n    ls *\n    ```'),
        ("{% if false %}no{% endif %}{% unless true %}no{% endunless %}Yes", "Yes"),
        ("Use {% if site.new %}v2{% else %}v1{% endif %}.", "Use v2 / v1."),
        ("{% for p in site.posts %}\n- {{ p.title }}\n{% endfor %}\nEnd", "End"),
        ("{% raw %}Write {{ site.a }}.{% endraw %} {{</* b */>}}", "Write {{ site.a }}. {{< b >}}"),
        ("{% raw %}\n```\n{{ a }}\n```\n{% endraw %}", "```\n{{ a }}\n```"),
        ("{% highlight ruby %}\nputs `a` {{ b }}\n{% endhighlight %}", "```ruby\nputs `a` {{ b }}\n```"),
        ('{{< details "Why not?" >}}\nToo dear.\n{{< /details >}}', "**Why not?**\n\nToo dear."),
        ("* Contents\n{:toc}\n[a](b){: .btn } [c](d){ .md-button }", "[a](b) [c](d)"),
        (
            "See [[Leave]], [[Pay#Bonus]] and [[Tax|the ==tax== page]].![[a.png]] ^a1",
            "See Leave, Pay > Bonus and the tax page.",
        ),
    ],
)
def test_a_tag_gives_its_visible_words_or_nothing(text, expected):
    assert converted("page.md", text) == expected


def test_front_matter_stays_on_top_and_gives_variables_their_values():
    front = "---\ntags: [pay]\nversion: 3.10\nowner: {name: Dana}\nsites: [Leeds, York]\n---\n"
    body = "{{ page.version }} {{ owner.name }} {{< param version >}}\n\n{% for s in sites %}\n- {{ s }}\n{% endfor %}"
    assert converted("a.md", front + body) == f"{front}3.10 Dana 3.10\n\n- Leeds\n- York"
    hugo = '+++\ntags = ["pay"]\n[params]\ndays = 25\n+++\n{{< param "days" >}} days'
    assert converted("a.md", hugo) == "---\ntags:\n- pay\nparams:\n  days: 25\n---\n25 days"


def test_mdx():
    text = """---
days: 25
---
import {A,
  B} from '@site/ui';
export const who = 'Staff';
export const C = () => (
  <b>no</b>
);

{who} get {frontMatter.days} <Highlight>days</Highlight>{/* no */}<B size={{a: 1}} /> in /users/{id}. Press <Enter>.
"""
    assert converted("a.mdx", text).split("\n")[3:] == [""] * 7 + ["Staff get 25 days in /users/{id}. Press <Enter>."]


FILES = {
    "snippets/note.md": "---\ntitle: Note\n---\nAsk HR.\n",
    "snippets/parts.md": "No.\n<!-- --8<-- [start:hr] -->\nAsk HR.\n<!-- --8<-- [end:hr] -->\nNo.\n",
    "guide/book.md": "No.\n<!-- ANCHOR: hr -->\nAsk HR.\n<!-- ANCHOR_END: hr -->\n",
    "guide/_ask.mdx": "Ask {props.who}.",
    "_includes/ask.md": "Ask {{ include.who }}.{% if include.other %} No.{% endif %}",
    "_includes/ask.html": "<div>\n\n    <p>Ask {{ who }}.</p><script>no()</script></div>",
    "People.md": "# People\n\nAsk HR. ^hr\n\n## Other\n\nNo.",
}


@pytest.mark.parametrize(
    "text",
    [
        '--8<-- "snippets/note.md"',
        '--8<-- "docs/snippets/parts.md:hr"',
        "--8<--\nsnippets/parts.md:3:3\n; snippets/note.md\nmissing.md\n--8<--",
        "{{#include book.md:hr}}",
        "{{#include ../guide/book.md:3}}",
        '{% include ask.md who="HR" %}',
        '{% include "ask.html", who: "HR" %}',
        "{% include_relative ../snippets/note.md %}",
        '{% include-markdown "./book.md" start="<!-- ANCHOR: hr -->" end="<!-- ANCHOR_END: hr -->" %}',
        '{{% include "snippets/note" %}}',
        '{{< readfile file="/snippets/note.md" >}}',
        "import Ask from './_ask.mdx';\n\n<Ask who=\"HR\" />",
        '{{< tab include="snippets/note.md" />}}',
        "![[snippets/note]]",
        "![[People#^hr]]",
    ],
)
def test_an_included_file_is_part_of_the_page(text):
    assert converted("guide/page.md", text, FILES) == "Ask HR."


def test_an_included_file_keeps_its_place_in_a_list_and_its_code():
    files = {"a.md": "One `{% x %}`.\n\n:::tip\nTwo.\n:::", "b.yml": "a: {{ site.b }}"}
    text = '- Item\n\n  --8<-- "a.md"\n\n--8<-- "b.yml"\n\n```\n--8<-- "a.md"\n```'
    assert converted("page.md", text, files) == (
        "- Item\n\n  One `{% x %}`.\n\n  !!! tip\n\n      Two.\n\n"
        "```yml\na: {{ site.b }}\n```\n\n```\n" + files["a.md"].strip() + "\n```"
    )


@pytest.mark.parametrize(
    ("suffix", "include"), [("md", '--8<-- "{}.md"'), ("rst", ".. include:: {}.rst"), ("adoc", "include::{}.adoc[]")]
)
def test_includes_are_bounded(suffix, include):
    def chain(length, times):
        return {f"{n}.{suffix}": f"Text {n}.\n\n" + f"{include.format(n + 1)}\n\n" * times for n in range(length)}

    def first(files):
        return converted(f"0.{suffix}", files[f"0.{suffix}"], files)

    assert first(chain(1, 1) | {f"1.{suffix}": f"Again.\n\n{include.format(0)}"}) == "Text 0.\n\nAgain."
    assert "Text 10." in first(chain(11, 1))
    with pytest.raises(Unreadable, match="over 10 deep"):
        first(chain(12, 1))
    with pytest.raises(Unreadable, match="over 1,000 times"):
        first(chain(1, 1001))
    with pytest.raises(Unreadable, match="over 5 MB"):
        first(chain(1, 6) | {f"1.{suffix}": ("a" * 9999 + "\n\n") * 100})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "{% assign a = 'words' %}" + "{% capture a %}{{ a }}{{ a }}{% endcapture %}" * 40),
        ("a.adoc", ":a: words\n" + ":a: {a}{a}\n" * 40),
        ("a.rst", "|a0|\n\n" + "".join(f".. |a{n}| replace:: {'x' * 999} |a{n + 1}| |a{n + 1}|\n" for n in range(40))),
    ],
    ids=["liquid", "asciidoc", "rst"],
)
def test_variables_cannot_multiply_without_end(path, text):
    with pytest.raises(Unreadable, match="over 5 MB"):
        converted(path, text)


PIECES = [
    *("\n", "\n\n", " ", "    ", "word", "- ", "> ", "1. ", "|", "`", "```", '"', "=", "[", "]", "*", "_", "+", "é"),
    *("{%", "%}", "{{", "}}", "{{<", ">}}", "{#", "if a", "endif", "for a in b", "include ", "/", "%%", "[[", "]]"),
    *(":::", "note", "<Tabs>", "</Tabs>", "<Tab ", ">", "--8<--", "{:", "}", "---", "+++", "====", "|===", "::"),
    *(".. ", "list-table::", "csv-table::", "class:: ", ":a:", "|a|", "[#]_", "ifdef::a[", "2.2+", "<<", ">>", "."),
]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_broken_markup_is_still_read(text):
    for name in ("a.md", "a.mdx", "a.rst", "a.adoc"):
        markdown = to_markdown(name, f"Start here\n\n{text}".encode())
        assert markdown.startswith("Start here") and not any("\ufdd0" <= sign <= "\ufdef" for sign in markdown)


@pytest.mark.parametrize("name", ["a.mdx", "a.adoc"])
def test_marks_that_are_never_closed_take_little_time(name):
    started = time.process_time()
    for mark in ("{% a ", "{{< a ", "{# a ", "{/* ", "<A ", "<pre> ", "[[a ", "*a ", "a:b[", "<<a ", ":::a\n", " "):
        converted(name, "{{ a }}" + mark * (20_000 // len(mark)) + "end")
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("```rust\n{{#include main.rs:2}}\n```", "```rust\n    run();\n```"),
        ('- Run:\n\n  ```\n  --8<-- "two.sh"\n  ```', "- Run:\n\n  ```\n  a\n  b\n  ```"),
        ("> ```\n> {{#include two.sh}}\n> ```", "> ```\n> a\n> b\n> ```"),
        ("```md\n{{#include fenced.md}}\n```", "````md\n```\nx\n```\n````"),
        ("```\n{{#include absent.rs}}\n```", "```\n{{#include absent.rs}}\n```"),
        ("```\n{{#include ../../outside.rs}}\n```", "```\n{{#include ../../outside.rs}}\n```"),
        ("---\nv: 2.1\n---\n```\nget {{ page.v }} {{ v }}\n```", "---\nv: 2.1\n---\n```\nget 2.1 {{ v }}\n```"),
        ("---\nv: 1\n---\n```\n{% raw %}\n{{ page.v }}\n{% endraw %}\n```", "---\nv: 1\n---\n```\n{{ page.v }}\n```"),
        ("```\n{% raw %}a{% endraw %}\n```", "```\n{% raw %}a{% endraw %}\n```"),
    ],
)
def test_a_code_block_is_filled_in_as_the_site_would(page, shown):
    files = {"main.rs": "fn main() {\n    run();\n}\n", "two.sh": "a\nb\n", "fenced.md": "```\nx\n```\n"}
    assert converted("page.md", page, files | {"../../outside.rs": "secret"}) == shown
