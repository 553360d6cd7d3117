base: {project_id: test-project, deployment_name: lab, name: Nodes, project_roles: [logging.logWriter]}

accepted:
- name: bare and full role names
  settings:
    project_roles: [logging.logWriter, roles/logging.logWriter, projects/test-project/roles/custom]
    display_name: Nodes
    description: Runs the nodes
  outputs:
    service_account_email: lab-nodes@test-project.iam.gserviceaccount.com
    service_account_iam_email: serviceAccount:lab-nodes@test-project.iam.gserviceaccount.com
    key: ""
  resources:
    google_service_account.this: {account_id: lab-nodes, display_name: Nodes (lab), description: Runs the nodes (lab)}
    google_project_iam_member.this["roles/logging.logWriter"]: {project: test-project}
    google_project_iam_member.this["projects/test-project/roles/custom"]: {project: test-project}
- name: a domain-scoped project
  settings: {project_id: "example.com:research"}
  outputs: {service_account_email: lab-nodes@research.example.com.iam.gserviceaccount.com}
- name: an organization alone grants no Shared VPC role
  settings: {org_id: "123456", grant_billing_role: true}
  resources:
    google_organization_iam_member.this["roles/billing.user"]: {org_id: "123456"}
    google_organization_iam_member.this["roles/compute.xpnAdmin"]: null
- name: every grant and a key
  settings:
    {org_id: "123456", grant_xpn_roles: true, grant_billing_role: true, billing_account_id: 0A0A0A-0A0A0A-0A0A0A, generate_keys: true}
  resources:
    google_organization_iam_member.this["roles/compute.xpnAdmin"]: {org_id: "123456"}
    google_organization_iam_member.this["roles/billing.user"]: null
    google_billing_account_iam_member.this[0]: {role: roles/billing.user}
    google_service_account_key.this[0]: {}

rejected:
- {settings: {descriptions: [a]}, message: descriptions was removed}
- {settings: {names: [a]}, message: names was removed}
- {settings: {prefix: a}, message: prefix was removed}
- {settings: {grant_billing_role: true}, message: Set billing_account_id or org_id}
- {settings: {grant_xpn_roles: true}, message: Set org_id}
- {settings: {deployment_name: a-deployment-name-too-long}, message: must be 6 to 30}
