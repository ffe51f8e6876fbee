# Runs .ci/run on every change, and builds the wheel for a tag. Neither needs a GPU.
name: ci

on:
  push:
    branches: [main]
    tags: ["*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # .ci/run installs Debian's packages as root, and its tests make namespaces and start Slurm.
    container:
      image: debian:12
      options: --privileged --init
    env:
      CUDA_HOME: /opt/cuda
    steps:
      - name: Install what the other steps take
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends build-essential bzip2 ca-certificates git procps python3-venv
          git config --global safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Install CUDA 13
        run: xargs micromamba create -y -q -p "$CUDA_HOME" --override-channels -c conda-forge cuda-version=13.0 <scripts/cuda-packages.txt
      - run: .ci/run

  wheel:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make wheel WERROR=1
      - name: Try it
        run: |
          pipx install uv
          scripts/check-wheel build/launchtax-*.whl
      - uses: actions/upload-artifact@v6
        with:
          name: wheel
          path: build/launchtax-*.whl
          if-no-files-found: error
