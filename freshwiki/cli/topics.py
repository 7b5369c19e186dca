"""Proposes categories from the way that documents are laid out in folders."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

from freshwiki.compiler.text.lexer import keywords

Outliner = Callable[[str], Sequence[str]]
"""A function that returns a document's title, followed by its main headings."""
Topics = dict[str, float]
"""Phrases that could describe a folder, each with its weight."""
MAX_CATEGORIES = 20
SMALLEST_SHARE = 0.01
"""A folder needs this share of the documents to become a category."""
WRAPPER_SHARE = 0.8
"""A folder that has subfolders and holds this share of the documents, such as docs/, is only a wrapper."""
TITLES_READ = 120
DESCRIPTION_CHARS = 240
TOPIC_CHARS = 48
NAME_CHARS = 56
HEADING_WEIGHT = 0.3
"""A title has the weight 1. Headings fill out the description of a folder that has few pages."""
GENERAL = "general"
_ORDINAL = re.compile(r"^\d{1,3}[-_. ]+(?=\D)")
_VAGUE = re.compile(r"readme|index|home|overview|introduction|licen[cs]e|summary|contents|(step )?\d.*|\S+\.\w+", re.I)


def name_for(text: str, taken: Collection[str], fallback: str) -> str:
    """A name that the config accepts for a source or a category, and that is not taken."""
    words = re.findall(r"[^\W_]+", _ORDINAL.sub("", unicodedata.normalize("NFKC", text).lower()))
    name = stem = "-".join(words)[:NAME_CHARS].rstrip("-") or fallback
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def propose(root_name: str, paths: Sequence[str], outline_of: Outliner) -> list[tuple[str, str]]:
    """A label and a description for each category. Every document falls under one of them."""
    prefix, groups = _by_folder(paths)
    if len(groups) < 2:
        prefix, groups = "", {"": list(paths)}
    topics = {folder: _topics(prefix + folder, documents, outline_of) for folder, documents in groups.items()}
    folders_with_word: Counter[str] = Counter()
    for folder_topics in topics.values():
        folders_with_word.update({word for topic in folder_topics for word in keywords(topic)})
    rarity = {word: math.log((len(groups) + 1) / count) for word, count in folders_with_word.items()}
    label_of_the_rest = GENERAL if len(groups) > 1 else root_name
    labels = {folder: folder or label_of_the_rest for folder in groups}
    return [(labels[folder], _describe(_words(labels[folder]), topics[folder], rarity)) for folder in groups]


def _by_folder(paths: Sequence[str], prefix: str = "") -> tuple[str, dict[str, list[str]]]:
    """Returns the folder whose subfolders are the categories, and the documents in each subfolder.

    Documents that are in none of those subfolders are listed under the empty name.
    """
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
    placed = {path for documents in groups.values() for path in documents}
    if len(folders) > MAX_CATEGORIES and 2 * len(placed) < len(paths):  # such as one folder for each page or ticket
        return prefix, {}
    rest = [path for path in paths if path not in placed]
    if rest:
        groups[""] = rest
    return prefix, groups


def _topics(folder: str, paths: Sequence[str], outline_of: Outliner) -> Topics:
    """The titles, headings and subfolders of a sample of its documents."""
    topics: defaultdict[str, float] = defaultdict(float)
    for path in sorted(paths)[:: math.ceil(len(paths) / TITLES_READ)]:
        subfolder, slash, _ = path.removeprefix(f"{folder.rstrip('/')}/").partition("/")
        title, *headings = outline_of(path)
        found = dict.fromkeys(headings, HEADING_WEIGHT / math.sqrt(len(headings) or 1)) | {title: 1.0}
        if slash and not subfolder.startswith("."):
            found[_words(subfolder)] = 1.0
        for phrase, weight in found.items():
            topic = " ".join(re.sub(r"[,;:]", " ", phrase).split()).rstrip(".?!")
            if 0 < len(topic) <= TOPIC_CHARS and topic.isprintable() and not _VAGUE.fullmatch(topic):
                topics[topic] += weight
    return topics


def _describe(label: str, topics: Topics, rarity: dict[str, float]) -> str:
    """Describes a folder by listing topics until there is no more room.

    The best topic is short, and adds words that are common in this folder and rare in the others.
    """
    words = {topic: set(keywords(topic)) for topic in topics}
    times = Counter(word for topic in topics for word in words[topic])
    used_words, chosen, room = set(keywords(label)), [], DESCRIPTION_CHARS - len(label)

    def worth(topic: str) -> float:
        added_value = math.fsum(math.sqrt(times[word]) * rarity[word] for word in words[topic] - used_words)
        return math.sqrt(topics[topic]) * added_value / (len(topic) + 10)

    while fitting := [topic for topic in words if len(topic) + 2 <= room and words[topic] - used_words]:
        best = max(fitting, key=worth)
        chosen.append(best)
        used_words |= words[best]
        room -= len(best) + 2
    return f"{label}: {', '.join(chosen)}" if chosen else label


def _words(name: str) -> str:
    words = " ".join(re.sub(r"[-_]", " ", _ORDINAL.sub("", name)).split())[:NAME_CHARS] or GENERAL
    return words[0].upper() + words[1:]
