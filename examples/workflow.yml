# A GitHub Actions workflow for a fork of llvm-project. Copy it to .github/workflows/nvisel.yml, and set the
# repository variable NVISEL_SOURCE to where pip finds nvisel: a git+https URL, or the URL of a wheel.
name: nvisel
on:
  pull_request:
    paths:
      - llvm/lib/Target/NVPTX/**
      - llvm/include/llvm/IR/*NVVM*
      - llvm/test/CodeGen/NVPTX/**
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge commit, and the base that it is merged into.
          persist-credentials: false
          sparse-checkout: |
            cmake
            llvm/include
            llvm/lib/CodeGen
            llvm/lib/IR
            llvm/lib/Target/NVPTX
            llvm/test/CodeGen/NVPTX
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "nvisel[ptxas,prove] @ $NVISEL_SOURCE"
        env:
          NVISEL_SOURCE: ${{ vars.NVISEL_SOURCE }}
      # Status 2, for a part that went unchecked, shows as warnings and does not fail the job.
      - run: nvisel check --llvm . --rev HEAD~1 --format github || [ $? = 2 ]
