"""Opens pages in Chromium. Any error on its console, such as from the content security policy, fails the test."""

from contextlib import contextmanager


@contextmanager
def watched_page(chromium, server):
    with chromium.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(error))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.goto("/")
        yield page
        assert page.errors == []


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    return page.locator(".turn").last
