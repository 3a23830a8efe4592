"""A running `fwberkeley review`, and a client that asks it what its page would."""

import json
import signal
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from helpers import start

TEXT = "医生反对服用阿托伐他汀钙片的建议。\n他在学校看书。我们明天去北京。\n哥哥和妹妹来了。\n"


class Client:
    def __init__(self, process):
        self.process, self.address, self.sentence = process, process.stdout.readline().strip(), None
        assert self.address, process.stderr.read()

    def request(self, path, body=None, **headers):
        url = urlsplit(self.address)
        connection = HTTPConnection(url.netloc, timeout=100)
        path = path if path.startswith("/") else url.path + path
        connection.request(
            "GET" if body is None else "POST", path, body, {"Content-Type": "application/json"} | headers
        )
        response = connection.getresponse()
        return response.status, response.read(), response.headers

    def ask(self, route, /, **body):
        _, content, _ = self.request(f"api/{route}", json.dumps(body))
        answer = json.loads(content)
        self.sentence = answer.get("sentence", self.sentence)
        return answer

    def go(self, number):
        return self.ask("show", search=f"#{number}", move="next")["sentence"]

    def step(self, name, **arguments):
        return self.ask(
            "step", key=self.sentence["key"], version=self.sentence["version"], name=name, arguments=arguments
        )

    def undo_or_redo(self, direction):
        return self.ask(direction, number=self.ask("status")[direction]["number"])

    def texts(self, **view):
        return [row["text"] for row in self.ask("rows", first=0, count=200, **view)["rows"]]

    @property
    def tree(self):
        return " ".join(self.sentence["text"].split())


@contextmanager
def reviewing(folder, *arguments, model="zh"):
    with start("review", model, *arguments, "-o", folder, "--no-browser") as process:
        try:
            yield Client(process)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()
