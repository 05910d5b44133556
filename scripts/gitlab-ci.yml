# A GitLab job that checks a merge request with knit, and attaches its diff. See docs/ci.md.
knit:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    KNIT_VERSION: latest
    KNIT_TARGETS: "" # separated by spaces; by default, all that the repository deploys
    KNIT_FLAGS: "" # separated by spaces
  script:
    - command -v knit >/dev/null || go install "github.com/knit/knit/cmd/knit@$KNIT_VERSION"
    - |
      # A merged results pipeline has checked out a merge into the target branch, and any other the source branch.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      set -f
      # shellcheck disable=SC2086 # They are lists of words.
      set -- $KNIT_FLAGS -- ${KNIT_TARGETS:-:...}
      checked=0
      compared=0
      knit check --since "$base" "$@" || checked=$?
      knit diff --from "$base" "$@" >knit-diff.txt || compared=$?
      cat knit-diff.txt
      test "$checked" -eq 0 && test "$compared" -le 1 || exit 1
  artifacts:
    when: always
    expose_as: knit diff
    paths: [knit-diff.txt]
