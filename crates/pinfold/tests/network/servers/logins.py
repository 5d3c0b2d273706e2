"""A host asks for a login if the folder `locks` has a file for its address, with a line for each one that it takes."""

import base64
import pathlib

from record import note


def admit(address, authorization):
    lock = pathlib.Path("locks", address)
    if not lock.exists():
        return True
    scheme, _, rest = authorization.partition(" ")
    login = f"Basic {base64.b64decode(rest).decode()}" if scheme == "Basic" else authorization
    is_known = login in lock.read_text().splitlines()
    note("admitted" if is_known else "challenged", address, login)
    return is_known
