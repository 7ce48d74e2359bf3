# Completion of sinoflow in fish. The program itself says what may follow.

function __sinoflow_complete
    set -l typed (commandline --current-process --tokenize --cut-at-cursor)
    set -l begun (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' $HOME/ $typed[1])
    command --query $program; or return
    set -l answer ($program --complete $typed[2..] "$begun" 2>/dev/null)

    set -l flag (string match --regex -- '^--[^=]*=' "$begun")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$begun")
    set -l offers $answer[2..]
    switch "$answer[1]"
        case files
            set --append offers (__fish_complete_path "$value")
        case folders
            set --append offers (__fish_complete_directories "$value")
    end
    string join \n -- "$flag"$offers
end

complete --command sinoflow --no-files --arguments '(__sinoflow_complete)'
