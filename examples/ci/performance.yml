name: performance
on:
  push: { branches: ["main"] }
  pull_request: { types: [opened, synchronize, reopened, labeled, unlabeled] }
  merge_group:
  issue_comment: { types: [created] }
# A newer push to a pull request cancels the older run.
concurrency:
  group: ${{ github.workflow }}-${{ !github.event.label && github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true
jobs:
  # Runs a pull request's code, so its token can only read.
  measure:
    if: github.event_name == 'merge_group' || github.event_name == 'pull_request' && !contains(github.event.action, 'label')
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-go@v5
        with: { go-version-file: "go.mod" }
      - uses: YOUR-COPY/stepwatch@main
        with:
          save: ${{ runner.temp }}/checks
      - uses: actions/upload-artifact@v4
        with:
          name: checks-${{ github.job }}-${{ strategy.job-index }}
          overwrite: true
          path: ${{ runner.temp }}/checks
          retention-days: 7
  # Posts one comment and one status, and runs nothing of the project.
  report:
    needs: measure
    if: ${{ !cancelled() && (github.event_name == 'merge_group' || github.event_name == 'pull_request') }}
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: write, statuses: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v4
        with:
          pattern: checks-*
          path: ${{ runner.temp }}/checks
      - uses: YOUR-COPY/stepwatch@main
        with:
          post: ${{ runner.temp }}/checks
  # Records merged commits, files alerts and takes their triage.
  record:
    if: github.event_name == 'push' || !github.event.issue.pull_request && contains(github.event.comment.body, '@stepwatch')
    runs-on: ubuntu-latest
    permissions: { contents: write, issues: write, pull-requests: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-go@v5
        with: { go-version-file: "go.mod" }
      - uses: YOUR-COPY/stepwatch@main
  # Replaces the repository's Pages site, once the variable STEPWATCH_PAGES is "true".
  site:
    needs: record
    if: vars.STEPWATCH_PAGES == 'true'
    runs-on: ubuntu-latest
    permissions: { contents: read, pages: write, id-token: write }
    environment: github-pages
    concurrency: pages
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: YOUR-COPY/stepwatch@main
        with:
          publish: ${{ runner.temp }}/site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@v4
