# Add to .gitlab-ci.yml, and put in your own `make` and `./game --benchmark`.
memory:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
    - git clone --depth 1 "$HEAPTICK_REPOSITORY" /opt/heaptick
    - /opt/heaptick/scripts/packages.sh install build run
    - make -C /opt/heaptick -j"$(nproc)" install
  script:
    - |
      work=$(mktemp -d)
      git worktree add --detach "$work/base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      git -C "$work/base" submodule update --init --recursive
      make -C "$work/base"
      env -C "$work/base" heaptick record -o "$work/base.trace" -- ./game --benchmark
    - |
      git submodule update --init --recursive
      make
      heaptick record -o "$work/new.trace" -- ./game --benchmark
    - |
      heaptick compare "$work/base.trace" "$work/new.trace" --junit memory.xml --html memory.html
  artifacts:
    when: always
    paths: [memory.html]
    reports:
      junit: memory.xml
