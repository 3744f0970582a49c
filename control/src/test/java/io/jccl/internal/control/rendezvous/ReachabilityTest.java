package io.jccl.internal.control.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.SetupException;
import io.jccl.internal.control.message.PeerInfo;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReachabilityTest {
    private static final Optional<InetAddress> OUTSIDE = Optional.of(InetAddress.ofLiteral("192.0.2.1"));

    @Test
    void ranksBesideTheServerGetTheAddressThatAnotherHostReached() {
        assertThat(Reachability.resolve(peerInfos("0.0.0.0", "192.0.2.2", "0.0.0.0"), OUTSIDE))
                .isEqualTo(peerInfos("192.0.2.1", "192.0.2.2", "192.0.2.1"));
    }

    @Test
    void aJobOnOneHostStaysOnLoopback() {
        assertThat(Reachability.resolve(peerInfos("0.0.0.0", "127.0.0.1"), Optional.empty()))
                .isEqualTo(peerInfos("127.0.0.1", "127.0.0.1"));
    }

    @Test
    void loopbackIsNeverGivenToAnotherHost() {
        assertThatThrownBy(() -> Reachability.resolve(peerInfos("192.0.2.2", "127.0.1.1"), OUTSIDE))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("rank 1 (host, pid 7) is at 127.0.1.1:9", "loopback");
    }

    @Test
    void mixedFamiliesShowBothEnds() {
        assertThatThrownBy(() -> Reachability.resolve(peerInfos("0.0.0.0", "2001:db8::2"), OUTSIDE))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("192.0.2.1:9", "[2001:db8:0:0:0:0:0:2]:9");
    }

    private static List<PeerInfo> peerInfos(String... addresses) {
        return Stream.of(addresses)
                .map(address -> new PeerInfo(1, new InetSocketAddress(InetAddress.ofLiteral(address), 9), "host", 7, 7))
                .toList();
    }
}
