"""The real yaml-language-server, spoken to as an editor would."""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager
from itertools import count

from tests.support.tools import CACHE, require

SETTINGS = {"validate": True, "completion": True, "hover": True, "schemaStore": {"enable": False}}


@contextmanager
def running_language_server():
    program = require(CACHE / "npm/node_modules/.bin/yaml-language-server")
    with subprocess.Popen([program, "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield LanguageServer(process)
        finally:
            process.kill()


class LanguageServer:
    def __init__(self, process):
        self._process = process
        self._ids = count(1)
        self._inbox = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        self._request("initialize", processId=None, rootUri=None, capabilities={"workspace": {"configuration": True}})
        self._send(method="initialized", params={})
        self._wait(lambda message: message.get("method") == "workspace/configuration")

    def findings(self, documents):
        """Open each path with its text. Gives each one's complaints, as (line, message)."""
        for path, text in documents.items():
            self._open(path, text)
        paths, found = {path.as_uri(): path for path in documents}, {}
        while len(found) < len(paths):
            published = self._wait(lambda message: message.get("method") == "textDocument/publishDiagnostics")["params"]
            if published["uri"] in paths:
                complaints = published["diagnostics"]
                found[paths[published["uri"]]] = [(c["range"]["start"]["line"] + 1, c["message"]) for c in complaints]
        return found

    def completions(self, path, text):
        """What is offered at the end of the text, by label."""
        return {item["label"]: item for item in self._at_end("completion", path, text, 0)["items"]}

    def hover(self, path, text, back):
        """What shows over the character `back` from the end."""
        return self._at_end("hover", path, text, back)["contents"]["value"]

    def _at_end(self, feature, path, text, back):
        self._open(path, text)
        position = {"line": text.count("\n"), "character": len(text.rpartition("\n")[2]) - back}
        return self._request(f"textDocument/{feature}", textDocument={"uri": path.as_uri()}, position=position)

    def _open(self, path, text):
        document = {"uri": path.as_uri(), "languageId": "yaml", "version": next(self._ids), "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": document})

    def _request(self, method, **params):
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        return self._wait(lambda message: message.get("id") == number and "method" not in message)["result"]

    def _wait(self, wanted):
        while True:
            message = self._inbox.get(timeout=120)
            if message.get("method") == "workspace/configuration":
                sections = [item["section"] for item in message["params"]["items"]]
                self._send(id=message["id"], result=[SETTINGS if name == "yaml" else {} for name in sections])
            elif "method" in message and "id" in message:
                self._send(id=message["id"], result=None)
            if wanted(message):
                return message

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _read(self):
        stream = self._process.stdout
        while header := stream.readline():
            stream.readline()
            self._inbox.put(json.loads(stream.read(int(header.partition(b":")[2]))))
