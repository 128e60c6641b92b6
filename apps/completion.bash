# Completes xlog's commands and flags in bash. Anything else is a file name.
# shellcheck shell=bash

_xlog() {
  local xlog=$1 word=$2 previous=$3 choices=
  if [[ $previous == --backend ]]; then
    choices="auto cpu gpu"
  elif [[ $previous == --format ]]; then
    choices="text json dot"
  elif [[ $previous == --word-size ]]; then
    choices="32 64"
  elif [[ $word == -* ]]; then
    local command=run
    if [[ ${COMP_WORDS[1]} == test ]]; then command="test"; fi
    choices=$("$xlog" $command --help | grep -o -e '--[a-z-]*' | sort -u)
  elif [[ $COMP_CWORD == 1 ]]; then
    choices="run explain why shell check test"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _xlog xlog
