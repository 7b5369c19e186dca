"""Three servers, each with its own folder and cache, on one PostgreSQL and one bare remote."""

import os
import select
import socket
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from freshwiki import Wiki, jobs
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.errors import ServiceError
from tests.fakes.anthropic_api import anthropic_api
from tests.faults.kit import Remote, bullets, commits, is_sound, use_database
from tests.faults.processes import forks
from tests.interfaces.servers import HeldModel, Server, eventually
from tests.project import ILL, LEAVE, ROLLBACK, Project

DAILY_BUDGET = 1000
ROOMS = {"Amber": 11, "Birch": 12, "Cedar": 13, "Dune": 14, "Ember": 15, "Fjord": 16}


def api_for_replica(number, model):
    """Each replica has an address of its own for the model, so that we know which one is distilling."""

    def reply(call):
        if call.task == "distil":
            model.distiller = number
        return model(call)

    return anthropic_api(reply)


@pytest.fixture(scope="module")
def fleet(postgres, tmp_path_factory):
    root, model, url = tmp_path_factory.mktemp("fleet"), HeldModel(), postgres.new_database()
    remote = Remote(root / "remote.git")
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("PGPASSWORD", postgres.password)
        projects = [stack.enter_context(Project(root / name)) for name in "abc"]
        for number, project in enumerate(projects):
            api = stack.enter_context(api_for_replica(number, model))
            use_database(project, url)
            remote.serve(project, poll=1)
            project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\ndaily_budget = {DAILY_BUDGET}\n')
            project.configure('[lint]\nschedule = "*/4 * * * * *"\n')
            for name, seats in ROOMS.items():
                project.write(f"hr/{name}.md", f"# {name}\n\nThe {name} room seats {seats} people.\n")
        stack.callback(model.release)
        with ThreadPoolExecutor() as pool:  # at once, so that they race to make the tables
            servers = list(pool.map(lambda project: stack.enter_context(Server(project)), projects))
        yield SimpleNamespace(servers=servers, remote=remote, model=model, url=url, stack=stack)


def events(fleet, name):
    return [event for server in fleet.servers for event in server.events(name)]


def test_the_daily_budget_holds_across_all(fleet, postgres):
    """This test comes first: once the wiki has entries, the scheduled lint spends from the same budget."""

    def ask(server):
        return server.http.ask(ROLLBACK, category="engineering", use_wiki=False)

    eventually(lambda: -time.time() % 86400 > 45)  # a budget ends at midnight
    with postgres.connect(fleet.url) as database, ThreadPoolExecutor(9) as pool:

        def spent():
            both = "select usd from spend union all select usd from reservations"
            return database.execute(f"select coalesce(sum(usd), 0) from ({both}) as amounts").fetchone()[0]

        fleet.model.hold("answer")
        before, first = spent(), pool.submit(ask, fleet.servers[0])
        eventually(lambda: fleet.model.waiting)
        a_call = spent() - before
        database.execute("delete from spend")
        today = time.strftime("%Y-%m-%d", time.gmtime())
        database.execute("insert into spend (day, usd) values (%s, %s)", [today, DAILY_BUDGET - 2.5 * a_call])
        try:
            crowd = [pool.submit(ask, server) for server in fleet.servers * 2]
            eventually(lambda: sum(asking.done() for asking in crowd) + fleet.model.waiting == 7)
            assert fleet.model.waiting == 2 and spent() <= DAILY_BUDGET
        finally:
            fleet.model.release()
            answers = [asking.result() for asking in (first, *crowd)]
            database.execute("update spend set usd = 0")
    assert all("shipit" in answer["text"] for answer in answers)
    assert sum(any("budget" in notice for notice in answer["notices"]) for answer in answers) == 5


def test_an_answer_from_one_is_rated_on_another_and_served_by_the_third(fleet):
    first, second, third = (server.http for server in fleet.servers)
    second.rate(answer := first.ask()).raise_for_status()
    assert third.outcome(answer)["status"] == "committed"
    eventually(lambda: third.ask()["origin"] == "wiki")


def test_ratings_given_everywhere_at_once_each_land_once(fleet):
    callers = [server.http for server in fleet.servers]
    questions = [f"How many people does the {name} room seat?" for name in ROOMS]
    with ThreadPoolExecutor(18) as pool:
        answers = list(
            pool.map(lambda pair: pair[0].ask(pair[1], category="people"), zip(callers * 2, questions, strict=True))
        )
        ratings = [pool.submit(caller.rate, answer) for answer in answers for caller in callers]
    for rating in ratings:
        rating.result().raise_for_status()
    for answer in answers:
        callers[0].outcome(answer)
    for name in ROOMS:
        assert (bullets(fleet.remote, f"{name} room seats"), commits(fleet.remote, f"{name} room seats")) == (1, 1)
    assert is_sound(fleet.remote)


