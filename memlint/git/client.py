"""The one module that runs git."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple, cast

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.util.errors import GitError

# A user's own settings must not change what is parsed here.
_SETTINGS = (
    "color.ui=false",
    "core.safecrlf=false",  # or, with autocrlf, git refuses to add the files that the gardener writes
    "diff.autoRefreshIndex=true",  # or a file that was only touched counts as edited
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
)
# A hook inherits these from `git --literal-pathspecs commit` and its like. Each changes what a path selects.
_PATHSPEC_MODES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
NO_LAZY_FETCH_VARIABLE = "GIT_NO_LAZY_FETCH"  # without it, a partial clone uses the network for each blob that it lacks
# A batch of requests fits the smallest pipe buffer, so writing it never blocks on git's unread responses.
_BLOB_BATCH_SIZE = 48
_PIPE_SIZE = 2**20  # the default limit for a process without privileges
MIN_STREAMED_BLOB_COUNT = 500  # For fewer, starting a process costs more than the round trips that it saves.


class Repository(NamedTuple):
    top: str
    git_dir: str
    shallow: bool
    head: str  # empty before the first commit
    environment: dict[str, str]


def decode_output(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def _is_inside(path: str, directory: str) -> bool:
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(directory), ""))


def find_repository(start: str) -> Repository | None:
    """Return the repository that holds `start`, or None outside git."""
    environment = {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", NO_LAZY_FETCH_VARIABLE: "1"}
    for name in _PATHSPEC_MODES:
        environment.pop(name, None)
    if "GIT_WORK_TREE" not in environment:
        # A hook in a linked work tree sets GIT_DIR alone, which makes git take any directory for the top.
        environment.pop("GIT_DIR", None)
    arguments = ["--show-toplevel", "--absolute-git-dir", "--is-shallow-repository", "--verify", "--quiet", "HEAD"]
    try:
        result = subprocess.run(["git", "rev-parse", *arguments], cwd=start, env=environment, capture_output=True)
    except FileNotFoundError:
        return None
    if b"not a git repository" in result.stderr:
        return None
    lines = decode_output(result.stdout).splitlines()
    if len(lines) < 3:
        raise GitError(f"git cannot read this repository: {_get_error_message(result.stderr)}")
    top = os.path.normpath(lines[0])
    # `git commit -a` and `git commit PATH` stage into the index that GIT_INDEX_FILE names.
    # That is the index of the repository where the hook runs, and of no other.
    index = environment.pop("GIT_INDEX_FILE", None)
    if index and _is_inside(os.getcwd(), top):
        environment["GIT_INDEX_FILE"] = os.path.join(top, index)
    return Repository(top, lines[1], lines[2] == "true", "".join(lines[3:]), environment)


def _get_error_message(stderr: bytes) -> str:
    lines = decode_output(stderr).strip().splitlines() or ["no reason given"]
    return next((line for line in lines if line.startswith("fatal: ")), lines[0]).removeprefix("fatal: ")


def _get_command_name(arguments: Sequence[str]) -> str:
    return _get_command_name(arguments[2:]) if arguments[0] == "-c" else arguments[0]


class Git:
    """Runs git in the memory's root, which may be a subdirectory below the top of the repository."""

    def __init__(self, repository: Repository, root: str) -> None:
        self.repository, self.root = repository, root
        subdirectory = os.path.relpath(root, repository.top).replace(os.sep, "/")
        self.prefix = "" if subdirectory == "." else subdirectory + "/"
        self._blob_reader: subprocess.Popen[bytes] | None = None
        self._processes: list[subprocess.Popen[bytes]] = []

    def _start_process(
        self,
        arguments: Sequence[str],
        stderr: int = subprocess.PIPE,
        stdout: IO[bytes] | None = None,
        stdin: IO[bytes] | None = None,
    ) -> subprocess.Popen[bytes]:
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        return subprocess.Popen(
            ["git", *settings, *arguments],
            cwd=self.root,
            env=self.repository.environment,
            stdin=stdin or subprocess.PIPE,
            stdout=stdout or subprocess.PIPE,
            stderr=stderr,
        )

    def run_command(self, *arguments: str, stdin: str = "", allow: Sequence[int] = ()) -> str:
        """Return the output of git with `arguments`. A nonzero exit code outside `allow` raises GitError."""
        return decode_output(_wait_for_output(self._start_process(arguments), arguments, stdin, allow))

    def start_command(self, *arguments: str, allow: Sequence[int] = ()) -> Callable[[], str]:
        """Start git with `arguments`. The returned function, which must be called once, gives its output."""
        output_file = _create_memory_file()
        process = self._start_process(arguments, stdout=output_file)
        _enlarge_output_pipe(process)
        self._processes.append(process)

        def get_output() -> str:
            self._processes.remove(process)
            if output_file is None:
                return decode_output(_wait_for_output(process, arguments, allow=allow))
            with output_file:
                _wait_for_output(process, arguments, allow=allow)
                output_file.seek(0)
                return decode_output(output_file.read())

        return get_output

    def iter_fields(self, *arguments: str) -> Iterator[str]:
        """Yield the NUL-separated fields of git's output, reading only as far as the caller iterates."""
        for batch in self._iter_field_batches(arguments):
            yield from decode_output(batch).split("\0")

    def iter_raw_fields(self, *arguments: str) -> Iterator[bytes]:
        """Yield the fields of `iter_fields` without decoding them."""
        for batch in self._iter_field_batches(arguments):
            yield from batch.split(b"\0")

    def _iter_field_batches(self, arguments: Sequence[str]) -> Iterator[bytes]:
        """Yield git's output in parts that hold whole fields, without the NUL after the last."""
        process = self._start_process(arguments, stderr=subprocess.DEVNULL)
        self._processes.append(process)
        pending_chunks: list[bytes] = []  # of one field, which may be a whole commit's patch
        while chunk := os.read(cast(IO[bytes], process.stdout).fileno(), 2**16):
            complete_fields, separator, remainder = chunk.rpartition(b"\0")
            if separator:
                yield b"".join([*pending_chunks, complete_fields])
                pending_chunks.clear()
            pending_chunks.append(remainder)
        if last_field := b"".join(pending_chunks):
            yield last_field
        self._stop_process(process, kill=False)
        if process.returncode:
            raise GitError(f"git {_get_command_name(arguments)} failed with exit code {process.returncode}.")

    def read_blobs(self, ids: Sequence[str]) -> Iterator[bytes | None]:
        """Yield each object's bytes, truncated to MAX_FILE_BYTES + 1, or None if the clone lacks it."""
        start = 0
        for content in self._stream_blobs(ids) if len(ids) >= MIN_STREAMED_BLOB_COUNT else ():
            start += 1
            yield content
        while start < len(ids):
            contents = self._read_blob_batch(ids[start : start + _BLOB_BATCH_SIZE])
            start += len(contents)
            yield from contents

    def _stream_blobs(self, ids: Sequence[str]) -> Iterator[bytes | None]:
        """Yield the contents of the leading `ids`, until git exits. git reads ahead while the caller works."""
        from tempfile import TemporaryFile

        try:
            with TemporaryFile() as request_file:
                request_file.write(_encode_requests(ids))
                request_file.seek(0)
                arguments = ["cat-file", "--batch", "--buffer"]
                process = self._start_process(arguments, subprocess.DEVNULL, stdin=request_file)
        except OSError:  # No temporary directory is writable.
            return
        _enlarge_output_pipe(process)
        self._processes.append(process)
        responses = cast(IO[bytes], process.stdout)
        try:
            for header in responses:
                yield _read_object(header.split(), responses)
        finally:
            if process in self._processes:
                self._stop_process(process)

    def start_blob_reader(self) -> subprocess.Popen[bytes]:
        """Return the `git cat-file` process, which is started unless it runs."""
        if self._blob_reader is None:
            self._blob_reader = self._start_process(["cat-file", "--batch"], stderr=subprocess.DEVNULL)
            self._processes.append(self._blob_reader)
        return self._blob_reader

    def _read_blob_batch(self, ids: Sequence[str]) -> list[bytes | None]:
        """Return the contents of the leading `ids`, at least one."""
        blob_reader = self.start_blob_reader()
        requests, responses = cast(IO[bytes], blob_reader.stdin), cast(IO[bytes], blob_reader.stdout)
        requests.write(_encode_requests(ids))
        requests.flush()
        contents: list[bytes | None] = []
        for _ in ids:
            header = responses.readline()
            contents.append(_read_object(header.split(), responses))
            if not header:  # git 2.39 exits at a blob that a partial clone lacks, and answers no later request.
                self.close_blob_reader()
                break
        return contents

    def get_common_directory(self) -> str:
        """Return the git directory that all work trees of the repository share."""
        git_directory = self.repository.git_dir
        with suppress(FileNotFoundError), open(os.path.join(git_directory, "commondir"), "rb") as file:
            git_directory = os.path.join(git_directory, os.fsdecode(file.read().rstrip(b"\r\n")))
        return os.path.realpath(git_directory)

    def filter_ignored(self, paths: Sequence[str]) -> set[str]:
        """Return those of `paths` that an ignore rule covers, whether or not they exist."""
        # The "./" keeps a leading colon from being read as pathspec magic.
        request = "".join(f"./{path}\0" for path in paths)
        output = self.run_command("check-ignore", "-z", "--stdin", "--no-index", stdin=request, allow=(1, 128))
        return {path[2:] for path in output.split("\0") if path}

    def _stop_process(self, process: subprocess.Popen[bytes], *, kill: bool = True) -> None:
        self._processes.remove(process)
        if kill:
            process.kill()
        process.communicate()

    def prepare_fork(self) -> bool:
        """Stop `git cat-file`, and return whether no other git process runs. Two processes cannot share its output."""
        self.close_blob_reader()
        return not self._processes

    def close_blob_reader(self) -> None:
        """Stop `git cat-file`. The next read starts it again."""
        if self._blob_reader:
            self._stop_process(self._blob_reader)
        self._blob_reader = None

    def close(self) -> None:
        self.close_blob_reader()
        for process in list(self._processes):
            self._stop_process(process)


