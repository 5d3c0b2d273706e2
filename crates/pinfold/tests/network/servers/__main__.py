"""Starts every server on every host, prints a line, and serves until it is killed.

The working directory holds `settings.json`, the `site` to serve, and the `log`.
"""

import functools
import json
import socket
import ssl
import subprocess
import threading

import names
import proxy
import web
from record import note

with open("settings.json") as file:
    settings = json.load(file)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(*settings["identity"])


def in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def secure_web(connection):
    with tls.wrap_socket(connection, server_side=True) as secured:
        web.serve(secured)


def ssh(connection):
    subprocess.run(["./sshd", "-i"], stdin=connection, stdout=connection, check=False)


def converse(serve, connection):
    with connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        serve(connection)


def accept(listener, serve):
    while True:
        connection, _ = listener.accept()
        note("connection", *connection.getsockname()[:2])
        in_background(converse, serve, connection)


forward = functools.partial(proxy.serve, hosts=settings["hosts"], login=settings["login"])
servers = {22: ssh, 80: web.serve, 443: secure_web, 2222: ssh, 3128: forward, 8080: web.serve}
for address in settings["hosts"].values():
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port, serve in servers.items():
        in_background(accept, socket.create_server((address, port), family=family), serve)

name_server = socket.socket(type=socket.SOCK_DGRAM)
name_server.bind((settings["name_server"], 53))
print("ready", flush=True)
names.serve(name_server, {name: address for name, address in settings["hosts"].items() if name != settings["unlisted"]})
