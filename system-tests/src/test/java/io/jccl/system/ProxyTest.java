package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.support.Hosts;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.ScriptedRanks;
import io.jccl.system.support.SideBySide;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The ranks share the first host, but reach each other's ports only through a TCP proxy on the second. */
@Tag("heavy")
@SideBySide
class ProxyTest {
    private static final int FIRST_PORT = 20_000;
    private static final int LAST_PORT = 20_007;
    private static final Map<String, String> THROUGH_PROXY =
            Map.of("JCCL_SOCKET_ADDR", "192.0.2.2", "JCCL_PORT_RANGE", FIRST_PORT + "-" + LAST_PORT);

    @AutoClose
    private final Hosts hosts = new Hosts();

    @AutoClose
    private final ProcessRanks proxy = new ProcessRanks();

    ProxyTest() throws IOException {}

    /** Passes each connection on to the same port of the first host. */
    public static final class Forwarder {
        private Forwarder() {}

        public static void main(String[] arguments) throws IOException {
            for (int port = FIRST_PORT; port <= LAST_PORT; port++) {
                ServerSocket listener = new ServerSocket(port);
                Thread.ofPlatform().start(() -> serve(listener));
            }
            System.out.println("listening");
        }

        private static void serve(ServerSocket listener) {
            try {
                while (true) {
                    Socket client = listener.accept();
                    Thread.ofPlatform().start(() -> forward(client));
                }
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }

        private static void forward(Socket client) {
            try (client;
                    Socket server = new Socket("192.0.2.1", client.getLocalPort())) {
                Thread.ofPlatform().start(() -> copy(server, client));
                copy(client, server);
            } catch (IOException refused) {
                // The client sees its connection close, as with any proxy.
            }
        }

        private static void copy(Socket from, Socket to) {
            try (to) {
                from.getInputStream().transferTo(to.getOutputStream());
            } catch (IOException closed) {
                // The other direction has ended first.
            }
        }
    }

    @BeforeEach
    void startProxy() throws IOException {
        List<String> command = ProcessRanks.quickCommand(Forwarder.class);
        command.addAll(0, hosts.prefix(1));
        proxy.awaitOutput(proxy.add(0, 1, Map.of(), command), "listening");
    }

    @Test
    void neitherSideOfAStoppedProxyGoesOnAndBothAreToldWhy() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, THROUGH_PROXY, "10m", 0, 0)) {
            proxy.process(0).destroyForcibly().waitFor();
            assertThat(job.run("shrink 1", 0, 1))
                    .allSatisfy(outcome -> assertThat(outcome).contains("may be alive", "a proxy or NAT"));
        }
    }

    @Test
    void aMajorityStillLeavesBehindARankThatDiesBehindAProxy() throws Exception {
        try (ScriptedRanks job = new ScriptedRanks(hosts, THROUGH_PROXY, "10m", 0, 0, 0)) {
            job.kill(0);
            assertThat(job.run("sum 1", 1, 2))
                    .allSatisfy(outcome -> assertThat(outcome).containsPattern("RankFailedException: Rank 0 \\("));
            assertThat(job.run("shrink 1", 1, 2)).containsOnly("size 2");
            assertThat(job.run("sum 1", 1, 2)).containsOnly("size 2");
        }
    }
}
