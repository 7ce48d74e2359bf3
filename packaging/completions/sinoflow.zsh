#compdef sinoflow
# Completion of sinoflow in zsh. The program itself says what may follow.

local -a answer offers
local outcome=1
answer=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)}")
offers=("${(@)${(@)answer[2,-1]/$'\t'/:}%:}")

compset -P 1 '--*='
_describe sinoflow offers && outcome=0
case $answer[1] in
  files) _files && outcome=0 ;;
  folders) _files -/ && outcome=0 ;;
esac
return outcome
