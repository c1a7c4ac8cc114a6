# Without language_version, pre-commit installs memlint into the Python that runs pre-commit, which may be too old.
- id: memlint
  name: memlint
  description: Refuses the errors that a commit adds to an agent's memory.
  entry: memlint check --staged
  language: python
  language_version: python3.15
  # memlint reads the index itself, and a commit that only deletes passes no file names.
  pass_filenames: false
  always_run: true
  # pre-commit hides the output of a hook that passes, and with it warnings and passed deadlines.
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-commit-msg
  name: memlint (commit rules)
  description: Refuses an agent's commit that rewrites history, wipes memory, or changes canon with no approval.
  entry: memlint check --commit-msg
  language: python
  language_version: python3.15
  always_run: true
  verbose: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-fix
  name: memlint (fixes)
  description: Applies the safe fixes to the work tree. Stage them, and commit again.
  entry: memlint check --fix-only
  language: python
  language_version: python3.15
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
