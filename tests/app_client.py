"""Drive the app through its forms, as a browser would send them."""

import socket
from contextlib import contextmanager
from functools import cached_property
from threading import Thread

from anyio.from_thread import start_blocking_portal
from bs4 import BeautifulSoup
from starlette.testclient import TestClient

from peerage.web.app.guard import LOOPBACK, Guard
from peerage.web.app.server import create_app, server_for
from peerage.web.app.state.workspace import Workspace

BLANK = "version"  # a first page that costs nothing


class Tab:
    """A page of the app, and the means to send its forms."""

    def __init__(self, client, response):
        self.client, self.status, self.html = client, response.status_code, response.text

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "html.parser")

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
def started(folder, first_page="", **options):
    """The first page of an app that is started on this folder. With `BLANK`, nothing has been graded yet."""
    workspace = Workspace(folder)
    with workspace.scratch, start_blocking_portal() as portal:
        guard = Guard(create_app(workspace, **options), 8123)
        client = TestClient(guard, base_url=guard.url)
        client.portal = portal  # so that requests share their threads, as in the server
        yield Tab(client, client.get(first_page))


@contextmanager
def served(folder):
    """The address of an app for a real browser. It runs in this process, which has everything imported."""
    workspace = Workspace(folder)
    with workspace.scratch, socket.create_server((LOOPBACK, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        guard = Guard(create_app(workspace), listener.getsockname()[1])
        server = server_for(guard)
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield guard.url
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
