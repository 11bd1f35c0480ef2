- id: subwarden-rules
  name: subwarden rules check
  description: Finds stale delegation rules. Needs subwarden on PATH.
  entry: subwarden rules check
  language: system
  # Files draw each other in, so a change to one is checked with all.
  pass_filenames: false
  files: (?i)\.(md|toml)$
- id: subwarden-roles
  name: subwarden roles check
  description: Finds role files that are stale or edited. Needs subwarden on PATH.
  entry: subwarden roles check
  language: system
  pass_filenames: false
  files: (^|/)agents/|^\.subwarden/
