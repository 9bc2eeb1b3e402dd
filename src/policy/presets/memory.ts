export const memory = `# For @modelcontextprotocol/server-memory. A path or URL in a memory is only text: the server opens neither.
version: 1
tools:
  read_graph: { action: allow, readonly: true, labels: [private] }
  search_nodes: { action: allow, readonly: true, labels: [private], roles: { query: text } }
  open_nodes: { action: allow, readonly: true, labels: [private], roles: { names: text } }

  # Adding loses nothing and stays on this machine.
  create_entities: { action: allow, roles: { entities: text } }
  create_relations: { action: allow, roles: { relations: text } }
  add_observations: { action: allow, roles: { observations: text } }

  # Deleting cannot be undone.
  delete_entities: { action: ask, roles: { entityNames: text } }
  delete_observations: { action: ask, roles: { deletions: text } }
  delete_relations: { action: ask, roles: { relations: text } }
`;
