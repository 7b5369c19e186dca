"""What the sources of services cover: a list of containers, or the trees under some roots."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from .protocol import Missing


@dataclass(frozen=True, slots=True)
class ContainerCoverage:
    """For a service that keeps each document in one container, such as a channel. That is the document's address."""

    system: str
    containers: Collection[str]
    containers_of: Callable[[str], Sequence[str]]
    """Each name of the container that holds a document."""

    def roots(self) -> Collection[str]:
        return self.containers

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {id: self.containers_of(id) for id in ids}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        return {address: 0 for address in addresses if address in self.containers}


@dataclass(frozen=True, slots=True)
class TreeCoverage:
    """For a service whose items nest. An address joins the ids of an item and its ancestors with slashes."""

    system: str
    root_ids: Collection[str]
    lines_of: Callable[[str], Sequence[Sequence[str]]]
    """For each item that a document stands for, its id and those above it, as far as the source has read them."""
    depth_of: Callable[[str], int | Missing | None]
    """Asks the service how far an item is below the roots."""

    def roots(self) -> Collection[str]:
        return self.root_ids

    def addresses(self, ids: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {id: ["/".join(line) for line in self.lines_of(id)] for id in ids}

    def depths(self, addresses: Collection[str]) -> Mapping[str, int | Missing]:
        """A line ends at the other source's root, so the service is asked about that root and not each document."""
        depths: dict[str, int | Missing] = {}
        asked: dict[str, int | Missing | None] = {}
        for address in addresses:
            line = address.split("/")
            if steps := [step for step, id in enumerate(line) if id in self.root_ids]:
                depths[address] = steps[0]
                continue
            if line[-1] not in asked:
                asked[line[-1]] = self.depth_of(line[-1])
            if (above := asked[line[-1]]) is not None:
                depths[address] = above if isinstance(above, Missing) else above + len(line) - 1
        return depths
