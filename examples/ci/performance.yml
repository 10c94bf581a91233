on:
  push: { branches: [main] }
  pull_request: { types: [opened, synchronize, reopened, labeled, unlabeled] }
  issue_comment: { types: [created] }
permissions: { contents: write, issues: write, pull-requests: write, statuses: write }
jobs:
  stepwatch:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '@stepwatch')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: YOUR-COPY/stepwatch@main
