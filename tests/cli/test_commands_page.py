from scripts.commands_page import PAGE, with_commands


def test_the_page_has_todays_commands_and_options():
    page = PAGE.read_text("utf-8")
    assert page == with_commands(page), "run: python -m scripts.commands_page"
