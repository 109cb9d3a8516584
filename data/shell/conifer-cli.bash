# shellcheck shell=bash
# Completion for conifer-cli and conifer. The flags and their choices come from the program's own help.

_conifer_help () {
  LC_ALL=C "$program" "$@" --help 2> /dev/null
}

_conifer () {
  local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} words=
  local program=${1%-cli}-cli command=reconstruct own='--demo --present --run --version'
  program=${program/#\~/$HOME}
  if [[ $1 == *-cli ]]; then command=${COMP_WORDS[1]} own=; fi
  # Bash makes a word of the sign in --flag=value.
  if [[ $word == = ]]; then word=; elif [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi

  if [[ $1 == *-cli && $COMP_CWORD == 1 ]]; then
    words="$(_conifer_help | sed -nE 's/^  ([a-z]+) .*/\1/p') --help --version"
  elif [[ $word == -* ]]; then
    words="$(_conifer_help "$command" | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p') --help $own"
    if [[ $own ]]; then words=$(grep -vE '^--(output|overwrite|report|held-back|resolution|recipe|quiet)$' <<< "$words"); fi
  elif [[ $command == bench && $flag == --case ]]; then
    words="$("$program" bench --list --devices cpu 2> /dev/null | cut -d ' ' -f 1) all"
  elif [[ $flag =~ ^--[a-z-]+$ ]]; then
    words=$(_conifer_help "$command" | sed -nE "s/^  ${flag}[ =]([^ ]+).*/\1/p" | tr '|' '\n')
    if [[ $words == *PATH* ]]; then words=; else words=$(grep -v '[A-Z]' <<< "$words"); fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _conifer conifer-cli conifer
