"""The server that `run` started, and headless Chromium."""

import json
import os
import shutil
import urllib.request

import pytest
from playwright.sync_api import sync_playwright


class Server:
    def __init__(self, url):
        self.url = url

    def call(self, path, body=None):
        key = os.environ["APP_KEY"]
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(self.url + path, data, headers)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def decide(self, decision, text):
        return self.call(f"/api/decide/{decision}", {"input": text})

    def reread(self, record):
        return self.call(f"/api/records/{record['id']}")


@pytest.fixture
def server():
    return Server(os.environ["ADJURE_URL"])


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def sign_in(browser, server):
    """Signs in by keyboard on the way to a path. The test fails if a page logs an error."""
    errors = []

    def start(path, **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(server.url + path)
        page.locator("[name=key]:focus").wait_for()
        page.keyboard.type(os.environ["REVIEWER_KEY"])
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    yield start
    assert not errors
