version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - predeclared
    - unconvert
    - usetesting
  settings:
    misspell:
      ignore-rules: [initialise, normalise, optimise]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
