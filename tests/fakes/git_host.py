"""Real git repositories, and git's own HTTP backend on a loopback port."""

import os
import subprocess
from base64 import b64encode
from email.parser import BytesParser
from urllib.parse import urlencode

from tests.fakes.loopback import Reply


class Checkout:
    """A new git repository with a working tree."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.folder, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, files=None):
        write(self.folder, files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Edit")
        return self.git("rev-parse", "HEAD")


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


class GitHost:
    """Serves the repositories in a folder to whoever has the token."""

    def __init__(self, folder, token):
        self.folder = folder
        self.token = token
        self.refusals = []  # These replies go to the next requests.
        self.is_down = False
        self.requests = 0

    def __call__(self, request):
        self.requests += 1
        if self.refusals:
            return self.refusals.pop()
        if self.is_down:
            return Reply("Down", 503)
        sent = request.headers.get("Authorization", "")
        if sent != "Basic " + b64encode(f"x-access-token:{self.token}".encode()).decode():
            return Reply(f"Refused {sent}", 401, {"WWW-Authenticate": "Basic", "Content-Type": "text/plain"})
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": urlencode(request.query),
        }
        output = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(BytesParser().parsebytes(head))
        return Reply(body, int(headers.pop("Status", "200")[:3]), headers)
