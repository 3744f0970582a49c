package io.jccl.internal.net;

import io.jccl.SetupException;
import io.jccl.internal.util.OpenFiles;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.ThreadLocalRandom;

/** The ports on which a rank may listen. */
public record PortRange(int first, int last) {
    /** Lets the kernel choose. */
    public static final PortRange ANY = only(0);

    /** All ranks of a job connect at once; the kernel lowers this to its own limit. */
    private static final int BACKLOG = 65_535;

    public static PortRange only(int port) {
        return new PortRange(port, port);
    }

    public static PortRange parse(String text) {
        if (text.matches("[0-9]{1,5} *- *[0-9]{1,5}")) {
            String[] ends = text.split(" *- *", -1);
            PortRange range = new PortRange(Integer.parseInt(ends[0]), Integer.parseInt(ends[1]));
            if (range.first >= 1 && range.first <= range.last && range.last <= 65_535) {
                return range;
            }
        }
        throw new IllegalArgumentException("Write two ports, the lower first, as in 40000-40100.");
    }

    /** Returns a socket that listens on a free port of the range. */
    public ServerSocketChannel listen(InetAddress address) {
        int count = last - first + 1;
        int start = ThreadLocalRandom.current().nextInt(count);
        for (int tried = 0; ; tried++) {
            InetSocketAddress candidate = new InetSocketAddress(address, first + (start + tried) % count);
            try {
                return bind(candidate);
            } catch (IOException e) {
                if (!(e instanceof BindException) || tried + 1 == count) {
                    String advice = count > 1
                            ? " Nor on any other port of JCCL_PORT_RANGE; each rank needs two, or three with RDMA."
                            : "";
                    throw new SetupException(
                            "JCCL cannot listen on " + Addresses.format(candidate) + ": " + e.getMessage() + "."
                                    + advice + OpenFiles.advice(),
                            e);
                }
            }
        }
    }

    private static ServerSocketChannel bind(InetSocketAddress address) throws IOException {
        ServerSocketChannel socket = ServerSocketChannel.open();
        try {
            // So that a job can start on the port of one that has just ended.
            return socket.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address, BACKLOG);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
