from tests.interfaces.cli.reference import PAGE, page


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run `python -m tests.interfaces.cli.reference`."
