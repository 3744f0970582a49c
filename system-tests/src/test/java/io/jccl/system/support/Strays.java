package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.net.Handshake;
import io.jccl.spi.Credentials;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Connections that do not belong to the job whose loopback port they reach. They stay open until this is closed. */
public final class Strays implements AutoCloseable {
    /** Less than the handshake's own deadline, which would drop a stray whatever it had said. */
    private static final int TIMEOUT_MILLIS = (int) Handshake.PATIENCE.toMillis() * 3 / 4;

    private static final byte[] HTTP_REQUEST =
            "GET /metrics HTTP/1.1\r\nHost: localhost\r\nUser-Agent: monitor\r\nAccept: */*\r\n\r\n"
                    .getBytes(StandardCharsets.US_ASCII);
    private static final byte[] REFUSAL = new byte[32];

    private final byte[] foreignGreeting =
            Handshake.server(Credentials.of("elsewhere")).opening();
    private final List<Socket> open = new ArrayList<>();

    /** Sends all that needs no answer. The last hello is sound, but was made for another connection. */
    public void sendGarbage(InetSocketAddress port, Credentials ofTheJob) throws IOException {
        byte[] hello = Handshake.client(ofTheJob, 0).accept(foreignGreeting);
        byte[] halfHello = Arrays.copyOf(hello, hello.length / 2);
        connect(port).close();
        try (Socket reset = connect(port)) {
            reset.getOutputStream().write(halfHello);
            reset.setSoLinger(true, 0);
        }
        for (byte[] words : List.of(new byte[0], halfHello, HTTP_REQUEST, hello)) {
            connect(port).getOutputStream().write(words);
        }
    }

    /** Expects the port to hang up on an HTTP request, and on a hello made with each of the credentials. */
    public void expectRefusals(InetSocketAddress port, Credentials... foreign) throws IOException {
        Socket browser = connect(port);
        browser.getOutputStream().write(HTTP_REQUEST);
        assertThat(browser.getInputStream().readAllBytes()).hasSameSizeAs(foreignGreeting);
        for (Credentials credentials : foreign) {
            Socket socket = connect(port);
            byte[] greeting = socket.getInputStream().readNBytes(foreignGreeting.length);
            socket.getOutputStream().write(Handshake.client(credentials, 0).accept(greeting));
            assertThat(socket.getInputStream().readNBytes(REFUSAL.length)).isEqualTo(REFUSAL);
            assertThat(socket.getInputStream().read())
                    .as("the end of the stream")
                    .isNegative();
        }
    }

    private Socket connect(InetSocketAddress port) throws IOException {
        assertThat(port.getAddress().isLoopbackAddress())
                .as("%s is on loopback", port)
                .isTrue();
        Socket socket = new Socket();
        open.add(socket);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.connect(port, TIMEOUT_MILLIS);
        return socket;
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : open) {
            socket.close();
        }
    }
}
