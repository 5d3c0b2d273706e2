"""Serves the folder `site`, and the git repositories in it."""

import http.server
import os
import subprocess

import lfs
import logins
from record import note


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def parse_request(self):
        understood = super().parse_request()
        if not understood:
            return False
        address = self.connection.getsockname()[0]
        note("request", address, self.command, self.path, *self.headers.values())
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if logins.admit(address, self.headers.get("Authorization", "")):
            return True
        self.reply(b"401 Unauthorized", b'WWW-Authenticate: Basic realm="test"', b"")
        return False

    def reply(self, status, head, body):
        self.wfile.write(b"HTTP/1.1 %s\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (status, head, len(body), body))

    def do_GET(self):
        if ".git/" in self.path:
            self.ask_git()
        else:
            super().do_GET()

    def do_POST(self):
        if self.path.endswith("/info/lfs/objects/batch"):
            self.reply(b"200 OK", b"Content-Type: application/vnd.git-lfs+json", lfs.batch(self.headers, self.body))
        else:
            self.do_GET()

    def ask_git(self):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "tester",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        printed = subprocess.check_output(["git", "http-backend"], input=self.body, env=variables)
        head, _, body = printed.partition(b"\r\n\r\n")
        self.reply(b"200 OK", head, body)

    def log_message(self, *_):
        pass


def serve(connection):
    Handler(connection, connection.getpeername(), None, directory="site")
