#!/bin/sh
# Written by memlint, which replaces this file unless you edit it. It runs the gate once for each memory.
# shellcheck disable=SC2034
case "$1" in /* | ?:*) message=$1 ;; *) message=$PWD/$1 ;; esac

list_launchers() {
  # HEAD counts too, since a commit that deletes a launcher is still gated.
  head=$(git rev-parse --quiet --verify HEAD)
  git --no-literal-pathspecs ls-files -z ${head:+--with-tree=HEAD} -- ':(glob)**/.memlint/run' | tr '\0' '\n'
  # A registered memory may have no tracked launcher. A branch from before its set-up has nothing to check.
  git config --local --get-all memlint.root | while IFS= read -r root; do
    if [ -f "$root.memlint/run" ] || [ -f "${root}memlint.toml" ] || git cat-file -e "HEAD:${root}memlint.toml"; then
      printf '%s\n' "${root#./}.memlint/run"
    fi 2>/dev/null
  done
}

# `pre-commit install` renames this file, and then runs the hooks of its config as well.
is_gated_by_pre_commit() {
  case "$0" in *.legacy) ;; *) return 1 ;; esac
  # pre-commit would run the launcher as this commit changes it.
  git diff --quiet --cached --no-renames --diff-filter=a -- "$launcher" || return 1
  grep -qsF " $launcher" .pre-commit-config.yaml && return 0
  [ "$launcher" = .memlint/run ] && grep -qs 'id: *memlint' .pre-commit-config.yaml &&
    ! grep -qF /.memlint/run .pre-commit-config.yaml
}

run_memlint() {
  # A memory with no file in the index has no content to check. The commit rules still judge its deletion.
  if [ "$2" = --staged ] && [ -z "$(git --no-literal-pathspecs ls-files -- ":(literal)$root" | head -n 1)" ]; then
    return 0
  fi
  if command -v memlint >/dev/null 2>&1; then exec memlint -C "$root" "$@"; fi
  # The commit under check may have changed the launcher, so an installed copy is called directly.
  if ! git diff --quiet HEAD -- "$launcher" 2>/dev/null || [ ! -f "$launcher" ]; then
    for program in "$(git rev-parse --git-common-dir)"/memlint/venv/*/memlint*; do
      if [ -x "$program" ]; then exec "$program" -C "$root" "$@"; fi
    done
  fi
  if [ -f "$launcher" ]; then exec sh "./$launcher" "$@"; fi
  echo "memlint is not installed and $launcher is missing, so this commit is not checked." >&2
}

list_launchers | sort -u | {
  exit_code=0
  while IFS= read -r launcher; do
    is_gated_by_pre_commit && continue
    root=$PWD/${launcher%.memlint/run}
    # The commit may delete the memory's config or its whole directory.
    [ -d "$root" ] && is_temporary= || { mkdir -p "$root" && is_temporary=1; }
    (export MEMLINT_GATE_ROOT="$root" && run_memlint check @ARGUMENTS@) </dev/null || exit_code=1
    [ -z "$is_temporary" ] || rmdir "$root"
  done
  exit "$exit_code"
}
