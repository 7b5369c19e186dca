"""The [slack] table."""

from typing import Annotated

from msgspec import Meta, field

from .base import Table


class SlackSettings(Table, frozen=True):
    """Settings for the Slack bot. A Slack source has its own, under [sources]."""

    bot_token_env: str = "SLACK_BOT_TOKEN"
    app_token_env: str = "SLACK_APP_TOKEN"
    api: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://slack.com/api"
    allow_guests: bool = False
    external_channels: tuple[str, ...] = ()
    """The ids of the channels that are shared with other organisations and in which the bot may answer."""
    help_channels: tuple[str, ...] = ()
    """The ids of the channels in which the bot answers a question without a mention, if it is sure."""
    digest_channels: tuple[str, ...] = ()
    """The ids of the channels that get the wiki's changes once a week."""
    channels: dict[str, str] = field(default_factory=dict)
    """The category to which each channel is tied, by the channel's id."""
