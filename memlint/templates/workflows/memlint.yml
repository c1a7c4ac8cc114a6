name: memlint

on:
  push:
  pull_request:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install memlint
        env:
          MEMLINT_SOURCE_TOKEN: ${{ secrets.MEMLINT_SOURCE_TOKEN }}
        run: sh .memlint/install
      - name: Ask who merged
        # git cannot tell "Rebase and merge" from a push, or a squash from a commit through the API.
        if: github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch && github.event.before
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          MERGER: ${{ (github.event.sender.type == 'User' || github.actor == 'github-merge-queue[bot]') && 'person' || 'bot' }}
        run: |
          # Pushing a pull request's own head also marks it as merged, and is no approval.
          query='any(.[]; .merged_at != null and .merge_commit_sha == env.GITHUB_SHA and .head.sha != env.GITHUB_SHA)'
          merged=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq "$query")
          [ "$merged" = true ] || MERGER=nobody
          echo "MEMLINT_MERGED_BY=$MERGER" >>"$GITHUB_ENV"
      - name: Check what is new
        if: github.event_name == 'push' || github.event_name == 'pull_request'
        env:
          # A pull request's base.sha can lag behind the first parent of the merge commit that is checked out.
          SINCE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || github.event.before }}
        run: |
          # After a forced push, no branch holds the commit that it replaced.
          if [ -n "${SINCE//0/}" ] && ! git cat-file -e "$SINCE" 2>/dev/null; then
            git fetch --quiet origin "$SINCE" || SINCE=0000000000000000000000000000000000000000
          fi
          memlint check --since "$SINCE" --format github
      - name: Check everything
        # A deadline passes with no commit at all.
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: memlint check --format github
