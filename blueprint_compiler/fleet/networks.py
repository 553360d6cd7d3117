"""The VPC networks that a blueprint creates, from the settings of the network modules: bpc's or Toolkit's."""

import re
from functools import lru_cache
from ipaddress import IPv4Network
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Formula

from .module import Module, Setting

NETWORK_KINDS = ("vpc", "multivpc", "gpu-rdma-vpc")

DEFAULT_MAX_PODS = 110
UNUSABLE_ADDRESSES = 4  # in a primary range: the first two and the last two

_MAX_SUBNETS = 64


class Name(NamedTuple):
    text: str | None
    setting: Setting  # what it is made from


class Range(NamedTuple):
    name: str | None
    block: IPv4Network | None  # None also if it is malformed
    setting: Setting  # the range itself, or the one that it is cut from


class Subnet(NamedTuple):
    name: Name
    region: Setting
    primary: Range
    secondary: tuple[Range, ...] | None


class Network(NamedTuple):
    module: Module
    name: Name
    subnets: tuple[Subnet, ...]  # those that are known, the primary one first

    @property
    def ranges(self) -> list[Range]:
        return [each for subnet in self.subnets for each in (subnet.primary, *(subnet.secondary or ()))]


@lru_cache(maxsize=256)
def parse_block(text: str | None, *, strict: bool = True) -> IPv4Network | None:
    """An IPv4 range in CIDR notation. With `strict`, its address must be its first."""
    try:
        return IPv4Network(text, strict) if text and re.fullmatch(r"[0-9.]+/[0-9]+", text) else None
    except ValueError:
        return None


def networks_of(module: Module) -> tuple[Network, ...]:
    if module.kind == "multivpc":
        return _several(module)
    subnets = _listed_subnets(module) if module.kind == "vpc" else _template_subnets(module)
    return (Network(module, _name(module["network_name"], "-net"), subnets),)


def subnet_source(cluster: Module) -> Module | None:
    """The vpc module whose primary subnet a cluster is in."""
    node = cluster.spec.settings.get("subnetwork_self_link")
    reference = hcl.as_reference(node.expression) if isinstance(node, Formula) else None
    if reference is None or reference.root != "module" or reference.path[1:] != ("subnetwork_self_link",):
        return None
    source = cluster.siblings[str(reference.path[0])]
    return source if source.kind == "vpc" else None


def secondary_lists(module: Module) -> list[tuple[Name, Setting]]:
    """Each list of secondary ranges, with the name of the subnet that it is filed under."""
    mapped = [(Name(str(ranges.route[-1]), ranges), ranges) for ranges in module["secondary_ranges"]]
    listed = ((entry["subnetwork_name"], entry["ranges"]) for entry in module["secondary_ranges_list"])
    return [*mapped, *((Name(name.text, name), ranges) for name, ranges in listed)]


def _name(given: Setting, suffix: str) -> Name:
    """A name that is given, or else made from the deployment's."""
    if given.value not in (None, ""):
        return Name(given.text, given)
    deployment = given.module["deployment_name"]
    return Name(deployment.text and deployment.text.replace("_", "-") + suffix, deployment)


def _numbered(name: Name, suffix: str) -> Name:
    return name._replace(text=name.text and name.text + suffix)


def _cut(whole: IPv4Network | None, new_bits: int | None, index: int) -> IPv4Network | None:
    if whole is None or new_bits is None or not 0 <= new_bits <= 32 - whole.prefixlen or index >= 1 << new_bits:
        return None
    length = whole.prefixlen + new_bits
    return IPv4Network((int(whole.network_address) + (index << 32 - length), length))


def _listed_subnets(module: Module) -> tuple[Subnet, ...]:
    lists = secondary_lists(module)
    filed = {name.text: ranges for name, ranges in lists}
    readable = None not in filed and hcl.UNKNOWN not in (
        module["secondary_ranges"].value,
        module["secondary_ranges_list"].value,
    )

    def subnet(name: Name, region: Setting, block: IPv4Network | None, written: Setting) -> Subnet:
        ranges = filed.get(name.text)
        known = readable and name.text and not (ranges and ranges.value is hcl.UNKNOWN)
        secondary = tuple(
            Range(each["range_name"].text, parse_block(each["ip_cidr_range"].text), each["ip_cidr_range"])
            for each in ranges or ()
        )
        return Subnet(name, region, Range(name.text, block, written), secondary if known else None)

    entries, whole = module["subnetworks"], module["network_address_range"]
    space = parse_block(whole.text, strict=False)
    if not entries.value:
        size = module["default_primary_subnetwork_size"]
        name = _name(module["subnetwork_name"], "-primary-subnet")
        return (subnet(name, module["region"], _cut(space, size.integer, 0), size if size.explicit else whole),)

    subnets, taken = [], 0  # `taken` counts the addresses that earlier `new_bits` have used
    for entry in entries:
        written, block = entry["subnet_ip"], parse_block(entry["subnet_ip"].text)
        if written.value is None:
            written = entry["new_bits"]
            bits = int(written.text) if re.fullmatch(r"[0-9]{1,2}", written.text or "") and written.text else None
            first = _cut(space, bits, 0)
            index = -(-taken // first.num_addresses) if first else 0
            block = _cut(space, bits, index)
            space, taken = (space, (index + 1) * block.num_addresses) if block else (None, 0)
        name = Name(entry["subnet_name"].text, entry["subnet_name"])
        subnets.append(subnet(name, entry["subnet_region"], block, written))
    return tuple(subnets)


def _template_subnets(module: Module) -> tuple[Subnet, ...]:
    template = module["subnetworks_template"]
    count, whole = min(template["count"].integer or 0, _MAX_SUBNETS), template["ip_range"]
    prefix, space = _name(template["name_prefix"], "-subnet"), parse_block(whole.text, strict=False)
    region = module["region"] if template["region"].value is None else template["region"]
    names = [_numbered(prefix, f"-{index}") for index in range(count)]
    return tuple(
        Subnet(name, region, Range(name.text, _cut(space, (count - 1).bit_length(), index), whole), ())
        for index, name in enumerate(names)
    )


def _several(module: Module) -> tuple[Network, ...]:
    prefix, whole = _name(module["network_name_prefix"], ""), module["global_ip_address_range"]
    prefix = prefix._replace(text=prefix.text and prefix.text.replace("_", "-"))
    space, length = parse_block(whole.text, strict=False), module["subnetwork_cidr_suffix"].integer
    new_bits = length - space.prefixlen if space and length else None
    networks = []
    for index in range(min(module["network_count"].integer or 0, _MAX_SUBNETS)):
        name = _numbered(prefix, f"-{index}-subnet")
        subnet = Subnet(name, module["region"], Range(name.text, _cut(space, new_bits, index), whole), ())
        networks.append(Network(module, _numbered(prefix, f"-{index}"), (subnet,)))
    return tuple(networks)


def pod_addresses(pool: Module, cluster: Module) -> int | None:
    """What a node takes of the pod range: the smallest power of two that is at least twice its limit of pods."""
    limits = (pool["max_pods_per_node"], cluster["default_max_pods_per_node"])
    pods = next((limit.integer for limit in limits if limit.value is not None), DEFAULT_MAX_PODS)
    return 1 << (2 * pods - 1).bit_length() if pods is not None and 8 <= pods <= 512 else None
