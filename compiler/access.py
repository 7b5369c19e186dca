"""Who may read which source. Everything else that is hidden follows from that."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from freshwiki.config.settings import Settings


def restricted_sources(settings: Settings) -> frozenset[str]:
    return frozenset(name for name, source in settings.sources.items() if isinstance(source.audience, tuple))


@dataclass(frozen=True, slots=True)
class Access:
    """What one piece of work may see."""

    hidden: frozenset[str]
    """Sources."""
    categories: dict[str, tuple[str, ...]]
    """Those that it may use, each with its sources that it may read."""

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(source for sources in self.categories.values() for source in sources))

    @classmethod
    def without(cls, hidden: Collection[str], settings: Settings) -> "Access":
        readable = {
            name: tuple(source for source in category.sources if source not in hidden)
            for name, category in settings.categories.items()
        }
        return cls(frozenset(hidden), {name: sources for name, sources in readable.items() if sources})


class Audiences:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.restricted = restricted_sources(settings)
        self._readers = {
            name: {person.casefold() for group in source.audience for person in settings.groups[group]}
            for name, source in settings.sources.items()
            if isinstance(source.audience, tuple)
        }
        self.team = Access.without(self.restricted, settings)
        self.everything = Access.without((), settings)

    def of(self, asker: str | None, viewers: Iterable[str] = ()) -> Access:
        """A restricted source is used only if the asker and everyone who will see the reply may read it."""
        if not asker or not self.restricted:
            return self.team
        people = {person.strip().casefold() for person in (asker, *viewers)}
        return Access.without(
            [name for name, readers in self._readers.items() if not people <= readers], self._settings
        )
