"""The demo. It really asks, rates and corrects an answer, on a copy of the sample handbook."""

import shlex
import shutil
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
from ..git_runner import GitRunner, git_version
from .answers import print_answer, print_change
from .changes import print_update
from .common import config_option, json_option, print_json
from .screen import Screen

if TYPE_CHECKING:
    from ..wiki import Wiki

QUESTION = "How many days of holiday do I get?"
COLLEAGUE = "sam@example.com"
PAGE, BEFORE, AFTER = "handbook/people/time-off.md", "26 days", "29 days"
GIT_SECONDS = 60
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.option("--keep", is_flag=True, help="Keep the temporary folder, so that you can try more commands in it.")
@json_option
@config_option
def demo(keep: bool, as_json: bool) -> None:
    """See freshwiki work on a sample handbook.

    The demo asks a question, saves the answer, edits the handbook and shows the answer being corrected. A colleague
    who was given the old answer then gets the news. It runs in a temporary folder, and needs no API key and no config.
    The first run downloads the small local models.
    """
    from ..wiki import Wiki

    root = Path(tempfile.mkdtemp(prefix="freshwiki-demo-"))
    with ExitStack() as stack:
        if not keep:
            stack.callback(shutil.rmtree, root, ignore_errors=True)
        screen = _SilentScreen() if as_json else Screen()
        results = _walk_through(screen, stack.enter_context(Wiki.open(_set_up(root))), root)
    if as_json:
        print_json(results | {"folder": str(root) if keep else None})
    screen.heading("Next")
    for command in _next_commands(root if keep else None):
        screen.say((command, "cyan"), lead="  ", wrap=False)


def _next_commands(kept_folder: Path | None) -> list[str]:
    commands = []
    if not shutil.which("freshwiki"):
        commands.append(f"source {shlex.quote(str(Path(sys.executable).with_name('activate')))}")
    if kept_folder:
        commands.append(f'cd {shlex.quote(str(kept_folder))} && freshwiki ask "How do I roll back?"')
    return [*commands, 'freshwiki init YOUR_DOCS && freshwiki ask "your question"']


class _SilentScreen(Screen):
    """Prints nothing, so that stdout holds only the JSON."""

    def say(self, *_: object, **__: object) -> None:
        pass


def _set_up(root: Path) -> Path:
    """Fills the folder with the handbook, a git repository and a config. Returns the config's path."""
    from .draft import ConfigDraft

    for page in HANDBOOK.rglob("*.md"):  # Permissions are not copied, as the installed files may be read-only.
        copy = root / "handbook" / page.relative_to(HANDBOOK)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, copy)
    _git(root, "init", "--quiet")  # Otherwise the wiki could go to a repository that contains the temporary folder.
    draft = ConfigDraft(root)
    draft.add(str(root / "handbook"), readers=None)
    (root / FILE_NAME).write_text(draft.render("local"), encoding="utf-8")
    return root / FILE_NAME


def _walk_through(screen: Screen, wiki: "Wiki", root: Path) -> dict[str, object]:
    def step(title: str, command: str) -> None:
        screen.heading(title)
        screen.say((f"$ {command}", "bold cyan"), wrap=False)

    def ask(title: str, asker: str | None = None) -> Answer:
        step(title, f'freshwiki ask "{QUESTION}"' + (f" --as {asker}" if asker else ""))
        print_answer(screen, answer := wiki.ask(QUESTION, asker=asker))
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
    step("2. Rate the answer up, which saves it in the wiki.", f"freshwiki rate {first.id} up")
    print_change(screen, change := wiki.rate(first.id, "up"))
    if not change.commit:
        raise ServiceError(f"The demo's rating made no commit. {change.message}")
    learned = show_commit(
        "3. That made a commit. It holds the claim, its quote and fingerprints of its source.", change.entries, 3
    )
    again = ask("4. Sam asks too. The wiki answers, once the claim has been checked against its source.", COLLEAGUE)
    step("5. Somebody edits the handbook, and tells nobody.", f"sed -i 's/{BEFORE}/{AFTER}/' {PAGE}")
    (root / PAGE).write_text((root / PAGE).read_text(encoding="utf-8").replace(BEFORE, AFTER), encoding="utf-8")
    corrected = ask("6. Ask once more. freshwiki notices the edit.")
    correction = show_commit("7. The wiki entry has been corrected too.", change.entries, 0)
    step(
        "8. Sam was given the old figure, and gets the news without asking again.",
        f"freshwiki changes --mine --as {COLLEAGUE}",
    )
    news = wiki.changes(asker=COLLEAGUE, mine=True)
    for update in news:
        print_update(screen, update)
    return {"answers": [first, again, corrected], "change": change, "diffs": [learned, correction], "news": news}


def _git(root: Path, *arguments: str) -> str:
    git_version()  # It says what to do if git is not installed.
    result = GitRunner(root).run(*arguments, deadline=GIT_SECONDS)
    if result.status:
        raise ServiceError(f"git {arguments[0]} failed: {' '.join(result.error_lines)} Check your git set-up.")
    return result.output.decode()
