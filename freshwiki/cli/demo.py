"""The whole loop, really run, on a copy of the sample handbook."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from freshwiki.compiler.results import Answer

from ..config.load import FILE_NAME
from ..demo import HANDBOOK
from ..errors import ServiceError
from .answers import print_answer, print_change
from .common import config_option, json_option, print_json
from .screen import Screen

if TYPE_CHECKING:
    from ..wiki import Wiki

QUESTION = "How many days of holiday do I get?"
PAGE, BEFORE, AFTER = "handbook/people/time-off.md", "26 days", "29 days"
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.option("--keep", is_flag=True, help="Leave the folder in place, to try more in it.")
@json_option
@config_option
def demo(keep: bool, as_json: bool) -> None:
    """Run the whole loop on a sample handbook, in a temporary folder.

    It needs no key and no config. The first run downloads the small local models.
    """
    from ..wiki import Wiki

    root = Path(tempfile.mkdtemp(prefix="freshwiki-demo-"))
    with ExitStack() as stack:
        if not keep:
            stack.callback(shutil.rmtree, root, ignore_errors=True)
        screen = _Silence() if as_json else Screen()
        results = _tell(screen, stack.enter_context(Wiki.open(_set_up(root))), root)
    if as_json:
        print_json(results | {"folder": str(root) if keep else None})
    screen.heading("Next")
    if not shutil.which("freshwiki"):
        screen.say(
            (f"source {shlex.quote(str(Path(sys.executable).with_name('activate')))}", "cyan"), lead="  ", wrap=False
        )
    if keep:
        screen.say(
            (f'cd {shlex.quote(str(root))} && freshwiki ask "How do I roll back?"', "cyan"), lead="  ", wrap=False
        )
    screen.say(('freshwiki init YOUR_DOCS && freshwiki ask "your question"', "cyan"), lead="  ", wrap=False)


class _Silence(Screen):
    def say(self, *_: object, **__: object) -> None:
        """Stdout is kept for the JSON."""


def _set_up(root: Path) -> Path:
    from .draft import Draft

    for page in HANDBOOK.rglob("*.md"):  # without their permissions: an installed copy may be read-only
        copy = root / "handbook" / page.relative_to(HANDBOOK)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, copy)
    _git(root, "init", "--quiet")  # or the wiki would go to a repository that holds the temporary folder
    draft = Draft(root)
    draft.add(str(root / "handbook"), None, lambda _: ())
    (root / FILE_NAME).write_text(draft.render("local"), encoding="utf-8")
    return root / FILE_NAME


def _tell(screen: Screen, wiki: "Wiki", root: Path) -> dict[str, object]:
    def step(title: str, command: str) -> None:
        screen.heading(title)
        screen.say((f"$ {command}", "bold cyan"), wrap=False)

    def ask(title: str) -> Answer:
        step(title, f'freshwiki ask "{QUESTION}"')
        print_answer(screen, answer := wiki.ask(QUESTION))
        return answer

    def show_commit(title: str, entries: tuple[str, ...], context: int) -> str:
        step(title, shlex.join(["git", "show", "wiki", "--", *entries]))
        diff = _git(root, "show", "--no-color", "--format=%s", f"--unified={context}", "wiki", "--", *entries)
        for line in diff.splitlines():
            if not line.startswith(("diff ", "index ", "new file ", "--- ", "+++ ")):
                screen.say((line, _DIFF_COLOURS.get(line[:1], "")), wrap=False)
        return diff

    screen.say(f"A sample handbook and an empty wiki are in {root}.")
    first = ask("1. Ask. The wiki is empty, so the answer comes from the handbook.")
    step("2. Rate the answer up, to have it remembered.", f"freshwiki rate {first.id} up")
    print_change(screen, change := wiki.rate(first.id, "up"))
    if not change.commit:
        raise ServiceError(f"The demo's rating made no commit. {change.message}")
    learned = show_commit(
        "3. That made a commit: the claim, its quote and its source's fingerprints.", change.entries, 3
    )
    again = ask("4. Ask again. The wiki answers, once the claim has been checked against its source.")
    step("5. Somebody edits the handbook, and tells nobody.", f"sed -i 's/{BEFORE}/{AFTER}/' {PAGE}")
    (root / PAGE).write_text((root / PAGE).read_text(encoding="utf-8").replace(BEFORE, AFTER), encoding="utf-8")
    corrected = ask("6. Ask once more. The check catches the edit.")
    mended = show_commit("7. The entry has been corrected too.", change.entries, 0)
    return {"answers": [first, again, corrected], "change": change, "diffs": [learned, mended]}


def _git(root: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", f"--git-dir={root / '.git'}", *arguments],
            cwd=root,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
    except subprocess.CalledProcessError as error:
        raise ServiceError(f"git {arguments[0]} failed: {error.stderr} Check your git set-up.") from error
    except FileNotFoundError as error:
        raise ServiceError("git is not installed. Install it, and run this again.") from error
    return done.stdout
