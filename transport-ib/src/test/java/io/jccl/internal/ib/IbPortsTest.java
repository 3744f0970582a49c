package io.jccl.internal.ib;

import static io.jccl.internal.ib.FakeAdapter.gid;
import static io.jccl.internal.ib.FakeAdapter.host;
import static io.jccl.internal.ib.FakeAdapter.roce;
import static io.jccl.internal.ib.FakeJob.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.ib.verbs.Gid;
import io.jccl.internal.ib.verbs.LinkLayer;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IbPortsTest {
    /** As in a container: the gaps are other namespaces' entries. */
    private static final List<Gid> TABLE = List.of(
            gid(0, "fe80::1", false),
            gid(1, "fe80::1", true),
            gid(3, "169.254.0.9", true),
            gid(6, "10.0.0.7", false),
            gid(7, "10.0.0.7", true),
            gid(11, "fd00::7", true),
            gid(12, "10.4.1.7", true));

    @Test
    void whatCannotServeIsSkippedWithItsReason() {
        FakeAdapter locked = roce("mlx5_0", "10.0.0.1");
        locked.opens = false;
        FakeAdapter down = roce("mlx5_1", "10.0.1.1");
        down.active = false;
        FakeAdapter foreign = roce("mlx5_3", "10.0.3.1");
        foreign.gids = List.of();
        FakeAdapter unwanted = roce("irdma0", "10.0.4.1");
        IbPorts ports = IbPorts.open(
                host(roce("mlx5_10", "10.0.10.1"), locked, down, roce("mlx5_2", "10.0.2.1"), foreign, unwanted),
                settings("JCCL_IB_HCA=mlx5"),
                List::of);
        assertThat(ports.usable()).map(port -> port.info().name()).containsExactly("mlx5_2:1", "mlx5_10:1");
        assertThat(ports.skipped())
                .containsExactly(
                        "irdma0: JCCL_IB_HCA leaves it out",
                        "mlx5_0: ibv_open_device failed (Permission denied)",
                        "mlx5_1:1: the port is down",
                        "mlx5_3:1: none of its GIDs can be read; it may belong to another network namespace");
        assertThat(unwanted.open).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "NCCL_IB_GID_INDEX=-1, 7",
        "NCCL_IB_ADDR_FAMILY=AF_INET6, 11",
        "NCCL_IB_ROCE_VERSION_NUM=1, 6",
        "NCCL_IB_ADDR_RANGE=10.4.0.0/23, 12",
        "NCCL_IB_ADDR_RANGE=10.4.1.7/32, 12",
        "NCCL_IB_ADDR_RANGE=0.0.0.0/0, 7",
        "NCCL_IB_ADDR_RANGE=fd00::/8, 11",
        "NCCL_IB_GID_INDEX=1, 1"
    })
    void theGidIsChosenByTypeAndAddress(String setting, int index) {
        assertThat(withGids(TABLE, setting).usable().getFirst().info().gid().index())
                .isEqualTo(index);
    }

    @Test
    void aRoutableAddressOfTheOtherFamilyBeatsALinkLocalOne() {
        IbPorts ports = withGids(List.of(TABLE.get(1), TABLE.get(2), TABLE.get(5)));
        assertThat(ports.usable().getFirst().info().gid().index()).isEqualTo(11);
    }

    @Test
    void aMissingGidIsNamedBesideThoseThatThereAre() {
        assertThat(withGids(TABLE, "JCCL_IB_GID_INDEX=5").skipped().getFirst())
                .contains("no GID 5, which JCCL_IB_GID_INDEX names", "7 = 10.0.0.7 v2");
        assertThat(withGids(List.of(TABLE.get(3))).skipped().getFirst())
                .contains("no GID for RoCE v2 (it has 6 = 10.0.0.7 v1)");
    }

    @Test
    void anAddressRangeLeavesOtherPortsOutUnlessAGidIsNamed() {
        String range = "JCCL_IB_ADDR_RANGE=10.4.0.0/24";
        assertThat(withGids(TABLE, range).skipped().getFirst())
                .contains("no GID for RoCE v2 in 10.4.0.0/24, which JCCL_IB_ADDR_RANGE names", "12 = 10.4.1.7");
        assertThat(withGids(TABLE, range, "JCCL_IB_GID_INDEX=7").usable()).hasSize(1);
    }

    @Test
    void aPortOutsideThePartitionIsSkipped() {
        FakeAdapter member = FakeAdapter.infiniband("mlx5_0", "fe80::1", 1);
        member.partitions = 2;
        IbPorts ports = IbPorts.open(
                host(member, FakeAdapter.infiniband("mlx5_1", "fe80::2", 2)), settings("NCCL_IB_PKEY=1"), List::of);
        assertThat(ports.usable()).map(port -> port.info().name()).containsExactly("mlx5_0:1");
        assertThat(ports.skipped())
                .containsExactly("mlx5_1:1: its table of partition keys has none at index 1, which JCCL_IB_PKEY names");
    }

    @Test
    void anIwarpPortHasTheAddressOfTheInterfaceWithItsMac() {
        FakeAdapter adapter = roce("cxgb4_0", "10.0.0.1");
        adapter.layer = LinkLayer.IWARP;
        adapter.gids = List.of(gid(0, "7:4311:2233::", false));
        List<HostAddress> addresses = List.of(
                new HostAddress("020000000001", InetAddress.ofLiteral("10.1.0.1"), 16),
                new HostAddress("000743112233", InetAddress.ofLiteral("fe80::2"), 64),
                new HostAddress("000743112233", InetAddress.ofLiteral("10.2.0.1"), 16));
        assertThat(IbPorts.open(host(adapter), settings(), () -> addresses)
                        .usable()
                        .getFirst()
                        .info())
                .hasToString("cxgb4_0:1 (iWARP, 10.2.0.1)");
        assertThat(IbPorts.open(host(adapter), settings(), () -> addresses.subList(0, 2))
                        .skipped())
                .containsExactly("cxgb4_0:1: its network interface has no IP address");
        assertThat(IbPorts.open(host(adapter), settings("JCCL_IB_ADDR_RANGE=10.1.0.0/16"), () -> addresses)
                        .skipped()
                        .getFirst())
                .contains("has no IP address in 10.1.0.0/16");
    }

    private static IbPorts withGids(List<Gid> table, String... variables) {
        FakeAdapter adapter = roce("mlx5_0", "10.0.0.7");
        adapter.gids = table;
        return IbPorts.open(host(adapter), settings(variables), List::of);
    }
}
