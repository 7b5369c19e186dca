"""The freshness decision, as a table. It needs no model, git or database."""

from dataclasses import dataclass, field, replace

import pytest

from freshwiki.compiler.engines.protocol import Statement
from freshwiki.compiler.freshness.claims import CheckedClaim, ClaimToCheck, LastVerified
from freshwiki.compiler.freshness.decision import decide, documents_to_check, state_to_remember
from freshwiki.compiler.freshness.evidence import StoredStatement, StoredVerdict
from freshwiki.compiler.freshness.observations import (
    MirroredPage,
    NeedHistory,
    NeedMirroredPages,
    NeedPages,
    NeedSearch,
    NeedVerdict,
    Observations,
)
from freshwiki.compiler.mirror.mirror import DocumentState
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document, Missing
from freshwiki.wiki_branch.format.model import Claim, Entry, Fingerprint, StoredCitation, seal

NOW, DAY = 1_000_000_000.0, 24 * 3600
FACT, NEW_FACT, OTHER_FACT = "Staff get 25 days of holiday.", "Staff get 28 days of holiday.", "Call in by 10am."
TEXT = f"# Leave\n\nThese rules cover everyone.\n\n## Holiday\n\n{FACT}\n\n## Sickness\n\n{OTHER_FACT}\n"
GONE, FORBIDDEN = Missing("gone"), Missing("forbidden", "It is restricted.")
UNREACHABLE, UNREADABLE = Missing("unreachable", "It timed out."), Missing("unreadable", "It is corrupt.")


def page(text=TEXT, *, id="leave", token="v1", title="Leave", source="hr"):
    return Page(source, Document(id, title, text, f"https://example.com/{id}", token, id))


def edited(old, new, **options):
    assert old in TEXT
    return page(TEXT.replace(old, new), token="v2", **options)


def link(quote):
    return f"{quote.page.document.url}#L{quote.lines[0]}"


def quoting(on_page, excerpt=FACT):
    (quote,) = on_page.locate(excerpt)
    return StoredStatement.quoting(Statement(excerpt, (quote,)), link)


def claim_of(*statements):
    """A claim as freshwiki writes it, with fingerprints."""
    text, cites = statements[0].text, []
    for statement in statements:
        (quoted,) = statement.evidence
        fingerprint = Fingerprint(
            seal(text, quoted.quote), quoted.digest, quoted.section, quoted.token, quoted.conversion
        )
        cites.append(StoredCitation("id", "", quoted.source, quoted.document, quoted.quote, quoted.place, fingerprint))
    return Claim(text, tuple(cites))


ORIGINAL, MOVED, PAY = page(), page(id="moved"), page(id="pay")
NEW_FIGURE, EDITED_ELSEWHERE = edited(FACT, NEW_FACT), edited("10am", "9am")
NO_SECTION = edited(f"## Holiday\n\n{FACT}\n\n", "")
CLAIM, TWO_CITES = claim_of(quoting(ORIGINAL)), claim_of(quoting(ORIGINAL), quoting(PAY, OTHER_FACT))
BY_HAND = Claim(FACT, (StoredCitation("id", "", "hr", "leave"),))
VERIFIED = LastVerified(quoting(ORIGINAL))
VERIFIED_AS_CHANGED = LastVerified(quoting(NEW_FIGURE, NEW_FACT), changed=True)
VERIFIED_AS_MOVED = LastVerified(quoting(MOVED), left=("",))
NEED_NAMES = {NeedPages: "pages", NeedMirroredPages: "mirror", NeedSearch: "search", NeedVerdict: "verdict"}


