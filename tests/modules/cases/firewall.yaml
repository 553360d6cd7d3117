base: {project_id: test-project, network: net, rules: []}

accepted:
- name: tags in one rule and service accounts in another
  settings:
    rules:
    - {name: tags, source_tags: [a], target_tags: [b], allow: [{protocol: tcp}]}
    - {name: accounts, source_service_accounts: [a@example.com], source_tags: [], deny: [{protocol: all}], disabled: true}
  outputs: {names: [tags, accounts]}
  resources:
    google_compute_firewall.rule["accounts"]: {source_service_accounts: [a@example.com], disabled: true}

rejected:
- settings: {rules: [&rule {name: a, source_tags: [a], allow: [{protocol: tcp}]}, *rule]}
  message: "have the same name: a."
- settings: {rules: [{name: a, source_tags: [a], allow: [{protocol: tcp}], deny: [{protocol: udp}]}]}
  message: Give a exactly one of allow and deny
- settings: {rules: [{name: a, allow: [{protocol: tcp}]}]}
  message: has no source. Give a address ranges
