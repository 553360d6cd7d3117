"""What goes into a cluster: the Kueue configuration, built in or the user's, and the user's other manifests."""

from .flavors import Flavor, Quota
from .installation import Installation, plan_installations
from .manifests import KubeObject, Manifest
from .plan import QueuePlan

__all__ = ["Flavor", "Installation", "KubeObject", "Manifest", "QueuePlan", "Quota", "plan_installations"]
