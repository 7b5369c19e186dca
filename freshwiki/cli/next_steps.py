"""Tells a person what to type next."""

import shlex

from .common import config_path
from .screen import Screen


def print_next(screen: Screen, purpose: str, asker: str | None, command: str, *arguments: str, then: str = "") -> None:
    """Prints a command with the same config and as the same person. `then` stands for what they must fill in."""
    words = ["freshwiki", command]
    if config := config_path():
        words += ["--config", config]
    if asker:
        words += ["--as", asker]
    line = f"{purpose}: {shlex.join([*words, *arguments])} {then}"
    screen.say((line.rstrip(), "dim"), wrap=False)
