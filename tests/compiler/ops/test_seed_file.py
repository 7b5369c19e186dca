import csv
import io
import json
import random

import pytest

from freshwiki.compiler.ops.seed_file import read_rows
from freshwiki.errors import UsageError

PARK, BAYS, ILL = "Where do I park?", "In bay 7, or 8.", "If I am ill, who do I tell?"
ASKED, ANSWERED = [(PARK, ""), (ILL, "")], [(PARK, BAYS), (ILL, "")]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", f"{PARK}\r\n\r\n  {ILL}", ASKED),
        ("a.txt", f"{PARK}\n{ILL}\n".encode("utf-16"), ASKED),
        ("a.txt", "Where is the café?".encode("cp1252"), [("Where is the café?", "")]),
        ("a.md", f"# FAQ\n\n- {PARK}\n2. {ILL}\n---\n", ASKED),
        ("a.txt", f"FAQ\nQ: {PARK}\nA: {BAYS}\n\nQ: {ILL}\n", ANSWERED),
        ("a.md", f"# FAQ\n## {PARK}\n\n{BAYS}\n## Health\nSee below.\n### {ILL}\n", ANSWERED),
        ("a.md", f"## {PARK}\n```\n# Why?\n```\n", [(PARK, "```\n# Why?\n```")]),
        ("a.txt", f"Cars:\n* [ ] {PARK}\n\nHealth\n======\n- **{ILL}**\n", ASKED),
        ("a.txt", "- where to park\n---\n", [("where to park", "")]),
        ("a.md", f"# FAQ\n**{PARK}**\n{BAYS}\n\n---\n\n2. __{ILL}__\n", ANSWERED),
        ("a.md", f"1. **Q:** {PARK}\n   - **A:** {BAYS}\n2. **Q: {ILL}**\n", ANSWERED),
        ("a.txt", f"Q: {PARK} A: {BAYS}\nQ: {ILL}\n", ANSWERED),
        ("a.txt", f"Q. {PARK}\nA. {BAYS}\nQ. {ILL}\n", ANSWERED),
        ("a.txt", f"Q: {PARK}\nA. Here\nB. There\n", [(PARK, "A. Here\nB. There")]),
        ("a.csv", f"Question;Response\n{PARK};{BAYS}\n{ILL};\n", ANSWERED),
        ("a.json", json.dumps({"version": 2, "faq": [{"q": PARK, "a": BAYS}, ILL]}), ANSWERED),
        ("a.txt", f"{PARK}\t{BAYS}\n{ILL}\n", ANSWERED),
        ("a.txt", f"Questions:\n{PARK}\n{ILL}\n", ASKED),
        ("a.csv", f'\ufeffQuestion,Answer\n{PARK},"{BAYS}"\n"{ILL}",\n,\n', ANSWERED),
        ("a.csv", f"sep=;\nQuestions;;\n;;\nNo;A;Q\n1;{BAYS};{PARK}\n2;;{ILL}\n", ANSWERED),
        ("a.csv", f'{PARK},"{BAYS}"\n"{ILL}"\n', ANSWERED),
        ("a.csv", f"question\n{PARK}\n{ILL}\n", ASKED),
        ("a.csv", f"{PARK}\n{ILL}\n", ASKED),
        ("a.csv", f'```csv\nq,a\n{PARK},"{BAYS}"\n"{ILL}"\n```\n', ANSWERED),
        ("a.csv", f'{PARK}\n"{ILL}"\n', ASKED),
        ("a.csv", f'question,answer\n{PARK},Beside the 27" screen\n', [(PARK, 'Beside the 27" screen')]),
        ("a.jsonl", f'{{"Question": "{PARK}", "answer": "{BAYS}", "id": 1}}\n\n"{ILL}"\n', ANSWERED),
        ("a", json.dumps([{"q": PARK, "a": BAYS}, {"q": ILL, "a": None}], indent=2), ANSWERED),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, name, content, expected):
    assert [(row.question, row.answer) for row in read(tmp_path, name, content)] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "has no questions"),
        ("a.csv", "", "has no questions"),
        ("a.xlsx", b"PK\x03\x04\0\0", "Save it as CSV"),
        ("a.txt", f"{PARK}\n{BAYS}\n", "line 2: This looks like an answer"),
        ("a.txt", f"{PARK}\nIn bay 7\n\n{ILL}\nYour manager.\n", "line 2: This looks like an answer"),
        ("a.txt", f"{PARK} {BAYS}\n{ILL} - Sam\n", "line 1: This looks like a question and its answer"),
        ("a.csv", f"Frage;Antwort\n{PARK};{BAYS}\n", "line 1: It is not clear which column"),
        ("a.csv", f"question,answer\n{PARK},{BAYS}\nWhy?,Because\n", "line 2: This row has more cells"),
        ("a.csv", f'question,answer\nWhy?,"Because\n{PARK},Here\n', "line 2: This is not valid CSV"),
        ("a.csv", f'question,answer\nWhy?,"Because\n{PARK},"Here"\n', "line 2: This is not valid CSV"),
        ("a.jsonl", '"Why?"\n{"question": ', "line 2: "),
        ("a.jsonl", '{"title": "Why?"}', "line 1: There is no question"),
        ("a.jsonl", '{"question": "Why?", "answer": ["a"]}', "The answer must be text"),
        ("a.json", "[" * 100_000, "line 1: "),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, name, content)


def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path):
    chance = random.Random(15)
    pieces = ["word", "a, b", "c; d", '"quoted"', "é", "e | f", "two\nlines", "why?"]
    for _ in range(300):
        rows = [tuple(" ".join(chance.choices(pieces, k=3)) for _ in "qa") for _ in range(chance.randint(1, 5))]
        text = io.StringIO()
        csv.writer(text, delimiter=chance.choice(",;\t")).writerows([("question", "answer"), *rows])
        saved = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert [(row.question, row.answer) for row in read(tmp_path, "a.csv", saved)] == rows
