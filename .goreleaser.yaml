# packaging/release runs this, and then makes the image from the same binaries.
version: 2
project_name: atoll

builds:
- main: ./cmd/atoll
  env: [CGO_ENABLED=0]
  goos: [linux, darwin]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags:
  - -s -w
  - -X github.com/atoll-dev/atoll/internal/version.release=v{{ .Version }}
  - -X github.com/atoll-dev/atoll/internal/version.commit={{ .FullCommit }}
  mod_timestamp: "{{ .CommitTimestamp }}"

snapshot:
  version_template: "{{ incpatch .Version }}-dev.g{{ .ShortCommit }}"

archives:
- formats: [tar.gz]
  name_template: "atoll_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
  files: [LICENSE, README.md, CONTRIBUTING.md, docs, charts, examples/shop, examples/rollout, examples/monitoring]

nfpms:
- formats: [deb]
  file_name_template: "atoll_{{ .Version }}_{{ .Arch }}"
  maintainer: The Atoll project
  homepage: https://github.com/atoll-dev/atoll
  description: |-
    Kubernetes control plane for many teams and many clusters
    Each team gets a workspace that behaves like a cluster of its own, and
    placements deliver its manifests to real ones. This package has the command
    line, and a systemd unit for a hub, which it does not start.
  license: Apache-2.0
  section: admin
  dependencies: [passwd]
  recommends: [ca-certificates]
  mtime: "{{ .CommitDate }}"
  contents:
  - {src: /usr/bin/atoll, dst: /usr/bin/kubectl-atoll, type: symlink, file_info: {mode: 0777}}
  - {src: /usr/bin/atoll, dst: /usr/bin/kubectl_complete-atoll, type: symlink, file_info: {mode: 0777}}
  - {src: packaging/debian/atoll.service, dst: /lib/systemd/system/atoll.service, file_info: {mode: 0644}}
  - {src: packaging/debian/atoll.default, dst: /etc/default/atoll, type: config|noreplace, file_info: {mode: 0644}}
  - {src: packaging/debian/completion.bash, dst: /usr/share/bash-completion/completions/atoll, file_info: {mode: 0644}}
  - {src: LICENSE, dst: /usr/share/doc/atoll/copyright, file_info: {mode: 0644}}
  scripts:
    postinstall: packaging/debian/postinst
    preremove: packaging/debian/prerm
    postremove: packaging/debian/postrm

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
