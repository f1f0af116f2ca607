// Each script sends the words up to the cursor, one on each line, and offers files when nothing comes back.
export const SCRIPTS = {
  bash: `_warden() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    printf '%s\\n' "\${COMP_WORDS[@]:1:COMP_CWORD}" | warden completion bash --suggest 2>/dev/null
  )
}
complete -o default -F _warden warden
`,
  zsh: `_warden() {
  local -a found
  found=(\${(f)"$(printf '%s\\n' "\${(@)words[2,CURRENT]}" | warden completion zsh --suggest 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _warden warden
`,
  fish: `function __warden_suggest
  set -l current (commandline -ct)
  set -l found (printf '%s\\n' (commandline -opc)[2..] "$current" | warden completion fish --suggest 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$current"
  end
end
complete -c warden -f -a '(__warden_suggest)'
`,
};
