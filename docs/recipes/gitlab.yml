# Gates merge requests in two shards. Set the AWS_ variables in the project's CI/CD settings.
.browser:
  image: rust:1
  parallel: 2
  variables:
    GIT_DEPTH: '0'
    GIT_SUBMODULE_STRATEGY: normal
    STORE: s3://my-bucket/runs
  before_script:
    - apt-get update && apt-get install -y chromium npm
    - cargo install --locked --path tools/webwitness
    - npm ci
  artifacts:
    when: always
    paths: [runs/*.tar.zst, runs/*.html]
    reports:
      junit: runs/junit.xml

gate:
  extends: .browser
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-main}
    - git fetch origin "$base:refs/remotes/origin/$base"
    - >-
      webwitness run --run-id "$CI_JOB_ID" --baseline "git:$base" --store "$STORE" --fail-on blocked,changed --
      npx playwright test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
  after_script:
    - webwitness pack "$CI_JOB_ID" -o "runs/$CI_JOB_ID.tar.zst"
    - '[ "$CI_JOB_STATUS" != failed ] || webwitness report "$CI_JOB_ID"'
    - webwitness export junit "$CI_JOB_ID" -o runs/junit.xml

baseline:
  extends: .browser
  rules:
    # The branches that take merge requests are usually the protected ones.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  script:
    - webwitness run --run-id "$CI_JOB_ID" -- npx playwright test --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" || status=$?
    # A failure in `after_script` would not fail the job, so the run is pushed here.
    - webwitness push "$CI_JOB_ID" --store "$STORE"
    - exit "${status:-0}"
  after_script:
    - webwitness export junit "$CI_JOB_ID" -o runs/junit.xml
