"""The Slack bot. Only running it needs the `slack` extra."""

from importlib.resources import files


def manifest() -> str:
    """The YAML that the Slack app is created from."""
    return files(__name__).joinpath("manifest.yaml").read_text(encoding="utf-8")
