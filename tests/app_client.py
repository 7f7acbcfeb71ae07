"""Drive the app through its forms, as a browser would send them."""

from contextlib import contextmanager

from bs4 import BeautifulSoup
from starlette.testclient import TestClient

from peerage.web.app.guard import Guard
from peerage.web.app.server import create_app
from peerage.web.app.state.workspace import Workspace


class Tab:
    """A page of the app, and the means to send its forms."""

    def __init__(self, client, response):
        self.client, self.status, self.html = client, response.status_code, response.text
        self.soup = BeautifulSoup(response.text, "html.parser")

    def open(self, path=""):
        return Tab(self.client, self.client.get(path))

    def text(self, selector="main"):
        return " ".join(self.soup.select_one(selector).get_text(" ").split())

    def send(self, selector, files=None, **changes):
        form, fields = self.soup.select_one(selector), {}
        for field in form.select("input[name]:not([type=file]), select, textarea"):
            if field.name == "textarea":
                fields[field["name"]] = field.text
            elif field.name == "select":
                fields[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
            elif field.get("type") not in ("checkbox", "radio") or field.has_attr("checked"):
                fields[field["name"]] = field.get("value", "")
        address = self.client.base_url.join(form["action"])
        return Tab(self.client, self.client.post(address, data=fields | changes, files=files))


@contextmanager
def started(folder):
    """The first page of an app that is started on this folder."""
    workspace = Workspace(folder)
    with workspace.scratch:
        guard = Guard(create_app(workspace), 8123)
        client = TestClient(guard, base_url=guard.url)
        yield Tab(client, client.get(""))
