export const github = `# For @modelcontextprotocol/server-github.
version: 1
tools:
  get_file_contents:
    action: allow
    readonly: true
    # The gate cannot tell a private repository from a public one.
    labels: [private]
    # The server talks only to GitHub. A path is inside a repository, and a URL in a title or search is not fetched.
    roles: &remote
      { owner: text, repo: text, organization: text, name: text, description: text,
        path: text, content: text, files: text, message: text, commit_title: text, commit_message: text,
        branch: text, from_branch: text, head: text, base: text, since: text,
        sha: text, commit_id: text, expected_head_sha: text,
        title: text, body: text, comments: text, labels: text, assignees: text, q: text, query: text }
  search_code: { action: allow, readonly: true, labels: [private, untrusted], roles: *remote }
  get_pull_request_status: { action: allow, readonly: true, roles: *remote }

  # Anyone can write an issue, a pull request or a profile.
  get_issue: &read { action: allow, readonly: true, labels: [untrusted], roles: *remote }
  get_pull_request: *read
  get_pull_request_comments: *read
  get_pull_request_files: *read
  get_pull_request_reviews: *read
  list_commits: *read
  list_issues: *read
  list_pull_requests: *read
  search_issues: *read
  search_repositories: *read
  search_users: *read

  # Each of these publishes something under your name.
  add_issue_comment: &publish { action: ask, labels: [outbound], roles: *remote }
  create_branch: *publish
  create_issue: *publish
  create_or_update_file: *publish
  create_pull_request: *publish
  create_pull_request_review: *publish
  create_repository: *publish
  fork_repository: *publish
  merge_pull_request: *publish
  push_files: *publish
  update_issue: *publish
  update_pull_request_branch: *publish
`;
