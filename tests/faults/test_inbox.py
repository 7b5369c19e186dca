"""Two replicas share one inbox, on each kind of ledger."""

from concurrent.futures import ThreadPoolExecutor

from freshwiki import Wiki

SAM = "sam@example.com"
ANSWERS = ("Visitors park in bays 7 to 9.", "Visitors park on the roof.")


def test_replicas_make_one_item_keep_one_answer_and_send_one_message(project, engine):
    for question in ("Where can visitors park?", "where can visitors park"):
        project.ask(question, category="people", asker=SAM)
    sent = []

    def send(address, updates):
        sent.append((address, [update.new for update in updates]))
        return True

    with Wiki.open(project.config) as replica, ThreadPoolExecutor() as pool:
        wikis = (project.wiki, replica)
        list(pool.map(Wiki.inbox, wikis))
        [item] = replica.inbox()
        changes = list(pool.map(lambda wiki, answer: wiki.resolve(item.id, answer), wikis, ANSWERS))
        list(pool.map(lambda wiki: wiki.news.deliver_replies(send), wikis))
        assert replica.inbox() == []

    assert sorted(change.status for change in changes) == ["committed", "nothing"]
    [kept] = [answer for answer in ANSWERS if answer in project.text()]
    assert sent == [(SAM, [kept])]
