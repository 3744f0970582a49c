package io.jccl.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.SetupException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InterfaceFilterTest {
    private static final List<Nic> HOST = List.of(
            nic("lo", "127.0.0.1"),
            nic("docker0", "192.0.2.1"),
            nic("br-12ab", "192.0.2.2"),
            nic("eth1", "fe80::1"),
            nic("eth1", "2001:db8::1"),
            nic("eth10", "192.0.2.10"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            eth1         | 192.0.2.10
            =eth1        | 2001:db8::1
            ^docker      | 192.0.2.10
            ^eth         | 192.0.2.2
            ^=eth1,eth10 | 192.0.2.2
            ib, lo       | 127.0.0.1
            """)
    void prefersARealInterfaceAndIpv4(String filter, String address) {
        assertThat(InterfaceFilter.parse(filter).select(HOST).getFirst().address())
                .isEqualTo(InetAddress.ofLiteral(address));
    }

    @ParameterizedTest
    @CsvSource({"tunl0", "br-0a1b", "cali0a1b", "docker0", "veth0a1b", "virbr0", "flannel.1", "cni0", "lo"})
    void aContainerHostsOwnInterfacesComeAfterTheRealOne(String name) {
        Nic real = nic("wlp3s0", "192.0.2.9");
        assertThat(InterfaceFilter.ANY.select(List.of(nic(name, name.equals("lo") ? "127.0.0.1" : "192.0.2.1"), real)))
                .first()
                .isEqualTo(real);
    }

    @Test
    void theFasterInterfaceComesFirst() {
        Nic fast = new Nic("ib0", InetAddress.ofLiteral("192.0.2.2"), 24, 100_000);
        assertThat(InterfaceFilter.ANY.select(List.of(nic("eth0", "192.0.2.1"), fast)))
                .first()
                .isEqualTo(fast);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"^docker,br,eth", "lo"})
    void otherHostsAreNeverOfferedLoopback(String filter) {
        assertThat(InterfaceFilter.parse(filter).selectOutward(HOST)).isEmpty();
    }

    @Test
    void aFamilyLeavesItsOwnAddressesButNoLinkLocalOne() {
        assertThat(InterfaceFilter.ANY.only(AddressFamily.parse("af_inet6")).select(HOST))
                .containsExactly(nic("eth1", "2001:db8::1"));
    }

    @Test
    void aFilterThatMatchesNothingListsWhatThereIs() {
        assertThatThrownBy(() -> InterfaceFilter.parse("nonesuch").choose())
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("JCCL_SOCKET_IFNAME", "lo (IPv4)");
    }

    private static Nic nic(String name, String address) {
        return new Nic(name, InetAddress.ofLiteral(address), 24, 1000);
    }
}
