package io.jccl.system.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback port that passes connections on to another, and records all that is sent in either direction. */
public final class Relay implements AutoCloseable {
    private final ServerSocket port = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final List<StringBuffer> directions = new CopyOnWriteArrayList<>();

    public Relay() throws IOException {}

    /** Starts to relay, and returns the address to connect to in the target's place. */
    public InetSocketAddress to(InetSocketAddress target) {
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Socket client = port.accept();
                    Socket server = new Socket(target.getAddress(), target.getPort());
                    Thread.startVirtualThread(() -> copy(client, server));
                    Thread.startVirtualThread(() -> copy(server, client));
                }
            } catch (IOException closed) {
                // The test is over.
            }
        });
        return (InetSocketAddress) port.getLocalSocketAddress();
    }

    /** Returns what has passed, with a character for each byte. */
    public String traffic() {
        return String.join("", directions);
    }

    @SuppressWarnings("JdkObsolete") // Another thread reads the record.
    private void copy(Socket from, Socket to) {
        StringBuffer record = new StringBuffer();
        directions.add(record);
        byte[] bytes = new byte[4096];
        try (from;
                to) {
            for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
                record.append(new String(bytes, 0, count, StandardCharsets.ISO_8859_1));
                to.getOutputStream().write(bytes, 0, count);
            }
        } catch (IOException hungUp) {
            // The other direction has closed both sockets.
        }
    }

    @Override
    public void close() throws IOException {
        port.close();
    }
}
