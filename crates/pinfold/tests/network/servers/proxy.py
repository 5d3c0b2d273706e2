"""A company's proxy. It asks for a login, and resolves names for itself."""

import base64
import http.client
import select
import socket
import urllib.parse

from record import note

CHALLENGE = b"HTTP/1.1 407 Log in\r\nProxy-Authenticate: Basic\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


def relay(one, other):
    peers = {one: other, other: one}
    while peers:
        for source in select.select(list(peers), [], [])[0]:
            if data := source.recv(1 << 16):
                peers[source].sendall(data)
            else:
                peers.pop(source).shutdown(socket.SHUT_WR)


def serve(client, hosts, login):
    # Unbuffered, so that what follows the head is left for the relay.
    with client.makefile("rb", buffering=0) as stream:
        method, target, _ = stream.readline().decode().split()
        headers = http.client.parse_headers(stream)
    if headers["Proxy-Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
        client.sendall(CHALLENGE)
        return
    url = urllib.parse.urlsplit(f"//{target}" if method == "CONNECT" else target)
    note("proxied", url.hostname, url.port or 80)
    with socket.create_connection((hosts[url.hostname], url.port or 80)) as server:
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            server.sendall(f"{method} {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nConnection: close\r\n\r\n".encode())
        relay(client, server)
