- id: critic
  name: critic
  description: Predict which tests the staged change breaks. Sends code to a model.
  entry: critic hook pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: critic-offline
  name: critic (offline)
  description: Block the faults that can be proved without a model. Sends nothing.
  entry: critic hook pre-commit --no-model
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: critic-review
  name: critic (review)
  description: Judge the pushed commits, and have a reviewer try to refute them.
  entry: critic hook pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
