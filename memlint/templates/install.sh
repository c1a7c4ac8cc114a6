#!/bin/sh
# Installs memlint in a workflow, from .memlint/source. The argument, if any, names an extra such as "site".
set -eu

if [ ! -s .memlint/source ]; then
  echo "::error::.memlint/source is missing. Run memlint init --source URL, with a git URL of memlint, and commit that file."
  exit 1
fi
source=$(tr -d '\r\n' <.memlint/source)

# A runner has no SSH key, and the run's own token reads only this repository.
case "$source" in git+ssh://git@github.com/*) source=git+https://github.com/${source#*github.com/} ;; esac
if [ -n "${MEMLINT_SOURCE_TOKEN:-}" ]; then
  host=$(printf %s "$source" | cut -d/ -f3)
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="credential.https://$host.helper"
  # shellcheck disable=SC2016
  export GIT_CONFIG_VALUE_0='!printf "username=x-access-token\npassword=%s\n" "$MEMLINT_SOURCE_TOKEN"; :'
fi

if ! GIT_TERMINAL_PROMPT=0 python -m pip install --quiet "mkdocs-memlint${1:+[$1]} @ $source"; then
  echo "::error::pip cannot install from .memlint/source. For a private source, save a token that can read it as the Actions secret MEMLINT_SOURCE_TOKEN."
  exit 1
fi
