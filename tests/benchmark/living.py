"""Processes that stay: the language server, `lit --watch`, and a program that uses the Python API.

Each is a context manager. Its `measure` gives the seconds to one answer, and the process's peak megabytes.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = Path(sys.executable).parent / "nvisel"


class Living:
    def __init__(self, *command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def megabytes(self, field="VmHWM"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def write(self, content):
        self.process.stdin.write(content)
        self.process.stdin.flush()

    def read_until(self, text):
        while text not in (line := self.process.stdout.readline()):
            if not line:
                sys.exit(f"ended early: {self.process.args}")
        return line

    def measure(self):
        start = time.perf_counter()
        self.answer()
        return time.perf_counter() - start, self.megabytes()


class Library(Living):
    """Each answer looks for changes to the description, reads the file and compiles it."""

    SCRIPT = """
import sys, nvisel
options = nvisel.Options(mtriple="nvptx64", mcpu="sm_90a", mattr="+ptx88")
for _ in sys.stdin:
    description = nvisel.load_description(llvm=sys.argv[1])
    print(len(nvisel.compile_file(sys.argv[2], description, options).ptx), flush=True)
"""

    def __init__(self, tree, file):
        super().__init__(sys.executable, "-P", "-c", self.SCRIPT, tree, file)

    def answer(self):
        self.write(b"\n")
        self.read_until(b"\n")


class Watch(Living):
    """Each answer is from a save of the table to the end of lit's report."""

    def __init__(self, tree, test, save):
        super().__init__(PROGRAM, "lit", "--watch", "--llvm", tree, test)
        self.save = save
        self.read_until(b"Watching")

    def answer(self):
        self.save()
        self.read_until(b"Passed: 1")
        self.read_until(b"Watching")


class Editor(Living):
    """Each answer is from an unsaved edit of the table to the hints of the test, which must show the edit."""

    def __init__(self, table, test, edits):
        super().__init__(PROGRAM, "lsp")
        self.table, self.test, self.edits, self.version = table, test, edits, 1
        self.request("initialize", processId=None, rootUri=None, capabilities={})
        for path in (table, test):
            document = {"uri": path.as_uri(), "languageId": "", "version": 1, "text": path.read_text()}
            self.send(method="textDocument/didOpen", params={"textDocument": document})

    def send(self, **message):
        content = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))

    def request(self, method, **params):
        self.send(id=0, method=method, params=params)
        while True:
            length = int(self.read_until(b"Content-Length").split()[1])
            while self.process.stdout.readline().strip():
                pass
            if "result" in (message := json.loads(self.process.stdout.read(length))):
                return message["result"]

    def answer(self):
        text, opcode = next(self.edits)
        self.version += 1
        document = {"uri": self.table.as_uri(), "version": self.version}
        self.send(
            method="textDocument/didChange",
            params={"textDocument": document, "contentChanges": [{"text": text}]},
        )
        everything = {"start": {"line": 0, "character": 0}, "end": {"line": 1000, "character": 0}}
        hints = self.request(
            "textDocument/inlayHint", textDocument={"uri": self.test.as_uri()}, range=everything
        )
        if opcode not in [each["label"] for each in hints]:
            sys.exit(f"the hints do not show {opcode}: {hints}")
