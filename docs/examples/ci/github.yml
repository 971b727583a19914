# Save as .github/workflows/memory.yml, and put in your own `make` and `./game --benchmark`.
name: Memory

on: pull_request

permissions:
  contents: read

jobs:
  memory:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          submodules: recursive
      - name: Install heaptick
        env:
          HEAPTICK_REPOSITORY: ${{ vars.HEAPTICK_REPOSITORY }}
        run: >
          git clone --depth 1 "$HEAPTICK_REPOSITORY" "$RUNNER_TEMP/heaptick" &&
          cd "$RUNNER_TEMP/heaptick" &&
          scripts/packages.sh install build run &&
          make -j"$(nproc)" && sudo make install
      # A pull request is checked out as a merge, whose first parent is the branch it goes into.
      - name: Record the base
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          git submodule update --init --recursive
          make
          heaptick record -o "$RUNNER_TEMP/base.trace" -- ./game --benchmark
      - name: Record the change
        run: |
          make
          heaptick record -o "$RUNNER_TEMP/new.trace" -- ./game --benchmark
      - name: Compare
        run: |
          code=0
          heaptick compare "$RUNNER_TEMP/base.trace" "$RUNNER_TEMP/new.trace" --markdown memory.md || code=$?
          cat memory.md >>"$GITHUB_STEP_SUMMARY"
          exit "$code"
