export const codingAgent = `# For a coding agent's own tools, under the common names that hooks give them.
version: 1
tools:
  # Every command in it is judged. PowerShell has no parser here, so it always asks.
  shell: { action: allow, roles: { command: shell, cwd: read-path, description: text } }
  powershell: { action: allow, roles: { command: powershell, cwd: read-path, description: text } }

  # Reading passes. Credential files, and anything outside the policy's paths, are still refused.
  read: { action: allow, readonly: true, recursive: false, roles: { path: read-path } }
  list: { action: allow, readonly: true, recursive: false, roles: { path: read-path } }
  glob: { action: allow, readonly: true, recursive: false, roles: { path: read-path, pattern: glob } }
  search: { action: allow, readonly: true, roles: { path: search-path, pattern: text, glob: text } }

  # Changes pass inside paths.write.
  write: { action: allow, recursive: false, roles: { path: write-path, content: text } }
  edit: { action: allow, recursive: false, roles: { path: write-path, old: text, new: text, edits: text, instruction: text } }
  patch: { action: allow, recursive: false, roles: { paths: write-path, patch: text } }
  delete: { action: allow, recursive: true, roles: { path: write-path } }

  # A URL can carry data to whoever wrote the page before. A search goes only to the host's provider.
  # Nothing here is private: list what is under paths.private.
  fetch:
    action: allow
    readonly: true
    loopback: ask
    labels: [untrusted, outbound]
    roles: { url: url, urls: url, prompt: text }
  web_search: { action: allow, readonly: true, labels: [untrusted], roles: { query: text } }

  # A sub-agent's calls are judged in their turn, and a to-do list acts on nothing.
  agent: { action: allow, readonly: true, roles: { prompt: text, description: text } }
  bookkeeping: { action: allow, readonly: true, recursive: false, roles: { name: text, input: text } }

shell:
  routine: true
  loopback: ask
  labels:
    untrusted:
      [curl, wget, gh api, gh search, gh gist view, gh issue list, gh issue view, gh pr diff, gh pr list, gh pr view]
    outbound:
      [curl, wget, ssh, scp, sftp, rsync, nc, ncat, netcat, socat, telnet, mail, sendmail, git push, git send-email,
       gh api, gh gist create, gh gist edit, gh issue comment, gh issue create, gh issue edit,
       gh pr comment, gh pr create, gh pr edit, gh pr review, gh release create, gh release upload,
       npm publish, pnpm publish, yarn publish, cargo publish, twine upload, docker push]

paths:
  unrooted: ask
  # Writes that make code run later.
  ask:
    - "**/{.git,.gitconfig,.githooks,.husky,.pre-commit-config.yaml,lefthook.yml}"
    - "**/{.profile,.bashrc,.bash_profile,.bash_login,.bash_logout,.bash_aliases,.envrc}"
    - "**/{.zshrc,.zshenv,.zprofile,.zlogin,.zlogout,*PowerShell_profile.ps1}"
    - "**/{.config/{fish,git,autostart,systemd},Library/LaunchAgents,.local/bin}"
    - "**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,.cargo/config.toml,.curlrc,.wgetrc}"
    - "**/{sitecustomize.py,usercustomize.py,site-packages/*.pth,bin/activate}"
    - "**/{.vscode/{tasks,settings,mcp}.json,.devcontainer,.github/{workflows,hooks},.gitlab-ci.yml}"
    - "**/{.mcp.json,.claude/{settings*.json,hooks},.cursor/{mcp,hooks}.json,.gemini/settings.json}"
    - "**/.codex/{config.toml,hooks.json,rules}"
    # These can hold hooks, servers and commands that the host starts with no tool call.
    - "**/{.claude/{agents,commands,skills},.gemini/{agents,commands},.codex/agents,.github/agents}"
`;
