"""Functions on IP address ranges."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network

from blueprint_compiler.hcl.errors import ConversionError, EvaluationError
from blueprint_compiler.hcl.functions.signature import function, whole
from blueprint_compiler.hcl.values import ListValue, Value, describe, to_string

Network = IPv4Network | IPv6Network


def _network(value: Value) -> Network:
    address, _, length = to_string(value).partition("/")
    if len(address) < 64 and length.isdigit() and "%" not in address:
        # Terraform reads leading zeros as decimal, where Python refuses them.
        address = re.sub(r"\b0+(?=[0-9])", "", address)
        try:
            return ip_network(f"{address}/{length}", strict=False)
        except ValueError:
            pass
    raise ConversionError(f"must be a range such as 10.0.0.0/16, not {describe(value)}")


def _address(network: Network, offset: int) -> str:
    return str(network.network_address + offset)


def _subnet_size(network: Network, bits: int) -> int:
    if not 0 <= bits <= network.max_prefixlen - network.prefixlen:
        raise EvaluationError(f"the prefix of {network} cannot be extended by {bits} bits")
    return network.num_addresses >> bits


@function("cidrhost", _network, whole)
def cidrhost(network: Network, host: int) -> str:
    if not -network.num_addresses <= host < network.num_addresses:
        raise EvaluationError(f"{network} has no host number {host}")
    return _address(network, host % network.num_addresses)


@function("cidrnetmask", _network)
def cidrnetmask(network: Network) -> str:
    if network.version != 4:
        raise EvaluationError("only an IPv4 range has a netmask")
    return str(network.netmask)


@function("cidrsubnet", _network, whole, whole)
def cidrsubnet(network: Network, bits: int, position: int) -> str:
    size = _subnet_size(network, bits)
    if not 0 <= position < 1 << bits:
        raise EvaluationError(f"{network} extended by {bits} bits has no subnet number {position}")
    return f"{_address(network, position * size)}/{network.prefixlen + bits}"


@function("cidrsubnets", _network, rest=whole)
def cidrsubnets(network: Network, *extensions: int) -> Value:
    subnets = ListValue()
    offset = 0
    for bits in extensions:
        if bits < 1:
            raise EvaluationError("cidrsubnets must extend the prefix by at least one bit")
        size = _subnet_size(network, bits)
        offset += -offset % size
        if offset + size > network.num_addresses:
            raise EvaluationError(f"{network} has no room left for a /{network.prefixlen + bits} subnet")
        subnets.append(f"{_address(network, offset)}/{network.prefixlen + bits}")
        offset += size
    return subnets
