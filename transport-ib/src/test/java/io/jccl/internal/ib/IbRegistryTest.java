package io.jccl.internal.ib;

import static io.jccl.internal.ib.FakeAdapter.host;
import static io.jccl.internal.ib.FakeAdapter.roce;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.transport.GpuExposure;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which buffers are registered, how and where, on a made-up PCI tree. No address is ever touched. */
class IbRegistryTest {
    private static final String GPU = "0000:03:00.0";
    private static final String SWITCH = "pci0000:00/0000:00:01.0/0000:01:00.0/";
    private static final long ADDRESS = 1_000_000_512;
    private static final long PAGE = 1_000_000_000;
    private static final long BYTES = 1 << 20;

    @TempDir
    Path root;

    private final FakeAdapter near = roce("mlx5_0", "10.0.0.1");
    private final FakeAdapter far = roce("mlx5_1", "10.0.1.1");
    private Memlock memlock = new Memlock(Long.MAX_VALUE, false);

    @BeforeEach
    void buildTree() throws IOException {
        plugIn("bus/pci/devices/" + GPU, SWITCH + "0000:02:00.0/" + GPU, 0);
        plugIn("class/infiniband/mlx5_0/device", SWITCH + "0000:02:01.0/0000:04:00.0", 0);
        plugIn("class/infiniband/mlx5_1/device", "pci0000:80/0000:80:01.0/0000:81:00.0", 1);
    }

