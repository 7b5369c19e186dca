"""The [slack] table."""

from freshwiki.config.base import Table


class SlackSettings(Table, frozen=True):
    bot_token_env: str = "SLACK_BOT_TOKEN"
    app_token_env: str = "SLACK_APP_TOKEN"
