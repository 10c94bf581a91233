# Jobs to extend; 'stepwatch init --ci' writes a file that does. Each needs an image, and may have these variables:
#   STEPWATCH_SOURCE  a git address of stepwatch, built with Go unless the image has stepwatch already
#   STEPWATCH_REF     the branch, tag or commit of that
#   STEPWATCH_FOLDER  the folder of stepwatch.toml
#   STEPWATCH_FLAGS   more for 'stepwatch ci', such as --suite, --label or result files
#   STEPWATCH_SHARDED any value makes shards of a job with "parallel: N"
#   GITLAB_TOKEN      a project access token with the scopes api and write_repository. Scope it to the
#                     environment "stepwatch", which keeps it from the job that runs a merge request's code
#
# No rule here asks for a merge-request pipeline. A project that has only branch pipelines would get a second
# one without its tests, and "Pipelines must succeed" would check that one alone.

.stepwatch-install:
  script:
    - |
      if ! command -v stepwatch > /dev/null; then
        source=$(mktemp -d)
        git init --quiet "$source"
        git -C "$source" fetch --quiet --depth 1 -- "$STEPWATCH_SOURCE" "${STEPWATCH_REF:-HEAD}"
        git -C "$source" checkout --quiet FETCH_HEAD
        if ! command -v go > /dev/null; then apt-get update -qq && apt-get install -y -qq golang-go; fi
        (cd "$source" && GOTOOLCHAIN=auto CGO_ENABLED=0 go build -o bin/ ./cmd/stepwatch)
        export PATH="$source/bin:$PATH"
      fi
    - unset STEPWATCH_SOURCE # it may hold a token
    - cd "${STEPWATCH_FOLDER:-.}"
    - if [ "${CI_NODE_TOTAL:-1}" -gt 1 ] && [ -n "${STEPWATCH_SHARDED:-}" ]; then shard="$CI_NODE_INDEX/$CI_NODE_TOTAL"; fi

# Records the default branch. By itself it also checks merge requests, in one job that holds the token.
.stepwatch:
  script:
    - !reference [.stepwatch-install, script]
    - |
      if [ "${CI_COMMIT_BRANCH:-}" = "$CI_DEFAULT_BRANCH" ] || [ -n "${CI_MERGE_REQUEST_IID:-}${CI_OPEN_MERGE_REQUESTS:-}" ]; then
        stepwatch ci --artifacts "$CI_PROJECT_DIR/stepwatch-artifacts" --shard "${shard:-}" ${STEPWATCH_FLAGS:-}
      fi
  artifacts:
    when: always
    expire_in: 14 days
    paths: [stepwatch-artifacts]

.stepwatch-record:
  extends: .stepwatch
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: { name: stepwatch, action: access }

# Unlike rules, "except" leaves it to the project which kinds of pipeline there are.
.stepwatch-request:
  except:
    refs: [tags]
    variables: [$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH]
  interruptible: true

# Runs the merge request's code, without the token.
.stepwatch-measure:
  extends: .stepwatch-request
  script:
    - !reference [.stepwatch-install, script]
    - stepwatch ci --save "$CI_PROJECT_DIR/stepwatch-checks" --artifacts "$CI_PROJECT_DIR/stepwatch-artifacts" --shard "${shard:-}" ${STEPWATCH_FLAGS:-}
  allow_failure: true
  artifacts:
    when: always
    expire_in: 14 days
    paths: [stepwatch-checks, stepwatch-artifacts]

# Comments, and runs nothing of the project. Its end is the status: set allow_failure to false to block a merge.
.stepwatch-report:
  extends: .stepwatch-request
  environment: { name: stepwatch, action: access }
  before_script: []
  after_script: []
  cache: []
  script:
    - !reference [.stepwatch-install, script]
    - stepwatch ci --post "$CI_PROJECT_DIR/stepwatch-checks" --fail-on regression
  allow_failure: true

.stepwatch-pages:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $STEPWATCH_PAGES == "true"
  script:
    - !reference [.stepwatch-install, script]
    - stepwatch data publish "$CI_PROJECT_DIR/public"
  pages: true
  artifacts:
    paths: [public]
