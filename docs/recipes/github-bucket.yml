# Gates pull requests in two shards. The runs of main go to a bucket.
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
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      RUN: ${{ github.run_id }}-${{ github.run_attempt }}-${{ matrix.shard }}
      SHARD: ${{ matrix.shard }}/2
      STORE: s3://my-bucket/runs
      AWS_REGION: eu-west-1
      AWS_ACCESS_KEY_ID: ${{ secrets.RUNS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.RUNS_SECRET_KEY }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: cargo install --locked --path tools/webwitness
      - run: npm ci
      - if: github.event_name == 'pull_request'
        run: >-
          webwitness run --run-id "$RUN" --baseline git:main --store "$STORE" --fail-on blocked,changed --
          npx playwright test --shard "$SHARD"
      - if: github.event_name == 'push'
        run: webwitness run --run-id "$RUN" -- npx playwright test --shard "$SHARD"
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        run: webwitness push "$RUN" --store "$STORE"
      - if: ${{ !cancelled() }}
        run: webwitness report "$RUN"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: run-${{ env.RUN }}
          path: |
            runs/${{ env.RUN }}
            runs/${{ env.RUN }}.*
