package io.jccl.internal.topology;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.util.Downcalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Queries NVML, NVIDIA's management library, which needs no CUDA context. One thread uses an instance, once. */
public final class Nvml {

    private static final String LIBRARY = "libnvidia-ml.so.1";
    private static final int SUCCESS = 0;
    private static final int DRIVER_NOT_LOADED = 9;
    private static final int FUNCTION_NOT_FOUND = 13;
    private static final int VERSION_MISMATCH = 18;
    /** No GPU has this many links. A query for a link that does not exist fails harmlessly. */
    private static final int MOST_LINKS = 36;

    private static final int LINK_ENABLED = 1;
    private static final int REMOTE_IS_SWITCH = 2;
    private static final int PEER_READ = 0;
    private static final int PEER_WRITE = 1;
    private static final int PEER_OK = 0;
    /** The offset of {@code busId} in {@code nvmlPciInfo_t}. */
    private static final long BUS_ID_OFFSET = 36;

    private static final long RESULT_BYTES = 256;

    private final SymbolLookup symbols;
    /** Where each function leaves its result. */
    private final MemorySegment result;

    private Nvml(SymbolLookup symbols, Arena arena) {
        this.symbols = symbols;
        result = arena.allocate(RESULT_BYTES, Long.BYTES);
    }

    /** Loads no native code on a machine without the driver. */
    public static DriverReport report() {
        if (Stream.of("/dev/nvidiactl", "/dev/dxg").noneMatch(device -> Files.exists(Path.of(device)))) {
            return DriverReport.missing("there is no /dev/nvidiactl");
        }
        try {
            return Downcalls.load(LIBRARY)
                    .map(Nvml::report)
                    .orElse(DriverReport.missing(LIBRARY + " is not installed"));
        } catch (IllegalCallerException e) {
            return DriverReport.missing("this JVM forbids native access");
        }
    }

    static DriverReport report(SymbolLookup symbols) {
        try (Arena arena = Arena.ofConfined()) {
            return new Nvml(symbols, arena).ask();
        }
    }

    private DriverReport ask() {
        int status = call("nvmlInit_v2");
        if (status != SUCCESS) {
            return DriverReport.missing(
                    switch (status) {
                        case DRIVER_NOT_LOADED -> "the driver is not loaded";
                        case VERSION_MISMATCH -> "the driver and " + LIBRARY + " differ in version";
                        default -> "NVML fails to start, with status " + status;
                    });
        }
        try {
            SortedMap<String, Long> handles = handlesByAddress();
            List<DriverReport.Entry> gpus = new ArrayList<>();
            handles.forEach(
                    (address, gpu) -> gpus.add(new DriverReport.Entry(address, nvLinks(gpu), peers(gpu, handles))));
            boolean known = call("nvmlSystemGetDriverVersion", result.address(), RESULT_BYTES) == SUCCESS;
            return new DriverReport(known ? result.getString(0) : "", gpus, "");
        } finally {
            call("nvmlShutdown");
        }
    }

    /** Leaves out the GPUs that a cgroup denies to this process. */
    private SortedMap<String, Long> handlesByAddress() {
        SortedMap<String, Long> handles = new TreeMap<>();
        int count = number("nvmlDeviceGetCount_v2");
        for (int index = 0; index < count; index++) {
            if (fetch("nvmlDeviceGetHandleByIndex_v2", index)) {
                long gpu = result.get(JAVA_LONG, 0);
                address("nvmlDeviceGetPciInfo_v3", gpu).ifPresent(address -> handles.put(address, gpu));
            }
        }
        return handles;
    }

    private NvLinks nvLinks(long gpu) {
        Map<String, Integer> direct = new HashMap<>();
        int switched = 0;
        for (int link = 0; link < MOST_LINKS; link++) {
            if (number("nvmlDeviceGetNvLinkState", gpu, link) != LINK_ENABLED) {
                continue;
            }
            if (number("nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link) == REMOTE_IS_SWITCH) {
                switched++;
            } else {
                address("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link)
                        .ifPresent(remote -> direct.merge(remote, 1, Integer::sum));
            }
        }
        return new NvLinks(direct, switched, Bandwidths.nvLink(computeCapability(gpu)));
    }

    private int computeCapability(long gpu) {
        return fetch("nvmlDeviceGetCudaComputeCapability", gpu, result.address() + Integer.BYTES)
                ? 10 * result.getAtIndex(JAVA_INT, 1) + result.getAtIndex(JAVA_INT, 0)
                : 0;
    }

    private Set<String> peers(long gpu, Map<String, Long> handles) {
        return handles.entrySet().stream()
                .filter(peer -> peer.getValue() != gpu
                        && number("nvmlDeviceGetP2PStatus", gpu, peer.getValue(), PEER_READ) == PEER_OK
                        && number("nvmlDeviceGetP2PStatus", gpu, peer.getValue(), PEER_WRITE) == PEER_OK)
                .map(Map.Entry::getKey)
                .collect(Collectors.toUnmodifiableSet());
    }

    private Optional<String> address(String function, long... arguments) {
        return fetch(function, arguments) ? PciAddress.parse(result.getString(BUS_ID_OFFSET)) : Optional.empty();
    }

    /** Returns -1 if the function fails. */
    private int number(String function, long... arguments) {
        return fetch(function, arguments) ? result.get(JAVA_INT, 0) : -1;
    }

    /** Calls a function whose last parameter points to its result, and returns whether it succeeded. */
    private boolean fetch(String function, long... arguments) {
        long[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = result.fill((byte) 0).address();
        return call(function, all) == SUCCESS;
    }

    private int call(String function, long... arguments) {
        return symbols.find(function)
                .map(symbol -> Downcalls.callWithErrno(symbol, arguments).intValue())
                .orElse(FUNCTION_NOT_FOUND);
    }
}
