"""A name server. Names in /etc/hosts would resolve inside the sandbox too, which those of real hosts do not."""

import ipaddress
import struct

from record import note

HEADER_BYTES = 12
RECORD_TYPES = {4: 1, 6: 28}
FOUND, NO_SUCH_NAME = 0x8580, 0x8583
NAME_IN_QUESTION = 0xC000 | HEADER_BYTES


def answer(query, hosts):
    labels, at = [], HEADER_BYTES
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length].decode())
        at += 1 + length
    name, (wanted,) = ".".join(labels).lower(), struct.unpack_from("!H", query, at + 1)
    note("lookup", name)
    record = b""
    if name in hosts and RECORD_TYPES[(address := ipaddress.ip_address(hosts[name])).version] == wanted:
        record = struct.pack("!HHHIH", NAME_IN_QUESTION, wanted, 1, 0, len(address.packed)) + address.packed
    header = struct.pack("!HHHHH", FOUND if name in hosts else NO_SUCH_NAME, 1, bool(record), 0, 0)
    return query[:2] + header + query[HEADER_BYTES : at + 5] + record


def serve(server, hosts):
    while True:
        query, client = server.recvfrom(4096)
        server.sendto(answer(query, hosts), client)
