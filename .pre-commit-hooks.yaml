- id: memsieve-audit
  name: memsieve audit
  description: Refuse planted instructions and secrets in the files that coding agents remember from.
  entry: memsieve audit --fail-on instruction,secret
  language: python
  language_version: python3.14
  require_serial: true
  files: '(?i)(^|/)(memory|memories|agents|claude|gemini)(\.local)?\.md$|(^|/)(memory|memories|memory-bank)/.*\.md$|\.mdc$'
