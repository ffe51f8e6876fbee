# Copy to .github/workflows/gate.yml. It needs a self-hosted runner (2.329 or later) with an NVIDIA GPU, which should
# not serve pull requests from strangers.
name: launch-overhead gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux] # add your GPU runner's label
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0

      - name: Judge this change against its base
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: make gate

      # A job summary cannot show a local picture, so the chart travels with the artifact.
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('results/gate/summary.md') != '' }}
        run: grep -v '^!\[' results/gate/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: results/gate/
