"""Where a model comes from, and where its converted form is kept."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from platformdirs.unix import Unix

from freshwiki.errors import ServiceError

Role = Literal["embedder", "reranker", "entailment"]

CONFIG, TOKENIZER, WEIGHTS, POOLING = "config.json", "tokenizer.json", "model.safetensors", "1_Pooling/config.json"
LAYOUT = 1  # of a converted model's folder


class ModelsUnavailable(ServiceError):
    """A local model cannot be downloaded, converted or loaded."""


@dataclass(frozen=True, slots=True)
class Origin:
    role: Role
    name: str
    """As the config gives it."""
    folder: Path | None
    """None for a model on the hub."""
    identity: str
    home: Path
    """The folder of its converted form, which either is whole or does not exist."""

    @classmethod
    def find(cls, role: Role, name: str, root: Path) -> Self:
        folder = (root / os.path.expanduser(name)).resolve()
        is_local = os.path.isdir(folder)
        identity = f"{folder.name}@{_revision(folder)}" if is_local else name
        label = re.sub(r"[^\w.-]+", "-", identity)[-60:]
        # The Unix rule holds on every system, because existing installations keep their models in ~/.cache.
        home = Unix("freshwiki").user_cache_path / "models" / f"{role}-{label}-{_digest(LAYOUT, identity)}"
        return cls(role, name, folder if is_local else None, identity, home)

    def unavailable(self, cause: object, mend: str = "") -> ModelsUnavailable:
        mend = mend or f"set models.{self.role} in freshwiki.toml to another name on the hub, or to a folder"
        cause = str(cause).strip().partition("\n")[0].rstrip(".")
        return ModelsUnavailable(f"The {self.role} model {self.name} cannot be used: {cause}; {mend}.")


def _revision(folder: Path) -> str:
    """Changes when a model in a folder is replaced."""
    stats = [os.stat(folder / name) for name in (CONFIG, TOKENIZER, WEIGHTS, POOLING) if os.path.isfile(folder / name)]
    return _digest(folder, [(stat.st_size, stat.st_mtime_ns) for stat in stats])


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
