package io.jccl.internal.control.message;

import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;

/**
 * How a rank is reached, and what messages call it.
 *
 * @param id random; it identifies the rank whatever its number
 * @param address where its control plane listens
 */
public record PeerInfo(long id, InetSocketAddress address, String host, long pid) {
    public void write(DataOutputStream out) throws IOException {
        out.writeLong(id);
        Wire.writeAddress(address, out);
        Wire.writeText(host, out);
        out.writeLong(pid);
    }

    public static PeerInfo read(DataInputStream in) throws IOException {
        return new PeerInfo(in.readLong(), Wire.readAddress(in), in.readUTF(), in.readLong());
    }

    public boolean sharesProcessWith(PeerInfo other) {
        return pid == other.pid && host.equals(other.host);
    }

    /** Returns where the rank runs, as in {@code (node07, pid 5121)}. */
    public String location() {
        return "(" + host + ", pid " + pid + ")";
    }
}
