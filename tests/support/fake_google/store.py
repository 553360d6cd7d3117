"""Resources by path, and the errors that Google's APIs share."""

import itertools
from typing import NamedTuple

PROJECT_NUMBER = "123456789012"


class Request(NamedTuple):
    method: str
    service: str  # "compute", "container"...
    path: str  # without the service and version: "projects/p/global/networks"
    verb: str  # what follows a colon in the URL: "setSize"
    query: dict
    body: dict


class RefusedError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


class UnsupportedError(RefusedError):
    def __init__(self, what):
        super().__init__(400, f"the loopback Google API does not implement {what}")


class Store(dict):
    """The resources of one service."""

    _ids = itertools.count(1000)

    def __missing__(self, path):
        raise RefusedError(404, f"{path} was not found")

    def add(self, path, resource):
        if path in self:
            raise RefusedError(409, f"{path} already exists")
        self[path] = resource
        return resource

    def children(self, collection):
        return [resource for path, resource in self.items() if path.rpartition("/")[0] == collection]

    def remove(self, path):
        """Delete a resource and everything under it."""
        for doomed in [other for other in self if other.startswith(f"{path}/")]:
            del self[doomed]
        resource = self[path]
        del self[path]
        return resource

    def new_id(self):
        return str(next(self._ids))


def merge(resource, change):
    """A JSON merge patch, in place."""
    for key, value in change.items():
        if value is None:
            resource.pop(key, None)
        elif isinstance(value, dict) and isinstance(resource.get(key), dict):
            merge(resource[key], value)
        else:
            resource[key] = value
    return resource
