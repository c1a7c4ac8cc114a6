"""A fake of "Create or update file contents" in GitHub's REST API, over a bare repo, and of a workflow runner."""

import base64
import json
import os
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import yaml

from memlint.util.resources import read_resource
from tests.support.repos import Repo, build_token

REPOSITORY, TOKEN = "owner/memory", build_token("github_pat_", 82)
_CONTENTS_PATH = f"/repos/{REPOSITORY}/contents/"
_CORS_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Methods": "GET, POST, PATCH, PUT, DELETE",
    "Access-Control-Expose-Headers": "Retry-After, X-RateLimit-Remaining, X-RateLimit-Reset",
}


class _Handler(BaseHTTPRequestHandler):
    def _send_json(self, status, message="", headers=None):
        self.send_response(status)
        for name, value in (_CORS_HEADERS | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if status != 204:
            self.wfile.write(json.dumps({"message": message}).encode())

    def do_OPTIONS(self):
        self._send_json(204)

    def do_PUT(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, tuple):
            self._send_json(*fault)
        elif self.headers["Authorization"] != f"Bearer {self.server.token}":
            self._send_json(401, "Bad credentials")
        elif not self.path.startswith(_CONTENTS_PATH):
            self._send_json(404, "Not Found")
        elif fault != "drop request":
            response = self.server.create_file(unquote(self.path.removeprefix(_CONTENTS_PATH)), body)
            if fault != "drop reply":
                self._send_json(*response)

    def log_message(self, *_):
        pass


class FakeContentsApi(HTTPServer):
    """Each PUT consumes one of `faults`: "drop request", "drop reply", or a status, a message and headers."""

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.directory, self.token, self.faults, self.created_paths = directory, TOKEN, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.remote = Repo(directory / "remote.git", git=False)
        self.remote.run_git("init", "--quiet", "--bare")

    def create_clone(self):
        return self.remote.create_clone(tempfile.mkdtemp(dir=self.directory))

    def create_file(self, path, body):
        clone = self.create_clone()
        if (clone.path / path).exists():
            return 422, 'Invalid request.\n\n"sha" wasn\'t supplied.'
        clone.stage_files({path: base64.b64decode(body["content"], validate=True)}).run_git(
            "commit", "-m", body["message"]
        )
        if clone.run_git("push", check=False).returncode:
            return 409, "main is at one commit but expected another"
        self.created_paths.append(path)
        return 201, ""

    def run_workflow(self, hooks=None):
        """Run the apply step of inbox.yml in a new clone that has the git `hooks`, and return its exit code."""
        runner = self.create_clone()
        for name, script in (hooks or {}).items():
            (runner.write_files({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"}).path / ".git/hooks" / name).chmod(
                0o755
            )
        steps = yaml.safe_load(read_resource("templates/workflows/inbox.yml"))["jobs"]["apply"]["steps"]
        [step] = [step for step in steps if step.get("id") == "apply"]
        variables = {
            "RUNNER_TEMP": str(self.directory),
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_OUTPUT": str(self.directory / "output"),
            "PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}",
        }
        # In its own session, so that a hook can kill the run's process group and nothing else.
        command, environment = ["bash", "-ec", step["run"]], os.environ | step["env"] | variables
        return subprocess.run(command, cwd=runner.path, env=environment, start_new_session=True).returncode
