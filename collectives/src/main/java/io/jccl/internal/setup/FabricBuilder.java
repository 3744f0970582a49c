package io.jccl.internal.setup;

import io.jccl.SetupException;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.device.Device;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.fabric.Fabric.GpuWindows;
import io.jccl.internal.fabric.Fabric.Route;
import io.jccl.internal.fabric.PeerAccess;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.model.Layout;
import io.jccl.internal.topology.GpuRings;
import io.jccl.internal.transport.UnavailableTransport;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.Log;
import io.jccl.internal.util.Wire;
import io.jccl.schedule.Topology;
import io.jccl.spi.Transport;
import io.jccl.spi.TransportProvider;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Opens transports, best first, until every pair of ranks has one. All ranks do this in step, and decide only from what
 * all have been told. The connecting thread owns it.
 */
final class FabricBuilder {
    private static final String GPU = "nvlink";
    private static final String SHARED_MEMORY = "shm";

    /** Beside those two, the program's own thread spins while it waits for a stream. */
    private static final int CPUS_FOR_TWO_STAGING_THREADS = 3;

    /**
     * Where a rank stands after a transport has opened.
     *
     * @param gap a pair that still has no transport, and why; empty if there is none
     * @param localGap the same for a pair on one host
     */
    private record Standing(boolean usesIt, int slotBytes, String gap, String localGap) {
        void write(DataOutputStream out) throws IOException {
            out.writeBoolean(usesIt);
            out.writeInt(slotBytes);
            Wire.writeText(gap, out);
            Wire.writeText(localGap, out);
        }

        static Standing read(DataInputStream in) throws IOException {
            return new Standing(in.readBoolean(), in.readInt(), in.readUTF(), in.readUTF());
        }
    }

    private final ControlPlane control;
    private final Settings settings;
    private final int rank;
    private final Map<Integer, Route> routes = new TreeMap<>();
    private final List<Transport> opened = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final SortedSet<String> usedByAnyRank = new TreeSet<>();
    private int slotBytes;
    private boolean sharedMemory;

    FabricBuilder(ControlPlane control, Settings settings) {
        this.control = control;
        this.settings = settings;
        this.rank = control.rank();
    }

    Fabric build() {
        List<TransportProvider> providers = Providers.load();
        RankProfile mine = RankProfile.of(
                settings, providers.stream().map(TransportProvider::name).toList());
        List<RankProfile> profiles = gather(mine, RankProfile::write, RankProfile::read);
        RankProfile.checkAgreement(profiles, control.roster());
        Topology topology =
                Topology.of(profiles.stream().map(RankProfile::hostId).toList());
        slotBytes = profiles.stream().mapToInt(RankProfile::maxSlotBytes).min().orElseThrow();
        GpuWindows gpuWindows = gpuWindows(topology, profiles.stream().allMatch(RankProfile::hasGpu));
        PeerAccess peerAccess = peerAccess(settings.variables());
        try {
            connectAll(usable(providers, profiles), topology);
        } catch (RuntimeException | Error e) {
            opened.forEach(Transport::close);
            throw e;
        }
        List<Cpus> cpus = profiles.stream().map(RankProfile::cpus).toList();
        int stagingThreads =
                settings.stagingThreads().orElse(mine.cpus().shareAmong(cpus) >= CPUS_FOR_TWO_STAGING_THREADS ? 2 : 1);
        Layout layout = new Layout(topology, List.copyOf(usedByAnyRank));
        Fabric fabric = new Fabric(
                rank,
                layout,
                List.copyOf(routes.values()),
                slotBytes,
                sharedMemory,
                gpuWindows,
                peerAccess,
                mine.cpus().isCrowded(cpus),
                stagingThreads);
        if (settings.verbose()) {
            Log.info(describe(fabric));
        }
        return fabric;
    }

    private static PeerAccess peerAccess(Variables variables) {
        return new PeerAccess(
                variables.read(Variable.P2P_DISABLE, SettingParsers::flag).orElse(false),
                variables.read(Variable.P2P_FORCE, SettingParsers::flag).orElse(false),
                pciAddresses -> GpuRings.of(variables, pciAddresses));
    }

    /** Looking for GPU buffers costs every call an exchange, which a job that can have none is spared. */
    private GpuWindows gpuWindows(Topology topology, boolean allHaveGpus) {
        List<String> forced = settings.transports();
        if (!forced.equals(List.of(GPU))) {
            return allHaveGpus && (forced.isEmpty() || forced.contains(GPU))
                    ? GpuWindows.ALLOWED
                    : GpuWindows.FORBIDDEN;
        }
        if (topology.hosts() > 1) {
            throw new SetupException("JCCL_TRANSPORT=nvlink cannot reach another host. Add socket.");
        }
        try (Device device = Devices.load()) {
            device.count();
        }
        return GpuWindows.REQUIRED;
    }

