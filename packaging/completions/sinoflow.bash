# shellcheck shell=bash
# Completion of sinoflow in bash. The program itself says what may follow.

_sinoflow() {
  local begun=$2 words=() word joins='' paths index

  # Bash splits words at = and : too.
  for ((index = 1; index <= COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [[ ${#words[@]} -gt 0 && ($word == [=:] || -n $joins) ]]; then words[-1]+=$word; else words+=("$word"); fi
    if [[ $word == [=:] ]]; then joins=yes; else joins=''; fi
  done

  COMPREPLY=()
  {
    read -r paths
    while read -r word _; do
      if [[ $word == "$begun"* ]]; then COMPREPLY+=("$word"); fi
    done
  } < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2> /dev/null)

  case $paths in
    files) mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$begun") ;;
    folders) mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -d -- "$begun") ;;
    *) return 0 ;;
  esac
  compopt -o filenames
}

complete -F _sinoflow sinoflow
