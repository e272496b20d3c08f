# Gates pull requests with no bucket. The latest runs of main travel in the Actions cache.
name: browser
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    env:
      RUN: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: cargo install --locked --path tools/webwitness
      - run: npm ci
      - uses: actions/cache/restore@v4
        with:
          path: runs
          key: webwitness-${{ env.RUN }}
          restore-keys: webwitness-
      - if: github.event_name == 'pull_request'
        run: webwitness run --run-id "$RUN" --baseline git:main --fail-on blocked,changed -- npx playwright test
      - if: github.event_name == 'push'
        run: webwitness run --run-id "$RUN" -- npx playwright test
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        run: webwitness prune --keep 20 --include-failed
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/cache/save@v4
        with:
          path: runs
          key: webwitness-${{ env.RUN }}
      - if: ${{ !cancelled() }}
        run: webwitness report "$RUN"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: run-${{ env.RUN }}
          path: |
            runs/${{ env.RUN }}
            runs/${{ env.RUN }}.*
