# The files share one scope in the page, so tsc, which sees them together, checks their names.
root: true
extends: eslint:recommended
parserOptions:
  ecmaVersion: 2020
rules:
  no-undef: off
  no-unused-vars: [error, { vars: local, argsIgnorePattern: "^_" }]
  curly: error
  eqeqeq: error
  max-len: [error, 120]
  prefer-const: error
  semi: error
