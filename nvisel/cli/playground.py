"""`nvisel playground`: serve the playground on this machine, or write it as a static site."""

from __future__ import annotations

import shlex
import sys
from functools import partial
from pathlib import Path

from nvisel.cli.flags import LLC_FLAGS, options_from, refuse_others, take_flags
from nvisel.cli.parser import Parser
from nvisel.course.exercise import BUILT_IN, read_exercises
from nvisel.diagnostics import error
from nvisel.options import Options


def read_flags(text: str) -> Options:
    """llc's flags, as they are typed into the page."""
    try:
        values, others = take_flags(shlex.split(text), LLC_FLAGS, "nvisel llc")
    except ValueError:
        raise error("expected llc's flags, such as -mcpu=sm_90 -mattr=+ptx80 --nvptx-short-ptr") from None
    options = options_from(values)
    refuse_others(others, "nvisel llc")
    if options.prepare_with:
        raise error("--prepare-with runs a real llc, which the playground cannot")
    return options


def _serve(site: str, port: int) -> None:
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    class Handler(SimpleHTTPRequestHandler):
        # A browser runs a module only under its right type, and the system's table of types may lack it.
        extensions_map = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}  # noqa: RUF012

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=site))
    except (OSError, OverflowError) as problem:
        raise error(f"cannot serve on port {port}: {problem}; choose another with --port") from None
    with server:
        print(f"The playground is at http://127.0.0.1:{server.server_port}/ until Ctrl-C.", flush=True)
        server.serve_forever()


def main(arguments: list[str]) -> int:
    import signal
    import tempfile

    from nvisel.course.playground.site import build_site

    parser = Parser("playground", "Run nvisel in a browser: examples, an editor and the exercises.")
    parser.add_argument("--build", type=Path, metavar="DIR", help="write a static site there, and stop")
    parser.add_argument("--port", type=int, default=8642, help="to serve on (default: 8642; 0 for any)")
    parser.add_argument("--exercises", type=Path, default=BUILT_IN, metavar="DIR", help="a teacher's own")
    given = parser.parse_args(arguments)
    exercises = read_exercises(given.exercises)
    if given.build:
        build_site(given.build, exercises)
        print(f"Wrote {given.build}, which any web server can serve as it is.")
        return 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # So that the folder is removed then too.
    with tempfile.TemporaryDirectory(prefix="nvisel-playground-") as site:
        build_site(Path(site), exercises)
        _serve(site, given.port)
    return 0
