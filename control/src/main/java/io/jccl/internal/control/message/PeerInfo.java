package io.jccl.internal.control.message;

import java.net.InetSocketAddress;

/**
 * A rank's identity and address.
 *
 * @param id a random number that stays the same when the rank's number changes
 * @param address where its control plane listens
 */
public record PeerInfo(long id, InetSocketAddress address, String host, long pid) {

    public boolean sharesProcessWith(PeerInfo other) {
        return pid == other.pid && host.equals(other.host);
    }

    /** Returns where the rank runs, as in {@code (node07, pid 5121)}. */
    public String location() {
        return "(" + host + ", pid " + pid + ")";
    }
}
