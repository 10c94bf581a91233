# Step two can write, and runs nothing from the pull request.
name: post
on:
  workflow_run: { workflows: [measure], types: [completed] }
permissions: { actions: read, contents: read, pull-requests: write, statuses: write }
jobs:
  stepwatch:
    if: github.event.workflow_run.conclusion == 'success'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: check
          path: ${{ runner.temp }}/check
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: YOUR-COPY/stepwatch@main
        with:
          post: ${{ runner.temp }}/check/check.json
