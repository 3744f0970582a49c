package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jccl.CommunicatorBuilder;
import io.jccl.ReduceOp;
import io.jccl.SetupException;
import io.jccl.internal.net.Addresses;
import io.jccl.system.support.Listeners;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.net.InetAddress;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What loopback can show of addresses and sockets. .ci/cluster shows the rest, between hosts. */
class AddressesTest {
    @ParameterizedTest
    @ValueSource(strings = {"localhost", "[::1]"})
    void aRendezvousThatMeansLoopbackStaysThere(String host) throws IOException {
        assumeTrue(!host.contains(":") || Addresses.isOwn(InetAddress.ofLiteral(host)), "needs IPv6");
        Listeners listeners = new Listeners();
        try (ProcessRanks port = new ProcessRanks();
                LocalRanks job = new LocalRanks(Threads.results(
                        2,
                        rank -> builderOf(rank, port.rendezvous().replace("127.0.0.1", host))
                                .connect()))) {
            job.run(comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1));
            assertThat(listeners.await(4)).allMatch(open -> open.getAddress().isLoopbackAddress());
        }
    }

    @Test
    void ranksThatAskForDifferentNumbersOfSocketsStillAgree() {
        int count = 300_000;
        try (LocalRanks job =
                LocalRanks.start(3, rank -> Wiring.SOCKET.builder(rank).sockets(2 + rank))) {
            job.run(comm -> {
                int[] values = IntStream.range(0, count).toArray();
                comm.allReduce(values, ReduceOp.SUM);
                assertThat(values)
                        .isEqualTo(IntStream.range(0, count).map(i -> 3 * i).toArray());
            });
        }
    }

    static Stream<Arguments> badSettings() {
        return Stream.of(
                bad("JCCL_NSOCKS_PERTHREAD is \"0\"", builder -> builder.sockets(0)),
                bad("from 1 to 64", builder -> builder.sockets(65)),
                bad("AF_INET or AF_INET6", builder -> builder.socketFamily("IPX")),
                bad("JCCL_SOCKET_ADDR is \"0.0.0.0\"", builder -> builder.socketAddress("0.0.0.0")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("badSettings")
    void oneRanksBadSettingIsNamedOnBoth(String message, UnaryOperator<CommunicatorBuilder> spoil) {
        String id = Wiring.SOCKET.builder(0).newId();
        assertThat(Threads.errors(2, rank -> {
                    CommunicatorBuilder builder =
                            Wiring.SOCKET.builder(rank).rank(rank).size(2);
                    return (rank == 1 ? spoil.apply(builder) : builder).connect(id);
                }))
                .allSatisfy(error ->
                        assertThat(error).isInstanceOf(SetupException.class).hasMessageContaining(message));
    }

    private static Arguments bad(String message, UnaryOperator<CommunicatorBuilder> spoil) {
        return Arguments.of(message, spoil);
    }

    private static CommunicatorBuilder builderOf(int rank, String rendezvous) {
        return Wiring.SOCKET
                .builder(rank)
                .rank(rank)
                .size(2)
                .secret("a test of addresses")
                .rendezvous(rendezvous);
    }
}
