- id: bpc-lint
  name: bpc lint
  description: Check the blueprints that the changed files are, or belong to
  entry: bpc lint --changed
  language: python
  files: '\.(ya?ml|tftpl|j2|tf)$|(^|/)bpc\.toml$'
  # bpc shares the work among the cores itself, and in one run it checks each blueprint once.
  require_serial: true
