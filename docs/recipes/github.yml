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
    steps:
      - uses: actions/checkout@v5
      - run: npm ci
      - uses: ./tools/webwitness
        with:
          command: npx playwright test
