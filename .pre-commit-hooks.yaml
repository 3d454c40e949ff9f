- id: dtdbind-check
  name: dtdbind generate --check
  description: Fail if the bindings listed in pyproject.toml are out of date.
  entry: dtdbind generate --check
  language: python
  pass_filenames: false
  always_run: true
