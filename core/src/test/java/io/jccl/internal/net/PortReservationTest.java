package io.jccl.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PortReservationTest {
    @Test
    void rankZeroCanListenOnTheReservedPort() throws IOException {
        try (PortReservation reserved = new PortReservation(PortRange.ANY);
                ServerSocket listener = listen(reserved.port(), true);
                Socket client = new Socket(listener.getInetAddress(), reserved.port());
                Socket accepted = listener.accept()) {
            assertThat(accepted.getPort()).isEqualTo(client.getLocalPort());
        }
    }

    @Test
    void thePortIsHeldUntilTheReservationCloses() throws IOException {
        int port;
        try (PortReservation reserved = new PortReservation(PortRange.ANY)) {
            port = reserved.port();
            assertThatExceptionOfType(BindException.class).isThrownBy(() -> listen(port, false));
        }
        listen(port, false).close();
    }

    @Test
    void thePortLiesInTheRange() throws IOException {
        try (PortReservation reserved = new PortReservation(new PortRange(19_000, 19_099))) {
            assertThat(reserved.port()).isBetween(19_000, 19_099);
        }
    }

    /** Were ports picked blindly from Linux's 28,000, so many jobs would all but surely share one. */
    @Test
    void jobsDoNotGetEachOthersPorts() throws IOException {
        List<PortReservation> jobs = new ArrayList<>();
        try {
            for (int i = 0; i < 800; i++) {
                jobs.add(new PortReservation(PortRange.ANY));
            }
            assertThat(jobs).extracting(PortReservation::port).doesNotHaveDuplicates();
        } finally {
            for (PortReservation job : jobs) {
                job.close();
            }
        }
    }

    private static ServerSocket listen(int port, boolean reuseAddress) throws IOException {
        ServerSocket socket = new ServerSocket();
        try {
            socket.setReuseAddress(reuseAddress);
            socket.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
