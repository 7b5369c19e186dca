"""Gets ready for a batch of questions, so that the first are answered as well as the last."""

from collections.abc import Sequence
from contextlib import suppress

from ..answer.notices import unreachable
from ..models import ModelsUnavailable
from ..usage import Meter
from ..workspace import Workspace


def prepare_answers(workspace: Workspace, sources: Sequence[str]) -> list[str]:
    """Does now what the first questions would do without or wait for. Returns a notice for each thing that failed."""
    workspace.poller.refresh(sources, Meter(), patience=None)
    notices = [unreachable(name, why) for name, why in workspace.poller.problems.items() if name in sources]
    with suppress(ModelsUnavailable):  # Each answer that needs it says so.
        workspace.services.models.prepare("reranker")
    try:
        for index in (workspace.entries, workspace.passages):
            index.embed_all(workspace.services.progress)
        workspace.services.models.prepare("embedder")
    except ModelsUnavailable as error:
        notices.append(f"The answers were found by keywords alone. {error}")
    return notices
