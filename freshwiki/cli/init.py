"""Writing a first config."""

import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..config.load import FILE_NAME, load_config
from ..config.settings import EngineSettings
from ..errors import UsageError
from ..words import counted
from .common import config_option, config_path, is_interactive, json_option, print_json, safe, warn
from .screen import Screen

if TYPE_CHECKING:
    from .draft import Draft, Readers


@click.command()
@click.argument("locations", metavar="[FOLDER_OR_URL]...", nargs=-1)
@click.option("--engine", type=click.Choice(["local", "claude"]), help="What writes and judges answers.")
@click.option(
    "--audience",
    metavar="team|EMAIL,...",
    multiple=True,
    help="Who may read these sources. A source that needs a credential has no default.",
)
@click.option("--github", is_flag=True, help="Write workflows for the weekly lint and for wiki pull requests.")
@json_option
@config_option
def init(
    locations: tuple[str, ...], engine: str | None, audience: tuple[str, ...], github: bool, as_json: bool
) -> None:
    """Write a config for your documents.

    Name folders, or paste the URL of a git repository, a web site, or a Notion, Drive, Slack or Confluence page. With
    none it takes docs/, or else this folder. A folder's subfolders become categories.

    It never overwrites a config. `freshwiki init --github` alone adds the workflows to the one that you have.
    """
    file = _destination()
    draft = None
    if not (github and os.path.lexists(file) and not (locations or engine or audience)):
        draft = _write_config(file, locations, engine, audience, may_ask=is_interactive() and not as_json)
    config, workflows = load_config(file), []
    if github:
        from freshwiki.lint.workflows import write_workflows

        workflows = [os.path.relpath(path) for path in write_workflows(config.root, config)]
    if as_json:
        settings = config.settings
        names = {"sources": list(settings.sources), "categories": list(settings.categories)}
        print_json({"config": str(file), "engine": settings.engine.kind, **names, "workflows": workflows})
    else:
        _report(Screen(), file, draft, workflows)


def _destination() -> Path:
    path = Path(config_path() or os.environ.get("FRESHWIKI_CONFIG") or FILE_NAME)
    return path / FILE_NAME if path.is_dir() else path


def _write_config(
    file: Path, locations: tuple[str, ...], engine: str | None, audience: tuple[str, ...], *, may_ask: bool
) -> "Draft":
    from .draft import Draft

    if os.path.lexists(file):
        raise UsageError(f"{file} exists already, and was left alone. Edit it, or move it away and run this again.")
    draft, readers = Draft(file.parent), _readers(",".join(audience)) if audience else None
    for location in locations or ["docs" if os.path.isdir("docs") else "."]:
        draft.add(location, readers, _ask_readers if may_ask else _demand_readers)
    text = draft.render(_choose_engine(engine, may_ask=may_ask))
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as config:
        config.write(text)
    return draft


def _readers(text: str) -> "Readers":
    people = tuple(dict.fromkeys(text.replace(",", " ").split()))
    if [person.lower() for person in people] == ["team"]:
        return ()
    if not people or not all(re.fullmatch(r"[^@]+@[^@]+", person) and person.isprintable() for person in people):
        raise click.BadParameter("Give `team`, or e-mail addresses with commas between.", param_hint="--audience")
    return people


def _ask_readers(source: str) -> "Readers":
    Screen().say(f"The {source} is read with a credential. Whoever may ask about it will see what it says.")
    readers: Readers = click.prompt("Who may? `team`, or e-mail addresses", value_proc=_readers)
    return readers


def _demand_readers(source: str) -> "Readers":
    raise UsageError(f"Say who may read the {source}. Add --audience team, or --audience with e-mail addresses.")


def _choose_engine(engine: str | None, *, may_ask: bool) -> str:
    from .draft import SENT_TO_ANTHROPIC

    settings = EngineSettings()
    terms = f"It sends Anthropic {SENT_TO_ANTHROPIC}, and spends up to ${settings.daily_budget:g} a day."
    has_key = bool(os.environ.get(settings.key_env))
    if engine == "claude":
        warn(f"The Claude engine is on. {terms}" + ("" if has_key else f" Set {settings.key_env} before you ask."))
    elif engine is None and has_key:
        offer = f"{settings.key_env} is set. The Claude engine researches, and answers in its own words. {terms}"
        if may_ask:
            Screen().say(f"{offer} The local engine only quotes, and sends nothing.")
            return "claude" if click.confirm("Use the Claude engine?") else "local"
        warn(f'{offer} It stays off until you set kind = "claude" under [engine].')
    return engine or "local"


def _report(screen: Screen, file: Path, draft: "Draft | None", workflows: list[str]) -> None:
    for path in [*([str(file)] if draft else []), *workflows]:
        screen.say("Wrote ", (path, "bold"))
    if workflows:
        screen.say("They need these in the config, if it lacks them:")
        screen.say('[wiki] remote = "origin"', lead="  ")
        screen.say('[lint] owner = "ci" and install = "the pip requirement from which to install freshwiki"', lead="  ")
    if draft is None:
        screen.say("Commit them to your default branch." if workflows else "The workflows are there already.")
        return
    for name, table in draft.sources.items():
        held = f", {counted(draft.documents[name], 'document')}" if name in draft.documents else ""
        screen.say(f"{name} ({table['kind']}{held})", lead=("  source      ", "dim"))
    screen.say(", ".join(draft.categories), lead=("  categories  ", "dim"))
    command = shlex.join(["freshwiki", *(["--config", safe(str(file))] if config_path() else [])])
    person = "".join(f" --as {shlex.quote(people[0])}" for people in list(draft.groups.values())[:1])
    steps = {"doctor": "names any credential that is missing"} if draft.sources.keys() - draft.documents.keys() else {}
    steps[f'ask{person} "your question"'] = "answers with citations"
    steps["sync"] = "adds search by meaning; it may take minutes"
    screen.heading("Next")
    for step, why in steps.items():
        screen.say((f"{command} {step:<{max(map(len, steps))}}", "cyan"), (f"  # {why}", "dim"), lead="  ", wrap=False)
