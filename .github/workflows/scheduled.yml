name: Scheduled

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of the random programs. By default, the number of the run.
        type: number

permissions:
  contents: read

jobs:
  random-programs:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      SEED: ${{ inputs.seed || github.run_number }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -e ".[test,vendor]"
      - name: Compare random programs with NumPy at each level
        working-directory: tests
        run: >-
          python -m differential.campaign --count 50000 --minutes 90 --seed "$SEED"
          --processes "$(nproc)" --out "$RUNNER_TEMP/failures"
      - name: Keep the programs that failed or were refused
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: failures
          path: ${{ runner.temp }}/failures
          if-no-files-found: ignore

  xdsl-main:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -e ".[test]"
      - name: Replace xDSL by its main branch
        run: pip install --upgrade "xdsl[gui] @ git+https://github.com/xdslproject/xdsl.git@main"
      - name: Run the tests that need neither torch nor the vendor's tools
        run: pytest
        env:
          CI: "false"

  installed:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.x"]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install from a wheel and from a git URL, and run outside the checkout
        run: bash .ci/installed
      - name: Run the lessons in a Jupyter kernel
        run: pip install ".[notebook]" && python notebooks/refresh.py
