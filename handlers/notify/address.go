package notify

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

var errPrivateAddress = errors.New("the address is not public")

var (
	// nat64 and sixToFour hold IPv4 addresses, to which a gateway forwards.
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
	// globalIPv6 is the only part of IPv6 that is given out for the internet.
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// reserved is what netip counts as global and not private, but is no host on the internet.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's services for its own machines
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
	}
)

// isPublic reports whether an address is that of a host on the internet.
func isPublic(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	bytes := ip.As16()
	switch {
	case nat64.Contains(ip):
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case sixToFour.Contains(ip):
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	case ip.Is6() && !globalIPv6.Contains(ip), !ip.IsGlobalUnicast(), ip.IsPrivate():
		return false
	default:
		return !slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(ip) })
	}
}

// refusePrivate is a dialer's Control. It sees each address after the name is resolved, so no DNS answer gets around it.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || !isPublic(target.Addr()) {
		return errPrivateAddress
	}
	return nil
}
