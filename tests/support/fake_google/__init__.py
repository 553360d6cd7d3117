"""Google's REST APIs on loopback, for the real Terraform provider.

It stores what it is sent, returns it, and keeps resources from being created or deleted out of order.
It shows what a request would hold, and not that Google would accept it.
"""

from tests.support.fake_google.server import FakeGoogle

__all__ = ["FakeGoogle"]
