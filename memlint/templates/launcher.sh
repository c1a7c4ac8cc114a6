#!/bin/sh
# Runs memlint for the hooks of git and of agents. A fresh clone installs it from .memlint/source, into the git folder.
root=$(cd "$(dirname "$0")/.." && pwd)

run() {
  # git runs a hook from the top of the repository, and an agent from wherever it last changed directory to.
  program=$1
  shift
  exec "$program" -C "$root" "$@"
}

if command -v memlint >/dev/null 2>&1; then run memlint "$@"; fi

home="$(cd "$root" && cd "$(git rev-parse --git-common-dir)" && pwd)/memlint"
installed() {
  for bin in "$home/venv/bin" "$home/venv/Scripts"; do
    if [ -x "$bin/memlint" ] || [ -x "$bin/memlint.exe" ]; then
      cmp -s "$root/.memlint/source" "$home/venv/source" && return 0
    fi
  done
  return 1
}

install() {
  for python in python3 python3.15 python3.14 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 14))'; then break; fi
  done
  # pip runs git, which must not take this repository's index for its own.
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  source="mkdocs-memlint @ $(tr -d '\r\n' <"$root/.memlint/source")"
  rm -rf "$home/venv"
  # uv may have to download a Python, which a sandbox can forbid. The Python found above is then the fallback.
  if command -v uv && uv venv --python '>=3.14' "$home/venv"; then
    uv pip install --compile-bytecode --python "$home/venv" "$source"
  else
    "$python" -m venv "$home/venv" &&
      for python in "$home/venv/bin/python" "$home/venv/Scripts/python"; do
        if [ -x "$python" ]; then "$python" -m pip install "$source" && break || return 1; fi
      done
  fi && cp "$root/.memlint/source" "$home/venv/source"
}

# The hooks that run on every turn are too brief to install anything.
if ! installed && [ -f "$root/.memlint/source" ] && { [ "$1" != hook ] || [ "$2" = session-start ]; }; then
  mkdir -p "$home" && (install) </dev/null >"$home/install.log" 2>&1
fi
if installed; then
  if [ "$2" = session-start ] && [ -n "$CLAUDE_ENV_FILE" ]; then
    printf 'export PATH="$PATH":'"'%s'"'\n' "$(printf %s "$bin" | sed "s/'/'\\\\''/g")" >>"$CLAUDE_ENV_FILE"
  fi
  run "$bin/memlint" "$@"
fi

notice="memlint is not installed, so memory is not being read or checked. Install it, or see .git/memlint/install.log and .memlint/source."
case "$1 $2" in
  "hook session-start") echo "$notice" ;;
  hook*) printf '{"systemMessage": "%s"}\n' "$notice" ;;
  merge*) exec git merge-file "$3" "$2" "$4" ;;
  "check --staged" | "check --commit-msg") echo "$notice" >&2 ;;
  *) echo "$notice" >&2; exit 2 ;;
esac
