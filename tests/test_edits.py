"""Edits that authors really make, after or in the middle of learning an answer."""

from tests.project import LEAVE

FACT = "Full-time staff get 25 days of paid holiday a year."
BOOKING = "How do I book holiday?"
TWO_PARTS = "# Leave\n\n## Booking holiday\n\nBook holiday in the HR portal. Book holiday 2 weeks ahead.\n"


def test_an_answer_of_which_a_part_changed_before_its_rating_is_not_kept_in_part(project):
    project.write("hr/leave.md", TWO_PARTS)
    answer = project.ask(BOOKING)
    assert len(answer.citations) == 2
    project.write("hr/leave.md", TWO_PARTS.replace("2 weeks", "3 weeks"))
    change = project.wiki.rate(answer.id, "up")
    assert change.status == "nothing" and "Ask again" in change.message
    assert "3 weeks" in project.ask(BOOKING).text


def test_a_changed_part_of_a_down_rated_answer_is_not_served_as_the_whole(project):
    project.write("hr/leave.md", TWO_PARTS)
    project.learn(BOOKING)
    project.wiki.rate(project.ask(BOOKING).id, "down")
    project.write("hr/leave.md", TWO_PARTS.replace("2 weeks", "3 weeks"))
    for _ in range(2):
        text = project.ask(BOOKING).text
        assert "3 weeks" in text and "HR portal" in text


def test_a_rival_section_that_stops_being_outdated_is_new(project):
    project.learn()
    rival = "# News\n\n## Plans\n\n{}\n\n### Holiday\n\n" + FACT.replace("25", "28")
    project.write("hr/news.md", rival.format("This section is outdated."))
    assert not project.ask().conflicts
    project.write("hr/news.md", rival.format("These are agreed."))
    assert project.ask().conflicts
