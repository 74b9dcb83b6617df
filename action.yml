name: cltriage
description: Diagnose OpenCL failures in issues, or build a project's kernels on many compilers and annotate the faults.
branding:
  icon: cpu
  color: blue

inputs:
  token:
    description: A token that may read the repository's contents and write its issues.
    default: ${{ github.token }}
  dry-run:
    description: Set to true to write the comment to the job's summary and change nothing.
    default: "false"
  past-issues:
    description: In place of the event's issue, show what this many of the latest issues would be told. Posts nothing.
    default: "0"
  check:
    description: Set to true to run `cltriage check` on the checkout, in place of answering an issue. Needs Linux.
    default: "false"
  targets:
    description: For the check, the targets' ids or drivers, separated by commas. By default, all that are installed.
    default: ""
  project-file:
    description: For the check, a project file in place of .github/cltriage.yml.
    default: ""
  baseline:
    description: For the check, the known failures, in place of cltriage-baseline.json beside the project file.
    default: ""
  sarif:
    description: For the check, a file to write the results to as SARIF.
    default: ""
  install-compilers:
    description: For the check, set to false to build only on PoCL and the compilers that the runner has already.
    default: "true"

outputs:
  outcome:
    description: diagnosed, unrecognized or no-failure; empty if no issue was read.
    value: ${{ steps.triage.outputs.outcome }}
  family:
    description: The family of the root cause, if one was found with high confidence.
    value: ${{ steps.triage.outputs.family }}
  fingerprint:
    description: What reports of the same bug share, if there is enough to go on.
    value: ${{ steps.triage.outputs.fingerprint }}

runs:
  using: composite
  steps:
    # For an issue, only what diagnosing and commenting need: no web server, database or compiler.
    - name: Install
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        INSTALL_COMPILERS: ${{ inputs.install-compilers }}
      run: |
        if ! python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
          echo "::error::cltriage needs Python 3.11 or later. Run actions/setup-python before it."
          exit 1
        fi
        venv="$RUNNER_TEMP/cltriage"
        [ -x "$venv/bin/pip" ] || python3 -I -m venv "$venv"
        install() {
          "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$@"
        }
        if [ "$CHECK" = true ]; then
          install "$GITHUB_ACTION_PATH"
          [ "$INSTALL_COMPILERS" != true ] || "$GITHUB_ACTION_PATH/scripts/install-compilers"
        else
          install --no-compile ahocorasick-rs charset-normalizer gidgethub google-re2 httpx pyyaml tomli
        fi
    - name: Check
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        TARGETS: ${{ inputs.targets }}
        PROJECT_FILE: ${{ inputs.project-file }}
        BASELINE: ${{ inputs.baseline }}
        SARIF: ${{ inputs.sarif }}
      run: |
        [ "$CHECK" = true ] || exit 0
        "$RUNNER_TEMP/cltriage/bin/cltriage" check --annotate ${TARGETS:+"--target=$TARGETS"} \
          ${PROJECT_FILE:+"--project-file=$PROJECT_FILE"} ${BASELINE:+"--baseline=$BASELINE"} ${SARIF:+"--sarif=$SARIF"}
    # -P keeps the workspace off the module path, where a project's own app/ would shadow cltriage's.
    - name: Triage
      id: triage
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        GITHUB_TOKEN: ${{ inputs.token }}
        CLTRIAGE_BOT_DRY_RUN: ${{ inputs.dry-run }}
        PAST_ISSUES: ${{ inputs.past-issues }}
      run: |
        [ "$CHECK" != true ] || exit 0
        PYTHONPATH="$GITHUB_ACTION_PATH" "$RUNNER_TEMP/cltriage/bin/python" -P -m app.cli \
          github action --past "${PAST_ISSUES:-0}"
