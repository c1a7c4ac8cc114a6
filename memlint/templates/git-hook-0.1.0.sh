#!/bin/sh
# Written by memlint. `pre-commit install` renames this file, and then runs memlint itself.
case "$0" in *.legacy) exit 0 ;; esac
# shellcheck disable=SC2034
case "$1" in /* | ?:*) message=$1 ;; *) message=$PWD/$1 ;; esac
# A branch from before memlint was set up has nothing to run.
set -- @COMMAND@
if [ "$1" = sh ] && [ ! -f "$2" ]; then exit 0; fi
exec "$@"
