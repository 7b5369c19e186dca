import subprocess
import sys

import pytest

from freshwiki.compiler.retrieval.classify import Classifier, Ranking
from freshwiki.config.settings import CategorySettings
from tests.compiler.small_models import no_models, real_models

CATEGORIES = {
    "people": CategorySettings(("hr",), "Holiday, sick leave, pay and benefits"),
    "engineering": CategorySettings(("runbooks",), "Releases, deployments, servers and code"),
    "office": CategorySettings(("site",), "The building", ("Where can I park?", "How do I book a meeting room?")),
}


def classifier(models):
    return Classifier(models, CATEGORIES, models.embed)


@pytest.mark.parametrize(
    ("question", "category"),
    [
        ("How much vacation do I get?", "people"),
        ("When must I report that I am ill?", "people"),
        ("How do I roll back a release?", "engineering"),
        ("Is there a garage for my car?", "office"),
    ],
)
def test_a_question_goes_to_its_category(question, category):
    ranking = classifier(real_models()).rank(question, CATEGORIES, {})
    assert ranking.names[0] == category
    assert sorted(ranking.names) == sorted(CATEGORIES)
    assert ranking.fits


def test_only_a_clear_case_is_sure_and_a_stray_question_does_not_fit():
    rank = classifier(real_models()).rank
    assert rank("How does sick leave work?", CATEGORIES, {}).sure
    stray = rank("What's the airspeed of a swallow?", ["people", "engineering"], {})
    assert not stray.sure
    assert not stray.fits


def test_only_the_given_categories_are_ranked():
    rank = classifier(real_models()).rank
    assert set(rank("How much holiday do I get?", ["office", "engineering"], {}).names) == {"office", "engineering"}
    assert rank("Anything?", ["office"], {}) == Ranking(("office",), sure=True, fits=True)
    assert rank("Anything?", [], {}) == Ranking((), sure=False, fits=False)


def test_it_learns_from_entries_and_fits_again_only_when_they_change():
    models, fits = real_models(), []
    rank = Classifier(models, CATEGORIES, lambda texts: fits.append(texts) or models.embed(texts)).rank
    for category in ("people", "engineering", "people"):
        ranking = rank("Who looks after the Kestrel rota?", CATEGORIES, {category: ["Who runs the Kestrel rota?"]})
        assert ranking.names[0] == category
    assert len(fits) == 2


def test_without_models_shared_words_decide():
    rank = classifier(no_models()).rank
    assert rank("Who deploys to the server?", CATEGORIES, {}).names[0] == "engineering"
    assert rank("休暇は何日ですか", CATEGORIES, {"office": ["休暇の申請"]}).names[0] == "office"
    assert rank("???", CATEGORIES, {}) == Ranking(tuple(CATEGORIES), sure=False, fits=True)


def test_importing_loads_no_heavy_library():
    code = "import sys, freshwiki.compiler.retrieval.classify, freshwiki.compiler.text.grounding; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "ctranslate2", "tokenizers", "huggingface_hub", "filelock"} & set(loaded)
