# Posts what performance.yml measured for a fork, whose own jobs cannot. It runs nothing from the pull request.
name: performance of forks
on:
  workflow_run: { workflows: [performance], types: [completed] }
  pull_request_target: { types: [labeled, unlabeled] }
permissions: { actions: read, contents: read, pull-requests: write, statuses: write }
jobs:
  report:
    if: >-
      github.event.workflow_run.conclusion != 'cancelled' && github.repository !=
      (github.event.workflow_run.head_repository.full_name || github.event.pull_request.head.repo.full_name)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - if: github.event_name == 'workflow_run'
        uses: actions/download-artifact@v4
        with:
          pattern: checks-*
          path: ${{ runner.temp }}/checks
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: YOUR-COPY/stepwatch@main
        with:
          post: ${{ runner.temp }}/checks
