package io.jccl.internal.control.message;

import java.net.InetSocketAddress;

/**
 * A rank's identity and address.
 *
 * @param id a random number that stays the same when the rank's number changes
 * @param address where its control plane listens
 * @param process a random number for its JVM, since containers can have the same host name and process id
 */
public record PeerInfo(long id, InetSocketAddress address, String host, long pid, long process) {

    public boolean sharesProcessWith(PeerInfo other) {
        return process == other.process;
    }

    /** Returns where the rank runs, as in {@code (node07, pid 5121)}. */
    public String location() {
        return "(" + host + ", pid " + pid + ")";
    }
}
