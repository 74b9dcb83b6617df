name: cltriage
description: Diagnose OpenCL failures in issues and keep one comment with the cause, a fix and earlier reports.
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
    # Only what diagnosing and commenting need: no web server, database or compiler.
    - name: Install
      shell: bash
      run: |
        if ! python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
          echo "::error::cltriage needs Python 3.11 or later. Run actions/setup-python before it."
          exit 1
        fi
        venv="$RUNNER_TEMP/cltriage"
        [ -x "$venv/bin/pip" ] || python3 -I -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" \
          ahocorasick-rs charset-normalizer gidgethub google-re2 httpx pyyaml tomli
    # -P keeps the workspace off the module path, where a project's own app/ would shadow cltriage's.
    - name: Triage
      id: triage
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        CLTRIAGE_BOT_DRY_RUN: ${{ inputs.dry-run }}
        PAST_ISSUES: ${{ inputs.past-issues }}
      run: |
        PYTHONPATH="$GITHUB_ACTION_PATH" "$RUNNER_TEMP/cltriage/bin/python" -P -m app.cli \
          github action --past "${PAST_ISSUES:-0}"
