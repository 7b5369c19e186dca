"""Stores each claim's surveys, so that the next one reads only what has changed since.

A claim has up to three rows, and a survey starts from the first that exists:

1. The last survey for this question and these sources. New text may bear on one question only.
2. What was known when someone who may read these sources last rated the claim up.
3. Only the claim's first baseline. It is the one row that every asker shares, so it holds no text.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from ..ledger.ledger import Ledger
from ..mirror.fetching import DocumentKey
from ..questions import question_key
from ..storage.cache import Cache, reader
from .evidence import StoredStatement, key_of
from .new_evidence import NewEvidence

_read_survey = reader(NewEvidence)


class SurveyKeys(NamedTuple):
    """The keys of a claim's three rows."""

    question: str
    sources: str
    claim: str


def survey_keys(question: str, text: str, documents: Iterable[DocumentKey], sources: Collection[str]) -> SurveyKeys:
    """The documents are part of each key, because two pages may give one sentence different meanings."""
    return _keys(question, text, tuple(documents), tuple(sources))


@lru_cache(maxsize=1024)  # Every known question needs its keys.
def _keys(question: str, text: str, documents: tuple[DocumentKey, ...], sources: tuple[str, ...]) -> SurveyKeys:
    claim = key_of([text, *(name for document in sorted(set(documents)) for name in document)])
    for_sources = key_of([claim, *sorted(sources)])
    return SurveyKeys(for_sources + question_key(question), for_sources, claim)


class Surveys:
    """The surveys in this machine's cache, and the ledger's record of which new texts people have accepted."""

    def __init__(self, cache: Cache, ledger: Ledger) -> None:
        self._cache, self._ledger = cache, ledger

    def load(self, keys: SurveyKeys) -> NewEvidence | None:
        for key in keys:
            if stored := self._cache.value("select survey from surveys where key = ?", key):
                return _read_survey(stored)
        return None

    def store(self, keys: SurveyKeys, survey: NewEvidence, *, is_rated: bool = False) -> None:
        """A rating is where the claim's other questions start from, too. Otherwise they get only the baseline."""
        whole, baseline = msgspec.json.encode(survey), msgspec.json.encode(NewEvidence(baseline=survey.baseline))
        replaced = [keys.question, keys.sources] if is_rated else [keys.question]
        with self._cache.writing() as db:
            db.executemany("insert or replace into surveys values (?, ?)", [(key, whole) for key in replaced])
            db.executemany("insert or ignore into surveys values (?, ?)", [(key, baseline) for key in keys])

    def accept(self, claims: Sequence[StoredStatement], texts: Sequence[StoredStatement]) -> None:
        """Records that someone saw these texts beside these claims, and rated the answer up.

        It is in the ledger, so that it holds on every replica and for every wording of the question.
        """
        self._ledger.record_verdicts({acceptance_key(claim, text): "true" for claim in claims for text in texts})

    def accepted(self, claim: StoredStatement, texts: Sequence[StoredStatement]) -> set[str]:
        """The acceptance key of each of these texts that someone has accepted beside the claim."""
        return set(self._ledger.verdicts([acceptance_key(claim, text) for text in texts])) if texts else set()


def acceptance_key(claim: StoredStatement, text: StoredStatement) -> str:
    return key_of(["accepted", claim.text, *claim.addresses[0], *text.addresses[0], text.text])