@dataclass
class Situation:
    """A claim and the state of its source. The defaults are a verified claim whose document has not changed."""

    leave: Page | Missing = ORIGINAL
    others: dict = field(default_factory=dict)
    """The source's other documents, by id. A search finds all of them."""
    claim: Claim = CLAIM
    last: LastVerified | None = VERIFIED
    sources: tuple = ("hr",)
    trust: bool = True
    shows_passages: bool = False
    mirrored: Page | None = ORIGINAL
    was_cut: bool = False
    """Whether the mirror saw a section that is missing being cut from its page."""
    age: float = 0
    """Seconds since the source last confirmed its documents."""
    verdict: StoredVerdict | str = "The engine is down."

    def run(self):
        """Meets every need. Returns the result, the needs in order, and the state to remember."""
        subject = ClaimToCheck(
            Entry("people/leave.md", "Fact", "Leave", claims=(self.claim,)), self.claim, self.sources
        )
        documents = {"leave": self.leave, **self.others}
        pages = {id: document for id, document in documents.items() if isinstance(document, Page)}
        states = {address: self._state(documents[address[1]]) for address in documents_to_check(subject, self.last)}
        observed, needs = Observations(states, link, self.shows_passages), []
        while not isinstance(outcome := decide(subject, self.last, observed, NOW, trust=self.trust), CheckedClaim):
            assert outcome not in needs
            if isinstance(outcome, NeedHistory):  # It costs one lookup in the cache, so the table does not list it.
                observed.was_cut[outcome] = self.was_cut
                continue
            needs.append(outcome)
            match outcome:
                case NeedPages(addresses):
                    observed.pages |= {address: pages.get(address[1]) for address in addresses}
                case NeedMirroredPages(addresses):
                    copy = self.mirrored and MirroredPage(self.mirrored, NOW - self.age)
                    observed.mirrored |= dict.fromkeys(addresses, copy)
                case NeedSearch(document=searched_for):
                    observed.searches[outcome] = [other for id, other in pages.items() if id != searched_for]
                case NeedVerdict():
                    observed.verdict = self.verdict
        return outcome, needs, state_to_remember(subject, self.last, observed, outcome)

    def _state(self, found):
        if isinstance(found, Missing):
            return found
        document, time = found.document, NOW - self.age
        return DocumentState(
            found.source, document.id, document.token, found.digest, document.title, "", "", time, time
        )


ASKS_ENGINE = ("pages verdict", "unjudged", "unverified", None)
SEARCHES_AND_ASKS_ENGINE = ("pages search verdict", "unjudged", "unverified", None)
SHOWN_UNVERIFIED = ("mirror", "unreachable", "unverified", FACT)
WITHHELD_IN_OUTAGE = ("mirror", "unreachable", "unverified", None)

