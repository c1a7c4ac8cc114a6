# Needs "Allow GitHub Actions to create and approve pull requests", under Settings > Actions > General.
name: gardener

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  issues: read
  pull-requests: write

concurrency: gardener

jobs:
  garden:
    runs-on: ubuntu-latest
    timeout-minutes: 15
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
      - name: Publish the report
        run: memlint report >> "$GITHUB_STEP_SUMMARY"
      - name: Mend, and open the pull request
        # Other workflows on this token's pull request wait for a person, so memlint garden runs the gate itself.
        env:
          GH_TOKEN: ${{ github.token }}
        run: memlint garden --pr
