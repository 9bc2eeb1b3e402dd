export const playwright = `# For @playwright/mcp. The gate sees the URLs that the agent names, and not where a click or redirect leads.
# Nearly every tool answers with something of the page, and so is untrusted. One that hands it text is also outbound.
version: 1
tools:
  # A port on this machine asks in place of being refused, so that a development server can be tested.
  # The server opens a bare example.com over HTTPS.
  browser_navigate:
    { action: allow, readonly: true, labels: [untrusted, outbound], loopback: ask, scheme: https, roles: { url: url } }
  browser_tabs:
    { action: allow, readonly: true, labels: [untrusted, outbound], loopback: ask,
      roles: { url: url, isolatedContext: text } }
  browser_navigate_back: { action: allow, labels: [untrusted] }

  # Looking at the page. A filename saves the result over whatever is there, so it must lie under paths.write.
  # In a policy with no roots it asks.
  browser_snapshot:
    action: allow
    readonly: true
    labels: [untrusted]
    roles: { target: text, filename: write-path }
    rules: &untilRooted
      - when: has(args.filename)
        action: ask
        message: This could overwrite any file, since the policy has no paths.write. Without a filename it does not ask.
  browser_take_screenshot:
    { action: allow, readonly: true, labels: [untrusted],
      roles: { element: text, target: text, filename: write-path }, rules: *untilRooted }
  browser_find:
    { action: allow, readonly: true, labels: [untrusted],
      roles: { text: text, regex: text, filename: write-path }, rules: *untilRooted }
  browser_console_messages:
    { action: allow, readonly: true, labels: [untrusted], roles: { filename: write-path }, rules: *untilRooted }
  browser_network_requests:
    { action: allow, readonly: true, labels: [untrusted],
      roles: { filter: text, filename: write-path }, rules: *untilRooted }
  browser_network_request:
    action: allow
    readonly: true
    labels: [untrusted]
    roles: { filename: write-path }
    rules:
      - { when: has(args.filename), action: ask, message: This saves what a site sent as a local file. }
  browser_wait_for: { action: allow, readonly: true, labels: [untrusted], roles: { text: text, textGone: text } }

  # Using the page. Selectors and typed text are neither paths nor destinations.
  browser_click: { action: allow, labels: [untrusted], roles: { element: text, target: text } }
  browser_hover: { action: allow, labels: [untrusted], roles: { element: text, target: text } }
  browser_drag:
    { action: allow, labels: [untrusted],
      roles: { startElement: text, startTarget: text, endElement: text, endTarget: text } }
  browser_type: { action: allow, labels: [untrusted, outbound], roles: { element: text, target: text, text: text } }
  browser_fill_form: { action: allow, labels: [untrusted, outbound], roles: { fields: text } }
  browser_select_option: { action: allow, labels: [untrusted], roles: { element: text, target: text, values: text } }
  browser_press_key: { action: allow, labels: [untrusted, outbound], roles: { key: text } }
  browser_handle_dialog: { action: allow, labels: [untrusted, outbound], roles: { promptText: text } }
  browser_emulate_media: allow
  browser_resize: allow
  browser_close: allow

  # These hand local files to a site.
  browser_file_upload: { action: ask, labels: [untrusted, outbound], roles: { paths: read-path } }
  browser_drop:
    { action: ask, labels: [untrusted, outbound], roles: { element: text, target: text, paths: read-path, data: text } }

  # Code can do what the gate cannot see.
  browser_evaluate:
    { action: ask, labels: [untrusted, outbound],
      roles: { element: text, target: text, function: text, filename: write-path } }
  browser_run_code_unsafe: { action: ask, labels: [untrusted, outbound], roles: { code: text, filename: read-path } }
`;