# Each row: the situation, then what the decision asks for, the state, the check, and what an answer may say.
DECISIONS = {
    "the lead changed, and the passage that is shown did not": (
        Situation(edited("everyone", "all staff"), shows_passages=True),
        ("pages", "holds", "section", FACT),
    ),
    "the passage that is shown changed": (Situation(edited(FACT, f"{FACT} Ask."), shows_passages=True), ASKS_ENGINE),
    "its heading changed": (Situation(edited("## Holiday", "## US holiday"), shows_passages=True), ASKS_ENGINE),
    "nothing changed": (Situation(), ("", "holds", "token", FACT)),
    "saved again with the same text": (Situation(page(token="v2")), ("", "holds", "digest", FACT)),
    "no token, before or now": (
        Situation(page(token=None), last=LastVerified(quoting(page(token=None)))),
        ("", "holds", "digest", FACT),
    ),
    "a new title": (Situation(page(title="Time off")), ("pages", "holds", "token", FACT)),
    "first check, same token": (Situation(last=None), ("pages", "holds", "token", FACT)),
    "first check, new token": (Situation(page(token="v2"), last=None), ("pages", "holds", "digest", FACT)),
    "another section edited": (Situation(EDITED_ELSEWHERE), ("pages", "holds", "section", FACT)),
    "rewrapped": (Situation(edited("25 days", "25\ndays")), ("pages", "holds", "section", FACT)),
    "the figure edited": (Situation(NEW_FIGURE), ASKS_ENGINE),
    "a neighbouring sentence added": (Situation(edited(FACT, f"{FACT} Interns do not.")), ASKS_ENGINE),
    "the heading edited": (Situation(edited("## Holiday", "## Holiday in 2020")), ASKS_ENGINE),
    "the page's lead edited": (Situation(edited("everyone", "managers")), ASKS_ENGINE),
    "a warning of age elsewhere": (Situation(edited(OTHER_FACT, "This page is deprecated.")), ASKS_ENGINE),
    "an old copy beside an edit": (Situation(NEW_FIGURE, {"moved": MOVED}), ASKS_ENGINE),
    "judged to hold": (
        Situation(edited("everyone", "all"), verdict=StoredVerdict("holds", quoting(edited("everyone", "all")))),
        ("pages verdict", "holds", "judged", FACT),
    ),
    "judged to have changed": (
        Situation(NEW_FIGURE, verdict=StoredVerdict("changed", VERIFIED_AS_CHANGED.now)),
        ("pages verdict", "changed", "judged", NEW_FACT),
    ),
    "judged to be gone": (
        Situation(NO_SECTION, verdict=StoredVerdict("gone")),
        ("pages search verdict", "gone", "judged", None),
    ),
    "a known change": (Situation(NEW_FIGURE, last=VERIFIED_AS_CHANGED), ("", "changed", "token", NEW_FACT)),
    "a known change, then another section edited": (
        Situation(page(NEW_FIGURE.text.replace("10am", "9am"), token="v3"), last=VERIFIED_AS_CHANGED),
        ("pages", "changed", "section", NEW_FACT),
    ),
    "a known change, undone": (
        Situation(page(token="v3"), last=VERIFIED_AS_CHANGED),
        ("pages", "holds", "digest", FACT),
    ),
    "its section was cut, and a sibling section has the same words": (
        Situation(page(NO_SECTION.text.replace(OTHER_FACT, FACT)), was_cut=True),
        ("pages search", "gone", "unverified", None),
    ),
    "deleted": (Situation(GONE), ("pages search", "gone", "unverified", None)),
    "moved": (Situation(GONE, {"moved": MOVED}), ("pages search", "holds", "token", FACT)),
    "moved and edited": (Situation(GONE, {"moved": edited(FACT, NEW_FACT, id="moved")}), SEARCHES_AND_ASKS_ENGINE),
    "only its section moved": (Situation(NO_SECTION, {"moved": MOVED}), SEARCHES_AND_ASKS_ENGINE),
    "a known move": (Situation(GONE, {"moved": MOVED}, last=VERIFIED_AS_MOVED), ("", "holds", "token", FACT)),
    "a known move, but the old page is back": (
        Situation(NEW_FIGURE, {"moved": MOVED}, last=VERIFIED_AS_MOVED),
        ASKS_ENGINE,
    ),
    "a known move to a page that is now restricted": (
        Situation(GONE, {"moved": FORBIDDEN}, last=VERIFIED_AS_MOVED),
        ("", "forbidden", "unverified", None),
    ),
    "restricted": (Situation(FORBIDDEN), ("", "forbidden", "unverified", None)),
    "restricted during an outage": (
        Situation(UNREACHABLE, {"pay": FORBIDDEN}, claim=TWO_CITES, last=None),
        ("", "forbidden", "unverified", None),
    ),
    "unreachable, and also citing a source that it may not use": (
        Situation(UNREACHABLE, claim=claim_of(quoting(ORIGINAL), quoting(page(source="board"))), last=None),
        ("", "unreachable", "unverified", None),
    ),
    "unreachable for seven days": (Situation(UNREACHABLE, age=7 * DAY), SHOWN_UNVERIFIED),
    "unreachable for longer": (Situation(UNREACHABLE, age=7 * DAY + 1), WITHHELD_IN_OUTAGE),
    "unreachable, with a clock set far back": (Situation(UNREACHABLE, age=-8 * DAY), WITHHELD_IN_OUTAGE),
    "unreachable and never mirrored": (Situation(UNREACHABLE, mirrored=None), WITHHELD_IN_OUTAGE),
    "unreachable after an edit": (Situation(UNREACHABLE, mirrored=NEW_FIGURE), WITHHELD_IN_OUTAGE),
    "unreachable after a known change": (
        Situation(UNREACHABLE, mirrored=NEW_FIGURE, last=VERIFIED_AS_CHANGED),
        ("mirror", "unreachable", "unverified", NEW_FACT),
    ),
    "unreadable": (Situation(UNREADABLE, mirrored=None), WITHHELD_IN_OUTAGE),
    "two documents, both unchanged": (
        Situation(others={"pay": PAY}, claim=TWO_CITES, last=None),
        ("pages", "holds", "token", FACT),
    ),
    "two documents, one edited": (
        Situation(others={"pay": edited("10am", "9am", id="pay")}, claim=TWO_CITES, last=None),
        ASKS_ENGINE,
    ),
    "written by a person": (Situation(claim=BY_HAND, last=None), ASKS_ENGINE),
    "written by a person and verified since": (Situation(claim=BY_HAND), ("", "holds", "token", FACT)),
    "reworded by a person": (Situation(claim=replace(CLAIM, text="Holiday is 30 days."), last=None), ASKS_ENGINE),
    "fingerprints are not trusted": (Situation(trust=False), ASKS_ENGINE),
    "no citation": (Situation(claim=Claim(FACT), last=None), ("", "uncited", "unverified", FACT)),
    "its source is not allowed": (Situation(sources=("runbooks",)), ("", "disallowed", "unverified", None)),
    "one of its sources is not allowed": (
        Situation(claim=claim_of(quoting(ORIGINAL), quoting(page(source="board"))), last=None),
        ASKS_ENGINE,
    ),
}


