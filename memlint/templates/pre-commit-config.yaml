default_install_hook_types: [pre-commit, pre-merge-commit, commit-msg]
repos:
  - repo: local
    hooks:
      - id: memlint
        name: memlint
        entry: sh .memlint/run check --staged
        language: system
        pass_filenames: false
        always_run: true
        verbose: true
        stages: [pre-commit, pre-merge-commit, manual]
      - id: memlint-commit-msg
        name: memlint (commit rules)
        entry: sh .memlint/run check --commit-msg
        language: system
        always_run: true
        verbose: true
        stages: [commit-msg]
