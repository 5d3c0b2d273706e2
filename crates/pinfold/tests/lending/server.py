"""Serves on one port for each identity given, and on two plain ones. It prints the ports, and ends with its input.

Each request is noted in the file `seen`, with a Basic login decoded, before it is answered.
"""

import base64
import gzip
import http.server
import ssl
import sys
import threading

released = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    has_served = False

    def answer(self):
        login = self.headers.get("Authorization", "")
        self.decoded = base64.b64decode(login[6:]).decode() if login.startswith("Basic ") else ""
        path, _, self.query = self.path.partition("?")
        body = b"" if path in ("/unread", "/large") else self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open("seen", "a") as seen:
            headers = "".join(f"{name.lower()}={value};" for name, value in self.headers.items())
            ports = f"{self.server.server_port} from={self.client_address[1]}"
            seen.write(f"{ports} {self.command} {self.path} {headers}basic={self.decoded};body={body.decode()}\n")
        getattr(self, f"serve_{path[1:]}", self.greet)()
        self.has_served = True

    do_GET = do_PUT = do_POST = do_TRACE = answer

    def reply(self, status, headers, body=b"", reason=None):
        self.send_response(status, reason)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def chunks(self, *pieces):
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def greet(self):
        self.reply(200, {"Content-Length": 6}, b"hello\n")

    def serve_redirect(self):
        self.reply(302, {"Location": self.query, "Content-Length": 0})

    def serve_echo(self):
        login = self.headers["Authorization"]
        body, headers = f"{login}\n{self.decoded}\n".encode(), {"X-Login": login, "Transfer-Encoding": "chunked"}
        if self.command == "POST" and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        self.reply(200, headers, reason=login)
        self.chunks(*(body[at : at + 1] for at in range(len(body))), b"")

    def serve_stream(self):
        self.reply(200, {"Transfer-Encoding": "chunked"})
        self.chunks(b"first" + (b"." if self.query else b"\n"))
        self.chunks(b"second\n" if released.wait(20) else b"the first was held up\n", b"")

    def serve_release(self):
        released.set()
        self.greet()

    def serve_unbounded(self):
        self.reply(200, {"Connection": "close"}, b"whole\n")

    def serve_tired(self):
        if self.has_served:
            self.close_connection = True
        else:
            self.greet()

    def serve_large(self):
        self.reply(413, {"Content-Length": 0, "Connection": "close"})

    def serve_guess(self):
        self.reply(200, {"Transfer-Encoding": "chunked"})
        self.chunks(b"your guess is " + self.query.encode(), b"")

    def serve_cut(self):
        self.reply(200, {"Transfer-Encoding": "chunked", "Connection": "close"})
        self.chunks(b"half\n")

    def serve_socket(self):
        self.reply(101, {"Connection": "Upgrade", "Upgrade": "websocket"})
        self.wfile.write(self.rfile.readline().upper())
        self.close_connection = True

    def log_message(self, *_):
        pass


def start(identity):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if identity:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{identity}.pem", "server.key")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


print(*map(start, [None, None, *sys.argv[1:]]), flush=True)
sys.stdin.read()
