"""Serves a folder on loopback until standard input closes, as a registry or as a proxy in front of one.

Arguments: the folder, the file that gets each request with its headers, and for TLS a certificate and its key.
"""

import http.server
import ssl
import sys
import threading
import urllib.parse

folder, log, *identity = sys.argv[1:]


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=folder)

    def parse_request(self):
        understood = super().parse_request()
        if understood:
            with open(log, "a") as file:
                file.write(f"{self.requestline}\n{self.headers}")
            self.path = urllib.parse.urlsplit(self.path).path
        return understood

    def end_headers(self):
        if self.path.endswith(".whl"):
            self.send_header("Cache-Control", "max-age=86400")
        super().end_headers()

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if identity:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*identity)
    server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
