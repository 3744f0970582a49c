package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.DeviceException;
import io.jccl.internal.device.ChannelKernel;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** The kernels of one context, each loaded from its PTX file when first launched. The device's caller owns it. */
final class CudaKernels implements AutoCloseable {
    private final DriverCalls raw;
    private final long context;
    private final boolean isHopperOrNewer;
    private final Map<String, Long> functions = new HashMap<>();
    private final Map<ChannelKernel, Long> channelFunctions = new EnumMap<>(ChannelKernel.class);
    private final List<CUmodule> modules = new ArrayList<>();
    private long channelLibrary;

    CudaKernels(DriverCalls raw, long context, boolean isHopperOrNewer) {
        this.raw = raw;
        this.context = context;
        this.isHopperOrNewer = isHopperOrNewer;
    }

    long named(String kernel) {
        return functions.computeIfAbsent(kernel, this::load);
    }

    long of(ChannelKernel kernel) {
        return channelFunctions.computeIfAbsent(kernel, this::load);
    }

    /** Returns whether a kernel itself waits for the end of the one before it in its stream. */
    boolean mayOverlap(ChannelKernel kernel) {
        return isHopperOrNewer && kernel == ChannelKernel.ONE_SHOT;
    }

    @Override
    public void close() {
        modules.forEach(module -> raw.besideCaptures(context, () -> JCudaDriver.cuModuleUnload(module)));
        modules.clear();
    }

    private long load(String file) {
        CUmodule module = new CUmodule();
        String ptx = readPtx(file);
        check(file, () -> JCudaDriver.cuModuleLoadData(module, ptx));
        modules.add(module);
        return function(file, Pointers.rawValue(module), "run");
    }

    private long load(ChannelKernel kernel) {
        if (channelLibrary == 0) {
            channelLibrary = ChannelLibrary.handle(isHopperOrNewer);
        }
        check(
                "channels",
                () -> raw.call(DriverFunction.GET_LIBRARY_MODULE, raw.output().address(), channelLibrary));
        return function("channels", raw.output().get(JAVA_LONG, 0), kernel.symbol());
    }

    private long function(String file, long module, String symbol) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(symbol).address();
            check(file, () -> raw.call(DriverFunction.GET_FUNCTION, raw.output().address(), module, name));
            return raw.output().get(JAVA_LONG, 0);
        }
    }

    private void check(String file, IntSupplier call) {
        CudaErrors.check(
                "load the " + file + " kernel, which needs a driver for CUDA 12 or newer",
                raw.besideCaptures(context, call));
    }

    static String readPtx(String kernel) {
        String file = kernel + ".ptx";
        try (InputStream ptx = CudaKernels.class.getResourceAsStream(file)) {
            return new String(Objects.requireNonNull(ptx, file).readAllBytes(), US_ASCII);
        } catch (IOException e) {
            throw new DeviceException("Could not read " + file + " from JCCL's jar.", e);
        }
    }
}
