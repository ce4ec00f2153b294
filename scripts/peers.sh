# shellcheck shell=bash
# The Python environment with the frameworks that heed is compared with. Source it after common.sh.

peers=${HEED_PEERS:-$PWD/build/peers}

# need_peers PACKAGE...: installs them in $peers, unless it has them all. Each must be imported by
# its own name.
need_peers() {
  local IFS=,
  "$peers/bin/python" -c "import $*" 2>/dev/null && return
  say "installing $* in $peers"
  if [[ -x $peers/bin/python ]]; then
    :
  elif has micromamba; then # conda-forge has a PyTorch without the gigabytes for GPUs
    micromamba create --yes --quiet --prefix "$peers" --channel conda-forge python=3.12 pip \
      pytorch-cpu >&2
  else
    need python3-venv
    python3 -m venv "$peers"
  fi
  "$peers/bin/python" -m pip install --quiet "$@" >&2
}