    /** GPU windows signal through shared memory, so nvlink brings shm with it. Alone, it leaves the links free. */
    private List<TransportProvider> usable(List<TransportProvider> providers, List<RankProfile> profiles) {
        List<String> forced = settings.transports().equals(List.of(GPU))
                ? List.of()
                : settings.transports().stream()
                        .map(name -> name.equals(GPU) ? SHARED_MEMORY : name)
                        .toList();
        for (int other = 0; other < profiles.size(); other++) {
            for (String name : forced) {
                if (!profiles.get(other).transports().contains(name)) {
                    throw new SetupException("JCCL_TRANSPORT names %s, but %s has no such transport on its class path."
                            .formatted(name, control.roster().name(other)));
                }
            }
        }
        return providers.stream()
                .filter(provider -> forced.isEmpty() || forced.contains(provider.name()))
                .filter(provider -> profiles.stream()
                        .allMatch(profile -> profile.transports().contains(provider.name())))
                .toList();
    }

    private void connectAll(List<TransportProvider> providers, Topology topology) {
        routes.put(rank, new Route("self", new UnavailableTransport(_ -> "a rank needs no link to itself")));
        Optional<String> gap = Optional.of(
                        "the class path has none that all ranks may use; add io.jccl:jccl-transport-socket")
                .filter(_ -> topology.size() > 1);
        for (int i = 0; i < providers.size() && gap.isPresent(); i++) {
            Transport transport = providers.get(i).open(new StartingJob(control, settings, topology), slotBytes);
            List<Standing> standings =
                    gather(connect(providers.get(i).name(), transport, topology), Standing::write, Standing::read);
            if (standings.stream().anyMatch(Standing::usesIt)) {
                usedByAnyRank.add(providers.get(i).name());
            }
            slotBytes = standings.stream().mapToInt(Standing::slotBytes).min().orElseThrow();
            gap = standings.stream()
                    .map(Standing::gap)
                    .filter(text -> !text.isEmpty())
                    .findFirst();
            if (transport.isExpected()) {
                gap.ifPresent(reason -> warnings.add("JCCL uses a slower transport, because " + reason + "."));
            }
            if (providers.get(i).name().equals(SHARED_MEMORY)) {
                Optional<String> localGap = standings.stream()
                        .map(Standing::localGap)
                        .filter(text -> !text.isEmpty())
                        .findFirst();
                sharedMemory = localGap.isEmpty();
                localGap.ifPresent(
                        reason -> warnings.add("JCCL uses a slower transport within a host, because " + reason + "."));
            }
        }
        if (gap.isPresent()) {
            throw new SetupException(
                    "No transport serves (" + settings.binding().getFirst() + "): " + gap.get() + ".");
        }
        if (rank == 0) {
            warnings.forEach(Log::warn);
        }
    }

    private Standing connect(String name, Transport transport, Topology topology) {
        opened.add(transport);
        int reachedBefore = routes.size();
        String gap = "";
        String localGap = "";
        for (int peer = topology.size() - 1; peer >= 0; peer--) {
            Optional<String> obstacle = routes.containsKey(peer) ? Optional.empty() : transport.obstacle(peer);
            if (obstacle.isEmpty()) {
                routes.putIfAbsent(peer, new Route(name, transport));
            } else {
                gap = name + " does not join rank " + rank + " and rank " + peer + ": " + obstacle.get();
                localGap = topology.hostOf(peer) == topology.hostOf(rank) ? gap : localGap;
            }
        }
        if (routes.size() == reachedBefore) {
            opened.removeLast().close();
            return new Standing(false, slotBytes, gap, localGap);
        }
        return new Standing(true, Math.min(slotBytes, transport.slotBytes()), gap, localGap);
    }

    private String describe(Fabric fabric) {
        Map<String, List<Integer>> peers = routes.keySet().stream()
                .filter(peer -> peer != rank)
                .collect(Collectors.groupingBy(
                        peer -> fabric.routes().get(peer).name(), TreeMap::new, Collectors.toList()));
        StringBuilder text = new StringBuilder("JCCL " + control.roster().name(rank) + " of " + fabric.size());
        peers.forEach(
                (name, ranks) -> text.append(", ").append(name).append(" to ").append(Formats.ranks(ranks)));
        settings.topologyFile()
                .ifPresent(file -> text.append(", topology from ").append(file.source()));
        return text + ", slots of " + slotBytes + " bytes, " + settings.terms();
    }

    private <T> List<T> gather(T mine, Wire.Writer<T> writer, Wire.Reader<T> reader) {
        return Wire.allGather(bytes -> control.allGather(bytes, settings.timeout()), mine, writer, reader);
    }
}
