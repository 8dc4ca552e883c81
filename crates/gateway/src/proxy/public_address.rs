//! This module tells public IP addresses from private ones.
//!
//! The proxy uses it to keep an agent away from the worker's own machine and network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Returns whether `address` is routed on the public internet.
pub(super) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    match address.octets() {
        // 0.0.0.0/8 stands for "this network".
        [0, ..] => false,
        // 100.64.0.0/10 is shared among the customers of one carrier.
        [100, 64..128, ..] => false,
        // 192.0.0.0/24 is set aside for internet protocols.
        [192, 0, 0, _] => false,
        // 198.18.0.0/15 is set aside for benchmarks.
        [198, 18..20, ..] => false,
        // Everything from 224.0.0.0 up is multicast, reserved or broadcast.
        [224..=255, ..] => false,
        _ => {
            !(address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_documentation())
        }
    }
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // A NAT64 or 6to4 address holds an IPv4 address, which is where its traffic goes.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        // Only 2000::/3 is assigned for global use.
        [0x2000..0x4000, ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_and_reserved_addresses_are_not_public() {
        for address in [
            "127.0.0.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.17.0.1",
            "192.168.0.1",
            "169.254.0.9",
            "100.64.0.1",
            "255.255.255.255",
            "::1",
            "::",
            "fd00::1",
            "fe80::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:7f00:1::",
        ] {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn globally_routed_addresses_are_public() {
        for address in ["93.184.216.34", "100.128.0.1", "2606:2800::1", "64:ff9b::5db8:d822"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
