# On a tag such as v1.2.3: the static binary and the wheel go to a GitHub release, and the wheel to PyPI.
# docs/install.md says what to set up first.
name: publish

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/dist "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist/
          if-no-files-found: error

  # The jobs that may publish run none of the code that the build fetches.
  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    needs: build
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: built
      # The next step uploads every file of dist/.
      - run: mkdir dist && mv built/*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
