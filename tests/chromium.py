"""The fixtures that open a page in headless Chromium."""

import shutil

import pytest

# Without these, Chromium calls its maker's servers as it starts.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    # The tests of a release run without it.
    from playwright.sync_api import expect, sync_playwright

    names = ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if it logs anything, asks for anything or gains an image."""
    from playwright.sync_api import expect

    pages, noise = [], []

    def open_page(file, **options):
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}, **options})
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error.stack))
        page.on("request", lambda request: request.url == file.as_uri() or noise.append(request))
        page.goto(file.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        expect(page.locator("img")).to_have_count(0)
        page.close()
    assert noise == []