def table(rows):
    return pytest.mark.parametrize(("situation", "expected"), rows.values(), ids=rows)


@table(DECISIONS)
def test_the_decision(situation, expected):
    result, needs, _ = situation.run()
    asked_for = " ".join(NEED_NAMES[type(need)] for need in needs)
    assert (asked_for, result.state, result.check, result.current and result.current.text) == expected


# Each row: the situation, then the documents that the engine reads, and those in which the excerpt still stands.
@table(
    {
        "an edit leaves an old copy out": (Situation(NEW_FIGURE, {"moved": MOVED}), (["leave"], [])),
        "the excerpt stands": (Situation(edited("everyone", "managers")), (["leave"], ["leave"])),
        "the same words in another section": (
            Situation(page(NEW_FIGURE.text.replace(OTHER_FACT, FACT))),
            (["leave"], []),
        ),
        "a moved section is followed only to its very words": (
            Situation(NO_SECTION, {"similar": edited(FACT, NEW_FACT, id="similar"), "moved": MOVED}),
            (["leave", "moved"], ["moved"]),
        ),
        "a missing page is followed to two similar ones": (
            Situation(GONE, {id: edited(FACT, NEW_FACT, id=id) for id in "abc"}),
            (["a", "b"], []),
        ),
        "an edit after a known move": (
            Situation(GONE, {"pay": NO_SECTION, "moved": edited(FACT, NEW_FACT, id="moved")}, last=VERIFIED_AS_MOVED),
            (["moved"], []),
        ),
    }
)
def test_what_the_engine_is_given(situation, expected):
    _, needs, _ = situation.run()
    case = needs[-1].case
    read, standing = [page.document.id for page in case.pages], [quote.page.document.id for quote in case.standing]
    assert (read, standing) == expected
    assert (case.claim, case.excerpts, case.headings, case.is_ours) == (FACT, (FACT,), "Leave, Holiday", True)


@table(
    {
        "nothing changed": (Situation(), None),
        "a first check": (Situation(last=None), VERIFIED),
        "a new token": (Situation(page(token="v2")), LastVerified(quoting(page(token="v2")))),
        "a new digest": (Situation(EDITED_ELSEWHERE), LastVerified(quoting(EDITED_ELSEWHERE))),
        "a change": (
            Situation(NEW_FIGURE, verdict=StoredVerdict("changed", VERIFIED_AS_CHANGED.now)),
            VERIFIED_AS_CHANGED,
        ),
        "a moved page": (Situation(GONE, {"moved": MOVED}), VERIFIED_AS_MOVED),
        "a moved section": (
            Situation(NO_SECTION, {"moved": MOVED}, verdict=StoredVerdict("holds", quoting(MOVED))),
            LastVerified(quoting(MOVED), left=(NO_SECTION.digest,)),
        ),
        "an outage": (Situation(UNREACHABLE), None),
        "no verdict": (Situation(NEW_FIGURE), None),
        "no citation": (Situation(claim=Claim(FACT), last=None), None),
    }
)
def test_what_is_remembered(situation, expected):
    _, _, remembered = situation.run()
    assert remembered == expected


@table(
    {
        "confirmed a minute ago": (Situation(age=60), (NOW - 60, "")),
        "read just now": (Situation(EDITED_ELSEWHERE), (NOW, "")),
        "unreachable": (Situation(UNREACHABLE, age=DAY), (NOW - DAY, "It timed out.")),
        "restricted": (Situation(FORBIDDEN), (None, "It is restricted.")),
        "deleted": (Situation(GONE), (None, "Its document is gone.")),
        "dropped": (Situation(NO_SECTION, verdict=StoredVerdict("gone")), (NOW, "Its source no longer says so.")),
        "no verdict": (Situation(NEW_FIGURE), (None, "The engine is down.")),
    }
)
def test_the_time_and_the_reason_in_a_result(situation, expected):
    result, _, _ = situation.run()
    assert (result.checked_at, result.detail) == expected
