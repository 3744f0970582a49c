package io.jccl.internal.control.message;

import java.net.InetSocketAddress;

/**
 * How a rank is reached, and what messages call it.
 *
 * @param id random; it identifies the rank whatever its number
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
