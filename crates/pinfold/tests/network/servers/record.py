"""What the servers have seen, one event a line. Each is written before the client gets its answer."""


def note(*words):
    with open("log", "a") as log:
        log.write(" ".join(map(str, words)) + "\n")
