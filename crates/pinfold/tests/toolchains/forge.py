"""As much of GitHub's and GitLab's API as opens a pull request. It serves on loopback until standard input closes.

Arguments: a folder, and the token. It is the tools' proxy, so it also sees what they would send anywhere else.
The folder holds the bare repositories OWNER/app.git, and these files:

    requests.json   the open requests, oldest first
    broken          while it exists, no request can be created
    unexpected      whatever was asked that is not served here
"""

import http.server
import json
import pathlib
import re
import subprocess
import sys
import threading
import urllib.parse

folder, token = pathlib.Path(sys.argv[1]), sys.argv[2]
# The others have forks of the first one's project. GitLab's number for a project is its place here.
OWNERS = [None, "team", "me", "stranger"]
USER = "me"
DEFAULT_BRANCH = "trunk"


class Refusal(Exception):
    """Its arguments are a status and a message."""


def requests():
    return json.loads((folder / "requests.json").read_text())


def newest_first(owner, branch):
    """Both forges match the name of the branch alone, whoever's fork has it."""
    numbered = reversed(list(enumerate(requests(), 1)))
    return [(n, it) for n, it in numbered if it["base"].startswith(f"{owner}:") and it["head"].endswith(f":{branch}")]


def create(head, base, title, body):
    """Both ends are OWNER:BRANCH."""
    if (folder / "broken").exists():
        raise Refusal(403, "MOCK_REFUSAL")
    for owner, branch in (head.split(":"), base.split(":")):
        git = ["git", "-C", folder / owner / "app.git", "show-ref", "--quiet", f"refs/heads/{branch}"]
        if subprocess.run(git, check=False).returncode:
            raise Refusal(422, f"{owner} has no branch {branch}")
    if any((it["head"], it["base"]) == (head, base) for it in requests()):
        raise Refusal(409, "Another open request already exists for this branch")
    request = {"head": head, "base": base, "title": title, "body": body}
    (folder / "requests.json").write_text(json.dumps([*requests(), request]))
    return len(requests()), request


def pull_request(number, request):
    (source, head), (target, base) = request["head"].split(":"), request["base"].split(":")
    return {
        "id": f"PR{number}", "number": number, "state": "OPEN", "headRefName": head, "baseRefName": base,
        "url": f"http://github.localhost/{target}/app/pull/{number}",
        "isCrossRepository": source != target, "headRepositoryOwner": {"login": source},
    }


def github(query, variables):
    match re.search(r"(?:query|mutation) (\w+)", query)[1]:
        case "RepositoryInfo":
            owner = variables["owner"]
            return {"repository": {
                "id": owner, "name": "app", "owner": {"login": owner}, "viewerPermission": "WRITE",
                "defaultBranchRef": {"name": DEFAULT_BRANCH},
            }}
        case "PullRequestForBranch" | "PullRequestList":
            found = newest_first(variables["owner"], variables.get("headRefName") or variables["headBranch"])
            return {"repository": {"pullRequests": {"nodes": [pull_request(*it) for it in found]}}}
        case "PullRequestCreate":
            given = variables["input"]
            owner, head = given["repositoryId"], given["headRefName"]
            head = head if ":" in head else f"{owner}:{head}"
            made = pull_request(*create(head, f"{owner}:{given['baseRefName']}", given["title"], given["body"]))
            return {"createPullRequest": {"pullRequest": {"id": made["id"], "url": made["url"]}}}
    return None


def merge_request(number, request):
    (source, head), (target, base) = request["head"].split(":"), request["base"].split(":")
    return {
        "id": number, "iid": number, "state": "opened", "title": request["title"],
        "source_branch": head, "target_branch": base, "created_at": "2026-01-01T00:00:00Z",
        "source_project_id": OWNERS.index(source), "target_project_id": OWNERS.index(target),
        "web_url": f"http://gitlab.test/{target}/app/-/merge_requests/{number}",
    }


def project(owner):
    return {
        "id": OWNERS.index(owner), "path": "app", "path_with_namespace": f"{owner}/app",
        "default_branch": DEFAULT_BRANCH, "merge_requests_enabled": True, "merge_requests_access_level": "enabled",
        "web_url": f"http://gitlab.test/{owner}/app", "http_url_to_repo": f"http://gitlab.test/{owner}/app.git",
        "ssh_url_to_repo": f"git@gitlab.test:{owner}/app.git",
    }


def gitlab(method, path, given):
    match method, [urllib.parse.unquote(part).removesuffix("/app") for part in path.split("/")[3:]]:
        case "GET", ["projects", owner]:
            return project(owner)
        case "GET", ["projects", owner, "merge_requests"]:
            return [merge_request(*it) for it in newest_first(owner, given["source_branch"])]
        case "POST", ["projects", owner, "merge_requests"]:
            target = OWNERS[given.get("target_project_id", OWNERS.index(owner))]
            head, base = f"{owner}:{given['source_branch']}", f"{target}:{given['target_branch']}"
            return merge_request(*create(head, base, given["title"], given["description"]))
    return None


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, body):
        url = urllib.parse.urlsplit(self.path)
        given = json.loads(body) if body else dict(urllib.parse.parse_qsl(url.query))
        if token not in str(self.headers):
            return None
        if url.netloc == "gitlab.test":
            return gitlab(self.command, url.path, given)
        if (url.netloc, url.path) != ("api.github.localhost", "/graphql"):
            return None
        try:
            data = github(given["query"], given.get("variables"))
        except Refusal as refusal:
            return {"errors": [{"message": refusal.args[1]}]}
        return data and {"data": data}

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, answer = 200, self.answer(body)
        except Refusal as refusal:
            status, answer = refusal.args[0], {"message": [refusal.args[1]]}
        if answer is None:
            status = 404
            with open(folder / "unexpected", "a") as file:
                print(self.requestline, body, file=file)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = do_CONNECT = serve

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
