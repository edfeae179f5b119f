# shellcheck shell=bash
micromamba create --quiet --yes --no-deps --prefix "$FILES/conda" --channel conda-forge gradle=9.3.1