def _create_memory_file() -> IO[bytes] | None:
    """Return an anonymous file, where the system has them. With a pipe, git would pause until its output is read."""
    with suppress(AttributeError, OSError):
        return open(os.memfd_create("git-output"), "rb", buffering=0)
    return None


def _enlarge_output_pipe(process: subprocess.Popen[bytes]) -> None:
    """Let git write further ahead of its reader, on Linux. `Popen(pipesize=...)` would fail over the user's quota."""
    if process.stdout and sys.platform == "linux":
        import fcntl

        with suppress(AttributeError, OSError):
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)


def _wait_for_output(
    process: subprocess.Popen[bytes], arguments: Sequence[str], stdin: str = "", allow: Sequence[int] = ()
) -> bytes:
    output, stderr = process.communicate(stdin.encode("utf-8", "surrogateescape"))
    if process.returncode and process.returncode not in allow:
        raise GitError(f"git {_get_command_name(arguments)} failed: {_get_error_message(stderr)}")
    return output


def _encode_requests(ids: Sequence[str]) -> bytes:
    return "\n".join([*ids, ""]).encode(errors="surrogateescape")


def _read_object(header: list[bytes], responses: IO[bytes]) -> bytes | None:
    if len(header) != 3 or not header[2].isdigit():
        return None
    size = int(header[2])
    data = responses.read(min(size, MAX_FILE_BYTES + 1))
    unread_size = size + 1 - len(data)
    while unread_size and (skipped := responses.read(min(unread_size, 2**20))):
        unread_size -= len(skipped)
    return data
