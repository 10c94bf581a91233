name: stepwatch
description: Benchmark history, confirmed alerts and paired pull-request checks, with no server
inputs:
  results:
    description: Result files to record on a push, one path a line. Without them the suite in stepwatch.toml is run.
    default: ""
  suite:
    description: The suite to run, if stepwatch.toml has several.
    default: ""
  labels:
    description: Labels of the configuration, one name=value a line.
    default: ""
  fail-on:
    description: Set to "regression" to fail the job, and not only the commit status.
    default: ""
  save:
    description: On a pull request, write the check to this file and post nothing.
    default: ""
  post:
    description: In a workflow_run job, post the check that this file holds.
    default: ""
  artifact:
    description: Name of the artifact that gets the builds, profiles and assembly of an alert.
    default: stepwatch-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
  token:
    description: A token that may write contents, issues, pull requests and statuses.
    default: ${{ github.token }}
  working-directory:
    description: The folder of stepwatch.toml.
    default: .
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find go.sum cmd internal -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: binary
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/stepwatch-bin
        key: stepwatch-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      # Go fetches the toolchain that stepwatch needs, and the job's own Go stays as it is.
      run: GOTOOLCHAIN=auto GOFLAGS=-buildvcs=false CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/stepwatch-bin/" ./cmd/stepwatch
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that none of them is read as shell code.
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        RESULTS: ${{ inputs.results }}
        SUITE: ${{ inputs.suite }}
        LABELS: ${{ inputs.labels }}
        FAIL_ON: ${{ inputs.fail-on }}
        SAVE: ${{ inputs.save }}
        POST: ${{ inputs.post }}
      run: |
        args=("--suite=$SUITE" "--save=$SAVE" "--post=$POST" "--artifacts=$RUNNER_TEMP/stepwatch-artifacts")
        if [ -n "$FAIL_ON" ]; then args+=("--fail-on=$FAIL_ON"); fi
        while read -r label; do if [ -n "$label" ]; then args+=("--label=$label"); fi; done <<< "$LABELS"
        args+=(--)
        while read -r file; do if [ -n "$file" ]; then args+=("$file"); fi; done <<< "$RESULTS"
        "$RUNNER_TEMP/stepwatch-bin/stepwatch" ci "${args[@]}"
    - if: always() && inputs.post == ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/stepwatch-artifacts
        if-no-files-found: ignore