    @Test
    void aTopologyFileOverrulesSysfs() throws IOException {
        Path file = Files.writeString(root.resolve("topology.xml"), """
                <system><cpu numaid="1"><pci busid="ffff:ff:01.0">
                  <pci busid="0000:03:00.0"/><pci busid="0000:81:00.0"/>
                </pci></cpu></system>
                """);
        buffers("NCCL_TOPO_FILE=" + file).register(ADDRESS, BYTES, gpu(9, true));
        assertThat(near.regions).isEmpty();
        assertThat(far.regions).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"LOC, 0, 0", "PIX, 1, 0", "PHB, 1, 0", "SYS, 1, 1"})
    void gpuMemoryGoesToTheAdaptersWithinTheLevel(String level, int onNear, int onFar) {
        buffers("NCCL_NET_GDR_LEVEL=" + level).register(ADDRESS, BYTES, gpu(9, true));
        assertThat(near.regions).hasSize(onNear);
        assertThat(far.regions).hasSize(onFar);
    }

    @Test
    void aLinkUsesOnlyTheRailsThatReachTheGpu() {
        IbContext context = context();
        IbRegistry buffers = new IbRegistry(context, root, () -> {});
        buffers.register(ADDRESS, BYTES, gpu(9, true));
        BufferKeys both = new BufferKeys(context.ports().usable().reversed());
        assertThat(both.point(buffers.source(ADDRESS, BYTES))).isTrue();
        assertThat(both.rails()).isEqualTo(0b10);
        assertThat(new BufferKeys(context.ports().usable().subList(1, 2)).point(buffers.source(ADDRESS, BYTES)))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "9, true, true, dma-buf 9 at " + PAGE,
        "9, false, true, address " + ADDRESS,
        "-1, true, true, address " + ADDRESS,
        "9, false, false, ''"
    })
    void aDmaBufIsTriedFirstThenPeermemThenStaging(int dmaBuf, boolean takesDmaBufs, boolean hasPeermem, String how) {
        near.takesDmaBufs = takesDmaBufs;
        near.takesAddresses = hasPeermem;
        buffers().register(ADDRESS, BYTES, gpu(dmaBuf, true));
        assertThat(String.join("", near.regions)).isEqualTo(how);
    }

    @Test
    void aChunkAboveTheReadLimitLeavesTheGpuThroughTheHostButArrivesDirectly() {
        IbRegistry buffers = buffers("JCCL_NET_GDR_READ_LIMIT=32K");
        buffers.register(ADDRESS, BYTES, gpu(9, true));
        assertThat(buffers.source(ADDRESS, 32_768)).isNotNull();
        assertThat(buffers.source(ADDRESS, 32_769)).isNull();
        assertThat(buffers.sink(ADDRESS, 32_769)).isNotNull();
    }

    @Test
    void aGpuThatDoesNotOrderWritesIsOnlyRead() {
        IbRegistry buffers = buffers();
        buffers.register(ADDRESS, BYTES, gpu(9, false));
        assertThat(buffers.source(ADDRESS, BYTES)).isNotNull();
        assertThat(buffers.sink(ADDRESS, BYTES)).isNull();
    }

    @Test
    void hostMemoryIsKnownFromItsRegistrationToItsEndAndNoLonger() {
        IbRegistry buffers = buffers();
        for (long place : new long[] {2, 0, 4}) {
            buffers.register(memory(ADDRESS + place * BYTES));
        }
        assertThat(buffers.source(ADDRESS + 2 * BYTES + 1, BYTES - 1)).isNotNull();
        assertThat(buffers.source(ADDRESS + 2 * BYTES + 1, BYTES)).isNull();
        assertThat(buffers.source(ADDRESS - 1, BYTES)).isNull();
        assertThat(buffers.source(ADDRESS, IbRegistry.WORTHWHILE_HOST_BYTES - 1))
                .isNull();
        buffers.deregister(ADDRESS + 2 * BYTES);
        assertThat(buffers.source(ADDRESS + 2 * BYTES, BYTES)).isNull();
        assertThat(far.regions).containsExactly("address " + ADDRESS, "address " + (ADDRESS + 4 * BYTES));
        buffers.close();
        buffers.register(memory(ADDRESS));
        assertThat(far.regions).isEmpty();
    }

    @Test
    void aBufferThatOneAdapterRefusesIsRegisteredOnNone() {
        far.takesAddresses = false;
        IbRegistry buffers = buffers();
        buffers.register(memory(ADDRESS));
        assertThat(buffers.source(ADDRESS, BYTES)).isNull();
        assertThat(near.regions).isEmpty();
    }

    @Test
    void buffersLeaveTheLinksTheirShareOfTheMemlockLimit() {
        memlock = new Memlock(context().bytesToLock(Integer.MAX_VALUE) + 3 * BYTES, false);
        IbRegistry buffers = buffers();
        buffers.register(memory(ADDRESS));
        buffers.register(memory(ADDRESS + BYTES));
        assertThat(near.regions).containsExactly("address " + ADDRESS);
        buffers.deregister(ADDRESS);
        buffers.register(memory(ADDRESS + 2 * BYTES));
        assertThat(near.regions).containsExactly("address " + (ADDRESS + 2 * BYTES));
    }

    private IbRegistry buffers(String... variables) {
        return new IbRegistry(context(variables), root, () -> {});
    }

    private IbContext context(String... variables) {
        FakeJob job = FakeJob.with(variables);
        IbSettings settings = IbSettings.read(job::setting);
        IbPorts ports = IbPorts.open(host(near, far), settings, List::of);
        IbPeerInfo info = IbPeerInfo.of(ports, settings);
        return new IbContext(job, settings, ports, new RailPairing(List.of(info, info)), memlock, 1 << 18);
    }

    private void plugIn(String link, String path, int numaNode) throws IOException {
        Path device = Files.createDirectories(root.resolve("sys/devices/" + path));
        Files.writeString(device.resolve("numa_node"), numaNode + "\n");
        Files.writeString(device.resolve("class"), path.endsWith(GPU) ? "0x030200" : "0x020700");
        Files.createDirectories(root.resolve("sys/" + link).getParent());
        Files.createSymbolicLink(root.resolve("sys/" + link), device);
    }

    private static GpuExposure gpu(int dmaBuf, boolean ordersWrites) {
        return new GpuExposure(GPU, ordersWrites, dmaBuf, PAGE, BYTES + 4096, () -> {});
    }

    private static MemorySegment memory(long address) {
        return MemorySegment.ofAddress(address).reinterpret(BYTES);
    }
}
