package io.jccl.internal.net;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.util.Locale;

/** The kinds of IP address, in the order in which JCCL prefers them. */
public enum AddressFamily {
    IPV4,
    IPV6;

    public static AddressFamily of(InetAddress address) {
        return address instanceof Inet4Address ? IPV4 : IPV6;
    }

    /** Parses {@code JCCL_SOCKET_FAMILY}. */
    public static AddressFamily parse(String text) {
        return switch (text.toUpperCase(Locale.ROOT)) {
            case "AF_INET" -> IPV4;
            case "AF_INET6" -> IPV6;
            default -> throw new IllegalArgumentException("Write AF_INET or AF_INET6.");
        };
    }

    /** Returns whether this JVM has sockets of this family. The kernel, or a system property, can turn IPv6 off. */
    public boolean isUsable() {
        try {
            SocketChannel.open(this == IPV4 ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6)
                    .close();
            return true;
        } catch (UnsupportedOperationException turnedOff) {
            return false;
        } catch (IOException forWhoeverNeedsTheSocketToReport) {
            return true;
        }
    }

    @Override
    public String toString() {
        return this == IPV4 ? "IPv4" : "IPv6";
    }
}
