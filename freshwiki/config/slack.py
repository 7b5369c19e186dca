"""The [slack] table."""

from typing import Annotated

from msgspec import Meta, field

from .base import Table


class SlackSettings(Table, frozen=True):
    bot_token_env: str = "SLACK_BOT_TOKEN"
    app_token_env: str = "SLACK_APP_TOKEN"
    api: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://slack.com/api"
    allow_guests: bool = False
    external_channels: tuple[str, ...] = ()  # ids of those shared with other organisations in which it may answer
    channels: dict[str, str] = field(default_factory=dict)  # the category that each channel's id is tied to