def firsts(config, environment):
    os.environ.update(environment)
    with Wiki.open(config) as wiki:
        return [number for number in range(200) if Ledger(wiki.database).is_first(f"Ev{number}")]


def test_each_slack_event_is_first_for_exactly_one(fleet):
    with ProcessPoolExecutor(3, forks) as pool:
        taken = pool.map(firsts, [server.project.config for server in fleet.servers], [dict(os.environ)] * 3)
        assert sorted(number for numbers in taken for number in numbers) == list(range(200))


def test_each_scheduled_lint_runs_once(fleet):
    """The edit stays. Undoing it would have the lint distil during a later test, which would take that for its own."""
    fleet.servers[0].http.learn()
    for server in fleet.servers:
        server.project.write("hr/leave.md", LEAVE.replace("25", "28"))
    eventually(lambda: bullets(fleet.remote, "28 days"))  # nobody has asked, so this is the lint's doing
    eventually(lambda: len(events(fleet, "lint")) >= 2)
    due = [run["due"] for run in events(fleet, "lint")]
    assert len(due) == len(set(due)) and commits(fleet.remote, "28 days") == 1


def test_a_rating_outlives_a_crash_of_the_database(fleet, postgres):
    first, second, _ = fleet.servers
    fleet.model.hold("distil")
    first.http.rate(answer := first.http.ask(ROLLBACK)).raise_for_status()
    eventually(lambda: fleet.model.waiting)
    with postgres.down():
        assert second.http.post("/api/ask", json={"question": ILL}).status_code == 503
        assert (second.http.get("/readyz").status_code, second.http.get("/healthz").status_code) == (503, 200)
    fleet.model.release()
    second.http.outcome(answer)
    assert (bullets(fleet.remote, "shipit"), commits(fleet.remote, "shipit")) == (1, 1)


def test_a_replica_killed_while_distilling_loses_nothing(fleet):
    fleet.model.hold("distil")
    fleet.servers[0].http.rate(answer := fleet.servers[0].http.ask(ILL)).raise_for_status()
    eventually(lambda: fleet.model.waiting)
    index = fleet.model.distiller
    doomed, survivor = fleet.servers[index], fleet.servers[index - 1]
    doomed.process.kill()
    doomed.process.wait()
    fleet.model.release()
    try:
        assert survivor.http.outcome(answer)["status"] == "committed"
        assert (bullets(fleet.remote, "10am"), commits(fleet.remote, "10am")) == (1, 1)
    finally:
        fleet.servers[index] = fleet.stack.enter_context(Server(doomed.project))
    eventually(lambda: fleet.servers[index].http.ask(ILL)["origin"] == "wiki")


class Relay(ExitStack):
    """Carries connections to a port. After `fail_over`, those that it has stay open and say nothing."""

    def __init__(self, target):
        super().__init__()
        self._listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._target, self._lost = target, threading.Event()
        self.port = self._listener.getsockname()[1]
        self.callback(self._listener.shutdown, socket.SHUT_RDWR)
        threading.Thread(target=self._accept, daemon=True).start()

    def fail_over(self):
        lost, self._lost = self._lost, threading.Event()
        lost.set()

    def _accept(self):
        with suppress(OSError):
            while client := self.enter_context(self._listener.accept()[0]):
                threading.Thread(target=self._carry, args=(client, self._lost), daemon=True).start()

    def _carry(self, client, lost):
        with suppress(OSError, ValueError), socket.create_connection(("127.0.0.1", self._target)) as server:
            while not lost.is_set():
                for sender in select.select([client, server], [], [], 0.05)[0]:
                    if not (data := sender.recv(65536)):
                        return
                    receiver = server if sender is client else client
                    receiver.sendall(data)


def test_the_queues_go_on_when_a_failover_leaves_their_connections_silent(project, postgres, database, monkeypatch):
    def rated():
        with suppress(ServiceError):
            return wiki.rate(answer.id, "up")

    with ThreadPoolExecutor() as pool, Relay(postgres.port) as relay:
        use_database(project, database.replace(f":{postgres.port}/", f":{relay.port}/"))
        answer = project.ask()
        monkeypatch.setattr("freshwiki.compiler.ledger.postgres.REPLY_SECONDS", 1)
        with jobs.running(project.config) as wiki:
            relay.fail_over()
            assert pool.submit(eventually, rated).result(60).status == "pending"
            eventually(lambda: bullets(project))
