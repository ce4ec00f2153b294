# shellcheck shell=bash
# What scripts/lesson and scripts/exercise share. They source it after common.sh.

# two_digits WORD: 9 and 09 both become 09. Anything else is bad usage.
two_digits() {
  if [[ ! $1 =~ ^[0-9]{1,2}$ ]]; then
    say "'$1' is not a lesson's number; ./run lesson lists them"
    return 2
  fi
  printf '%02d' "$((10#$1))"
}

# title NN: the heading of that lesson's page, without its number.
title() { sed -n '1s/^# [0-9]*\. //p' notebooks-md/"$1"-*.md; }

# build_new TARGET...: as build, but first takes in files added since build/ was configured, which
# make, unlike ninja, would not know as targets.
build_new() {
  if [[ -f build/Makefile ]]; then cmake --build build --target cmake_check_build_system >&2; fi
  build "$@"
}
