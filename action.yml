name: webwitness
description: Guards and records a browser suite, and gates a pull request on what it changed
inputs:
  command:
    description: The suite's command line, which bash runs
    required: true
  branch:
    description: The branch whose runs are the baseline
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  fail-on:
    description: What fails a pull request
    default: blocked,changed
  store:
    description: Such as s3://BUCKET/PREFIX. Without one, the baseline's runs travel in the Actions cache
    default: ''
  options:
    description: More options of `webwitness run`, one word on each line
    default: ''
  name:
    description: Tells this job's run from those of the workflow's other jobs, such as a shard's number
    default: run
  working-directory:
    description: Where the command runs
    default: .
  archive:
    description: The path or address of a plain archive of webwitness. Without one it is built, once, unless it is installed
    default: ''
  sha256:
    description: That archive's checksum, which is needed for an address
    default: ''
outputs:
  run:
    description: The run's id
    value: ${{ steps.plan.outputs.run }}

# No expression stands in a script. Inputs reach the scripts as variables, and so as data.
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/packaging/action" plan'
      env:
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_ARCHIVE: ${{ inputs.archive }}

    - if: steps.plan.outputs.source != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/webwitness/bin
        key: webwitness-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.plan.outputs.source }}

    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/packaging/action" install'
      env:
        INPUT_ARCHIVE: ${{ inputs.archive }}
        INPUT_SHA256: ${{ inputs.sha256 }}

    - if: steps.plan.outputs.store == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.plan.outputs.folder }}
        key: webwitness-runs-${{ steps.plan.outputs.name }}/${{ steps.plan.outputs.run }}
        restore-keys: webwitness-runs-${{ steps.plan.outputs.name }}/

    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/packaging/action" record'
      env:
        RUN: ${{ steps.plan.outputs.run }}
        ROLE: ${{ steps.plan.outputs.role }}
        KEEPS: ${{ steps.plan.outputs.keeps }}
        ARTIFACT: ${{ steps.plan.outputs.artifact }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STORE: ${{ steps.plan.outputs.store }}
        INPUT_OPTIONS: ${{ inputs.options }}

    - if: ${{ !cancelled() && steps.plan.outputs.keeps == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.plan.outputs.folder }}
        key: webwitness-runs-${{ steps.plan.outputs.name }}/${{ steps.plan.outputs.run }}

    # Saving a cache only warns when it fails, so the job checks that the baseline is there.
    - if: ${{ !cancelled() && steps.plan.outputs.keeps == 'true' && inputs.store == '' }}
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.plan.outputs.folder }}
        key: webwitness-runs-${{ steps.plan.outputs.name }}/${{ steps.plan.outputs.run }}
        lookup-only: true
        fail-on-cache-miss: true

    - if: ${{ !cancelled() && steps.plan.outputs.run != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: webwitness-${{ steps.plan.outputs.run }}
        path: ${{ steps.plan.outputs.artifact }}/*
        compression-level: 0
