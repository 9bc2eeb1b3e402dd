export const filesystem = `# For @modelcontextprotocol/server-filesystem.
version: 1
tools:
  # Reading passes. Credential files, and anything outside the policy's paths, are still refused.
  read_file: { action: allow, readonly: true, labels: [private], roles: { path: read-path } }
  read_text_file: { action: allow, readonly: true, labels: [private], roles: { path: read-path } }
  read_media_file: { action: allow, readonly: true, labels: [private], roles: { path: read-path } }
  read_multiple_files: { action: allow, readonly: true, labels: [private], roles: { paths: read-path } }

  # These show names and sizes, never contents, so a protected file inside a folder does not stop them.
  list_allowed_directories: { action: allow, readonly: true }
  get_file_info: { action: allow, readonly: true, recursive: false, roles: { path: read-path } }
  list_directory: { action: allow, readonly: true, recursive: false, roles: { path: read-path } }
  list_directory_with_sizes: { action: allow, readonly: true, recursive: false, roles: { path: read-path } }
  directory_tree:
    action: allow
    readonly: true
    recursive: false
    roles: { path: read-path, excludePatterns: text }
  search_files:
    action: allow
    readonly: true
    recursive: false
    roles: { path: read-path, pattern: text, excludePatterns: text }

  # Changes ask, because a policy need not have roots. Once paths.write is set, "write_file: allow" keeps these roles.
  write_file: { action: ask, roles: { path: write-path, content: text } }
  # An edit answers with the lines around it.
  edit_file: { action: ask, labels: [private], roles: { path: write-path, edits.oldText: text, edits.newText: text } }
  create_directory: { action: ask, recursive: false, roles: { path: write-path } }
  move_file: { action: ask, recursive: true, roles: { source: write-path, destination: write-path } }
`;
