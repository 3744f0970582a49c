package io.jccl.internal.topology;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Calls a stand-in through real native calls. It has three GPUs, of which a cgroup hides the last. */
class NvmlTest {
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
    private static final int REFUSED = 4;
    private static final FunctionDescriptor SHAPE =
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    interface Function {
        int call(long a, long b, long c, long d);
    }

    private final Map<String, Function> functions = new HashMap<>();
    private boolean shutDown;

    @Test
    void linksAndPeersAreReadAndWhatFailsIsLeftOut() throws ReflectiveOperationException {
        functions.put("nvmlInit_v2", (_, _, _, _) -> 0);
        functions.put("nvmlShutdown", (_, _, _, _) -> {
            shutDown = true;
            return 0;
        });
        functions.put("nvmlSystemGetDriverVersion", (out, _, _, _) -> put(out, "580.1"));
        functions.put("nvmlDeviceGetCount_v2", (out, _, _, _) -> put(out, 3));
        functions.put("nvmlDeviceGetHandleByIndex_v2", (index, out, _, _) -> {
            MEMORY.set(JAVA_LONG, out, 0xA + index);
            return index < 2 ? 0 : REFUSED;
        });
        functions.put("nvmlDeviceGetPciInfo_v3", (gpu, out, _, _) -> putAddress(out, gpu));
        functions.put("nvmlDeviceGetCudaComputeCapability", (_, major, minor, _) -> put(major, 8) + put(minor, 6));
        functions.put("nvmlDeviceGetNvLinkState", (_, link, out, _) -> link < 6 ? put(out, link == 0 ? 0 : 1) : 2);
        functions.put("nvmlDeviceGetNvLinkRemoteDeviceType", (_, link, out, _) -> put(out, link < 3 ? 0 : 2));
        functions.put("nvmlDeviceGetNvLinkRemotePciInfo_v2", (gpu, _, out, _) -> putAddress(out, gpu ^ 1));
        functions.put("nvmlDeviceGetP2PStatus", (gpu, _, kind, out) -> put(out, gpu == 0xB && kind == 1 ? 1 : 0));

        DriverReport report = report();
        assertThat(report.version()).isEqualTo("580.1");
        assertThat(report.gpus())
                .containsExactly(
                        new DriverReport.Entry(
                                "0000:0a:00.0", new NvLinks(Map.of("0000:0b:00.0", 2), 3, 12), Set.of("0000:0b:00.0")),
                        new DriverReport.Entry(
                                "0000:0b:00.0", new NvLinks(Map.of("0000:0a:00.0", 2), 3, 12), Set.of()));
        assertThat(shutDown).isTrue();
    }

    @Test
    void aLibraryThatDoesNotStartSaysWhy() throws ReflectiveOperationException {
        assertThat(report().problem()).contains("status 13");
        functions.put("nvmlInit_v2", (_, _, _, _) -> 18);
        assertThat(report().problem()).contains("differ in version");
    }

    private DriverReport report() throws ReflectiveOperationException {
        MethodHandle call = MethodHandles.lookup().findVirtual(Function.class, "call", SHAPE.toMethodType());
        try (Arena arena = Arena.ofConfined()) {
            Map<String, MemorySegment> stubs = new HashMap<>();
            functions.forEach((name, function) ->
                    stubs.put(name, Linker.nativeLinker().upcallStub(call.bindTo(function), SHAPE, arena)));
            return Nvml.report(name -> Optional.ofNullable(stubs.get(name)));
        }
    }

    /** The struct has a short address of 16 bytes and five integers before the long address. */
    private static int putAddress(long pciInfo, long bus) {
        return put(pciInfo + 16 + 5 * Integer.BYTES, "00000000:%02X:00.0".formatted(bus));
    }

    private static int put(long address, int value) {
        MEMORY.set(JAVA_INT, address, value);
        return 0;
    }

    private static int put(long address, String text) {
        MEMORY.setString(address, text);
        return 0;
    }
}
