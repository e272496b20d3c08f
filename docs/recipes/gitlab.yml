# Gates merge requests in two shards. Set the AWS_ variables in the project's CI/CD settings.
.browser:
  image: rust:1
  parallel: 2
  variables:
    GIT_DEPTH: '0'
    STORE: s3://my-bucket/runs
  before_script:
    - apt-get update && apt-get install -y chromium npm
    - cargo install --locked --path tools/webwitness
    - npm ci
  artifacts:
    when: always
    paths: [runs]
    reports:
      junit: runs/junit.xml

gate:
  extends: .browser
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git fetch origin main:refs/remotes/origin/main
    - >-
      webwitness run --run-id "$CI_JOB_ID" --baseline git:main --store "$STORE" --fail-on blocked,changed --
      npx playwright test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
  after_script:
    - webwitness report "$CI_JOB_ID"
    - webwitness export junit "$CI_JOB_ID" -o runs/junit.xml

baseline:
  extends: .browser
  rules:
    - if: $CI_COMMIT_BRANCH == "main"
  script:
    - webwitness run --run-id "$CI_JOB_ID" -- npx playwright test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
  after_script:
    - webwitness push "$CI_JOB_ID" --store "$STORE"
    - webwitness export junit "$CI_JOB_ID" -o runs/junit.xml
