# Applies the requests that the chart writes to .memlint/inbox/, and publishes the result.
name: inbox

on:
  push:
    paths: ["**/.memlint/inbox/*.json"]
  # Picks up the requests of a run that failed.
  schedule:
    - cron: "13 5 * * *"
  workflow_dispatch:

permissions: {}

# GitHub drops a queued run when a newer one arrives, so each run applies all that waits at the branch's tip.
concurrency: inbox-${{ github.ref }}

jobs:
  apply:
    if: github.event_name == 'schedule' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      actions: write # to start the chart's workflow
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }}
          # An approval counts only if the history shows that a person committed it.
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install memlint
        env:
          MEMLINT_SOURCE_TOKEN: ${{ secrets.MEMLINT_SOURCE_TOKEN }}
        run: sh .memlint/install
      - name: Apply the requests
        id: apply
        env:
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
          GIT_COMMITTER_NAME: github-actions[bot]
          GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
        run: |
          message="$RUNNER_TEMP/inbox-message"
          for _ in 1 2 3 4 5 6 7 8; do
            # After a refused push, the requests are planned again on the new tip. Nothing is merged.
            git fetch --quiet origin "$GITHUB_REF"
            git reset --quiet --hard FETCH_HEAD
            memlint inbox apply --message-file "$message" >/dev/null
            git add --all .
            if git diff --cached --quiet; then exit 0; fi
            # This commit starts no workflow, so the gate runs here.
            memlint check --staged
            memlint check --commit-msg "$message"
            git commit --quiet --file "$message"
            if git push --quiet origin "HEAD:$GITHUB_REF"; then
              echo pushed=true >>"$GITHUB_OUTPUT"
              exit 0
            fi
          done
          echo "::error title=The requests are still waiting::The push was refused. If the branch is protected, let GitHub Actions push to it, or run memlint inbox apply in a clone and commit the result."
          exit 1
      - name: Publish the chart
        # A run that is repeated after its push has nothing to apply, and must still publish.
        if: steps.apply.outputs.pushed || github.event_name != 'schedule'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh workflow run pages.yml --ref "$GITHUB_REF_NAME" ||
            echo "::warning title=The chart was not rebuilt::The requests are applied, but pages.yml did not start."
