package io.jccl.internal.cli.hosts;

import java.net.InetAddress;
import java.util.regex.Pattern;

/**
 * A host, and how to log in there.
 *
 * @param name a host name, an ssh alias, or an address without brackets
 * @param user empty to leave the choice to ssh
 * @param sshPort 0 to leave the choice to ssh
 */
public record Host(String name, String user, int sshPort) {
    /** A host or user name must not look like an option to ssh, or hold characters special to a ProxyCommand. */
    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,252}");

    private static final Pattern USER = Pattern.compile("(\\w[\\w.@-]*)?");

    public static final Host LOCALHOST = new Host("localhost", "", 0);

    public Host {
        if (!NAME.matcher(name).matches() && !isIpv6(name)) {
            throw new IllegalArgumentException(Quotes.around(name) + " is no host name or address.");
        }
        if (!USER.matcher(user).matches()) {
            throw new IllegalArgumentException(Quotes.around(user) + " is no login name.");
        }
    }

    static boolean isIpv6(String text) {
        if (!text.contains(":") || !text.matches("[\\p{XDigit}:.]+")) {
            return false;
        }
        try {
            var _ = InetAddress.ofLiteral(text);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
