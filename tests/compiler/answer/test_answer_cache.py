"""The research that replaces a lost claim is shared by everybody who asks its question."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

from tests.fakes import scripted_model as scripts
from tests.fakes.anthropic_api import KEY

ASKERS = 8


def test_eight_people_who_meet_a_lost_claim_at_once_pay_for_one_piece_of_research(project, monkeypatch):
    api = project.enter_context(scripts.scripted_model())
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
    assert project.learn().status == "committed"
    (project.root / "hr/leave.md").unlink()
    project.write("hr/new.md", "# Paid holiday\n\nThe allowance for full-time staff is 31 days.\n")
    project.wiki.sync(embed=False)
    api.requests.clear()

    all_have_checked, second_research = Barrier(ASKERS, timeout=60), Event()

    def wait_for_the_others(step):
        if step.stage == "check":
            all_have_checked.wait()

    def answer_slowly(call):
        """Holds the first reply back, so that the other askers arrive while there is no stored result to reuse."""
        if api.tasks.count("answer") > 1:
            second_research.set()
        second_research.wait(2)
        return scripts.answer(call)

    monkeypatch.setitem(scripts.TASKS, "answer", answer_slowly)
    with ThreadPoolExecutor(ASKERS) as pool:
        answers = list(pool.map(lambda _: project.ask(on_step=wait_for_the_others), range(ASKERS)))

    assert all("31 days" in answer.text and "25" not in answer.text for answer in answers)
    assert api.tasks.count("answer") == 1
    assert sum(answer.usage.model_calls for answer in answers) == len(api.requests)
