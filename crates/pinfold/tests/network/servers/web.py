"""Serves the folder `site`, and the git repositories in it."""

import http.server
import os
import subprocess

from record import note


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def parse_request(self):
        understood = super().parse_request()
        if understood:
            note("request", self.connection.getsockname()[0], self.command, self.path, *self.headers.values())
        return understood

    def do_GET(self):
        if ".git/" in self.path:
            self.ask_git()
        else:
            super().do_GET()

    def do_POST(self):
        self.ask_git()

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
        given = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        printed = subprocess.check_output(["git", "http-backend"], input=given, env=variables)
        head, _, body = printed.partition(b"\r\n\r\n")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body))

    def log_message(self, *_):
        pass


def serve(connection):
    Handler(connection, connection.getpeername(), None, directory="site")
