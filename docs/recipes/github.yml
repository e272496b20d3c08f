# Gates pull requests with no bucket. The latest runs of main travel in the Actions cache.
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
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - run: npm ci
      - uses: ./tools/webwitness
        with:
          command: npx playwright test
