package io.jccl.internal.ib;

import java.net.InetAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The IP addresses that share a prefix. */
record AddressRange(InetAddress base, int prefixBits) {
    private static final Pattern CIDR =
            Pattern.compile("([0-9]{1,3}(?:\\.[0-9]{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]*)/([0-9]{1,3})");

    static AddressRange parse(String text) {
        Matcher parts = CIDR.matcher(text);
        try {
            if (parts.matches()) {
                AddressRange range =
                        new AddressRange(InetAddress.ofLiteral(parts.group(1)), Integer.parseInt(parts.group(2)));
                if (range.prefixBits <= range.base.getAddress().length * Byte.SIZE) {
                    return range;
                }
            }
        } catch (IllegalArgumentException noAddress) {
            // Reported below.
        }
        throw new IllegalArgumentException(
                "Write an address and the length of its prefix, as in 10.4.0.0/16 or fd00::/64.");
    }

    boolean holds(InetAddress address) {
        return address.getAddress().length == base.getAddress().length
                && subnet(address).equals(subnet(base));
    }

    @Override
    public String toString() {
        return base.getHostAddress() + "/" + prefixBits;
    }

    private String subnet(InetAddress address) {
        return new HostAddress("", address, prefixBits).subnet();
    }
}
