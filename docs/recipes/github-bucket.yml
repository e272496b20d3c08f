# Gates pull requests in two shards. The runs of main go to a bucket.
name: browser
on:
  pull_request:
  push:
    # List every branch that takes pull requests.
    branches: [main]
  # GitHub deletes a cache that has not been used for a week, so main is recorded twice a week.
  schedule:
    - cron: '17 4 * * 1,4'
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
      AWS_REGION: eu-west-1
      AWS_ACCESS_KEY_ID: ${{ secrets.RUNS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.RUNS_SECRET_KEY }}
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: npm ci
      - uses: ./tools/webwitness
        with:
          command: npx playwright test --shard ${{ matrix.shard }}/2
          name: ${{ matrix.shard }}
          store: s3://my-bucket/runs
