# Attaches the archive of the portable program to a release, when that is published.
name: Release

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  archive:
    runs-on: ubuntu-24.04
    container: debian:12 # the program then needs no newer C library than this one
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates gh git
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: HEED_CMAKE_OPTIONS=-DHEED_MARCH=portable ./run build
      - run: cpack --config build/CPackConfig.cmake -G TGZ -B build/archive
      - run: gh release upload "$TAG" build/archive/heed-*.tar.gz --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
