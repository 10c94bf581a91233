version: 2
project_name: stepwatch
before:
  hooks:
    - go run ./tools/manual build
builds:
  - main: ./cmd/stepwatch
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - { goos: windows, goarch: arm64 }
    flags: [-trimpath]
    ldflags: ["-s -w -X stepwatch/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: build/man/*, dst: man }
      - { src: build/completions/*, dst: completions }
nfpms:
  - formats: [deb]
    description: Continuous performance lab that finds, confirms and explains changes in benchmarks
    maintainer: stepwatch maintainers
    license: Apache-2.0
    section: devel
    dependencies: [git]
    suggests: [bubblewrap, linux-perf, valgrind]
    contents:
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/completions/stepwatch.bash, dst: /usr/share/bash-completion/completions/stepwatch }
      - { src: build/completions/_stepwatch, dst: /usr/share/zsh/vendor-completions/_stepwatch }
      - { src: build/completions/stepwatch.fish, dst: /usr/share/fish/vendor_completions.d/stepwatch.fish }
      - { src: docs/*, dst: /usr/share/doc/stepwatch/ }
      - { src: LICENSE, dst: /usr/share/doc/stepwatch/copyright }
changelog:
  disable: true
