"""Messages that do not mention the bot: follow-ups in its threads, and the questions of a help channel."""

import pytest

from freshwiki.compiler.ledger.tables import answers
from freshwiki.errors import ConfigError
from freshwiki.slack_bot.channels import is_question
from tests.fakes.slack_api import BOT_USER, KENJI
from tests.fakes.slack_socket import shown
from tests.interfaces.slack_team import team_in
from tests.project import HOLIDAY, ILL, ROLLBACK, for_managers


@pytest.fixture
def team(tmp_path, monkeypatch):
    with team_in(tmp_path, monkeypatch) as team:
        yield team


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parental leave?", True),
        ("Hi, how do I book a room", True),
        ("Is it down? Nothing loads.", True),
        ("Full-time staff get paid holiday.", False),
        ("see <https://example.com/a?b=c>", False),
        ("Whatever works", False),
    ],
)
def test_the_form_of_a_question(text, expected):
    assert is_question(text) is expected


def test_only_the_askers_follow_up_is_answered_without_a_mention(team):
    slack, general = team.run().slack, team.general
    thread = team.ask()["thread_ts"]
    team.stop()
    team.start().start()

    def replies_to(text, **who):
        ts = slack.talk(general, text, thread=thread, **who)
        slack.redeliver(socket=-2)
        team.settle()
        return [shown(message) for message in slack.bot_messages(general) if message["ts"] > ts]

    assert "before 10am" in replies_to(ILL)[0]
    (declined,) = replies_to("Who waters the office plants?")
    assert "No passage clearly answers" in declined
    assert not replies_to("thanks! :tada:")
    assert not replies_to(f"<@{KENJI}> {ROLLBACK}")
    assert len(replies_to(f"<@{BOT_USER}> {HOLIDAY}")) == 1

    assert not replies_to(ROLLBACK, user=KENJI)
    assert not replies_to("I will show you after lunch")
    assert not replies_to("Shall we meet at the station?")
    assert "shipit revert" in replies_to(ROLLBACK)[0]

    thread = slack.post(general, "Good morning")
    assert not replies_to(HOLIDAY)
    thread = None
    assert not replies_to(HOLIDAY)
    assert not slack.whispers and len(team.rows(answers)) == 5


def test_a_help_channel_gets_sure_answers_and_otherwise_silence(team):
    team.project.write("pay/bonus.md", "# Bonus\n\nThe bonus pool for directors is 90,000 pounds.\n")
    team.project.configure(for_managers("pay") + '[categories.pay]\nsources = ["pay"]\n')
    slack, general = team.run(f'help_channels = ["{team.general}"]').start().slack, team.general
    for chatter in (
        "Anyone up for lunch?",
        "Full-time staff get 25 days of paid holiday, so I am off.",
        "How big is the bonus pool for directors?",
        "Who waters the office plants?",
        "why " * 1000,
    ):
        slack.talk(general, chatter)
        team.settle()
    slack.talk(general, HOLIDAY, slack.person("guest", is_restricted=True))
    team.settle()
    assert not slack.bot_messages(general) and not slack.whispers and not team.rows(answers)

    thread = slack.talk(general, HOLIDAY)
    slack.redeliver(socket=0)
    team.settle()
    (answer,) = slack.bot_messages(general)
    assert "25 days" in shown(answer) and answer["thread_ts"] == thread and not slack.calls("chat.update")
    assert [row.private for row in team.rows(answers)] == [True]
    assert "before 10am" in shown(team.reply_to(general, slack.talk(general, ILL, thread=thread), thread))

    slack.react(answer, "-1")
    slack.talk(general, HOLIDAY, KENJI)
    team.settle()
    slack.channels[general].members.add(slack.person("visitor", is_restricted=True))
    slack.talk(general, ROLLBACK)
    team.settle()
    assert len(slack.calls("chat.postMessage")) == 2


def test_a_help_channel_is_named_by_its_id(team):
    with pytest.raises(ConfigError, match="not a channel's id"):
        team.run('help_channels = ["help"]')
