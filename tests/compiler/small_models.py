"""The real default models, and models that cannot be had."""

import pytest

from freshwiki.compiler.models import Models, ModelsUnavailable
from freshwiki.config.settings import ModelSettings

NO_MODEL = "./no such model"


def real_models(settings=None, roles=("embedder", "reranker", "entailment")):
    models = Models(settings or ModelSettings())
    try:
        for role in roles:
            models.prepare(role)
    except ModelsUnavailable as error:
        pytest.skip(str(error))
    return models


def no_models():
    return Models(ModelSettings(NO_MODEL, NO_MODEL, NO_MODEL))
