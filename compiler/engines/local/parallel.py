"""Tells parallel facts, which are alike in form but about different things, from claims about one thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from freshwiki.stop_words import word_set

from ...text.lexer import stem
from .alignment import Gap, Sentence, scope_of

SUBJECT_WORDS = 6
SELF_CONTAINED = 4  # Claims that share this many words can be about one thing, whatever their headings.

# Words of a title that say what kind of page it is, and nothing of its subject.
PAGE_WORDS = frozenset(
    map(stem, word_set("""update policy faq guide overview note new news change handbook introduction summary general
        readme index doc documentation reference announcement memo detail rule info information page old current"""))
)  # fmt: skip
POINTERS = word_set("it its this these that those they their he she his her")
CONDITIONS = word_set("if when unless while during except after until")


@dataclass(frozen=True, slots=True)
class ClaimInContext:
    """A claim under its headings."""

    sentence: Sentence
    context: Sentence

    @property
    def scopes(self) -> set[str]:
        return self.sentence.scopes | self.context.scopes


def topics_differ(left: ClaimInContext, right: ClaimInContext) -> bool:
    """Whether the headings of two claims show that they are about different things."""
    if left.context.keys == right.context.keys:
        return False
    if left.scopes != right.scopes:
        return True
    left_topic, right_topic = _own_topic(left, right), _own_topic(right, left)
    if not left_topic or not right_topic:
        return False
    for heading in _headings(left.context):
        if heading & left_topic and any(heading & rival and rival & right_topic for rival in _headings(right.context)):
            return True  # "Sprint demo" and "Sprint retrospective"
    shared = left.sentence.keys & right.sentence.keys
    is_copy = len(shared) > SELF_CONTAINED and len(left.sentence.keys ^ right.sentence.keys) <= 2
    names_its_topic = is_copy or not shared.isdisjoint(left.context.keys | right.context.keys)
    return len(shared) < SELF_CONTAINED or not names_its_topic or _leans(left.sentence) or _leans(right.sentence)


def subjects_differ(left: ClaimInContext, right: ClaimInContext, gaps: Sequence[Gap]) -> bool:
    """Whether two claims differ in what they are about, or in when they hold, rather than in what they say."""
    swaps = [gap for gap in gaps if gap.left and gap.right]
    for gap in gaps:
        rest = [swap for swap in swaps if swap is not gap]
        if gap.left and gap.right:
            picks = (_picks_out(left, gap.left, right, gap, rest), _picks_out(right, gap.right, left, gap, rest))
            if all(picks) or (any(picks) and gap.shared_before == 0 and not gap.has_values):
                return True
        elif rest and _narrows(left.sentence if gap.left else right.sentence, gap.left or gap.right, gap):
            return True
    return False


def is_conditional(sentence: Sentence, position: int) -> bool:
    return not CONDITIONS.isdisjoint(sentence.clause(position + 1))


def _own_topic(claim: ClaimInContext, other: ClaimInContext) -> set[str]:
    own = (term for term in claim.context.words if not other.context.has(term) and not other.sentence.has(term))
    return {term.key for term in own} - PAGE_WORDS


def _headings(context: Sentence) -> list[set[str]]:
    runs = groupby(context.terms, key=lambda term: term.kind == "mark")
    return [{term.key for term in run if term.is_content} - PAGE_WORDS for is_mark, run in runs if not is_mark]


def _leans(sentence: Sentence) -> bool:
    """Whether a claim leaves its subject to its headings, as "It listens" and "The service listens" do."""
    verb = sentence.verb or 0
    return sentence.before(1) in POINTERS or sentence.before(verb, 2).partition(" ")[0] in POINTERS | {"the"}


def _is_in_subject(sentence: Sentence, position: int, gap: Gap) -> bool:
    verb = sentence.verb
    if verb is None:
        return gap.shared_before < 2 and gap.shared_after > 0
    leads_to_verb = len(sentence.clause(verb)) >= verb - position and gap.shared_before <= SUBJECT_WORDS
    return position < verb and (gap.shared_before < 2 or leads_to_verb)


def _picks_out(
    own: ClaimInContext, positions: Sequence[int], other: ClaimInContext, gap: Gap, rest: Sequence[Gap]
) -> bool:
    """Whether the words at these positions, which the other claim replaces, say which case is meant.

    `rest` has the other gaps in which each claim has words of its own.
    """
    sentence, first = own.sentence, positions[0]
    words = [sentence.terms[index] for index in positions]
    if any(own.context.has(term) and not other.context.has(term) for term in words):
        return True
    is_in_subject = _is_in_subject(sentence, first, gap)
    if any(term.is_figure for term in words) and len(words) < 3:
        if sentence.before(first, 2) == "as of":  # A later figure does replace an earlier one.
            return False
        is_label = first - 1 in sentence.content and words[0].kind == "number" and not words[0].unit  # "Tier 2"
        is_threshold = is_in_subject or is_conditional(sentence, first) or sentence.before(first) in ("for", "with")
        return (is_in_subject and is_label) or (is_threshold and any(swap.left[0] > gap.left[0] for swap in rest))
    if is_in_subject:
        return True
    is_case = any(scope_of(term) for term in words) or sentence.before(first) in ("for", "on", "in", "with")
    is_counted = any(term.is_figure for term in sentence.terms[max(0, first - 3) : first])  # "25 days of holiday"
    is_case = is_case or (is_counted and "of" in sentence.before(first, 2).split())
    return (bool(rest) and is_conditional(sentence, first)) or (is_case and any(swap.has_values for swap in rest))


def _narrows(sentence: Sentence, positions: Sequence[int], gap: Gap) -> bool:
    """Whether words that only this claim has make it an exception to the other."""
    first = positions[0]
    is_set_off = sentence.before(positions[-1] + 2) == ","  # "From January, staff get"
    is_qualifier = (
        len(positions) < 3 and not is_set_off and not any(sentence.terms[index].is_figure for index in positions)
    )
    return (
        sentence.terms[first].text.lower() in CONDITIONS
        or sentence.before(first) in CONDITIONS
        or any(scope_of(sentence.terms[index]) for index in positions)
        or (is_qualifier and _is_in_subject(sentence, first, gap))
    )
