package io.jccl.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.internal.net.InterfaceFilter;
import io.jccl.internal.net.Nic;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InterfaceSelectorTest {
    private static final List<Nic> HOST = Nics.parse("""
            lo 127.0.0.1/8, docker0 172.17.0.1/16, cali1a 10.9.0.1/32,
            eth0 10.0.0.1/24, eth0 fd00::1/64, eth0 fe80::1/64,
            eth1 10.0.1.9/24, eth1 10.0.1.1/24, eth1 fd01::1/64,
            ib0 fd02::1/64
            """);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ^docker    | 10.0.1.1 | 10.0.1.1
            ^eth1      | 10.0.1.1 | 10.0.0.1
            =eth0      | 10.0.1.1 | 10.0.0.1
            eth        | 10.0.1.1 | 10.0.1.1 10.0.0.1
            eth        | fd00::1  | fd00::1 fd01::1
            eth,docker | 10.0.0.1 | 10.0.0.1 10.0.1.9
            ib         | 10.0.0.1 | fd02::1
            docker     | 10.0.0.1 | 172.17.0.1
            """)
    void startsFromTheWayToTheRendezvous(String filter, String home, String expected) {
        assertThat(InterfaceSelector.choose(InterfaceFilter.parse(filter), HOST, InetAddress.ofLiteral(home)))
                .extracting(Nic::address)
                .containsExactlyElementsOf(Stream.of(expected.split(" ", -1))
                        .map(InetAddress::ofLiteral)
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"lo", "^docker,cali,eth,ib", "wlan"})
    void aFilterThatLeavesNoWayOutListsWhatThereIs(String filter) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> InterfaceSelector.choose(
                        InterfaceFilter.parse(filter), HOST, InetAddress.ofLiteral("10.0.0.1")))
                .withMessageContaining("eth0 (IPv4), eth0 (IPv6)");
    }
}
