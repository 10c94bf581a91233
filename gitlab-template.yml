# A job that extends .stepwatch needs an image with the project's toolchain, and two variables:
#   GITLAB_TOKEN      a project access token with the scopes api and write_repository
#   STEPWATCH_SOURCE  a git address of stepwatch, built with Go unless the image has stepwatch already
.stepwatch:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      if ! command -v stepwatch > /dev/null; then
        source=$(mktemp -d)
        git clone --quiet --depth 1 -- "$STEPWATCH_SOURCE" "$source"
        GOTOOLCHAIN=auto CGO_ENABLED=0 go build -C "$source" -o "$source/bin/" ./cmd/stepwatch
        export PATH="$source/bin:$PATH"
      fi
    - stepwatch ci --artifacts stepwatch-artifacts
  artifacts:
    when: always
    paths: [stepwatch-artifacts]
