# Tests a pull request on a fleet, and fails unless it passes. Save it in the engine's .github/workflows/.
name: strength

on:
  pull_request:

permissions:
  contents: read

# A new push ends this job, but not its test: `opposition stop RUN` does that.
concurrency:
  group: strength-${{ github.head_ref }}
  cancel-in-progress: true

jobs:
  test:
    # A runner of your own with `opposition` on its PATH. It only waits, but may have to for many hours.
    runs-on: ${{ github.event.pull_request.head.repo.full_name == github.repository && 'self-hosted' || 'ubuntu-latest' }}
    timeout-minutes: 1440
    steps:
      # A fork gets no secrets, and its code should not run on the fleet unasked. A skipped job would count as passed.
      - name: Refuse a fork
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: |
          echo "::error::A fork is not tested. Review its branch, push it to this repository, and open a pull request for that."
          exit 1
      # It leaves its token in the clone, by which `opposition` reads a private repository. Workers need their own.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.head_ref }}
          fetch-depth: 0
      - name: Test the branch against the commit at which it left its base
        shell: bash
        env:
          OPPOSITION_COORDINATOR: ${{ vars.OPPOSITION_COORDINATOR }}
          OPPOSITION_TOKEN: ${{ secrets.OPPOSITION_AUTHOR_TOKEN }}
          BASE: ${{ github.base_ref }}
        run: opposition test --base-branch "$BASE" --no-preflight --exit-status | tee "$GITHUB_STEP_SUMMARY"
