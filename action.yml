name: stepwatch
description: Benchmark history, confirmed alerts and paired pull-request checks, with no server
inputs:
  results:
    description: >-
      Result files of an earlier step, one path a line. A push records them. A pull request is judged by them
      if there is no suite. Without them the suite in stepwatch.toml is run.
    default: ""
  suite:
    description: The suites to run, with commas between, if stepwatch.toml has several.
    default: ""
  labels:
    description: Labels of the configuration, one name=value a line.
    default: ""
  shard:
    description: The part of each suite that this job measures, such as 2/4.
    default: ""
  instructions:
    description: Set to true to count instructions too. A runner without hardware counters needs valgrind.
    default: "false"
  fail-on:
    description: Set to "regression" to fail the job, and not only the commit status.
    default: ""
  save:
    description: On a pull request, write the checks to this folder and post nothing.
    default: ""
  post:
    description: Post the checks in this folder as one comment and one status, and measure nothing.
    default: ""
  publish:
    description: Write the history to this folder as a static site, and do nothing else.
    default: ""
  binary:
    description: The path of a prebuilt stepwatch, or its name on PATH. Without one, the action builds its own.
    default: ""
  artifact:
    description: Name of the artifact that gets the profiles and logs, and the builds of an alert. Empty for none.
    default: stepwatch-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
  retention-days:
    description: How long that artifact is kept.
    default: "14"
  token:
    description: The forge's token. With `save` or `publish` it need only read.
    default: ${{ github.token }}
  working-directory:
    description: The folder of stepwatch.toml.
    default: .
runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find go.sum cmd internal -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
        if ! command -v go > /dev/null; then echo "missing-go=$(sed -n 's/^go //p' go.mod)" >> "$GITHUB_OUTPUT"; fi
    # A pull request's code can write to the cache, so a job that posts for one takes no program from there.
    - id: cached
      if: inputs.binary == '' && inputs.post == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/stepwatch-bin
        key: stepwatch-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.source.outputs.missing-go && steps.cached.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: ${{ steps.source.outputs.missing-go }}
        cache: false
    - if: inputs.binary == '' && steps.cached.outputs.cache-hit != 'true'
      shell: bash
      # Go fetches the toolchain that stepwatch needs, and the job's own Go stays as it is.
      env: { GOTOOLCHAIN: auto, GOFLAGS: -buildvcs=false, GOWORK: "off", CGO_ENABLED: "0", GOOS: "", GOARCH: "" }
      run: cd "$GITHUB_ACTION_PATH" && go build -o "$RUNNER_TEMP/stepwatch-bin/" ./cmd/stepwatch
    - if: inputs.binary == '' && inputs.post == '' && steps.cached.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/stepwatch-bin
        key: stepwatch-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that none of them is read as shell code.
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        STEPWATCH_JOB_INDEX: ${{ strategy.job-index }}
        STEPWATCH_JOB_TOTAL: ${{ strategy.job-total }}
        STEPWATCH_BINARY: ${{ inputs.binary }}
        STEPWATCH_RESULTS: ${{ inputs.results }}
        STEPWATCH_SUITE: ${{ inputs.suite }}
        STEPWATCH_LABELS: ${{ inputs.labels }}
        STEPWATCH_SHARD: ${{ inputs.shard }}
        STEPWATCH_INSTRUCTIONS: ${{ inputs.instructions }}
        STEPWATCH_FAIL_ON: ${{ inputs.fail-on }}
        STEPWATCH_SAVE: ${{ inputs.save }}
        STEPWATCH_POST: ${{ inputs.post }}
        STEPWATCH_PUBLISH: ${{ inputs.publish }}
      run: |
        stepwatch=${STEPWATCH_BINARY:-$RUNNER_TEMP/stepwatch-bin/stepwatch}
        # In a container the workspace is another user's, and git before 2.38 takes only its global word for it.
        if [ ! -O "$GITHUB_WORKSPACE" ]; then git config --global --add safe.directory "$GITHUB_WORKSPACE"; fi
        if [ -n "$STEPWATCH_PUBLISH" ]; then exec "$stepwatch" data publish -- "$STEPWATCH_PUBLISH"; fi
        args=("--suite=$STEPWATCH_SUITE" "--shard=$STEPWATCH_SHARD" "--instructions=${STEPWATCH_INSTRUCTIONS:-false}"
          "--save=$STEPWATCH_SAVE" "--post=$STEPWATCH_POST" "--artifacts=$RUNNER_TEMP/stepwatch-artifacts")
        if [ -n "$STEPWATCH_FAIL_ON" ]; then args+=("--fail-on=$STEPWATCH_FAIL_ON"); fi
        while read -r label; do if [ -n "$label" ]; then args+=("--label=$label"); fi; done <<< "$STEPWATCH_LABELS"
        args+=(--)
        while read -r file; do if [ -n "$file" ]; then args+=("$file"); fi; done <<< "$STEPWATCH_RESULTS"
        # No shell stays behind with the token in its environment.
        exec "$stepwatch" ci "${args[@]}"
    # Version 4 fails on Enterprise Server, Gitea and Forgejo, and github.com refuses an action that names version 3.
    - if: >-
        !cancelled() && inputs.artifact != '' && inputs.post == '' && inputs.publish == '' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/stepwatch-artifacts
        if-no-files-found: ignore
        retention-days: ${{ inputs.retention-days }}
        overwrite: true
