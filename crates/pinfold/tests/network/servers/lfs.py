"""Git LFS's batch API, for downloads from the site's folder `large`."""

import json


def batch(headers, body):
    """Like Gitea and GitLab, it repeats the request's login for the client to send again."""
    header = {"Authorization": headers["Authorization"]}
    objects = json.loads(body)["objects"]
    for item in objects:
        item["actions"] = {"download": {"href": f"https://{headers['Host']}/large/{item['oid']}", "header": header}}
    return json.dumps({"objects": objects}).encode()
