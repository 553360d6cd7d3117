"""Service accounts, projects, and the IAM policy of any resource."""

from tests.support.fake_google.store import PROJECT_NUMBER, Store, UnsupportedError, merge


class Iam:
    def __init__(self):
        self.resources = Store()
        self.policies = {}  # the path of a resource -> its bindings

    def serve(self, request):
        path, body = request.path, request.body
        if request.verb == "setIamPolicy":
            self.set_policy(path, body["policy"])
        if request.verb in ("getIamPolicy", "setIamPolicy"):
            return self.policy(path)
        match request.method, path.split("/"):
            case "GET", ["projects", project]:
                return {"projectId": project, "projectNumber": PROJECT_NUMBER, "lifecycleState": "ACTIVE"}
            case "GET", ["projects", _, "billingInfo"]:
                return {}
            case "POST", ["projects", project, "serviceAccounts"]:
                email = f"{body['accountId']}@{project}.iam.gserviceaccount.com"
                identity = {"email": email, "projectId": project, "uniqueId": self.resources.new_id()}
                account = {**body.get("serviceAccount", {}), **identity, "name": f"{path}/{email}"}
                return self.resources.add(account["name"], account)
            case "POST", ["projects", _, "serviceAccounts", _, "keys"]:
                name = f"{path}/{self.resources.new_id()}"
                return self.resources.add(name, {**body, "name": name, "privateKeyData": "e30="})  # "{}"
            case "GET", _:
                return self.resources[path]
            case "PATCH", _:
                return merge(self.resources[path], body["serviceAccount"])
            case "DELETE", _:
                self.resources.remove(path)
                return {}
        raise UnsupportedError(f"{request.method} {path}")

    def policy(self, path):
        return {"version": 1, "etag": "AA==", "bindings": self.policies.get(path, [])}

    def set_policy(self, path, policy):
        self.policies[path] = [binding for binding in policy.get("bindings", []) if binding.get("members")]
