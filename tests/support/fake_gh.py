"""A fake of `gh api`, which serves GitHub's pull request endpoints from the local bare repo that `origin` names.

Like a cloud sandbox, it has no GraphQL, and so no `gh pr`. Its pull requests are kept in that repo as pulls.json,
and its issues as issues.json.
GH_FAILS names an action that fails, and GH_DROPS one whose work is done and whose response is lost.
GH_MERGE_METHODS lists the merge methods that the repository's rules allow.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qsl

BODY_LIMIT = 65_536


def send_response(status, body):
    print(f"HTTP/2.0 {status} Status\nContent-Type: application/json\r\n\r\n{json.dumps(body)}")
    sys.exit(f"gh: {body['message']} (HTTP {status})" if status >= 400 else 0)


def send_error(status, message):
    send_response(status, {"message": message})


def run_git(directory, *arguments):
    result = subprocess.run(["git", "-C", directory, *arguments], capture_output=True, text=True)
    if result.returncode:
        send_error(422, result.stderr or result.stdout)
    return result.stdout.strip()


def serialize_pull(pull):
    updated_at = pull.get("updated_at", "2027-01-01T00:00:00Z")
    return {
        "number": pull["number"],
        "state": "open" if pull["state"] == "OPEN" else "closed",
        "merged_at": updated_at if pull["state"] == "MERGED" else None,
        "updated_at": updated_at,
        "title": pull.get("title", ""),
        "head": {"ref": pull["headRefName"], "repo": {"id": 2 if pull["isCrossRepository"] else 1}},
        "base": {"repo": {"id": 1}},
        "body": pull["body"],
        "html_url": pull["url"],
    }


def list_pulls(parameters, pulls, remote):
    entries = [entry for entry in map(serialize_pull, reversed(pulls)) if entry["state"] == parameters["state"]]
    return get_page(parameters, entries)


def list_issues(parameters, pulls, remote):
    store = Path(remote, "issues.json")
    entries = json.loads(store.read_text()) if store.exists() else []
    entries += [entry | {"pull_request": {}, "created_at": entry["updated_at"]} for entry in map(serialize_pull, pulls)]
    entries = [entry for entry in entries if parameters["state"] in ("all", entry["state"])]
    return get_page(parameters, [entry for entry in entries if entry["updated_at"] >= parameters.get("since", "")])


def get_page(parameters, entries):
    if parameters.get("sort") == "updated":
        entries.sort(key=lambda entry: entry["updated_at"], reverse=parameters["direction"] == "desc")
    page_size = int(parameters["per_page"])
    return entries[(int(parameters["page"]) - 1) * page_size :][:page_size]


def create_pull(parameters, pulls, remote):
    base, head = parameters["base"], parameters["head"]
    if any((pull["state"], pull["headRefName"], pull["isCrossRepository"]) == ("OPEN", head, False) for pull in pulls):
        send_error(422, f"A pull request already exists for {head}")
    if not run_git(remote, "rev-list", f"{base}..{head}"):
        send_error(422, f"No commits between {base} and {head}")
    number = len(pulls) + 1
    branches = {"baseRefName": base, "headRefName": head, "isCrossRepository": False}
    pulls.append({"number": number, "state": "OPEN", "url": f"https://example.invalid/pull/{number}"} | branches)
    return edit_pull(parameters | {"number": number}, pulls, remote)


def edit_pull(parameters, pulls, remote):
    if len(parameters["body"]) > BODY_LIMIT:
        send_error(422, "Body is too long")
    pull = pulls[parameters["number"] - 1]
    pull |= {"title": parameters["title"], "body": parameters["body"]}
    return serialize_pull(pull)


def merge_pull(parameters, pulls, remote):
    pull, method = pulls[parameters["number"] - 1], parameters.get("merge_method", "merge")
    if method not in os.environ.get("GH_MERGE_METHODS", "merge squash").split():
        send_error(405, "Repository rule violations found")
    head = run_git(remote, "rev-parse", pull["headRefName"])
    if parameters.get("sha", head) != head:
        send_error(409, "Head branch was modified")
    with tempfile.TemporaryDirectory() as clone:
        run_git(clone, "clone", "--quiet", "--branch", pull["baseRefName"], remote, ".")
        run_git(clone, "merge", "--no-commit", "--squash" if method == "squash" else "--no-ff", head)
        run_git(clone, "commit", "-m", f"Merge pull request #{pull['number']}")
        run_git(clone, "push", "--quiet")
    pull["state"] = "MERGED"
    return {"merged": True}


ACTIONS = {
    "GET": ("list", list_pulls),
    "POST": ("create", create_pull),
    "PATCH": ("edit", edit_pull),
    "PUT": ("merge", merge_pull),
}


def parse_request():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command", choices=["api"])
    parser.add_argument("endpoint")
    parser.add_argument("--include", action="store_true", required=True)
    parser.add_argument("--method", choices=ACTIONS, required=True)
    parser.add_argument("--input", choices=["-"])
    options = parser.parse_args()
    path, _, query = options.endpoint.partition("?")
    parameters = dict(parse_qsl(query)) | (json.load(sys.stdin) if options.input else {})
    if (options.method, path) == ("GET", "repos/{owner}/{repo}/issues"):
        return ("issues", list_issues), parameters
    number = path.removeprefix("repos/{owner}/{repo}/pulls").removesuffix("/merge").lstrip("/")
    return ACTIONS[options.method], parameters | {"number": int(number or 0)}


def main():
    (action_name, handle_request), parameters = parse_request()
    remotes = run_git(".", "remote").split()
    preferred = next(name for name in ("upstream", "github", "origin") if name in remotes)  # as gh ranks them
    remote = os.environ.get("GH_REPO") or run_git(".", "remote", "get-url", preferred)
    if os.environ.get("GH_FAILS") == action_name:
        send_error(502, "Bad Gateway")
    store = Path(remote, "pulls.json")
    pulls = json.loads(store.read_text())
    response = handle_request(parameters, pulls, remote)
    store.write_text(json.dumps(pulls))
    if os.environ.get("GH_DROPS") == action_name:
        sys.exit("unexpected EOF")
    send_response(200, response)


if __name__ == "__main__":
    main()
