# Step one runs the pull request's code, with a token that can only read.
name: measure
on:
  pull_request: { types: [opened, synchronize, reopened, labeled, unlabeled] }
permissions: { contents: read, pull-requests: read }
jobs:
  stepwatch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: YOUR-COPY/stepwatch@main
        with: { save: check.json }
      - uses: actions/upload-artifact@v4
        with: { name: check, path: check.json }
