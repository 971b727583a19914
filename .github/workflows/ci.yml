name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # A fixed release keeps the formatter's and the linter's verdicts from drifting.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: .ci/run
      - name: Show the comparison with the baseline
        if: ${{ !cancelled() && hashFiles('build/regress/compare.md') != '' }}
        run: cat build/regress/compare.md >>"$GITHUB_STEP_SUMMARY"

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-22.04
          - runner: ubuntu-24.04
          - runner: ubuntu-24.04-arm
          - runner: ubuntu-latest
            image: ubuntu:26.04
          - runner: ubuntu-latest
            image: debian:13
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    steps:
      - if: matrix.image
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make bench
      # Its own bats is older than the tests need.
      - if: matrix.runner == 'ubuntu-22.04'
        run: sudo npm install --global bats
      - run: make test

  packages:
    runs-on: ubuntu-latest
    container: debian:13
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: make distcheck windows-library

  against-base:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - run: scripts/packages.sh install build run test
      # A pull request is checked out as a merge, whose first parent is the branch it goes into.
      - run: scripts/compare-revision.sh HEAD^1
      - name: Show the comparison with the base branch
        if: ${{ !cancelled() && hashFiles('build/revision/compare.md') != '' }}
        run: cat build/revision/compare.md >>"$GITHUB_STEP_SUMMARY"
