from functools import partial

import pytest

from freshwiki.sources.net import http


@pytest.fixture(autouse=True)
def patient_clients(monkeypatch):
    """A busy machine must not pass for a dead service. A test of a deadline sets its own."""
    monkeypatch.setattr(http, "Limits", partial(http.Limits, deadline=60, slow=60))
