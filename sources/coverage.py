"""Says which documents a service's source covers: those in a list of containers, or in the trees under some roots."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from .protocol import Missing


@dataclass(frozen=True, slots=True)
class ContainerCoverage:
    """The coverage of a service that keeps each document in one container, such as a channel.

    The container is the document's address.
    """

    system: str
    containers: Collection[str]
    containers_of: Callable[[str], Sequence[str]]
    """Returns each name of the container that holds a document."""

    def roots(self) -> Collection[str]:
        return self.containers

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {id: self.containers_of(id) for id in ids}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        return {address: 0 for address in addresses if address in self.containers}


@dataclass(frozen=True, slots=True)
class TreeCoverage:
    """The coverage of a service whose items nest. An address is an item's id and its ancestors', joined by slashes."""

    system: str
    root_ids: Collection[str]
    lineages_of: Callable[[str], Sequence[Sequence[str]]]
    """Returns a lineage for each item that a document stands for: its id, then those of its known ancestors."""
    depth_of: Callable[[str], int | Missing | None]
    """Asks the service how far an item is below the roots."""

    def roots(self) -> Collection[str]:
        return self.root_ids

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {id: ["/".join(lineage) for lineage in self.lineages_of(id)] for id in ids}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        """A lineage ends at the other source's root, so the service is asked about that root, not each document."""
        depths: dict[str, int | Missing] = {}
        top_depths: dict[str, int | Missing | None] = {}
        for address in addresses:
            lineage = address.split("/")
            if levels := [level for level, id in enumerate(lineage) if id in self.root_ids]:
                depths[address] = levels[0]
                continue
            top = lineage[-1]
            if top not in top_depths:
                top_depths[top] = self.depth_of(top)
            top_depth = top_depths[top]
            if isinstance(top_depth, Missing):
                depths[address] = top_depth
            elif top_depth is not None:
                depths[address] = top_depth + len(lineage) - 1
        return depths
