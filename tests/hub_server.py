"""A stand-in for the model hub, on loopback."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def stand_in_hub(behaviour, body=b""):
    """Yields its address. It "serves" `body` as every file, "hangs", or "refuses"."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if behaviour == "hangs":
                closing.wait()
            revision = self.path.partition("/resolve/")[2].partition("/")[0]
            with suppress(OSError):
                self.send_response(200 if behaviour == "serves" else 403)
                self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "0" * 40)
                self.send_header("ETag", hashlib.sha256(body).hexdigest())
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            with suppress(OSError):
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()
