# Builds the packages for every platform, and keeps them as the run's artifacts. It publishes nothing.
name: release
on:
  push:
    tags: ['v*']
  workflow_dispatch:
permissions:
  contents: read
jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup default stable
      - run: scripts/package
      # Ubuntu keeps user namespaces, which Chromium's sandbox needs, from a browser that Playwright has downloaded.
      - if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/try-packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.runner }}
          path: |
            dist/*.whl
            dist/*.tar.gz

  test-on-macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup default stable
      - run: scripts/test

  collect:
    needs: [package, test-on-macos]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: packages-*
          path: dist
          merge-multiple: true
      - run: packaging/npm-package dist
      - run: packaging/checksums dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
