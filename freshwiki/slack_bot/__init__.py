"""The Slack bot. Only running it needs the `slack` extra."""

from contextlib import AbstractContextManager
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from freshwiki.wiki import Wiki


def manifest() -> str:
    """The YAML that the Slack app is created from."""
    return files(__name__).joinpath("manifest.yaml").read_text(encoding="utf-8")


def connected(wiki: "Wiki") -> AbstractContextManager[None]:
    """Runs the bot for the length of the block. At its end, questions under way are given time to finish."""
    from freshwiki.slack_bot.app import listening

    return listening(wiki)
