"""Proposes categories from the way that documents are laid out in folders."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

from freshwiki.compiler.text.lexer import keywords

Outliner = Callable[[str], Sequence[str]]
"""Gives a document's title, and then its main headings."""
Topics = dict[str, float]
"""Phrases, each with how much it counts."""
MAX_CATEGORIES = 20
SMALLEST_SHARE = 0.01
"""Of the documents, that a folder needs to be a category."""
WRAPPER_SHARE = 0.8
"""A folder that holds this much is only a wrapper, such as docs/, if there are folders in it."""
TITLES_READ = 120
DESCRIPTION_CHARS = 240
TOPIC_CHARS = 48
NAME_CHARS = 56
HEADING_WEIGHT = 0.3
"""Against a title's 1. Headings fill the description of a folder with few pages."""
GENERAL = "general"
_ORDINAL = re.compile(r"^\d{1,3}[-_. ]+(?=\D)")
_VAGUE = re.compile(r"readme|index|home|overview|introduction|licen[cs]e|summary|contents|(step )?\d.*|\S+\.\w+", re.I)


def name_for(text: str, taken: Collection[str], fallback: str) -> str:
    """A name that the config accepts for a source or a category, and that is not taken."""
    words = re.findall(r"[^\W_]+", _ORDINAL.sub("", unicodedata.normalize("NFKC", text).lower()))
    name = stem = "-".join(words)[:NAME_CHARS].rstrip("-") or fallback
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    return name


def propose(root_name: str, paths: Sequence[str], outline_of: Outliner) -> list[tuple[str, str]]:
    """A label and a description for each category. Every document falls under one of them."""
    prefix, groups = _by_folder(paths)
    if len(groups) < 2:
        prefix, groups = "", {"": list(paths)}
    topics = {folder: _topics(prefix + folder, held, outline_of) for folder, held in groups.items()}
    spread = Counter(word for own in topics.values() for word in {word for topic in own for word in keywords(topic)})
    rarity = {word: math.log((len(groups) + 1) / holders) for word, holders in spread.items()}
    labels = {folder: folder or (GENERAL if len(groups) > 1 else root_name) for folder in groups}
    return [(labels[folder], _describe(_words(labels[folder]), topics[folder], rarity)) for folder in groups]


def _by_folder(paths: Sequence[str], prefix: str = "") -> tuple[str, dict[str, list[str]]]:
    """The folder whose subfolders are the categories, and the documents of each. The rest are under ""."""
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        folder, slash, _ = path.removeprefix(prefix).partition("/")
        if path.startswith(prefix) and slash and not folder.startswith("."):
            folders[folder].append(path)
    largest = sorted(folders, key=lambda folder: (-len(folders[folder]), folder))[:MAX_CATEGORIES]
    if largest and len(folders[largest[0]]) >= WRAPPER_SHARE * len(paths):
        inner_prefix, inner = _by_folder(paths, f"{prefix}{largest[0]}/")
        if len(inner.keys() - {""}) > 1:
            return inner_prefix, inner
    groups = {name: folders[name] for name in sorted(largest) if len(folders[name]) >= SMALLEST_SHARE * len(paths)}
    placed = {path for held in groups.values() for path in held}
    if len(folders) > MAX_CATEGORIES and 2 * len(placed) < len(paths):  # a folder a page or a ticket is no structure
        return prefix, {}
    rest = [path for path in paths if path not in placed]
    return prefix, groups | ({"": rest} if rest else {})


def _topics(folder: str, paths: Sequence[str], outline_of: Outliner) -> Topics:
    """The titles, headings and subfolders of a sample of its documents."""
    topics: defaultdict[str, float] = defaultdict(float)
    for path in sorted(paths)[:: math.ceil(len(paths) / TITLES_READ)]:
        subfolder, slash, _ = path.removeprefix(f"{folder.rstrip('/')}/").partition("/")
        title, *headings = outline_of(path)
        found = dict.fromkeys(headings, HEADING_WEIGHT / math.sqrt(len(headings) or 1)) | {title: 1.0}
        found |= {_words(subfolder): 1.0} if slash and not subfolder.startswith(".") else {}
        for phrase, weight in found.items():
            topic = " ".join(re.sub(r"[,;:]", " ", phrase).split()).rstrip(".?!")
            if 0 < len(topic) <= TOPIC_CHARS and topic.isprintable() and not _VAGUE.fullmatch(topic):
                topics[topic] += weight
    return topics


def _describe(label: str, topics: Topics, rarity: dict[str, float]) -> str:
    """Takes, again and again, the topic that says most for its length of what is common here and rare elsewhere."""
    words = {topic: set(keywords(topic)) for topic in topics}
    times = Counter(word for topic in topics for word in words[topic])
    said, chosen, room = set(keywords(label)), [], DESCRIPTION_CHARS - len(label)

    def worth(topic: str) -> float:
        news = math.fsum(math.sqrt(times[word]) * rarity[word] for word in words[topic] - said)
        return math.sqrt(topics[topic]) * news / (len(topic) + 10)

    while fitting := [topic for topic in words if len(topic) + 2 <= room and words[topic] - said]:
        chosen.append(best := max(fitting, key=worth))
        said |= words[best]
        room -= len(best) + 2
    return f"{label}: {', '.join(chosen)}" if chosen else label


def _words(name: str) -> str:
    words = " ".join(re.sub(r"[-_]", " ", _ORDINAL.sub("", name)).split())[:NAME_CHARS] or GENERAL
    return words[0].upper() + words[1:]
